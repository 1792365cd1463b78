"""GROBID's TEI, which is the way in from PDF."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lxml import etree

from tabel_cli.errors import TabelError
from tabel_cli.files import plain_name, reading
from tabel_cli.progress import log
from tabel_cli.tables.inputs import TableInput
from tabel_cli.tables.sheets.html import span, spread_spans
from tabel_cli.tables.table import ARXIV_ID, Paper, Reference, Table, citation

_ID = "{http://www.w3.org/XML/1998/namespace}id"


def read(path: Path, format: str, options: TableInput) -> Iterator[Paper]:
    with reading(path) as stream:
        try:
            root = etree.parse(stream, etree.XMLParser(resolve_entities=False, no_network=True)).getroot()
        except etree.XMLSyntaxError as error:
            raise TabelError(f"{path} line {error.lineno}: not valid XML ({error.msg})") from error
    if etree.QName(root).localname != "TEI":
        raise TabelError(f"{path}: not a TEI file, as GROBID writes them")
    entries = root.findall(".//{*}listBibl/{*}biblStruct")
    numbers = {f"#{entry.get(_ID)}": number for number, entry in enumerate(entries, 1)}

    def text(element: Any) -> str:
        if element is None:
            return ""
        pieces = [element.text or ""]
        for child in element:
            own = text(child) if isinstance(child.tag, str) else ""
            number = numbers.get(child.get("target")) if own else None
            pieces += [
                citation(number, own) if number else own,
                child.tail or " " * (str(child.tag)[-2:] in ("}p", "}s")),
            ]
        return " ".join("".join(pieces).split())

    def reference(number: int, entry: Any) -> Reference:
        date = entry.find(".//{*}date[@when]")
        arxiv = ARXIV_ID.search(" ".join(entry.itertext()))
        title, author = (text(entry.find(f".//{{*}}{tag}")) for tag in ("title", "surname"))
        year = "" if date is None else date.get("when")[:4]
        return Reference(number, title, author, year, arxiv_id=arxiv[1] if arxiv else "", key=entry.get(_ID, ""))

    name = re.sub(r"(\.grobid)?(\.tei)?(\.xml)?$", "", str(plain_name(path)))
    paper = Paper(name, [], abstract=text(root.find(".//{*}abstract")))
    for header in root.findall("{*}teiHeader"):
        own = reference(0, header)
        paper.title, paper.author, paper.year = own.title, own.author, own.year
    paper.paragraphs = list(filter(None, map(text, root.iterfind("{*}text//{*}div/{*}p"))))
    paper.references = [reference(number, entry) for number, entry in enumerate(entries, 1)]
    for number, figure in enumerate(root.iterfind(".//{*}figure[@type='table']"), 1):
        table_id = f"{name}/table_{number:02}"
        lines = (
            [(text(cell), span(cell, "rows"), span(cell, "cols")) for cell in row.iter("{*}cell")]
            for row in figure.iter("{*}row")
        )
        if rows := list(filter(any, spread_spans(lines, f"{path}: {table_id}"))):
            caption = text(figure.find("{*}figDesc")) or text(figure.find("{*}note"))
            paper.tables.append(Table(table_id, str(path), rows, caption=caption))
        else:
            log.warning(f"{path}: {table_id} is left out, as GROBID found no cells in it")
    yield paper
