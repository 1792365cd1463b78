"""Every sheet of an Excel workbook."""

import re
import zipfile
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from tabel_cli.errors import TabelError
from tabel_cli.files import MAX_UNPACKED_BYTES, reading
from tabel_cli.tables.inputs import Reading
from tabel_cli.tables.sheets.sheet import Sheet, sheet_of


def read(path: Path, options: Reading) -> Iterator[Sheet]:
    import python_calamine as calamine

    with reading(path) as stream:
        if sum(member.file_size for member in zipfile.ZipFile(stream).infolist()) > MAX_UNPACKED_BYTES:
            raise TabelError(f"{path}: unpacks to more than {MAX_UNPACKED_BYTES >> 30} GB; save it as CSV or Parquet")
        stream.seek(0)
        try:
            book = calamine.CalamineWorkbook.from_filelike(stream)
            sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names]
        except calamine.CalamineError as error:
            raise TabelError(f"{path}: not a readable workbook ({error})") from error
    sheets = [sheet for sheet in sheets if sheet.height]
    for sheet in sheets:
        rows = ((line, list(map(_text, cells))) for line, cells in enumerate(sheet.to_python(skip_empty_area=False), 1))
        name = sheet.name if len(sheets) > 1 else ""
        found = sheet_of(rows, f"{path} sheet {sheet.name}", name, options.header_row, options.expected_headers)
        found.caption = "" if re.fullmatch(r"\w+ ?\d+", name) else name  # `Sheet2` says nothing of its cells
        found.tab = sheet.name
        yield found


def _text(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if value.is_integer() and abs(value) < 1e16 else f"{value:.15g}"
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value)
