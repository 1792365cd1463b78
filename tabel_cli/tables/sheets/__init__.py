"""Grids of text from spreadsheet-like files. Both tables and tabular KBs are read through here."""

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from tabel_cli.tables.inputs import Reading
from tabel_cli.tables.sheets.sheet import Sheet

# Each format's module here has `read(path, options)`.
_MODULES = {"csv": "delimited", "tsv": "delimited", "xlsx": "workbook", "parquet": "frames", "html": "html"} | {
    "markdown": "markdown"
}
FORMATS = tuple(_MODULES)
SUFFIXES = {f".{name}": name for name in FORMATS} | {
    ".txt": "csv",
    ".tab": "tsv",
    ".xlsm": "xlsx",
    ".pq": "parquet",
    ".htm": "html",
    ".md": "markdown",
}


def read_sheets(path: Path, format: str, options: Reading) -> Iterator[Sheet]:
    return import_module(f"{__name__}.{_MODULES[format]}").read(path, options)
