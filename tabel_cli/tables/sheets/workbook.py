"""The sheets of a workbook, with the text that each cell shows."""

import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from tabel_cli.errors import TabelError
from tabel_cli.progress import log
from tabel_cli.tables.inputs import Reading
from tabel_cli.tables.sheets.books import Book, Grid
from tabel_cli.tables.sheets.header import sheet_of
from tabel_cli.tables.sheets.number_formats import plain, shown
from tabel_cli.tables.sheets.sheet import Sheet

_NOTES = re.compile(
    r"\W*(notes?|read ?me|about|info(rmation)?|instructions?|legend|cover|(table of )?contents|help|change ?log"
    r"|documentation|meta ?data|(data )?dictionary|disclaimer|hinweise|notizen|notas)\W*",
    re.IGNORECASE,
)
_SENTENCE_WORDS = 6


def read(path: Path, options: Reading) -> Iterator[Sheet]:
    book = Book(path)
    names = [name for name in book.names if len(book.names) == 1 or not book.is_empty(name)]
    for name, rows, spanning in _chosen(book, names, options):
        own = name if len(names) > 1 else ""  # hiding or choosing a sheet changes no other sheet's id
        sheet = sheet_of(enumerate(rows, 1), f"{book.place} sheet {name}", own, options, spanning=spanning)
        sheet.caption = "" if re.fullmatch(r"\w+ ?\d+", own) else own  # `Sheet2` says nothing of its cells
        sheet.tab = name
        yield sheet


def _chosen(book: Book, names: list[str], options: Reading) -> Iterator[tuple[str, list[list[str]], set[int]]]:
    """The sheets that the user names, or else those that are neither hidden nor notes."""
    if options.sheets:
        yield from ((name, *_texts(book.grid(name))) for name in _named(book, options))
        return
    visible = [name for name in names if name not in book.hidden]
    skipped = dict.fromkeys(book.hidden.intersection(names), "is hidden")
    notes, has_table = [], False
    for name in visible:
        rows, spanning = _texts(book.grid(name))
        if _NOTES.fullmatch(name) or _are_sentences(rows):
            notes.append((name, rows, spanning))
        elif rows:
            has_table = True
            yield name, rows, spanning
    if has_table:
        skipped |= {name: "holds notes" for name, _, _ in notes}
    else:
        yield from notes
    for name, reason in sorted(skipped.items()):
        remedy = options.remedy("sheet", "; {} chooses sheets", "")
        log.warning(f"{book.place} sheet {name}: skipped, as it {reason}{remedy}")


def _named(book: Book, options: Reading) -> list[str]:
    asked = {name.strip().casefold(): name for name in options.sheets}
    found = {name.strip().casefold(): name for name in book.names}
    for key in sorted(asked.keys() - found.keys()):
        known = ", ".join(f'"{name}"' for name in book.names)
        message = f'{book.place}: no sheet "{asked[key]}"; the sheets are {known}'
        is_alone = len(options.paths) == 1 and not options.paths[0].is_dir()
        if is_alone or not asked.keys() & found.keys():
            raise TabelError(message)
        log.warning(message)  # it may be another workbook's
    return [name for key, name in found.items() if key in asked]


def _are_sentences(rows: list[list[str]]) -> bool:
    """A few rows of one cell each, most of them sentences."""
    texts = [set(filter(None, cells)) for cells in rows if any(cells)] if len(rows) < 100 else []
    cells = [cell for row in texts for cell in row]
    sentences = sum(len(cell.split()) >= _SENTENCE_WORDS and cell.rstrip()[-1] in ".!:" for cell in cells)
    return len(cells) == len(texts) and 2 * sentences >= len(cells) > 0


def _texts(grid: Grid) -> tuple[list[list[str]], set[int]]:
    """The rows, with a merged cell in all its places, and the numbers of those in which a cell spans columns."""
    rows = [[value if type(value) is str else text_of(value) for value in values] for values in grid.values]
    width = len(rows[0]) if rows else 0
    for row, col, code in grid.numbers():
        rows[row][col] = shown(float(grid.values[row][col]), code)
    # A column without a value of its own only widens its neighbour.
    used = [col for col in range(width) if any(cells[col] for cells in rows)] if grid.merged else []
    spanning = set()
    for (top, left), (bottom, right) in grid.merged:
        columns = [col for col in used if left <= col <= right]
        if top >= len(rows) or left not in columns:
            continue
        if len(columns) == len(used) > 2:
            continue  # across the whole table, it is a title or a note
        spanning |= {top + 1} if len(columns) > 1 else set()
        for cells in rows[top : bottom + 1]:
            for col in columns:
                cells[col] = rows[top][left]
    return rows, spanning


def text_of(value: Any) -> str:
    if isinstance(value, float):
        return plain(value)
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, bool):
        return str(value).upper()
    return str(getattr(value, "value", value))  # an error, such as #N/A, has one
