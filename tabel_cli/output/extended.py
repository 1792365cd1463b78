"""The user's workbook with columns added. Its own cells are copied as they are, and so is every other part of it."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import lxml.etree

from tabel_cli.errors import TabelError
from tabel_cli.output.workbook import MAX_COLUMNS, Formatted, NewSheet, cell_xml, write_workbook
from tabel_cli.tables.sheets import xlsx
from tabel_cli.tables.sheets.books import Book
from tabel_cli.tables.sheets.xlsx import CELL, ROW, attribute, column_letters, parsed, place_of

_MACROS = b"application/vnd.ms-excel.sheet.macroEnabled.main+xml"
_NO_MACROS = b"application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml"
_COLUMN_WIDTH = "18"


@dataclass
class Added:
    """The new cells of one sheet."""

    tab: str
    header_row: int  # 0 for none
    rows: dict[int, Sequence[Any]]  # by their number from 1, the header among them


def write_extended(path: Path, sheets: Iterable[Added], out: Path) -> str:
    """Returns a note on what the result lacks, if anything."""
    book = Book(path)
    lost = "" if book.package else "has its values; to keep its formulas and styles too, save the input as .xlsx"
    package = book.package or _converted(book)
    changed: dict[str, bytes] = {}
    for added in sheets:
        if any(added.rows.values()):
            tab = added.tab if book.package else list(package.sheet_parts)[book.names.index(added.tab)]
            with book.readable():
                changed |= _extended(package, tab, added)
    with book.readable():
        parts = {name: changed.get(name) or package.archive.read(name) for name in package.archive.namelist()}
    if _MACROS in parts.get("[Content_Types].xml", b""):
        lost = "has no macros, as an .xlsx file cannot hold any"
        parts = _without_macros(parts)
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return lost


def _converted(book: Book) -> xlsx.Package:
    def sheets() -> Iterator[NewSheet]:
        for name in book.names:
            grid = book.grid(name)
            rows = [[getattr(value, "value", value) for value in values] for values in grid.values]  # errors have one
            for row, col, code in grid.numbers():
                rows[row][col] = Formatted(rows[row][col], code)
            yield NewSheet(name, rows, name in book.hidden, grid.merged)

    stream = io.BytesIO()
    write_workbook(stream, sheets())
    return xlsx.Package(zipfile.ZipFile(stream))


def _without_macros(parts: dict[str, bytes]) -> dict[str, bytes]:
    kept = {name: content for name, content in parts.items() if "vbaProject" not in name}
    for name in (name for name in kept if name.endswith(".rels") or name == "[Content_Types].xml"):
        kept[name] = re.sub(rb"<(Relationship|Override) [^>]*vbaProject[^>]*>", b"", kept[name]).replace(
            _MACROS, _NO_MACROS
        )
    return kept


def _extended(package: xlsx.Package, tab: str, added: Added) -> dict[str, bytes]:
    """The parts that change: the sheet, and those of its tables that grow."""
    xml, part = package.sheet_xml(tab), package.sheet_parts[tab]
    start = re.search(r"<(\w+:|)sheetData\s*>", xml)
    assert start
    prefix, end = start[1], xml.rindex(f"</{start[1]}sheetData")
    root = parsed((xml[: start.end()] + "ROWS" + xml[end:]).encode())
    first = xlsx.filled_size(xml)[1]
    for merged in root.iterfind("{*}mergeCells/{*}mergeCell"):
        row, col = place_of(merged.get("ref").split(":")[-1])
        first = max(first, col + 1) if row + 1 >= min(added.rows) else first
    columns = range(first, first + max(map(len, added.rows.values())))
    if columns.stop > MAX_COLUMNS:
        raise TabelError(f"sheet {tab} has no room for {len(columns)} more columns; use --layout links")
    _show(root, columns)
    for size in root.iterfind("{*}dimension"):
        last = place_of(size.get("ref").split(":")[-1])
        size.set("ref", f"A1:{column_letters(max(last[1], columns[-1]))}{max(last[0] + 1, *added.rows)}")
    for area in root.iterfind("{*}autoFilter"):  # or sorting by it would part the rows from their links
        _widen(area, columns)
    changed = {}
    for _, name in package.related(part, "table"):
        if _add_table_columns(table := parsed(package.archive.read(name)), columns, added):
            changed[name] = _serialised(table)
    before, after = _serialised(root).split(f"<{prefix}sheetData>ROWS".encode())
    rows = "".join(_rows(xml[start.end() : end], columns, added, prefix))
    return changed | {part: before + f"<{prefix}sheetData>{rows}".encode() + after}


def _serialised(root: Any) -> bytes:
    return lxml.etree.tostring(root, xml_declaration=True, encoding="UTF-8", standalone=True)


def _rows(xml: str, columns: range, added: Added, prefix: str) -> Iterator[str]:
    rows = {
        int(attribute("r", row["attributes"])): (row["attributes"], row["cells"] or "") for row in ROW.finditer(xml)
    }
    letters = list(map(column_letters, columns))
    for number in sorted(rows.keys() | added.rows.keys()):  # below a merged cell, the file may have no row
        attributes, before = rows.get(number, (f' r="{number}"', ""))
        if number not in added.rows:
            yield f"<{prefix}row{attributes}>{before}</{prefix}row>"
            continue
        after = style = ""
        last = attribute("r", before[before.rfind(f"<{prefix}c ") :])
        if number == added.header_row or not last or place_of(last)[1] >= columns.start:
            # The new cells take the places of empty ones that only have a format.
            cells = [(place_of(attribute("r", cell["attributes"]))[1], cell) for cell in CELL.finditer(before)]
            own = [cell for col, cell in cells if col < columns.start]
            before, after = (
                "".join(cell[0] for cell in own),
                "".join(cell[0] for col, cell in cells if col >= columns.stop),
            )
            style = attribute("s", own[-1]["attributes"]) if own and number == added.header_row else ""
        values = zip(letters, added.rows[number], strict=False)
        new = "".join([cell_xml(f"{column}{number}", value, style, prefix) for column, value in values])
        attributes = re.sub(r"""\sspans=["'][^"']*.""", "", attributes) if "spans" in attributes else attributes
        yield f"<{prefix}row{attributes}>{before}{new}{after}</{prefix}row>"


def _show(root: Any, columns: range) -> None:
    """Give the new columns a width of their own, as the empty ones in their place may be hidden or narrow."""
    data, listing = root.find("{*}sheetData"), root.find("{*}cols")
    namespace = data.tag.removesuffix("sheetData")
    if listing is None:
        data.addprevious(listing := root.makeelement(f"{namespace}cols"))
    own = {"min": str(columns.start + 1), "max": str(columns.stop), "width": _COLUMN_WIDTH, "customWidth": "1"}
    pieces = [listing.makeelement(f"{namespace}col", own)]
    for old in listing.iterfind("{*}col"):
        low, high = int(old.get("min")), int(old.get("max"))
        for first, last in ((low, min(high, columns.start)), (max(low, columns.stop + 1), high)):
            if first <= last:
                pieces.append(piece := deepcopy(old))
                piece.attrib.update({"min": str(first), "max": str(last)})
    listing[:] = sorted(pieces, key=lambda piece: int(piece.get("min")))


def _widen(area: Any, columns: range) -> bool:
    """Stretch a range over the new columns, if it ends just before them."""
    first, _, last = area.get("ref", "").partition(":")
    if not last or place_of(last)[1] + 1 != columns.start:
        return False
    area.set("ref", f"{first}:{column_letters(columns[-1])}{place_of(last)[0] + 1}")
    return True


def _add_table_columns(table: Any, columns: range, added: Added) -> bool:
    listing = table.find("{*}tableColumns")
    is_ours = place_of(table.get("ref").split(":")[0])[0] + 1 == added.header_row and table.get("headerRowCount") != "0"
    if not is_ours or table.get("tableType") == "queryTable" or not _widen(table, columns):
        return False
    for area in table.iterfind("{*}autoFilter"):
        _widen(area, columns)
    last = max(int(column.get("id")) for column in listing)
    for number, name in enumerate(added.rows[added.header_row], last + 1):
        lxml.etree.SubElement(listing, listing[0].tag, id=str(number), name=name.replace("\n", "_x000a_"))
    listing.set("count", str(len(listing)))
    return True
