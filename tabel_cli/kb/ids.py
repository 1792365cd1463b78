"""Cells that give an entity's id under another prefix than the KB does."""

import polars as pl
import pyarrow.compute as pc

from tabel_cli.kb.index import Index
from tabel_cli.tables import uris


def as_the_kb_writes(texts: pl.Series, index: Index) -> pl.Series:
    """A URI without its prefix where the KB's ids have none, or with the KB's own where both are of one site."""
    if not pc.match_substring(texts.to_arrow(), ":").true_count:  # sooner than polars compiles the patterns
        return texts
    first = next(index.batches(["id"])).head(1)
    prefix, site = first.select(prefix=uris.prefix(pl.col("id")), site=uris.site(pl.col("id"))).row(0)
    cell = pl.col("text")
    cells = texts.to_frame("text").with_columns(tail=uris.bare(cell), site=uris.site(cell))
    is_uri = ~cell.str.contains(r"\s")
    if prefix:
        own = pl.when(is_uri & (pl.col("site") == site)).then(prefix + pl.col("tail"))
    else:  # any site's pages may be numbered, so a number alone is not taken for an id
        has_id = pl.col("site").is_not_null() & pl.col("tail").str.contains(r"\p{L}")
        own = pl.when(is_uri & has_id).then(uris.decoded(cells["tail"]))
    return cells.select(own.otherwise(cell)).to_series().alias(texts.name)
