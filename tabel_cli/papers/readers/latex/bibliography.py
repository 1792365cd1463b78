"""A paper's references, from `thebibliography`, a `.bbl` file or `.bib` files."""

import logging
import re

from tabel_cli.papers.readers.latex.macros import argument
from tabel_cli.papers.readers.latex.render import Renderer
from tabel_cli.papers.readers.latex.source import Source
from tabel_cli.papers.readers.references import Fields, fields_of, reference_of
from tabel_cli.tables.table import Reference

_ITEM = re.compile(r"\\bibitem\s*(?:\[(?:[^\[\]]|\[[^\]]*\]){0,2000}\]\s*)?\{([^{}]*)\}|\\entry\{([^{}]*)\}")


class Bibliography:
    """References are numbered as the bibliography lists them; those it lacks, in the order that they are cited."""

    def __init__(self, source: Source, document: str) -> None:
        listed = (
            document
            if "\\bibitem" in document
            else source.beside_main(".bbl") or "".join(source.all_ending(".bbl")[:1])
        )
        marks = list(_ITEM.finditer(listed))
        ends = [mark.start() for mark in marks[1:]] + [len(listed)]
        entries = (
            listed[mark.end() : end].partition("\\end{thebibliography}")[0][:5000]
            for mark, end in zip(marks, ends, strict=False)
        )
        self._fields = {
            (mark[1] or mark[2] or "").strip(): _listed_fields(entry)
            for mark, entry in zip(marks, entries, strict=True)
        }
        self._numbers = {key: number for number, key in enumerate(self._fields, 1)}
        self._source = source
        self._bib_names = re.findall(r"\\(?:bibliography|addbibresource)\s*\{([^{}]*)\}", document)

    def number(self, key: str) -> int:
        return self._numbers.setdefault(key, len(self._numbers) + 1)

    def references(self, renderer: Renderer) -> list[Reference]:
        fields = self._fields if self._numbers.keys() <= self._fields.keys() else self._bib_fields() | self._fields
        return [reference_of(number, key, fields.get(key, {}), renderer.prose) for key, number in self._numbers.items()]

    def _bib_fields(self) -> dict[str, Fields]:
        import bibtexparser

        logging.getLogger("bibtexparser").setLevel(logging.ERROR)
        names = [name.strip().removesuffix(".bib") + ".bib" for group in self._bib_names for name in group.split(",")]
        found = {}
        for text in list(filter(None, map(self._source.text, names))) or self._source.all_ending(".bib"):
            for entry in bibtexparser.parse_string(text).entries:
                fields = {field.key.lower(): str(field.value) for field in entry.fields}
                found[entry.key] = fields | {"raw": f"arxiv {fields.get('eprint', '')} {entry.raw}"}
        return found


def _listed_fields(entry: str) -> Fields:
    if title := re.search(r"\\field\{title\}|\\showarticletitle|\\bibinfo\s*\{title\}", entry):  # biblatex and ACM
        author = re.search(r"family=\{((?:[^{}]|\{[^{}]*\})*)\}|\\bibinfo\{person\}\{((?:[^{}]|\{[^{}]*\})*)\}", entry)
        return {
            "title": argument(entry, title.end())[0],
            "author": author[1] or author[2] or "" if author else "",
            "raw": entry,
        }
    return fields_of(entry.split("\\newblock"))
