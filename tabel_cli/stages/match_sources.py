"""Which reference introduced this mention? A citation in the cell decides; otherwise the model ranks the sources."""

import polars as pl

from tabel_cli.kb.index import Index
from tabel_cli.models.protocols import SourceMatcher
from tabel_cli.papers import markup
from tabel_cli.tables.shard import CELL, Shard, cells


def no_sources(shard: Shard) -> pl.DataFrame:
    return shard.mentions.select(*CELL, sources=None, source_scores=None)


def match_sources(shard: Shard, index: Index | None, model: SourceMatcher) -> pl.DataFrame:
    ranked = model.match(shard, index).ranked().columns("sources", "source_scores")
    mentions = shard.mentions.join(shard.derive(cells), on=CELL, how="left", maintain_order="left").with_columns(ranked)
    cited = markup.cited(pl.col("text")).list.unique(maintain_order=True)
    is_cited = cited.list.len() > 0
    certain = cited.list.eval(pl.element().is_not_null().cast(pl.Float32))
    return mentions.select(
        *CELL,
        sources=pl.when(is_cited).then(cited).otherwise("sources"),
        source_scores=pl.when(is_cited).then(certain).otherwise("source_scores"),
    )
