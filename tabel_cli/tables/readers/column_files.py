"""Files that list columns (CTA) or pairs of columns (CPA): SemTab's targets and gold, or tabel's own layouts."""

from pathlib import Path

import polars as pl

from tabel_cli.errors import TabelError
from tabel_cli.files import suffix, visible_files
from tabel_cli.tables.inputs import Reading
from tabel_cli.tables.sheets import SUFFIXES, read_sheets

COLUMN, PAIR = ["table_id", "col"], ["table_id", "subject_col", "col"]


def read_column_file(path: Path, key: list[str], *, is_gold: bool = False) -> pl.DataFrame:
    """The `key`, and the acceptable `answers`, which are parted by spaces. A header is optional."""
    rows, size = [], len(key)
    visible_files([path])
    for sheet in read_sheets(path, SUFFIXES.get(suffix(path), "csv"), Reading(header_row=0)):
        for at, (line, cells) in enumerate(sheet.rows):
            cells = [cell.strip() for cell in cells]
            is_numbered = [cell.isdecimal() and len(cell) < 10 for cell in cells[1:size]]
            if not at and len(cells) >= size and not any(is_numbered):
                continue
            if len(cells) < size + is_gold or not all(is_numbered):
                fields = ",".join([*key, *["answer"] * is_gold])
                raise TabelError(f"{sheet.at(line)}: not a line of {fields}, with numbers from 0")
            answer = cells[size] if is_gold else ""
            rows.append((cells[0], *map(int, cells[1:size]), [*answer.split(), answer]))
    if not rows:
        raise TabelError(f"{path}: lists no column")
    schema = dict.fromkeys(key, pl.Int32) | {"table_id": pl.String, "answers": pl.List(pl.String)}
    found = pl.DataFrame(rows, schema, orient="row")  # type: ignore[arg-type]
    return found.group_by(key, maintain_order=True).agg(pl.col("answers").explode(empty_as_null=False).unique())
