"""The pipe tables of a Markdown page."""

import re
from collections.abc import Iterator
from pathlib import Path

from markdown_it import MarkdownIt

from tabel_cli.files import reading_text
from tabel_cli.tables.inputs import Reading
from tabel_cli.tables.sheets.html import sheets_in
from tabel_cli.tables.sheets.sheet import Sheet

_FOOTNOTE_MARK = re.compile(r"\[\^[\w-]+\]")


def read(path: Path, options: Reading) -> Iterator[Sheet]:
    with reading_text(path, options.encoding, options.option("encoding")) as stream:
        page = MarkdownIt("commonmark").enable("table").render(_FOOTNOTE_MARK.sub("", stream.read()))
    yield from sheets_in(page, path, options)
