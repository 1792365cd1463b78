"""A shard of one marked cell and its row, built with as few polars calls as can be: each costs tens of microseconds."""

import re
from collections.abc import Mapping
from typing import Any

import polars as pl

from tabel_cli.errors import TabelError
from tabel_cli.stages.classify_cells import ClassifyCells
from tabel_cli.tables.shard import frame_of, records
from tabel_cli.tables.sheets.sheet import checked
from tabel_cli.tables.table import ENTITY, Table

_ID = "cell"
_SURROGATE = re.compile("[\ud800-\udfff]")
_TABLE = frame_of("ingest", records([Table(_ID, "", [[""]], columns=[0])])["ingest"]).to_dict()
_MENTION = pl.DataFrame([(_ID, 0, 0, 0, "", ENTITY, None)], ClassifyCells.schema, orient="row").to_dict()


def _text(value: Any) -> str:
    """As a data frame's cell is read."""
    if isinstance(value, float):
        return "" if value != value else str(value).removesuffix(".0")
    if isinstance(value, list | tuple):
        return " | ".join(map(_text, value))
    is_missing = value is None or type(value).__name__ in ("NAType", "NaTType")  # pandas need not be installed
    return "" if is_missing else str(value)


def frames_of_cell(text: Any, row: Mapping[str, Any], header: str) -> dict[str, pl.DataFrame]:
    """The cell is column 0, and the row's other cells follow it."""
    others = {str(name): _text(value) for name, value in row.items() if name != header}
    [(_, cells)] = checked([(1, [_text(text), *others.values()])], "the cell's row", keep_empty=True)
    if _SURROGATE.search("".join([header, *others, *cells])):
        raise TabelError("the cell or its row has bytes that are not text (a lone surrogate); check their encoding")
    table = {
        "headers": pl.Series("headers", [pl.Series([header, *others], dtype=pl.String)]),
        "rows": pl.Series("rows", [pl.Series([pl.Series(cells, dtype=pl.String)])]),
    }
    mention = {"mention": pl.Series("mention", cells[:1], pl.String)}
    return {
        "ingest": pl.DataFrame(list((_TABLE | table).values())),
        ClassifyCells.name: pl.DataFrame(list((_MENTION | mention).values())),
    }
