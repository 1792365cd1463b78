"""A grid of text under a header."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from tabel_cli.errors import TabelError

Row = tuple[int, list[str]]  # its number from 1, as a spreadsheet shows it, and its cells
MAX_CELL_CHARACTERS = 100_000
MAX_COLUMNS = 5_000
GROUP_MARK = " / "  # between the parts of a header that stands in several rows


@dataclass
class Sheet:
    place: str
    name: str  # empty where the file holds one sheet
    headers: list[str]
    rows: Iterator[Row]  # the data, without empty rows
    header_rows: list[Row] = field(default_factory=list)  # as the file has them
    above: list[Row] = field(default_factory=list)  # the title and notes above the header
    header_is_guess: bool = False  # nothing in the file tells the header's last row from data
    caption: str = ""
    separator: str = ","
    tab: str = ""  # its name in a workbook
    unit: Callable[[], str] = lambda: "row"  # in a text file, "line" for as long as each row is one

    def at(self, number: int) -> str:
        return f"{self.place} {self.unit()} {number}"


def plain_header(header: str) -> str:
    return re.sub(r"[\s_-]+", " ", header).strip().casefold()


def find_column(name: str, headers: Sequence[str], place: str) -> int | None:
    """The column with this header, in any letter case."""
    found = [at for at, header in enumerate(headers) if header == name]
    found = found or [at for at, header in enumerate(headers) if plain_header(header) == plain_header(name)]
    if not found and GROUP_MARK in name:
        return find_column(name.partition(GROUP_MARK)[2], headers, place)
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
            raise TabelError(f"{place} row {line}: more than {MAX_COLUMNS:,} columns")
        if len(joined) > MAX_CELL_CHARACTERS and max(map(len, cells)) > MAX_CELL_CHARACTERS:
            raise TabelError(f"{place} row {line}: a cell has more than {MAX_CELL_CHARACTERS:,} characters")
        if keep_empty or joined.strip():
            yield line, cells
