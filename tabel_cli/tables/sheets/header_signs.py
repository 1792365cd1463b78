"""What in a row's own cells tells a header from data."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from tabel_cli.tables.sheets.sheet import Row
from tabel_cli.text.values import BLANKS, DATE, is_value

_YEAR = re.compile(r"(19|20)\d\d(\.(0[1-9]|1[0-2]))?")
_PLAIN = re.compile(r"[-+]?[\d.,\s]+")
_DATE, _DECIMAL = re.compile(DATE), re.compile(r"\d+\.\d+")
_NO_VALUE = {*BLANKS, "na", "none", "tba", "tbc", "tbd", "x", "..", "...", "*"}
_BLANK, _TEXT, _AMOUNT, _DAY = range(4)
# A header is made of these words, or ends in one of the first few. `Kansas City` is neither.
_LAST_WORDS = {"name", "names", "id", "ids", "code", "type", "types", "date", "number", "description"}
_WORDS = _LAST_WORDS | set(
    """address affiliation age album alias aliases amount area artist author birth brand capital category city class
    club col column comment comments company count country county currency customer day department destination director
    district email employer entity film first from full gender genre group institution item key label language last
    location manufacturer mention model month movie nation nationality no note notes of organisation organization origin
    person phone place player population position postcode price product province quantity rank region river school
    score size species state status street subject supplier surname team term text time title to total town unit
    university url value vendor venue year zip
    firma jahr land ort stadt nom pays ville ciudad nombre país città nome paese""".split()  # noqa: SIM905
)


class Signs(NamedTuple):
    """Counts of a row's cells, each judged against the cells below it."""

    texts: int
    labels: int  # words that headers are made of
    over_values: int  # texts above numbers or dates
    periods: int  # dates, years, sizes or column numbers above amounts
    like_data: int  # values above their own kind, and texts that come again below

    @property
    def mostly_labels(self) -> bool:
        return 2 * self.labels > self.texts

    @property
    def some_header(self) -> bool:
        return bool(self.over_values or self.periods or self.mostly_labels)

    @property
    def surely_header(self) -> bool:
        return not self.like_data and (self.some_header or 2 * self.labels >= max(self.texts, 1))


def filled(cells: Sequence[str]) -> int:
    """A title that is merged across the columns counts once."""
    texts = [cell for cell in cells if cell.strip()]
    return len(texts) if len(set(texts)) != 1 else 1


def signs_at(rows: list[Row], at: int) -> Signs:
    return signs(rows[at][1], [cells for _, cells in rows[at + 1 :]])


def _counts_up(cells: Sequence[str]) -> bool:
    """Whether its numbers are three or more, and go up in even steps, as days or sizes in a header do."""
    numbers = [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 10]
    steps = {later - earlier for earlier, later in pairwise(numbers)}
    return len(numbers) > 2 and len(steps) == 1 and min(steps) > 0


def is_label(cell: str) -> bool:
    words = re.findall(r"[^\W\d_]+", cell.casefold()) if len(cell) < 50 else []
    return bool(words) and (words[-1] in _LAST_WORDS or _WORDS.issuperset(words))


@lru_cache(4096)
def _kind(cell: str) -> int:
    if cell.lower() in _NO_VALUE:
        return _BLANK
    if not is_value(cell):
        return _TEXT
    return _DAY if _DATE.match(cell.lower()) and not _DECIMAL.fullmatch(cell) else _AMOUNT


def signs(cells: Sequence[str], below: Sequence[Sequence[str]]) -> Signs:
    row = [cell.strip() for cell in cells]
    # Pages and sections repeat the header, and a section may have its own name in the first cell.
    below = [other for other in below if other != cells and (len(cells) < 3 or other[1:] != cells[1:])]
    if len(row) > 1 and row[1:] == [str(at - (not row[0])) for at in range(1, len(row))] and row[0] in ("", "0"):
        return Signs(0, 0, 0, len(row), 0)  # a data frame's default column names
    has_years = any(_YEAR.fullmatch(one) and _YEAR.fullmatch(other) for one, other in pairwise(row))
    is_scale = _counts_up(row) and not any(map(_counts_up, below))
    texts = labels = over_values = periods = like_data = 0
    for at, cell in enumerate(row):
        column = [other[at].strip() for other in below if at < len(other)]
        kinds = [kind for kind in map(_kind, column) if kind != _BLANK]
        has_values = 5 * kinds.count(_TEXT) < len(kinds)
        if _kind(cell) == _TEXT:
            texts += 1
            over_values += has_values
            like_data += cell in column and not has_values
            labels += is_label(cell) and cell not in column
        elif _kind(cell) != _BLANK and (has_values or not below):
            years = sum(bool(_YEAR.fullmatch(other)) for other in column)
            is_year = _YEAR.fullmatch(cell) and (2 * years < len(kinds) if has_years else not years)
            has_own_unit = not _PLAIN.fullmatch(cell) and all(map(_PLAIN.fullmatch, filter(is_value, column)))
            is_unlike = is_year or is_scale or has_own_unit or _kind(cell) == _DAY
            is_period = bool(below and is_unlike and 2 * kinds.count(_DAY) < len(kinds))
            periods += is_period
            like_data += not is_period
    return Signs(texts, labels, over_values, periods, like_data)
