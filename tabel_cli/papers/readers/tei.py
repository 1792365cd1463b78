"""GROBID's TEI, which is the way in from PDF."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tabel_cli.errors import TabelError
from tabel_cli.files import plain_name
from tabel_cli.papers.readers.elements import grid_of, name_of, text_of, xml_root
from tabel_cli.papers.readers.loose_rows import parted, tables_in
from tabel_cli.progress import log
from tabel_cli.tables.inputs import TableInput
from tabel_cli.tables.sheets.html import span
from tabel_cli.tables.table import ARXIV_ID, Paper, Reference, Table, citation

_ID = "{http://www.w3.org/XML/1998/namespace}id"


def read(path: Path, format: str, options: TableInput) -> Iterator[Paper]:
    root = xml_root(path)
    if name_of(root) != "TEI":
        raise TabelError(f"{path}: not a TEI file, as GROBID writes them")
    entries = root.findall(".//{*}listBibl/{*}biblStruct")
    numbers = {f"#{entry.get(_ID)}": number for number, entry in enumerate(entries, 1)}

    def dress(element: Any, own: str) -> str:
        number = numbers.get(element.get("target", ""))
        return citation(number, own) if number and own else own

    def text(element: Any) -> str:
        return text_of(element, dress)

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
    figures = root.findall(".//{*}figure[@type='table']")
    for number, figure in enumerate(figures, 1):
        table_id = f"{name}/table_{number:02}"
        lines = (
            [(text(cell), span(cell, "rows"), span(cell, "cols")) for cell in row.iter("{*}cell")]
            for row in figure.iter("{*}row")
        )
        rows = parted(grid_of(lines, f"{path}: {table_id}"))
        caption = text(figure.find("{*}figDesc")) or text(figure.find("{*}note"))
        if rows and len(rows[0]) > 1:
            paper.tables.append(Table(table_id, str(path), rows, caption=caption))
        else:
            log.warning(f"{path}: {table_id} is left out, as GROBID found no columns in it")
    aside = (text(one) for one in root.iterfind("{*}text//*") if name_of(one) in ("figDesc", "note"))
    loose = (rows for one in (*paper.paragraphs, *aside) for rows in tables_in(one))
    for number, rows in enumerate(loose, len(figures) + 1):
        paper.tables.append(Table(f"{name}/table_{number:02}", str(path), rows))
        log.warning(f"{path}: {paper.tables[-1].id} is rebuilt from running text, without its header and caption")
    if not paper.tables:
        log.warning(f"{path}: GROBID found no table in it; the paper's LaTeX source or arXiv's HTML keep them whole")
    yield paper
