"""Part a grid into the notes above its header, the header, and the data."""

import re
from collections import Counter
from collections.abc import Container, Iterable
from dataclasses import replace
from itertools import chain, islice, pairwise, zip_longest

from tabel_cli.errors import TabelError
from tabel_cli.progress import log
from tabel_cli.tables.inputs import Reading
from tabel_cli.tables.sheets.header_signs import filled, signs, signs_at
from tabel_cli.tables.sheets.notes import first_row, named
from tabel_cli.tables.sheets.sheet import GROUP_MARK, Row, Sheet, checked, plain_header

_SAMPLE_ROWS = 80
_MOST_HEADER_ROWS = 4
_NO, _PERHAPS, _YES = range(3)


def sheet_of(
    rows: Iterable[Row], place: str, name: str, options: Reading, *, marked: int = 0, spanning: Container[int] = ()
) -> Sheet:
    """The file may have `marked` its first rows as the header. The `spanning` rows have a cell that spans columns."""
    rows = checked(rows, place)
    top = list(islice(rows, _SAMPLE_ROWS + (options.header_row or 0)))
    own = [at for at, (line, cells) in enumerate(top) if line <= marked and (filled(cells) > 1 or line not in spanning)]
    is_guess = False
    if options.header_row == 0 or not top:
        first = last = 0
    elif options.header_row:
        first = next((at for at, (line, _) in enumerate(top) if line == options.header_row), -1)
        last = first + 1
        if first < 0:
            raise TabelError(f"{place}: row {options.header_row} is empty, so it cannot be the header")
    elif own:
        first, last = own[0], own[-1] + 1
    else:
        first, last, is_guess = _worked_out(top, place, options, spanning)
    heads = [cells for _, cells in top[first:last]]
    data = (row for row in chain(top[last:], rows) if len(row[1]) == 1 or row[1] not in heads)  # pages repeat them
    return Sheet(place, name, _names(heads), data, top[first:last], top[:first], is_guess)


def _worked_out(top: list[Row], place: str, options: Reading, spanning: Container[int]) -> tuple[int, int, bool]:
    """Where the header starts and ends, and whether its last row is a guess."""
    wanted = set(map(plain_header, options.expected_headers))
    first, is_sure = first_row(top, wanted)
    if not is_sure and _continues_header(top, first + 1, spanning) != _YES:
        remedy = options.remedy("header-row", "name the header's row with {}", "start the file with the header")
        raise TabelError(f"{place}: row {top[first][0]} could be the header or a note above it; {remedy}")
    seen, is_named = signs_at(top, first), named(top[first], wanted)
    has_only_words = seen.labels and seen.texts == filled(top[first][1])
    if seen.like_data and not (is_named or seen.some_header or has_only_words or top[first][0] in spanning):
        return first, first, False
    last, verdict = (
        first + 1,
        _YES if is_named or seen.mostly_labels or seen.labels > 1 or seen.over_values else _PERHAPS,
    )
    while last - first < _MOST_HEADER_ROWS and (more := _continues_header(top, last, spanning)):
        if more == _PERHAPS and is_named and top[last - 1][0] not in spanning:
            break
        last, verdict = last + 1, more
    return first, last, verdict == _PERHAPS


def with_header(sheet: Sheet) -> Sheet:
    """With row 1 as the header, whatever it holds."""
    top = list(islice(sheet.rows, 1))
    if not top or top[0][0] > 1:
        return replace(sheet, rows=chain(top, sheet.rows))
    return replace(sheet, headers=_names([top[0][1]]), header_rows=top)


def with_guess_as_data(sheet: Sheet) -> Sheet:
    """The header's last row is the first of the data."""
    *kept, guess = sheet.header_rows
    headers = _names([cells for _, cells in kept])
    return replace(sheet, headers=headers, header_rows=kept, rows=chain([guess], sheet.rows), header_is_guess=False)


def report_header(sheet: Sheet, options: Reading) -> None:
    """Say so if more than a title was left out of the data."""
    if options.header_row is None and sheet.header_rows and any(filled(cells) > 1 for _, cells in sheet.above):
        remedy = options.remedy("header-row", "; {} chooses another", "")
        log.info(f"{sheet.at(sheet.header_rows[0][0])}: taken as the header, with notes above it{remedy}")


def _continues_header(top: list[Row], at: int, spanning: Container[int]) -> int:
    """Whether the row names the columns that the row above puts in groups, or gives their units."""
    if at + 1 >= len(top) or top[at][0] != top[at - 1][0] + 1 or top[at][1] == top[at - 1][1]:
        return _NO
    pairs = [(upper.strip(), lower.strip()) for upper, lower in zip_longest(top[at - 1][1], top[at][1], fillvalue="")]
    if all(re.fullmatch(r"col\d+", upper) for upper, _ in pairs):
        return _NO  # a benchmark's stand-in for a header, below which all rows count as data
    own = ["" if lower == upper else lower for upper, lower in pairs]  # less the cells that reach down from above
    seen = signs(own, [cells for _, cells in top[at + 1 :]])
    groups = [
        (one[0], other[0]) for one, other in pairwise(pairs) if one[0] and one[1] and other[1] not in ("", one[1])
    ]
    is_spanned = top[at - 1][0] in spanning and any(name == other for name, other in groups)
    if is_spanned or any(other in ("", name) for name, other in groups):
        if seen.surely_header or (is_spanned and seen.some_header):
            return _YES
        has_gap = any(not other for _, other in groups) and bool(pairs[-1][0]) and all(own)
        return _PERHAPS if not seen.like_data and (is_spanned or has_gap) else _NO
    is_more = seen.labels > 1 and seen.mostly_labels if own[0] else seen.over_values > 0
    return _YES if seen.surely_header and is_more else _NO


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
