"""JATS, the XML of PubMed Central and of many journals."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tabel_cli.errors import TabelError
from tabel_cli.files import plain_name
from tabel_cli.papers import markup
from tabel_cli.papers.readers.elements import bold, grid_of, name_of, text_of, xml_root
from tabel_cli.papers.readers.latex.render import Renderer
from tabel_cli.papers.readers.references import fields_of, reference_of
from tabel_cli.progress import log
from tabel_cli.tables.inputs import TableInput
from tabel_cli.tables.sheets.html import span
from tabel_cli.tables.table import Paper, Reference, Table, citation

_NOT_PROSE = ("table-wrap", "fig", "fn", "disp-formula", "ref-list")


def read(path: Path, format: str, options: TableInput) -> Iterator[Paper]:
    articles = list(xml_root(path).iter("{*}article"))
    if not articles:
        raise TabelError(f"{path}: not a JATS file, as it holds no <article>")
    name = re.sub(r"(\.jats)?(\.n?xml)?$", "", str(plain_name(path)), count=1)
    for number, article in enumerate(articles, 1):
        yield _paper(article, f"{name}/{number}" if len(articles) > 1 else name, path)


def _paper(article: Any, name: str, path: Path) -> Paper:
    entries = article.findall(".//{*}ref-list/{*}ref")
    numbers = {entry.get("id"): number for number, entry in enumerate(entries, 1)}

    def dress(element: Any, text: str) -> str:
        kind = name_of(element)
        if kind == "xref" and (cited := list(filter(None, map(numbers.get, element.get("rid", "").split())))):
            return " " + " ".join(map(citation, cited))
        if kind in _NOT_PROSE or element.get("ref-type") in ("fn", "table-fn"):
            return ""
        if kind == "tex-math":  # often a whole document, and beside the same in MathML
            formula = text.rpartition("\\begin{document}")[2].partition("\\end{document}")[0].strip().strip("$")
            is_repeat = element.getparent().find("{*}math") is not None
            return "" if is_repeat else Renderer(lambda key: None).prose(f"${formula}$")
        return bold(text) if kind == "bold" else text

    def marked(element: Any) -> str:
        """Without the brackets that are printed around citations, as each has its own."""
        return re.sub(r"\s*[\[(]((?:[\s,;–-]*<ref [^>]*>[^<]*</ref>)+)\s*[\])]", r"\1", text_of(element, dress)).strip()

    def prose(element: Any) -> str:
        return markup.STYLE.sub("", marked(element))

    front = (article.find(f"{{*}}front//{{*}}{tag}") for tag in ("article-title", "abstract", "surname"))
    title, abstract, author = map(prose, front)
    paper = Paper(name, [], title, abstract, author, prose(article.find("{*}front//{*}pub-date/{*}year")))
    paragraphs = (one for part in ("body", "back") for one in article.iterfind(f"{{*}}{part}//{{*}}p"))
    outside = (one for one in paragraphs if not any(name_of(up) in (*_NOT_PROSE, "p") for up in one.iterancestors()))
    paper.paragraphs = list(filter(None, map(prose, outside)))
    paper.references = [_reference(number, entry) for number, entry in enumerate(entries, 1)]
    tables = [(wrap, one) for wrap in article.iter("{*}table-wrap") for one in wrap.findall(".//{*}table") or [None]]
    for number, (wrap, table) in enumerate(tables, 1):
        table_id, rows = f"{name}/table_{number:02}", []
        for part in ("{*}thead/", "", "{*}tbody/", "{*}tfoot/") if table is not None else ():
            lines = (line.iterchildren("{*}th", "{*}td") for line in table.iterfind(part + "{*}tr"))
            rows += [[(marked(cell), span(cell, "rowspan"), span(cell, "colspan")) for cell in line] for line in lines]
        if grid := grid_of(rows, f"{path}: {table_id}"):
            paper.tables.append(Table(table_id, str(path), grid, caption=prose(wrap.find("{*}caption"))))
        else:
            log.warning(f"{path}: {table_id} is left out, as it is a picture or not in JATS's XHTML form")
    if not tables:
        log.warning(f"{path}: {name} holds no table")
    return paper


def _reference(number: int, entry: Any) -> Reference:
    printed = next(entry.iter("{*}mixed-citation", "{*}element-citation", "{*}citation"), entry)
    fields = fields_of([text_of(printed)]) | {"raw": " ".join(entry.itertext())}
    tags = {"source": "title", "chapter-title": "title", "article-title": "title", "surname": "author", "year": "year"}
    fields |= {field: text for tag, field in tags.items() if (text := text_of(entry.find(f".//{{*}}{tag}")))}
    return reference_of(number, entry.get("id", ""), fields)
