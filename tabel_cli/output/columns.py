"""Which columns were linked, and which served as evidence, in words."""

from collections.abc import Iterable, Iterator

import polars as pl

from tabel_cli.kb.index import Index
from tabel_cli.models.builtin.attributes import RowModel
from tabel_cli.tables.shard import Shard, cells

_TABLES, _COLUMNS = 5, 12  # that are named


def columns_used(shards: Iterable[Shard], index: Index) -> Iterator[str]:
    """A line for each of the first tables that have columns to choose from. A long table's first part speaks for it."""
    left = _TABLES
    for shard in shards:
        if shard.has_papers or shard.tables["marked"].is_not_null().any() or shard.tables["first_row"][0]:
            return
        for line in _lines(shard, index, left):
            left -= 1
            yield line
        if not left:
            return


def _lines(shard: Shard, index: Index, most: int) -> Iterator[str]:
    mentions, held = shard.mentions, dict[tuple[int, int], str]()
    if index.attributes and len(mentions):
        for column in RowModel(shard, index, shard.output("link-rows-cols")).columns:
            table = mentions["table"][int(column.mentions[0])]
            held |= {(table, col): index.attributes[attribute] for col, attribute in column.attributes}
    filled = (
        shard.derive(cells).filter(pl.col("text").str.strip_chars() != "").select("table", "col").unique().sort("col")
    )
    for table, (table_id, headers) in enumerate(shard.tables.head(most).select("table_id", "headers").iter_rows()):
        linked = mentions.filter(table=table)["col"].unique().sort().to_list()
        others = [col for col in filled.filter(table=table)["col"] if col not in linked]

        def named(col: int, headers: list[str] = headers) -> str:
            return f'"{headers[col]}"' if col < len(headers) and headers[col] else f"column {col}"

        evidence = [named(col) + f' (as the KB\'s "{held[table, col]}")' for col in others if (table, col) in held]
        evidence += [named(col) for col in others if (table, col) not in held]
        if linked:
            yield f"{table_id}: linked {_listed(list(map(named, linked)))}; evidence from {_listed(evidence)}"


def _listed(names: list[str]) -> str:
    more = [f"{len(names) - _COLUMNS} more"] * (len(names) > _COLUMNS)
    return ", ".join([*names[:_COLUMNS], *more]) or "no other column"
