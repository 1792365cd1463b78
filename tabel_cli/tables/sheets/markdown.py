"""The pipe tables of a Markdown page."""

from collections.abc import Iterator
from pathlib import Path

from markdown_it import MarkdownIt

from tabel_cli.files import reading_text
from tabel_cli.tables.inputs import Reading
from tabel_cli.tables.sheets.html import sheets_in
from tabel_cli.tables.sheets.sheet import Sheet


def read(path: Path, options: Reading) -> Iterator[Sheet]:
    with reading_text(path, options.encoding) as stream:
        yield from sheets_in(MarkdownIt("commonmark").enable("table").render(stream.read()), path, options)
