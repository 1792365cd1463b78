"""Excel workbooks in which text stays text, even where it looks like a formula."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

from tabel_cli.errors import TabelError
from tabel_cli.files import atomic

_MAX_ROWS, _MAX_CHARACTERS = 1_048_576, 32_767  # Excel's limits


def fill(cell: Any, value: Any) -> Any:
    if isinstance(value, str) and value:
        if len(value) > _MAX_CHARACTERS:
            raise TabelError(f'"{value[:20]}…" is too long for a cell of a workbook; write a .csv file')
        cell.value = ILLEGAL_CHARACTERS_RE.sub(lambda found: f"_x{ord(found[0]):04X}_", value)
        cell.data_type = "s"
    elif value != "":
        cell.value = value
    return cell


def write_workbook(out: Path, sheets: Iterable[tuple[str, Iterable[Sequence[Any]]]]) -> None:
    book = openpyxl.Workbook(write_only=True)
    for name, rows in sheets:
        sheet = book.create_sheet(re.sub(r"[\\/*?:\[\]']", " ", name)[-27:].strip() or None)
        for number, row in enumerate(rows, 1):
            if number > _MAX_ROWS:
                raise TabelError(f"{out}: a sheet holds at most {_MAX_ROWS:,} rows; write a .csv file")
            sheet.append([fill(WriteOnlyCell(sheet), value) for value in row])
    with atomic(out) as partial:
        book.save(partial)
