"""The KB's columns, by the names that the user knows them by."""

from collections.abc import Mapping, Sequence

import polars as pl

from tabel_cli.kb.index import Index
from tabel_cli.kernels import Array
from tabel_cli.tables.sheets.sheet import find_column, no_such_column

_OWN = ["id", "name", "aliases", "description", "types", "popularity"]


def kb_column(name: str, index: Index, option: str) -> str:
    """The name as the KB spells it."""
    names = list(dict.fromkeys([*index.attributes, *_OWN]))
    at = find_column(name, names, "the KB")
    if at is None:
        raise no_such_column(name, names, f"{option}: the KB")
    return names[at]


def values_of(index: Index, entities: Array, column: str) -> pl.Series:
    """As text, with `|` between several. A negative position gives null."""
    if column in index.attributes:
        attributes = index.take(entities, ["attributes"]).to_series()
        return attributes.list.get(index.attributes.index(column), null_on_oob=True)
    values = index.take(entities, [column]).to_series()
    if values.dtype == pl.List:
        return values.list.join("|")
    return values.cast(pl.String).str.strip_suffix(".0") if values.dtype.is_float() else values


def added_values(index: Index, entities: Array, added: Mapping[str, str]) -> list[pl.Series]:
    return [values_of(index, entities, column).alias(header) for header, column in added.items()]


def added_columns(names: Sequence[str], index: Index) -> dict[str, str]:
    """The KB's columns that `--add` asks for, by their headers in the result. That always has the id and the name."""
    columns = (kb_column(name, index, "--add") for name in names)
    return {f"entity_{column}": column for column in columns if column not in ("id", "name")}
