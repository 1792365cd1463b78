"""Grids of text from spreadsheet-like files. Both tables and tabular KBs are read through here."""

import re
from collections.abc import Collection, Iterator
from importlib import import_module
from pathlib import Path

from tabel_cli.errors import TabelError
from tabel_cli.files import plain_name
from tabel_cli.tables.inputs import Reading
from tabel_cli.tables.sheets.sheet import Sheet

# Each format's module here has `read(path, options)`.
WORKBOOKS = ("xlsx", "xls", "ods")
_MODULES = {"csv": "delimited", "tsv": "delimited", "parquet": "frames", "html": "html", "markdown": "markdown"}
_MODULES |= dict.fromkeys(WORKBOOKS, "workbook")
FORMATS = tuple(_MODULES)
SUFFIXES = {f".{name}": name for name in FORMATS} | {
    ".txt": "csv",
    ".tab": "tsv",
    ".xlsm": "xlsx",
    ".pq": "parquet",
    ".htm": "html",
    ".md": "markdown",
}
_DOCUMENTATION = re.compile(
    r"(read[ _-]?me|licen[cs]e|copying|notice|change(s|log)|requirements)([._-].*)?", re.IGNORECASE
)


def is_documentation(path: Path) -> bool:
    """A README or the like, which is no input of the folder that it describes."""
    name = plain_name(path)
    return name.suffix.lower() in ("", ".txt", ".md", ".html") and bool(_DOCUMENTATION.fullmatch(name.stem))


def check_sheet_option(options: Reading, formats: Collection[str]) -> None:
    if options.sheets and not any(format in formats for format in WORKBOOKS):
        raise TabelError(f"{options.option('sheet')} chooses among the sheets of a workbook, and none was given")


def read_sheets(path: Path, format: str, options: Reading) -> Iterator[Sheet]:
    return import_module(f"{__name__}.{_MODULES[format]}").read(path, options)
