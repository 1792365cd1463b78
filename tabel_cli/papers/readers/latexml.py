"""A paper as LaTeXML turns it into HTML, which is what arXiv and ar5iv serve."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import lxml.etree
import lxml.html

from tabel_cli.errors import TabelError
from tabel_cli.files import plain_name, reading_text
from tabel_cli.papers import markup
from tabel_cli.papers.readers.elements import bold, grid_of, text_of
from tabel_cli.papers.readers.references import fields_of, reference_of, year_of
from tabel_cli.progress import log
from tabel_cli.tables.inputs import TableInput
from tabel_cli.tables.sheets.html import span
from tabel_cli.tables.table import Paper, Reference, Table, citation

_UNPRINTED = {"ltx_note", "ltx_tag", "ltx_ERROR", "ltx_phantom", "ltx_title_abstract", "ltx_bib_cited"}
_NOT_PROSE = {"ltx_tabular", "ltx_figure", "ltx_table", "ltx_abstract", "ltx_bibliography"}


def _classes(element: Any) -> set[str]:
    return set(element.get("class", "").split())


def _around(element: Any, names: set[str]) -> list[Any]:
    """The innermost first."""
    return [one for one in element.iterancestors() if names & _classes(one)]


def read(path: Path, format: str, options: TableInput) -> Iterator[Paper]:
    with reading_text(path, options.encoding) as stream:
        root = lxml.etree.fromstring(stream.read().encode(), lxml.html.HTMLParser(encoding="utf-8"))
    if root is None or not (root.find_class("ltx_document") or root.find_class("ltx_page_main")):
        raise TabelError(f"{path}: not a paper as arXiv's HTML has them; for other pages, use --format html")
    entries = root.find_class("ltx_bibitem")
    numbers = {entry.get("id"): number for number, entry in enumerate(entries, 1)}

    def dress(element: Any, text: str) -> str:
        classes = _classes(element)
        if "ltx_cite" in classes:
            cited = (numbers.get(link.get("href", "").rpartition("#")[2]) for link in element.iter("a"))
            return "".join(f" {citation(number)}" for number in dict.fromkeys(cited) if number) or text
        if classes & _UNPRINTED:
            return ""
        return bold(text) if "ltx_font_bold" in classes else f" {text} " if "ltx_td" in classes else text

    def prose(elements: list[Any]) -> str:
        return " ".join(markup.STYLE.sub("", text_of(one, dress)) for one in elements)

    name = re.sub(r"\.x?html?$", "", str(plain_name(path)), flags=re.IGNORECASE)
    paper = Paper(name, [], prose(root.find_class("ltx_title_document")), prose(root.find_class("ltx_abstract")))
    paper.year = year_of(name)
    paper.paragraphs = [prose([one]) for one in root.find_class("ltx_p") if not _around(one, _NOT_PROSE)]
    paper.references = [_reference(number, entry) for number, entry in enumerate(entries, 1)]
    for number, table in enumerate(_tabulars(root), 1):
        table_id = f"{name}/table_{number:02}"
        lines = (
            [(text_of(cell, dress), _span(cell, "row"), _span(cell, "col")) for cell in line.iterchildren("*")]
            for line in table.find_class("ltx_tr")
            if _around(line, {"ltx_tabular"})[0] is table
        )
        rows = grid_of(lines, f"{path}: {table_id}")
        if len(rows) > 1 and len(rows[0]) > 1:  # or it only lays out text
            paper.tables.append(Table(table_id, str(path), rows, caption=prose(_captions(table))))
    if not paper.tables:
        log.warning(f"{path}: holds no table")
    yield paper


def _tabulars(root: Any) -> list[Any]:
    """The outermost ones, but for those that only set other tables side by side. Equations are no `ltx_tabular`."""
    found: list[Any] = []
    for table in root.find_class("ltx_tabular"):
        if not any(one in found or "ltx_authors" in _classes(one) for one in table.iterancestors()):
            gaps = [(len(line) - 1, _around(line, {"ltx_tabular"})[0]) for line in table.find_class("ltx_tr")]
            if 2 * sum(count for count, owner in gaps if owner is table) >= sum(count for count, _ in gaps):
                found.append(table)
    return found


def _span(cell: Any, axis: str) -> int:
    """A table inside a box is made of `span` elements, whose classes say what attributes otherwise do."""
    found = re.search(rf"\bltx_{axis}span_(\d{{1,6}})", cell.get("class", ""))
    return int(found[1]) if found else span(cell, f"{axis}span")


def _captions(table: Any) -> list[Any]:
    """One of each float around it. Of several, the nearest on the side that the float's first caption is on."""
    floats, found = {"ltx_table", "ltx_figure"}, []
    for around in reversed(_around(table, floats)):
        own = [one for one in around.find_class("ltx_caption") if _around(one, floats)[0] is around]
        order = [one for one in around.iter("*") if one in own or "ltx_tabular" in _classes(one)]
        before, after = (
            [one for one in side if one in own] for side in (order[: order.index(table)], order[order.index(table) :])
        )
        found += before[-1:] if before and (order[0] in own or not after) else after[:1]
    return found


def _reference(number: int, entry: Any) -> Reference:
    fields = fields_of([text_of(block) for block in entry.find_class("ltx_bibblock") or [entry]])
    fields |= {name: text_of(one) for name in ("title", "author") for one in entry.find_class(f"ltx_bib_{name}")[:1]}
    fields["raw"] = " ".join([text_of(entry), *(link.get("href", "") for link in entry.iter("a"))])
    return reference_of(number, entry.get("id", ""), fields)
