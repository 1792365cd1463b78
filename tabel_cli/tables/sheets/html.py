"""The tables of an HTML page. A cell that spans rows or columns is repeated in each."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import lxml.etree
import lxml.html

from tabel_cli.errors import TabelError
from tabel_cli.files import reading_text
from tabel_cli.tables.inputs import Reading
from tabel_cli.tables.sheets.sheet import MAX_COLUMNS, Sheet, checked, sheet_of


def read(path: Path, options: Reading) -> Iterator[Sheet]:
    with reading_text(path, options.encoding) as stream:
        yield from sheets_in(stream.read(), path, options)


def sheets_in(page: str, path: Path, options: Reading) -> Iterator[Sheet]:
    root = lxml.etree.fromstring(page.encode(), lxml.html.HTMLParser(encoding="utf-8", huge_tree=True))
    tables = [] if root is None else root.xpath("//table[not(.//table)]")  # the outer ones only lay out the page
    if not tables:
        raise TabelError(f"{path}: holds no table")
    lxml.etree.strip_elements(root, "script", "style", with_tail=False)
    for element in root.iter("br", "p", "li", "div"):
        element.tail = " " + (element.tail or "")
    for number, table in enumerate(tables, 1):
        place, name = f"{path} table {number}", str(number) if len(tables) > 1 else ""
        lines = table.xpath(".//tr")
        spans = (
            [(_text(cell), span(cell, "rowspan") or len(lines), span(cell, "colspan")) for cell in line.xpath("th|td")]
            for line in lines
        )
        rows = list(enumerate(spread_spans(spans, place), 1))
        is_header = [bool(line.xpath("parent::thead or (th and not(td[normalize-space()]))")) for line in lines]
        depth = [*is_header, False].index(False)
        if depth and options.header_row is None:
            heads = [cells for _, cells in rows[:depth]]
            heads = [cells for cells in heads if len(set(cells)) > 1] or heads[-1:]  # one that spans all is a title
            width = max(map(len, heads))
            stacked = [dict.fromkeys(cells[at] for cells in heads if cells[at:]) for at in range(width)]
            headers = [" / ".join(filter(None, column)) for column in stacked]
            sheet = Sheet(place, name, headers, checked(rows[depth:], place), depth)
        else:
            sheet = sheet_of(rows, place, name, options.header_row, options.expected_headers)
        heading = table.xpath("preceding::*[self::h1 or self::h2 or self::h3 or self::h4][1]")
        context = map(_text, [*root.xpath("head/title"), *heading, *table.xpath("caption")])
        sheet.caption = ". ".join(dict.fromkeys(filter(None, context)))
        yield sheet


def spread_spans(lines: Iterable[list[tuple[str, int, int]]], place: str) -> Iterator[list[str]]:
    """Lay cells, each with the rows and columns that it spans, on a grid."""
    hanging: dict[int, tuple[str, int]] = {}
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
        yield [row.get(at, "") for at in range(max(row, default=-1) + 1)]


def span(cell: Any, attribute: str) -> int:
    value = cell.get(attribute, "").strip()
    return int(value[:9]) if value.isdecimal() else 1


def _text(element: Any) -> str:
    return " ".join(element.text_content().split())
