"""Which reference introduced this mention? A citation in the cell decides; otherwise the model ranks the sources."""

from pathlib import Path

import polars as pl

from tabel_cli.models.protocols import SourceMatcher
from tabel_cli.papers import markup
from tabel_cli.stages.stage import Setup, Stage
from tabel_cli.tables.shard import CELL, CELL_SCHEMA, Shard, cells


class MatchSources(Stage):
    name = "match-sources"
    schema = pl.Schema(CELL_SCHEMA | {"sources": pl.List(pl.Int32), "source_scores": pl.List(pl.Float32)})

    def model_folder(self, setup: Setup) -> Path | None:
        return super().model_folder(setup) if setup.papers else None

    def run(self, shard: Shard, setup: Setup, model: SourceMatcher | None) -> pl.DataFrame:
        if model is None:
            return shard.mentions.select(*CELL, sources=None, source_scores=None).cast(self.schema)
        ranked = model.match(shard, setup.kb).ranked().columns("sources", "source_scores")
        mentions = shard.mentions.join(shard.derive(cells), on=CELL, how="left", maintain_order="left")
        cited = markup.cited(pl.col("text")).list.unique(maintain_order=True)
        is_cited = cited.list.len() > 0
        certain = cited.list.eval(pl.element().is_not_null().cast(pl.Float32))
        found = mentions.with_columns(ranked).select(
            *CELL,
            sources=pl.when(is_cited).then(cited).otherwise("sources"),
            source_scores=pl.when(is_cited).then(certain).otherwise("source_scores"),
        )
        return found.cast(self.schema)
