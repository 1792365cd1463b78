"""Where a table starts, below its title and the notes about it."""

from collections import Counter

from tabel_cli.tables.sheets.header_signs import filled, signs, signs_at
from tabel_cli.tables.sheets.sheet import Row, plain_header
from tabel_cli.text.values import is_value

_MOST_NOTES = 40
_MOST_WIDE_NOTES = 8  # more rows that are as wide as the table are a table of their own


def first_row(top: list[Row], wanted: set[str]) -> tuple[int, bool]:
    """Its place among the `top` rows, and whether that is sure. A row with the `wanted` column names is the header."""
    whole = [at for at, row in enumerate(top[:_MOST_NOTES]) if wanted and named(row, wanted) == len(wanted)]
    if whole and len(wanted) > 1:
        return whole[0], True
    first, is_sure = _below_titles(top, wanted)
    later = _below_notes(top, first)
    if later and named(top[later], wanted) >= named(top[first], wanted):
        return later, True
    if whole and whole[0] > first and not signs_at(top, whole[0]).like_data and not signs_at(top, first).mostly_labels:
        return whole[0], True
    return first, is_sure


def named(row: Row, wanted: set[str]) -> int:
    return len(wanted.intersection(map(plain_header, row[1]))) if wanted else 0


def _extent(cells: list[str]) -> int:
    return max(at for at, cell in enumerate(cells, 1) if cell.strip()) if filled(cells) > 1 else 1


def _has_key(cells: list[str]) -> bool:
    return any(cell.strip().endswith(":") for cell in cells)


def _below_titles(top: list[Row], wanted: set[str]) -> tuple[int, bool]:
    """A title fills far fewer cells than the rows below it. Also says whether the row surely is none."""
    counts = [filled(cells) for _, cells in top]
    usual = Counter(counts[len(counts) // 2 :]).most_common(1)[0][0]
    for at, (line, cells) in enumerate(top):
        is_named = named(top[at], wanted)
        apart = at + 2 < len(top) and line + 1 < top[at + 1][0] == top[at + 2][0] - 1
        if counts[at] == 1 and usual > 1:
            if is_named or (usual == 2 and len(cells) > 1 and not cells[0].strip() and top[-1][1][0].strip()):
                return at, True  # a header over one of two columns, as data frames with an index are saved
        elif counts[at] == 1:
            later = any(named(below, wanted) for below in top[at + 1 : at + 6])
            header_follows = max(counts[at + 1 : at + 4], default=0) > 1
            if is_named or not (later or header_follows or (apart and len(cells[0].split()) > 2)):
                return at, True
        elif is_named or 2 * counts[at] > usual or 2 * counts[at] > max(counts[at : at + 5]):
            return at, True
        elif not apart and not _has_key(cells):
            return at, False
    return 0, True


def _below_notes(top: list[Row], first: int) -> int | None:
    """The header below notes such as `Source, World Bank`, which are narrower than the table or stand apart from it."""
    extents = [_extent(cells) for _, cells in top]
    for at in range(first + 1, min(len(top) - 1, _MOST_NOTES)):
        notes, cells, below = [row[1] for row in top[first:at]], top[at][1], extents[at + 1 :]
        widest = max(extents[first:at])
        is_wider = extents[at] > widest and 2 * sum(extent > widest for extent in below) >= len(below)
        is_apart = top[at][0] > top[at - 1][0] + 1
        have_keys = any(map(_has_key, notes)) and not _has_key(cells)
        have_keys = have_keys and all(_has_key(note) or filled(note) == 1 for note in notes)
        is_note = extents[at] <= 2 and 2 * sum(extent > extents[at] for extent in below) > len(below)
        is_second_header = not is_apart and notes[-1][0] and not cells[0]
        if not (is_wider or is_apart or have_keys) or is_note or is_second_header:
            continue
        seen, own = signs_at(top, at), signs_at(top, first)
        starts_with_header = own.mostly_labels and own.labels > 1
        if is_wider and is_apart and len(notes) > 1 and seen.texts == filled(cells):
            return at
        if seen.like_data and not seen.some_header:
            continue
        if is_wider and (have_keys or seen.surely_header or (is_apart and (len(notes) > 1 or not starts_with_header))):
            return at
        data = [row for _, row in top[at + 1 :]]
        if (is_apart or have_keys) and not (starts_with_header or seen.like_data or _are_rows(notes, data)):
            is_narrower = len(below) > len(notes) > 1 and max(extents[at:]) < widest == 2
            is_typed = seen.some_header and (have_keys or not own.over_values or len(notes) > 1)
            are_notes = is_narrower or have_keys or _are_dated(notes, [cells, *data])
            if seen.mostly_labels or is_typed or (is_apart and are_notes):
                return at
    return None


def _are_rows(notes: list[list[str]], data: list[list[str]]) -> bool:
    """Whether what could be notes are the first rows of the table, or a table of their own."""
    if len(notes) > _MOST_WIDE_NOTES or any(signs(note, data).like_data for note in notes[1:]):
        return True
    return len(notes) > 2 and signs(notes[0], notes[1:]).over_values > 0


def _are_dated(notes: list[list[str]], table: list[list[str]]) -> bool:
    """Whether a note gives a date or a number in a column where the table has none."""
    has_value = any(is_value(note[1]) for note in notes if filled(note) == 2)
    return has_value and not any(is_value(cell) for row in table for cell in row[1:2])
