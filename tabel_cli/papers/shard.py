"""A shard of papers, whose cells hold markup."""

import numpy as np
import polars as pl

from tabel_cli.papers import markup
from tabel_cli.tables.shard import Shard, cells
from tabel_cli.tables.table import FAMILIES, NO_SOURCE


class PaperShard(Shard):
    has_papers = True

    def is_linkable(self) -> np.ndarray:
        """Methods and datasets."""
        return self.mentions["cell_type"].is_in(list(FAMILIES)).to_numpy()

    def likeliest_sources(self) -> pl.Series:
        return self["match-sources"]["sources"].list.first().replace(NO_SOURCE, None)

    def plain(self, texts: pl.Series) -> pl.Series:
        return texts.to_frame("text").select(markup.plain(pl.col("text"))).to_series()

    def mention_texts(self) -> pl.Series:
        """Without the citation that the cell prints."""
        found = self.mentions.join(self.derive(cells), on=["table", "row", "col"], how="left", maintain_order="left")
        return self.plain(found["text"])
