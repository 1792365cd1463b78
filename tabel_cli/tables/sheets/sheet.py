"""A grid of text, and where its header is."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice

from tabel_cli.errors import TabelError
from tabel_cli.text.values import is_value

Row = tuple[int, list[str]]  # its line in the file, or its number in the sheet, and its cells
MAX_CELL_CHARACTERS = 100_000
MAX_COLUMNS = 5_000
_SAMPLE_ROWS = 60
_YEAR = re.compile(r"(19|20)\d\d")


@dataclass
class Sheet:
    place: str
    name: str  # empty where the file holds one sheet
    headers: list[str]
    rows: Iterator[Row]  # the data, without empty rows
    header_line: int = 0
    above: list[Row] = field(default_factory=list)  # the title and notes above the header
    caption: str = ""
    separator: str = ","
    tab: str = ""  # its name in a workbook


def plain_header(header: str) -> str:
    return re.sub(r"[\s_-]+", " ", header).strip().casefold()


def find_column(name: str, headers: Sequence[str], place: str) -> int | None:
    """The column with this header, in any letter case."""
    found = [at for at, header in enumerate(headers) if header == name]
    found = found or [at for at, header in enumerate(headers) if plain_header(header) == plain_header(name)]
    if len(found) > 1:
        raise TabelError(f'{place}: columns {found[0] + 1} and {found[1] + 1} are both headed "{name}"; rename one')
    return found[0] if found else None


def no_such_column(name: str, headers: Iterable[str], place: str, remedy: str = "") -> TabelError:
    known = ", ".join(f'"{header}"' for header in islice(filter(None, headers), 40))
    columns = f"the columns are {known}" if known else "there is no header, so give a column number"
    return TabelError(f'{place}: no column "{name}"; {columns}{remedy}')


def checked(rows: Iterable[Row], place: str, *, keep_empty: bool = False) -> Iterator[Row]:
    """Drop empty rows, and refuse those past the limits."""
    for line, cells in rows:
        joined = "".join(cells)
        if len(cells) > MAX_COLUMNS:
            raise TabelError(f"{place} line {line}: more than {MAX_COLUMNS:,} columns")
        if len(joined) > MAX_CELL_CHARACTERS and max(map(len, cells)) > MAX_CELL_CHARACTERS:
            raise TabelError(f"{place} line {line}: a cell has more than {MAX_CELL_CHARACTERS:,} characters")
        if keep_empty or joined.strip():
            yield line, cells


def sheet_of(rows: Iterable[Row], place: str, name: str, header_row: int | None, names: Sequence[str] = ()) -> Sheet:
    """Part the title, the header and the data. A row that holds one of the expected column `names` is the header."""
    rows = checked(rows, place)
    top = list(islice(rows, _SAMPLE_ROWS + (header_row or 0)))
    if header_row == 0 or not top:
        return Sheet(place, name, [], chain(top, rows))
    if header_row:
        at = next((at for at, (line, _) in enumerate(top) if line == header_row), None)
        if at is None:
            raise TabelError(f"{place}: line {header_row} is empty, so it cannot be the header")
    else:
        wanted = set(map(plain_header, names))
        at = _first_full_row(top, place, wanted)
        if not wanted & set(map(plain_header, top[at][1])) and _is_data([cells for _, cells in top[at:]]):
            return Sheet(place, name, [], chain(top[at:], rows), above=top[:at])
    line, headers = top[at]
    data = (
        row for row in chain(top[at + 1 :], rows) if row[1] != headers or len(headers) == 1
    )  # printed pages repeat it
    return Sheet(place, name, [header.strip() for header in headers], data, line, top[:at])


def _first_full_row(top: list[Row], place: str, wanted: set[str]) -> int:
    """Skip the rows above the table: a title or a note fills far fewer cells than the rows below it."""
    filled = [sum(bool(cell.strip()) for cell in cells) for _, cells in top]
    usual = Counter(filled[len(filled) // 2 :]).most_common(1)[0][0]
    for at, (line, cells) in enumerate(top):
        named = bool(wanted & set(map(plain_header, cells)))
        apart = (
            at + 1 < len(top)
            and top[at + 1][0] > line + 1
            and at + 2 < len(top)
            and top[at + 2][0] == top[at + 1][0] + 1
        )
        if filled[at] == 1 and usual > 1:
            if named or (usual == 2 and len(cells) > 1 and not cells[0].strip() and top[-1][1][0].strip()):
                return at  # a header over one of two columns, as data frames with an index are saved
        elif filled[at] == 1:
            later = any(wanted & set(map(plain_header, below)) for _, below in top[at + 1 : at + 6])
            header_follows = max(filled[at + 1 : at + 4], default=0) > 1
            if named or not (later or header_follows or (apart and len(cells[0].split()) > 2)):
                return at
        elif named or 2 * filled[at] > usual or 2 * filled[at] > max(filled[at : at + 5]):
            return at
        elif not apart and not any(cell.strip().endswith(":") for cell in cells):
            raise TabelError(
                f"{place}: line {line} could be the header or a note above it; name the header's line with --header-row"
            )
    return 0


def _is_data(rows: list[list[str]]) -> bool:
    """Whether the first row has numbers or dates wherever the rows below do, as no header would."""
    first, below = rows[0], rows[1:]
    if not below:
        return any(map(is_value, first))
    verdicts = []
    for at, cell in enumerate(first):
        column = [row[at].strip() for row in below if at < len(row) and row[at].strip()]
        if cell.strip() and column and sum(map(is_value, column)) > 0.8 * len(column):
            year_over_amounts = _YEAR.fullmatch(cell.strip()) and not any(map(_YEAR.fullmatch, column))
            verdicts.append(is_value(cell) and not year_over_amounts)
    return bool(verdicts) and all(verdicts)
