"""A workbook's cells, merged ranges and number formats. calamine reads the cells of XLSX, XLS and ODS alike."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import lxml.etree
import python_calamine as calamine

from tabel_cli.errors import TabelError
from tabel_cli.files import MAX_UNPACKED_BYTES, reading
from tabel_cli.progress import log
from tabel_cli.tables.inputs import printable
from tabel_cli.tables.sheets import xlsx
from tabel_cli.tables.sheets.number_formats import adds_to_digits, format_of

Range = tuple[tuple[int, int], tuple[int, int]]  # the first and the last cell, each as row and column from 0
Formats = list[tuple[int, int, str]]  # row, column and number format
MAX_CELLS = 100_000_000  # of the rectangle around a sheet's values, which calamine holds in memory
_FAR_CELL = re.compile(r"""r=["'][A-Z](?:[A-Z]|[0-9]{7})""")  # without one, a sheet is surely within that limit
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")


@dataclass
class Grid:
    values: list[list[Any]]
    merged: list[Range]
    formats: Formats  # only those that add to a number's digits

    def numbers(self) -> Formats:
        """The formats of the cells that do hold a number."""
        values = self.values
        inside = (cell for cell in self.formats if cell[0] < len(values) and cell[1] < len(values[0]))
        return [(row, col, code) for row, col, code in inside if type(values[row][col]) in (int, float)]


class Book:
    """Its kind is told from its content, as programs save one kind under the ending of another."""

    def __init__(self, path: Path) -> None:
        self.place = printable(path)
        with reading(path) as stream:
            self._content = stream.read()
        self.package: xlsx.Package | None = None
        with self.readable():
            self._archive = zipfile.ZipFile(io.BytesIO(self._content)) if self._content.startswith(b"PK") else None
            if self._archive and sum(member.file_size for member in self._archive.infolist()) > MAX_UNPACKED_BYTES:
                raise TabelError(
                    f"{self.place}: unpacks to more than {MAX_UNPACKED_BYTES >> 30} GB; save it as CSV or Parquet"
                )
            if not self._archive and _ENCRYPTED in self._content:
                raise TabelError(f"{self.place}: has a password; save a copy without one")
            if not self._archive and not self._content.startswith(b"\xd0\xcf\x11\xe0"):
                raise TabelError(f"{self.place}: not a workbook; if it is a web page or CSV, give it that ending")
            if self._archive and "content.xml" not in self._archive.namelist():
                self.package = xlsx.Package(self._archive)
            self._book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(self._content))
        sheets = [sheet for sheet in self._book.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet]
        self.names = [sheet.name for sheet in sheets]
        self.hidden = {sheet.name for sheet in sheets if sheet.visible != calamine.SheetVisibleEnum.Visible}

    @contextmanager
    def readable(self) -> Iterator[None]:
        try:
            yield
        except (TabelError, KeyboardInterrupt, SystemExit, MemoryError):
            raise
        except BaseException as error:  # four libraries read it, and a panic in calamine is no `Exception`
            raise TabelError(f"{self.place}: not a readable workbook ({error})") from error

    def is_empty(self, name: str) -> bool:
        with self.readable():
            if self.package:
                return xlsx.is_empty(self.package.sheet_xml(name))
            return not self._book.get_sheet_by_name(name, load_merged_cells=False).height

    def grid(self, name: str) -> Grid:
        with self.readable():
            formats = self._xlsx_formats(self.package, name) if self.package else []
            is_ods = bool(self._archive and not self.package)
            sheet = self._book.get_sheet_by_name(name, load_merged_cells=not is_ods)
            values = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            if is_ods:
                return Grid(values, *self._ods.get(name, ([], [])))
            return Grid(values, sheet.merged_cell_ranges, formats if self.package else self._xls_formats(name))

    def _xlsx_formats(self, package: xlsx.Package, name: str) -> Formats:
        xml, place = package.sheet_xml(name), f"{self.place} sheet {name}"
        rows, columns = xlsx.filled_size(xml) if _FAR_CELL.search(xml) else (0, 0)
        if rows * columns > MAX_CELLS:
            last = f"{xlsx.column_letters(columns - 1)}{rows}"
            raise TabelError(f"{place}: reaches to {last}, more than {MAX_CELLS:,} cells; clear any stray ones")
        if lacking := xlsx.uncalculated(xml):
            log.warning(
                f"{place}: {len(lacking):,} formula(s), from {lacking[0]}, were saved without values and read as "
                "empty; open the file in a spreadsheet program, and save it"
            )
        styles = {style: code for style, code in package.style_formats.items() if adds_to_digits(code)}
        return list(xlsx.styled_cells(xml, styles))

    @cached_property
    def _xls(self) -> Any:
        import xlrd

        return xlrd.open_workbook(file_contents=self._content, formatting_info=True, logfile=io.StringIO())

    def _xls_formats(self, name: str) -> Formats:
        book, sheet = self._xls, self._xls.sheet_by_name(name)
        codes = [book.format_map[style.format_key].format_str or "" for style in book.xf_list]
        cells = (
            (row, col, codes[cell.xf_index]) for row in range(sheet.nrows) for col, cell in enumerate(sheet.row(row))
        )
        return [cell for cell in cells if adds_to_digits(cell[2])]

    @cached_property
    def _ods(self) -> dict[str, tuple[list[Range], Formats]]:
        assert self._archive
        found: dict[str, tuple[list[Range], Formats]] = {}
        heights: dict[str, int] = {}
        with self._archive.open("content.xml") as stream:
            for _, line in lxml.etree.iterparse(stream, tag=f"{_TABLE}table-row", resolve_entities=False):
                name = next(line.iterancestors(f"{_TABLE}table")).get(f"{_TABLE}name")
                (merged, formats), row, col = found.setdefault(name, ([], [])), heights.get(name, 0), 0
                heights[name] = row + int(line.get(f"{_TABLE}number-rows-repeated", 1))
                for cell in line:
                    wide, high, across = (
                        int(cell.get(f"{_TABLE}number-{what}", 1))
                        for what in ("columns-spanned", "rows-spanned", "columns-repeated")
                    )
                    if wide * high > 1:
                        merged.append(((row, col), (row + high - 1, col + wide - 1)))
                    if value := cell.get(f"{_OFFICE}value"):
                        text = "".join(text for part in cell.iterchildren("{*}p") for text in part.itertext())
                        if text != value and adds_to_digits(code := format_of(float(value), text)):
                            formats += [
                                (y, x, code) for y in range(row, heights[name]) for x in range(col, col + across)
                            ]
                    col += across
                line.clear()
        return found
