"""A paper's LaTeX source: a file, a folder or an arXiv archive. TeX is never run."""

import re
from collections.abc import Iterator
from pathlib import Path

from tabel_cli.errors import TabelError
from tabel_cli.papers.readers.latex.bibliography import Bibliography
from tabel_cli.papers.readers.latex.macros import argument, expanded
from tabel_cli.papers.readers.latex.render import Renderer, Unreadable
from tabel_cli.papers.readers.latex.source import Source
from tabel_cli.papers.readers.latex.tabular import environments, grid_of, tabulars
from tabel_cli.papers.readers.references import year_of
from tabel_cli.progress import log
from tabel_cli.tables.inputs import TableInput
from tabel_cli.tables.table import Paper, Table

_FLOATS = r"(?:sideways|wrap|sub|SC)?table\*?|figure\*?|minipage"
_NOT_PROSE = (
    r"(?:sideways|wrap)?(?:table|figure)\*?|tabular[xy*]?|(?:long|deluxe)table\*?|(?:long)?(?:tabu|tblr)|"
    r"(?:equation|align|eqnarray|gather|multline)\*?"
    r"|algorithm\*?|tikzpicture|thebibliography|abstract"
)
_CAPTION = re.compile(r"(?:\\(?:sub|table)?caption(?:of\s*\{table\})?\*?\s*(?:\[[^\]]*\])?|\bcaption\s*=)(?=\s*\{)")


def read(path: Path, format: str, options: TableInput) -> Iterator[Paper]:
    source = Source(path, options.encoding)
    for one in [Source(file, options.encoding) for file in source.papers] or [source]:
        if source.papers:
            one.name = one.path.relative_to(path).with_suffix("").as_posix()
        yield _paper(one, one.path)


def _paper(source: Source, path: Path) -> Paper:
    document = expanded(source.document(), source.styles(), path)
    bibliography = Bibliography(source, document)
    renderer = Renderer(bibliography.number)
    body = document.rpartition("\\begin{document}")[2].partition("\\end{document}")[0]
    paper = Paper(source.name, list(_tables(body, renderer, source.name, path)))
    if not paper.tables:
        log.warning(f"{path}: holds no table")
    title = re.search(r"\\(?:icml)?title\s*(?:\[[^\]]*\])?(?=\s*\{)", document)
    paper.title = renderer.prose(argument(document, title.end())[0]) if title else ""
    paper.abstract = " ".join(renderer.prose(document[one.inner]) for one in environments(document, "abstract"))
    paper.year = year_of(source.name)
    pieces, done = [], 0
    for one in environments(body, _NOT_PROSE):
        if one.whole.start >= done:
            pieces.append(body[done : one.whole.start])
            done = one.whole.stop
    paper.paragraphs = list(filter(None, map(renderer.prose, re.split(r"\n\s*\n", " ".join([*pieces, body[done:]])))))
    paper.references = bibliography.references(Renderer(lambda key: None))
    return paper


def _tables(body: str, renderer: Renderer, name: str, path: Path) -> Iterator[Table]:
    floats = environments(body, _FLOATS)
    every = tabulars(body)
    for one in floats:
        if "table" in one.name and not any(one.whole.start < table.whole.start < one.whole.stop for table in every):
            caption = renderer.prose(_caption(body, one.whole, one.whole))[:60]
            log.warning(f'{path}: the table "{caption}" is left out, as it is a picture or in an unknown environment')
    for number, found in enumerate(every, 1):
        table_id = f"{name}/table_{number:02}"
        try:
            rows = grid_of(body[found.inner], found, renderer, f"{path}: {table_id}")
        except (Unreadable, TabelError) as error:
            log.warning(f"{path}: {table_id} is left out, as it cannot be parsed ({error})")
            continue
        if len(rows) < 2 or len(rows[0]) < 2:
            continue  # a box that only lays out text
        around = [one.whole for one in floats if one.whole.start < found.whole.start < one.whole.stop]
        spans = [found.whole, *reversed(around)]  # the innermost first
        captions = dict.fromkeys(_caption(body, span, found.whole) for span in spans)
        yield Table(
            table_id, str(path), rows, caption=" ".join(renderer.prose(one) for one in reversed(captions) if one)
        )


def _caption(body: str, span: slice, table: slice) -> str:
    """Where one float has several, the nearest on the side that its first caption is on."""
    ends = [found.end() for found in _CAPTION.finditer(body, span.start, span.stop)]
    if not ends:
        return ""
    if span == table:  # a long table repeats it on later pages
        return argument(body, ends[0])[0]
    before, after = [end for end in ends if end < table.stop], [end for end in ends if end >= table.stop]
    are_above = "\\begin{tabular" not in body[span.start : ends[0]]
    return argument(body, before[-1] if before and (are_above or not after) else after[0])[0]
