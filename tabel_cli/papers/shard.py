"""A shard of papers, whose cells hold markup."""

import polars as pl

from tabel_cli.papers import markup
from tabel_cli.tables.shard import Shard, cells


class PaperShard(Shard):
    def plain(self, texts: pl.Series) -> pl.Series:
        return texts.to_frame("text").select(markup.plain(pl.col("text"))).to_series()

    def mention_texts(self) -> pl.Series:
        """Without the citation that the cell prints."""
        found = self.mentions.join(self.derive(cells), on=["table", "row", "col"], how="left", maintain_order="left")
        return self.plain(found["text"])
