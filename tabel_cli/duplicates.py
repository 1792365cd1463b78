"""Which rows of a table are the same entity? The table is linked to itself, and the likely pairs are clustered."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from tabel_cli.clustering import clustered
from tabel_cli.errors import TabelError
from tabel_cli.kernels import Array
from tabel_cli.linker import Linker
from tabel_cli.models.builtin.pairwise import pair_scores
from tabel_cli.models.builtin.ranker import Ranker
from tabel_cli.progress import log, quietly, track
from tabel_cli.stages.order import LAST
from tabel_cli.tables.joined_names import columns_named
from tabel_cli.tables.row_columns import entity_columns
from tabel_cli.tables.sheets.frames import as_text
from tabel_cli.tables.sheets.sheet import no_such_column, plain_header
from tabel_cli.text import values

_KB_FIELDS = ("id", "name", "aliases", "types", "popularity", "page id")  # which the KB's reader would not compare


@dataclass(frozen=True)
class Deduping:
    threshold: float = 0.5
    ignore: tuple[str, ...] = ()  # columns that are no evidence
    models: Any = ()

    def __post_init__(self) -> None:
        if not (isinstance(self.threshold, int | float) and 0 <= self.threshold <= 1):
            raise TabelError("--threshold must be from 0 to 1")


def _columns(table: pl.DataFrame, names: Sequence[str], place: str, option: str) -> list[int]:
    found: list[int] = []
    for name in names:
        if not (named := columns_named(name, table.columns, table.width, place)):
            raise no_such_column(name, table.columns, place, f"; choose one with {option}")
        found += named
    return found


def clusters_of(table: pl.DataFrame, columns: Sequence[str], place: str, options: Deduping) -> Array:
    """For each row, its cluster. `columns` hold the name, and the others are evidence."""
    named = _columns(table, columns or ["name"], place, "--column")
    used = {*named, *_columns(table, options.ignore, place, "--ignore")}
    texts = [as_text(column).str.strip_chars().replace("", None) for column in table]
    names = pl.select(pl.concat_str([pl.lit(texts[at]) for at in named], separator=" ", ignore_nulls=True)).to_series()
    evidence = entity_columns(names, [column for at, column in enumerate(texts) if at not in used])
    found = clusters(names, evidence, options)
    if evidence:
        apart = pl.DataFrame({"name": names.str.to_lowercase(), "cluster": found}).drop_nulls().unique()["name"]
        log.info("dedupe: evidence from " + ", ".join(f'"{column.name}"' for column in evidence))
        if count := apart.filter(apart.is_duplicated()).n_unique():
            log.info(f"dedupe: {count:,} name(s) are in several clusters; --ignore a column that should not part them")
    return found


def clusters(names: pl.Series, evidence: Sequence[pl.Series], options: Deduping) -> Array:
    """They are numbered from 0, in the order of their first rows. A row without a name stands alone."""
    rows = pl.DataFrame([names.alias("name"), *_renamed(evidence)])
    is_named = rows.select(~values.tidy(pl.col("name")).is_in([*values.BLANKS, *values.MAYBE_PLACEHOLDERS])).to_series()
    rows = rows.filter(is_named)
    plain = rows.select(pl.struct(values.tidy(pl.all()).str.replace_all(r"\s+", " ")).rank("dense") - 1)[
        :, 0
    ].to_numpy()
    distinct = rows[np.unique(plain, return_index=True)[1]]  # sorted, so that the file's order does not matter
    found = np.zeros(len(distinct), np.int64)
    if len(distinct) > 1:
        found = clustered(_scored_pairs(distinct, options), len(distinct), options.threshold)
    labels = len(distinct) + np.arange(len(names))
    labels[is_named.to_numpy()] = found[plain]
    _, first, labels = np.unique(labels, return_index=True, return_inverse=True)
    return first.argsort().argsort()[labels]


def _renamed(columns: Sequence[pl.Series]) -> list[pl.Series]:
    taken, found = set(_KB_FIELDS), []
    for column in columns:
        name = column.name
        while not name or plain_header(name) in taken:
            name += " 2"
        taken.add(plain_header(name))
        found.append(column.alias(name))
    return found


def _scored_pairs(rows: pl.DataFrame, options: Deduping) -> pl.DataFrame:
    """`row`, `other` and `score`."""
    with quietly():  # its notes would be about a KB that the user never gave
        linker, found = Linker(rows, name_column="name", models=options.models), []
    model = linker.model(LAST, papers=False)
    if not isinstance(model, Ranker):
        raise TabelError("dedupe takes only a built-in model, such as one from `tabel train builtin`")
    # Each part of a long table is then a fair sample of it, to learn from.
    order = np.random.default_rng(0).permutation(len(rows))
    with track("dedupe", len(rows), "rows") as advance:
        for shard in linker.shards(rows[order], columns=["name"]):
            shard.selves = order[shard.mentions["row"].to_numpy()]
            lists, scores = pair_scores(model, shard, linker.index)
            found.append(pl.DataFrame({"row": shard.selves[lists.owners], "other": lists.items, "score": scores}))
            advance(len(shard.selves))
            shard.release()
    return pl.concat(found)
