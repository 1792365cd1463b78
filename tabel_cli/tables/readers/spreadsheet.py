"""Plain tables: a header and rows. A long one is streamed in parts."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from tabel_cli.files import plain_name
from tabel_cli.tables.inputs import TableInput
from tabel_cli.tables.sheets import read_sheets
from tabel_cli.tables.sheets.sheet import Sheet
from tabel_cli.tables.table import PART_ROWS, Table


def named_sheets(path: Path, format: str, options: TableInput) -> Iterator[tuple[str, Sheet]]:
    stem = plain_name(path).stem
    return ((f"{stem}/{sheet.name}" if sheet.name else stem, sheet) for sheet in read_sheets(path, format, options))


def read(path: Path, format: str, options: TableInput) -> Iterator[Table]:
    for table_id, sheet in named_sheets(path, format, options):
        first = 0
        while (rows := [cells for _, cells in islice(sheet.rows, PART_ROWS)]) or not first:
            yield Table(table_id, sheet.place, rows, sheet.headers, caption=sheet.caption, first_row=first)
            first += PART_ROWS
