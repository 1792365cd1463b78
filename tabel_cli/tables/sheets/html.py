"""The tables of an HTML page, as a browser shows them. A cell that spans rows or columns is repeated in each."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import lxml.etree
import lxml.html

from tabel_cli.errors import TabelError
from tabel_cli.files import reading_text
from tabel_cli.progress import log
from tabel_cli.tables.inputs import Reading, printable
from tabel_cli.tables.sheets.header import sheet_of
from tabel_cli.tables.sheets.html_unseen import unseen
from tabel_cli.tables.sheets.sheet import MAX_COLUMNS, Sheet

_HEADINGS = ("h1", "h2", "h3", "h4")
_BLOCKS = ("br", "hr", "p", "li", "dd", "dt", "div", "td", "th", "caption", *_HEADINGS)
_CONTROL = re.compile(  # which a browser does not show, and lxml refuses to move
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
    r"|&#0*(?:[12]?\d|3[01]|6553[45])(?!\d);?|&#x0*(?:1?[\da-f]|fff[ef])(?![\da-f]);?",
    re.IGNORECASE,
)
MAX_SPANNED_CELLS = 20_000_000


def read(path: Path, options: Reading) -> Iterator[Sheet]:
    with reading_text(path, options.encoding, options.option("encoding")) as stream:
        page = stream.read()
    yield from sheets_in(page, path, options)


def sheets_in(page: str, path: Path, options: Reading) -> Iterator[Sheet]:
    file = printable(path)
    root = lxml.etree.fromstring(
        _CONTROL.sub(" ", page).encode(), lxml.html.HTMLParser(encoding="utf-8", huge_tree=True)
    )
    tables = [] if root is None else _tables(root, file)
    if not tables:
        if not options.paths or path in options.paths:
            raise TabelError(f"{file}: holds no table")
        log.warning(f"{file}: skipped, as it holds no table")  # one of a folder's files
        return
    title = " ".join(map(_text, root.xpath("head/title")))
    for number, (table, heading) in enumerate(tables, 1):
        place, name = f"{file} table {number}", str(number) if len(tables) > 1 else ""
        lines, grid, spanning = _lines(table), list[list[str]](), set[int]()
        for _, group in groupby(lines, lambda line: line.getparent()):  # no cell spans out of its row group
            cells = [[_spanning(cell, len(lines)) for cell in line if cell.tag in ("th", "td")] for line in group]
            spanning |= {at for at, line in enumerate(cells, len(grid) + 1) if any(cell[2] > 1 for cell in line)}
            grid += spread_spans(cells, place)
        marked = next((at for at, line in enumerate(lines) if not _is_header(line)), 1)
        sheet = sheet_of(enumerate(grid, 1), place, name, options, marked=marked, spanning=spanning)
        context = [title, heading, *map(_text, table.iterchildren("caption"))]
        sheet.caption = ". ".join(dict.fromkeys(filter(None, context)))
        yield sheet


def _tables(root: Any, file: str) -> list[tuple[Any, str]]:
    """The tables of data, each with the heading above it, and cut loose from those that hold it."""
    lxml.etree.strip_elements(root, "script", "template", lxml.etree.Comment, with_tail=False)
    for group in list(root.iter("thead", "tbody", "tfoot")):
        table = next(group.iterancestors("table"), None)
        if table is not None and group.getparent().tag in ("td", "th"):
            table.append(group)  # the parser lets a cell without an end tag swallow it
    # Around a table, a hidden part of the page is a tab or a fold, which its reader can open.
    hidden = [one for one in unseen(root) if one.tag == "table" or one.find(".//table") is None]
    if rows := sum(1 for element in hidden for _ in element.iter("tr")):
        log.warning(f"{file}: {rows:,} hidden row(s) are left out")
    for element in [*hidden, *root.iter("style")]:
        if element.getparent() is not None:
            element.drop_tree()
    for element in root.iter(_BLOCKS):
        element.text, element.tail = f" {element.text or ''}", f" {element.tail or ''}"
    found, heading, holders = [], "", set[Any]()
    for element in list(root.iter("table", *_HEADINGS)):
        if element.tag != "table":
            heading = _text(element)
        elif holders.intersection(element.iterancestors("table")) and not _is_table(element):
            continue  # it only arranges the text of a cell
        elif element.find(".//table") is None or _holds_data(element):
            found.append((element, heading))
            holders.add(element)
    for table, _ in found:
        if next(table.iterancestors("table"), None) is not None:
            table.drop_tree()
    return found


def _lines(table: Any) -> list[Any]:
    """The table's own rows, with its head first and its foot last."""
    lines, waiting = [], list(reversed(table))
    while waiting:
        element = waiting.pop()
        if element.tag == "tr":
            lines.append(element)
        elif element.tag != "table":
            waiting += reversed(element)
    return sorted(lines, key=lambda line: {"thead": 0, "tfoot": 2}.get(line.getparent().tag, 1))


def _is_header(line: Any) -> bool:
    return line.getparent().tag == "thead" or (
        line.find("th") is not None and not any(map(_text, line.iterchildren("td")))
    )


def _is_grid(table: Any, *, own_text: bool = False) -> bool:
    """Whether it has two rows of two cells: with `own_text`, of filled cells that hold no table."""
    rows = (list(line.iterchildren("td", "th")) for line in _lines(table))
    if own_text:
        rows = ([cell for cell in cells if cell.find(".//table") is None and _text(cell)] for cells in rows)
    return sum(len(cells) > 1 for cells in rows) > 1


def _is_table(table: Any) -> bool:
    """Rather than a box that arranges the text of the cell that it is in."""
    lines = _lines(table)
    return _is_grid(table) or (len(lines) > 1 and _is_header(lines[0]))


def _holds_data(table: Any) -> bool:
    """Of a table that holds others, and so may only lay out the page."""
    if table.get("role") in ("presentation", "none"):
        return False
    holds_tables = any(map(_is_table, table.iterdescendants("table")))
    return any(map(_is_header, _lines(table)[:2])) or _is_grid(table, own_text=holds_tables)


def _spanning(cell: Any, rows: int) -> tuple[str, int, int]:
    return _text(cell), span(cell, "rowspan") or rows, span(cell, "colspan")


def spread_spans(lines: Iterable[list[tuple[str, int, int]]], place: str) -> Iterator[list[str]]:
    """Lay cells, each with the rows and columns that it spans, on a grid."""
    hanging: dict[int, tuple[str, int]] = {}
    total = 0
    for line in lines:
        row = {at: text for at, (text, _) in hanging.items()}
        hanging = {at: (text, left - 1) for at, (text, left) in hanging.items() if left > 1}
        at = 0
        for text, height, width in line:
            for _ in range(max(width, 1)):
                while at in row:
                    at += 1
                if at >= MAX_COLUMNS:
                    raise TabelError(f"{place}: more than {MAX_COLUMNS:,} columns")
                row[at] = text
                if height > 1:
                    hanging[at] = (text, height - 1)
        width = max(row, default=-1) + 1
        total += width
        if total > MAX_SPANNED_CELLS:
            raise TabelError(f"{place}: spans more than {MAX_SPANNED_CELLS:,} cells")
        yield [row.get(at, "") for at in range(width)]


def span(cell: Any, attribute: str) -> int:
    """The leading digits count, as in a browser."""
    digits = re.match(r"\s*\+?([0-9]{1,9})", cell.get(attribute, ""))
    return int(digits[1]) if digits else 1


def _text(element: Any) -> str:
    return " ".join(element.text_content().split())
