"""Part a grid into the notes above its header, the header, and the data."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from dataclasses import replace
from itertools import chain, islice, pairwise, zip_longest

from tabel_cli.errors import TabelError
from tabel_cli.progress import log
from tabel_cli.tables.inputs import Reading
from tabel_cli.tables.sheets.header_signs import Signs, signs
from tabel_cli.tables.sheets.sheet import GROUP_MARK, Row, Sheet, checked, plain_header

_SAMPLE_ROWS = 80
_MOST_NOTES, _MOST_HEADER_ROWS = 40, 4


def sheet_of(
    rows: Iterable[Row], place: str, name: str, options: Reading, *, marked: int = 0, spanning: Container[int] = ()
) -> Sheet:
    """The file may have `marked` its first rows as the header. The `spanning` rows have a cell that spans columns."""
    rows = checked(rows, place)
    top = list(islice(rows, _SAMPLE_ROWS + (options.header_row or 0)))
    is_guess = False
    if options.header_row == 0 or not top:
        first = last = 0
    elif options.header_row:
        first = next((at for at, (line, _) in enumerate(top) if line == options.header_row), -1)
        last = first + 1
        if first < 0:
            raise TabelError(f"{place}: row {options.header_row} is empty, so it cannot be the header")
    elif last := sum(line <= marked for line, _ in top):
        first = next((at for at in range(last) if _filled(top[at][1]) > 1), last - 1)
    else:
        wanted = set(map(plain_header, options.expected_headers))
        first = last = _first_row(top, place, wanted, options)
        seen = _signs(top, first)
        is_named = bool(_named(top[first], wanted))
        if is_named or seen.some_header or not seen.like_data or top[first][0] in spanning:
            last += 1
            while last - first < _MOST_HEADER_ROWS and _continues_header(top, last, spanning):
                last += 1
            is_guess = last == first + 1 and not (is_named or seen.labels or seen.over_values)
    heads = [cells for _, cells in top[first:last]]
    data = (row for row in chain(top[last:], rows) if len(row[1]) == 1 or row[1] not in heads)  # pages repeat them
    return Sheet(place, name, _names(heads), data, top[first:last], top[:first], is_guess)


def with_header(sheet: Sheet) -> Sheet:
    """With row 1 as the header, whatever it holds."""
    top = list(islice(sheet.rows, 1))
    if not top or top[0][0] > 1:
        return replace(sheet, rows=chain(top, sheet.rows))
    return replace(sheet, headers=_names([top[0][1]]), header_rows=top)


def without_header(sheet: Sheet) -> Sheet:
    return replace(sheet, headers=[], header_rows=[], rows=chain(sheet.header_rows, sheet.rows), header_is_guess=False)


def report_header(sheet: Sheet, options: Reading) -> None:
    """Say so if more than a title was left out of the data."""
    if options.header_row is None and sheet.header_rows and any(_filled(cells) > 1 for _, cells in sheet.above):
        remedy = options.remedy("header-row", "; {} chooses another", "")
        log.info(f"{sheet.at(sheet.header_rows[0][0])}: taken as the header, with notes above it{remedy}")


def _filled(cells: Sequence[str]) -> int:
    """A title that is merged across the columns counts once."""
    texts = [cell for cell in cells if cell.strip()]
    return len(texts) if len(set(texts)) != 1 else 1


def _extent(row: Row) -> int:
    return max(at for at, cell in enumerate(row[1], 1) if cell.strip()) if _filled(row[1]) > 1 else 1


def _named(row: Row, wanted: set[str]) -> int:
    return len(wanted.intersection(map(plain_header, row[1]))) if wanted else 0


def _signs(top: list[Row], at: int) -> Signs:
    return signs(top[at][1], [cells for _, cells in top[at + 1 :]])


def _has_keys(row: Row) -> bool:
    return any(cell.strip().endswith(":") for cell in row[1])


def _first_row(top: list[Row], place: str, wanted: set[str], options: Reading) -> int:
    """Where the table starts. A row that holds all the `wanted` column names is its header."""
    whole = [at for at, row in enumerate(top[:_MOST_NOTES]) if wanted and _named(row, wanted) == len(wanted)]
    if whole and len(wanted) > 1:
        return whole[0]
    first, is_sure = _below_titles(top, wanted)
    later = _below_notes(top, first)
    if later and _named(top[later], wanted) >= _named(top[first], wanted):
        return later
    if whole and whole[0] > first and not _signs(top, whole[0]).like_data and not _signs(top, first).mostly_labels:
        return whole[0]
    if not is_sure:
        remedy = options.remedy("header-row", "name the header's row with {}", "start the file with the header")
        raise TabelError(f"{place}: row {top[first][0]} could be the header or a note above it; {remedy}")
    return first


def _below_titles(top: list[Row], wanted: set[str]) -> tuple[int, bool]:
    """A title fills far fewer cells than the rows below it. Also says whether the row surely is none."""
    filled = [_filled(cells) for _, cells in top]
    usual = Counter(filled[len(filled) // 2 :]).most_common(1)[0][0]
    for at, (line, cells) in enumerate(top):
        named = _named(top[at], wanted)
        apart = at + 2 < len(top) and line + 1 < top[at + 1][0] == top[at + 2][0] - 1
        if filled[at] == 1 and usual > 1:
            if named or (usual == 2 and len(cells) > 1 and not cells[0].strip() and top[-1][1][0].strip()):
                return at, True  # a header over one of two columns, as data frames with an index are saved
        elif filled[at] == 1:
            later = any(_named(below, wanted) for below in top[at + 1 : at + 6])
            header_follows = max(filled[at + 1 : at + 4], default=0) > 1
            if named or not (later or header_follows or (apart and len(cells[0].split()) > 2)):
                return at, True
        elif named or 2 * filled[at] > usual or 2 * filled[at] > max(filled[at : at + 5]):
            return at, True
        elif not apart and not _has_keys(top[at]):
            return at, _continues_header(top, at + 1, ())
    return 0, True


def _below_notes(top: list[Row], first: int) -> int | None:
    """The header below notes such as `Source, World Bank`, which are narrower than the table or stand apart from it."""
    extents = list(map(_extent, top))
    own = _signs(top, first)
    for at in range(first + 1, min(len(top) - 1, _MOST_NOTES)):
        notes, below = top[first:at], extents[at + 1 :]
        widest = max(extents[first:at])
        is_wider = extents[at] > widest and 2 * sum(extent > widest for extent in below) >= len(below)
        is_apart = top[at][0] > top[at - 1][0] + 1
        are_pairs = all(_filled(cells) <= 2 for _, cells in notes) and _filled(top[at][1]) > 1
        have_keys = all(_has_keys(row) or _filled(row[1]) == 1 for row in notes) and not _has_keys(top[at])
        if not (is_wider or (are_pairs and (is_apart or have_keys))):
            continue
        seen = _signs(top, at)
        if seen.like_data and not seen.some_header:
            continue
        if is_wider and (have_keys or seen.surely_header if own.mostly_labels else is_apart or seen.surely_header):
            return at
        # Notes that are as wide as the table could be a small table of their own.
        is_table = own.mostly_labels or (
            len(notes) > 2 and signs(notes[0][1], [row[1] for row in notes[1:]]).over_values
        )
        if are_pairs and any(map(_has_keys, notes)) and have_keys and (is_wider or is_apart or seen.surely_header):
            return at
        if are_pairs and is_apart and seen.surely_header and not is_table and len(notes) <= max(len(below), 5):
            return at
    return None


def _continues_header(top: list[Row], at: int, spanning: Container[int]) -> bool:
    """Whether the row names the columns that the row above puts in groups, or gives their units."""
    if at + 1 >= len(top) or top[at][0] != top[at - 1][0] + 1 or top[at][1] == top[at - 1][1]:
        return False
    seen = _signs(top, at)
    pairs = [(upper.strip(), lower.strip()) for upper, lower in zip_longest(top[at - 1][1], top[at][1], fillvalue="")]
    groups = [(one, other) for one, other in pairwise(pairs) if one[1] and other[1] and one[1] != other[1]]
    if top[at - 1][0] in spanning and any(one[0] == other[0] != "" for one, other in groups):
        return seen.some_header or not seen.like_data
    if any(one[0] and other[0] in ("", one[0]) for one, other in groups):
        return seen.surely_header
    if all(re.fullmatch(r"col\d+", upper) for upper, _ in pairs):
        return False  # a benchmark's stand-in for a header, below which all rows count as data
    return seen.surely_header and (seen.labels > 1 and seen.mostly_labels if pairs[0][1] else seen.over_values > 0)


def _names(heads: list[list[str]]) -> list[str]:
    """Each column's lowest header, with those above it where it is no name by itself: `2020`, or a second `team`."""
    stacks: list[list[str]] = []
    before: list[str] = []
    for column in zip_longest(*heads, fillvalue=""):
        own = [cell.strip() for cell in column]
        for level in range(len(own) - 1):  # in a text file, a group's name stands only over its first column
            if own[level] or not (before and own[-1] and before[-1]):
                break
            own[level] = before[level]
        before = own
        stacks.append(list(dict.fromkeys(filter(None, own))) or [""])
    lowest = Counter(stack[-1] for stack in stacks)
    are_units = bool(heads) and not heads[-1][0].strip() and all(heads[0]) and len(set(heads[0])) == len(heads[0])
    if are_units:
        return [stack[0] for stack in stacks]
    return [
        stack[-1] if lowest[stack[-1]] == 1 and any(map(str.isalpha, stack[-1])) else GROUP_MARK.join(stack)
        for stack in stacks
    ]
