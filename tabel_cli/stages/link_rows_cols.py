"""How likely is each candidate, given the mention's row and the other mentions of its column?"""

import polars as pl

from tabel_cli.models.protocols import Scored, TableScorer
from tabel_cli.stages.decide import runners_up
from tabel_cli.stages.listing_cells import without_lists
from tabel_cli.stages.stage import ScoringStage, Setup
from tabel_cli.tables.shard import Shard


class LinkRowsCols(ScoringStage):
    name = "link-rows-cols"

    def run(self, shard: Shard, setup: Setup, model: TableScorer) -> Scored:
        return without_lists(shard, setup.index, self.as_stored(model.link(shard, setup.index)))

    def to_frame(self, shard: Shard, output: Scored) -> pl.DataFrame:
        return super().to_frame(shard, runners_up(output))
