"""Which columns of a plain table name the KB's entities, judged by what they hold, and which of their cells do not."""

import numpy as np
import polars as pl

from tabel_cli.kb.attributes import read_values
from tabel_cli.kb.forms import look_up
from tabel_cli.kb.index import Index
from tabel_cli.retrieval import letters
from tabel_cli.text import values

_COLUMN = ["table", "col"]
_SAMPLED = 40  # distinct texts of a column
_IS_ATTRIBUTE = pl.col("value") > pl.col("named") + 0.2
_REMARKS = r"(?i)^\s*(description|notes?|comments?|remarks?)\s*$"


def name_columns(filled: pl.DataFrame, tables: pl.DataFrame, index: Index | None) -> pl.DataFrame:
    """Of cells with `table`, `col` and `text`, those in the columns to link."""
    text = pl.col("text")
    filled = filled.filter(text.str.contains(r"[\p{L}\p{N}]"))
    columns = (
        filled.group_by(_COLUMN)
        .agg(is_name=(values.could_be_name(text) & ~values.is_prose(text)).mean(), variety=text.n_unique() / pl.len())
        .filter(pl.col("is_name") >= 0.5)
        .join(tables.select("table", "headers"), on="table")
        .with_columns(
            is_remark=pl.col("headers").list.get("col", null_on_oob=True).str.contains(_REMARKS).fill_null(False)
        )
        .filter(~pl.col("is_remark") | pl.col("is_remark").all().over("table"))
    )
    rivalled = columns.filter(pl.len().over("table") > 1)
    if index is not None and len(rivalled):
        own = filled.join(rivalled, on=_COLUMN, how="semi")
        judged = rivalled.join(_held(own, index), on=_COLUMN).with_columns(is_linked=_is_linked())
        judged = judged.join(_shared(own, judged), on=_COLUMN)
        is_linked = pl.col("is_linked") | ((pl.col("shared") >= 0.5) & ~_IS_ATTRIBUTE)
        columns = columns.join(judged.filter(~is_linked), on=_COLUMN, how="anti")
    return filled.join(columns, on=_COLUMN, how="semi")


def _held(cells: pl.DataFrame, index: Index) -> pl.DataFrame:
    """For each column, the shares of its texts that the KB has as names, as something like one, and as attributes."""
    sample = cells.sort(*_COLUMN, "row").unique([*_COLUMN, "text"], keep="first", maintain_order=True)
    sample = sample.filter((pl.int_range(pl.len()) % (1 + (pl.len() - 1) // _SAMPLED) == 0).over(_COLUMN))
    texts, _, spelt = letters.read_mentions(sample["text"].to_list())
    is_name = (look_up(index.names.by_key, spelt.keys[:, 0]).lengths > 0)[texts]
    found, cosines = letters.search(spelt, index.names, np.bincount(texts, ~is_name) > 0, 1)
    is_name |= index.positions_of(sample["text"].str.strip_chars()).is_not_null().to_numpy()
    cosine, is_value = np.where(is_name, 1, found.reduce(np.maximum, cosines)[texts]), np.zeros(len(texts), bool)
    if index.attributes:
        held, records, _ = read_values(sample.with_row_index("owner").select("owner", "text", column=0), len(sample))
        keys, known = records["key"][held.items], index.attribute_values.by_key.hashes
        is_value = held.reduce(np.logical_or, known.searchsorted(keys, "right") > known.searchsorted(keys))
    sample = sample.with_columns(named=is_name, cosine=cosine, like=((cosine - 0.55) / 0.35).clip(0, 1), value=is_value)
    return sample.group_by(_COLUMN).agg(
        pl.col("named", "cosine", "like", "value").mean().round(6), names=pl.sum("named")
    )


def _is_linked() -> pl.Expr:
    """The column that fits best is linked, and so is any other with enough of the KB's names."""
    like, variety = pl.col("like"), pl.col("variety")
    fit = (like + pl.col("cosine") / 2) * variety.pow(0.15) * pl.when(_IS_ATTRIBUTE).then(0.4).otherwise(1)
    # In a column of a few categories, some will be names by chance.
    has_some = (pl.col("named") >= 0.15) & (pl.col("names") >= 3) & (variety > 0.3)
    return (fit >= 0.85 * fit.max().over("table")) | (~_IS_ATTRIBUTE & ((like + pl.col("named") >= 1) | has_some))


def _shared(cells: pl.DataFrame, judged: pl.DataFrame) -> pl.DataFrame:
    """For each column, the share of its texts that a linked column has, as sellers are buyers too."""
    texts = cells.unique([*_COLUMN, "text"]).join(judged.select(*_COLUMN, "is_linked"), on=_COLUMN)
    return (
        texts.with_columns(shared=pl.col("is_linked").any().over("table", "text"))
        .group_by(_COLUMN)
        .agg(pl.mean("shared"))
    )


def without_placeholders(cells: pl.DataFrame, index: Index | None) -> pl.DataFrame:
    """`None` or `Total` is a mention only where the KB has that very name, and `Total` never in a column's last row."""
    tidy = values.tidy(pl.col("text"))
    is_total = tidy.str.contains(values.TOTALS)
    cells = cells.filter(~tidy.is_in(values.PLACEHOLDERS))
    is_suspect = is_total | tidy.is_in(values.MAYBE_PLACEHOLDERS)
    suspects, known = cells.filter(is_suspect)["text"].unique().to_list(), []
    if index is not None and suspects:
        spelt = letters.read_mentions(suspects).spelt
        forms = look_up(index.names.by_key, spelt.keys[:, 0])
        names = index.take(index.names.letters.owners[forms.items], ["name"])["name"]
        known = names.str.to_lowercase().to_list()
    is_last = (pl.col("row") == pl.col("row").max().over(_COLUMN)) & (pl.len().over(_COLUMN) > 2)
    return cells.filter(~is_suspect | (tidy.is_in(known) & ~(is_total & is_last)))
