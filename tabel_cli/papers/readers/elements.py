"""What the readers of XML and HTML papers share."""

from collections.abc import Callable, Iterable
from html.entities import html5
from pathlib import Path
from typing import Any

from lxml import etree

from tabel_cli.errors import TabelError
from tabel_cli.files import reading
from tabel_cli.papers.readers import scripts
from tabel_cli.tables.sheets.html import spread_spans

_BLOCKS = {"p", "s", "div", "br", "break", "title", "td", "th", "li", "mspace", "mtd"}
_UNPRINTED = {"annotation", "annotation-xml", "mphantom", "script", "style"}
_BETWEEN = {"msub": [scripts.SUB], "msup": [scripts.SUP], "msubsup": [scripts.SUB, scripts.SUP], "mfrac": ["/"]}


def xml_root(path: Path) -> Any:
    with reading(path) as stream:
        try:
            return etree.parse(stream, etree.XMLParser(resolve_entities=False, no_network=True)).getroot()
        except etree.XMLSyntaxError as error:
            raise TabelError(f"{path} line {error.lineno}: not valid XML ({error.msg})") from error


def name_of(element: Any) -> str:
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def text_of(element: Any, dress: Callable[[Any, str], str] = lambda element, text: text) -> str:
    """The text as it is printed, MathML included. `dress` may change or drop the text of each element within."""

    def inner(parent: Any) -> str:
        marks = _BETWEEN.get(name_of(parent))
        if marks:
            return "".join(mark + outer(child).strip() for mark, child in zip(["", *marks], parent, strict=False))
        pieces = [parent.text or "", *(piece for child in parent for piece in (outer(child), child.tail or ""))]
        is_formula = name_of(parent) in ("math", "mrow", "semantics", "mstyle")
        return "".join(piece for piece in pieces if not (is_formula and "\n" in piece and piece.isspace()))

    def outer(child: Any) -> str:
        name = name_of(child)
        if child.tag is etree.Entity:
            return html5.get(f"{child.name};", "")
        if not name or name in _UNPRINTED:
            return ""
        own = dress(child, inner(child))
        if name in ("sub", "sup"):
            return scripts.SUB + own if name == "sub" else scripts.raised(own)
        return f" {own} " if name in _BLOCKS else own

    return "" if element is None else scripts.resolved(inner(element))


def bold(text: str) -> str:
    return f"<bold>{text}</bold>" if text.strip() else text


def grid_of(lines: Iterable[list[tuple[str, int, int]]], place: str) -> list[list[str]]:
    """From each cell's text, height and width. Empty rows are dropped, and short ones padded."""
    rows = list(filter(any, spread_spans(lines, place)))
    width = max(map(len, rows), default=0)
    return [row + [""] * (width - len(row)) for row in rows]
