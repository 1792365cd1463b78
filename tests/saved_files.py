"""Write one workbook in each format, and read tables as the ingest stage does."""

import zipfile
from pathlib import Path
from typing import NamedTuple
from xml.sax.saxutils import escape

import openpyxl
import xlwt
from openpyxl.utils import range_boundaries

from tabel_cli.formats import read_documents
from tabel_cli.tables.inputs import TableInput
from tabel_cli.tables.readers.marks import with_marks


class Shown(NamedTuple):
    number: float
    code: str
    text: str


class Tab(NamedTuple):
    rows: list
    merged: tuple = ()
    hidden: bool = False


def read(name, content=None, **options):
    if content is not None:
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_bytes(content.encode())
    options = TableInput((Path(name),), **options)
    return list(with_marks(read_documents(options), options))


def workbook(name, **tabs):
    tabs = {title: tab if isinstance(tab, Tab) else Tab(tab) for title, tab in tabs.items()}
    {"xlsx": _xlsx, "xls": _xls, "ods": _ods}[name.rpartition(".")[2]](name, tabs)
    return name


def rewrite(name, change):
    """Pass each part of an archive through `change(part, text)`."""
    with zipfile.ZipFile(name) as archive:
        parts = {part: archive.read(part).decode() for part in archive.namelist()}
    with zipfile.ZipFile(name, "w") as archive:
        for part, text in parts.items():
            archive.writestr(part, change(part, text))


def _cells(tab):
    return ((y, x, cell) for y, row in enumerate(tab.rows) for x, cell in enumerate(row) if cell not in (None, ""))


def _xlsx(name, tabs):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, tab in tabs.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if tab.hidden else "visible"
        for y, x, cell in _cells(tab):
            made = sheet.cell(y + 1, x + 1, cell.number if isinstance(cell, Shown) else cell)
            if isinstance(cell, Shown):
                made.number_format = cell.code
        for cells in tab.merged:
            sheet.merge_cells(cells)
    book.save(name)


def _xls(name, tabs):
    book = xlwt.Workbook()
    for title, tab in tabs.items():
        sheet = book.add_sheet(title, cell_overwrite_ok=True)
        sheet.visibility = int(tab.hidden)
        for left, top, right, bottom in map(range_boundaries, tab.merged):
            sheet.merge(top - 1, bottom - 1, left - 1, right - 1)
        for y, x, cell in _cells(tab):
            sheet.write(y, x, *((cell.number, xlwt.easyxf("", cell.code)) if isinstance(cell, Shown) else (cell,)))
    book.save(name)


def _ods(name, tabs):
    def cell_xml(cell, span):
        kind = 'office:value-type="string"'
        if isinstance(cell, Shown | int | float):
            kind = f'office:value-type="float" office:value="{getattr(cell, "number", cell)}"'
        text = f"<text:p>{escape(str(getattr(cell, 'text', cell)))}</text:p>"
        return (
            "<table:table-cell/>" if cell in (None, "") else f"<table:table-cell {kind}{span}>{text}</table:table-cell>"
        )

    body = ""
    for title, tab in tabs.items():
        spans = {
            (
                top,
                left,
            ): f' table:number-rows-spanned="{end - top + 1}" table:number-columns-spanned="{right - left + 1}"'
            for left, top, right, end in map(range_boundaries, tab.merged)
        }
        body += f'<table:table table:name="{title}" table:style-name="{"hidden" if tab.hidden else "shown"}">'
        for y, row in enumerate(tab.rows, 1):
            cells = "".join(cell_xml(cell, spans.get((y, x), "")) for x, cell in enumerate(row or [None], 1))
            body += f"<table:table-row>{cells}</table:table-row>"
        body += "</table:table>"
    styles = "".join(
        f'<style:style style:name="{style}" style:family="table"><style:table-properties table:display="{display}"/>'
        "</style:style>"
        for style, display in (("hidden", "false"), ("shown", "true"))
    )
    kinds = ("office", "table", "text", "style")
    spaces = " ".join(f'xmlns:{kind}="urn:oasis:names:tc:opendocument:xmlns:{kind}:1.0"' for kind in kinds)
    with zipfile.ZipFile(name, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:automatic-styles>{styles}</office:automatic-styles>"
            f"<office:body><office:spreadsheet>{body}</office:spreadsheet></office:body></office:document-content>",
        )
