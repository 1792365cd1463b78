"""How likely is each candidate, for this cell alone? What the candidates' scores leave over is NIL."""

from tabel_cli.models.protocols import Disambiguator, Scored
from tabel_cli.stages.stage import ScoringStage, Setup
from tabel_cli.tables.shard import Shard


class Disambiguate(ScoringStage):
    name = "disambiguate"

    def run(self, shard: Shard, setup: Setup, model: Disambiguator) -> Scored:
        return self.as_stored(model.disambiguate(shard, setup.index))
