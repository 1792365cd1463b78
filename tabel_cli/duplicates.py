"""Which rows of a table are the same entity? The table is linked to itself, and the likely pairs are clustered."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from tabel_cli.clustering import clustered
from tabel_cli.errors import TabelError
from tabel_cli.kernels import Array
from tabel_cli.linker import Linker
from tabel_cli.progress import quietly, track
from tabel_cli.stages.order import LAST
from tabel_cli.tables.joined_names import columns_named
from tabel_cli.tables.sheets.frames import as_text
from tabel_cli.tables.sheets.sheet import no_such_column, plain_header
from tabel_cli.text import values

THRESHOLD = 0.5
_KB_FIELDS = ("name", "aliases", "types", "popularity", "page id")  # headers that mean something to the KB's reader


def clusters_of(
    table: pl.DataFrame, columns: Sequence[str], place: str, threshold: float | None, **options: Any
) -> Array:
    """For each row, its cluster. `columns` hold the name, and the others are evidence."""
    found: list[int] = []
    for name in columns:
        if not (named := columns_named(name, table.columns, table.width, place)):
            raise no_such_column(name, table.columns, place)
        found += named
    if not found:
        raise no_such_column("name", table.columns, place, "; choose the one with the names with --column")
    texts = [as_text(column).str.strip_chars().replace("", None) for column in table]
    names = pl.select(pl.concat_str([pl.lit(texts[at]) for at in found], separator=" ", ignore_nulls=True)).to_series()
    return clusters(names, [column for at, column in enumerate(texts) if at not in found], threshold, **options)


def clusters(names: pl.Series, evidence: Sequence[pl.Series], threshold: float | None = None, **options: Any) -> Array:
    """They are numbered from 0, in the order of their first rows. A row without a name stands alone."""
    if threshold is not None and not 0 <= threshold <= 1:
        raise TabelError("--threshold must be from 0 to 1")
    rows = pl.DataFrame([names.alias("name"), *_as_evidence(evidence)])
    is_named = rows.select(~values.tidy(pl.col("name")).is_in([*values.BLANKS, *values.MAYBE_PLACEHOLDERS])).to_series()
    rows = rows.filter(is_named)
    plain = rows.select(pl.struct(values.tidy(pl.all()).str.replace_all(r"\s+", " ")).rank("dense") - 1).to_series()
    distinct = rows[np.unique(plain.to_numpy(), return_index=True)[1]]  # in an order that the file's does not shape
    found = np.zeros(len(distinct), np.int64)
    if len(distinct) > 1:
        pairs = likely_pairs(distinct, **options)
        found = clustered(pairs, len(distinct), THRESHOLD if threshold is None else threshold)
    labels = len(distinct) + np.arange(len(names))
    labels[is_named.to_numpy()] = found[plain.to_numpy()]
    _, first, labels = np.unique(labels, return_index=True, return_inverse=True)
    return first.argsort().argsort()[labels]


def _as_evidence(columns: Sequence[pl.Series]) -> list[pl.Series]:
    """A row's own id says nothing of its entity."""
    kept = (
        column for column in columns if plain_header(column.name) != "id" or column.drop_nulls().is_duplicated().any()
    )
    headers: set[str] = {"id", *_KB_FIELDS}
    found = []
    for column in kept:
        name = column.name
        while not name or plain_header(name) in headers:
            name += " 2"
        headers.add(plain_header(name))
        found.append(column.alias(name))
    return found


def likely_pairs(rows: pl.DataFrame, **options: Any) -> pl.DataFrame:
    """`row`, `other` and `score`. Several others may be right, so each is weighed against NIL alone."""
    with quietly():  # its notes would be about a KB that the user never gave
        linker, found = Linker(rows, kb_format="parquet", **options), []
    with track("dedupe", len(rows), "rows") as advance:
        for shard in linker.shards(rows, columns=["name"]):
            shard.selves = shard.mentions["row"].to_numpy()
            lists, scores = shard.output(LAST)
            nil = (1 - lists.reduce(np.add, scores.astype(np.float64))).clip(1e-4)[lists.owners]
            found.append(
                pl.DataFrame(
                    {
                        "row": shard.selves[lists.owners],
                        "other": lists.items,
                        "score": scores / (scores + nil),
                        "p": scores,
                    }
                )
            )
            advance(len(shard.selves))
            shard.release()
    return pl.concat(found)
