"""How far a cell agrees with the value of an attribute: as a date, as an amount or as text."""

from typing import Any

import numpy as np

from tabel_cli.kb.attributes import KBAttributes, Values
from tabel_cli.kernels import Array, frozen, kernel, spread, step
from tabel_cli.text.letters import AS_WRITTEN, LONGEST, common_letters, letter_scratch
from tabel_cli.text.names import Names
from tabel_cli.text.numbers import PLAIN

DIFFERENT, SLIGHT, PARTLY, NEAR, SAME = range(5)
LEVELS = 5
Value = Any  # a record of the type `VALUE`
_PLAIN = PLAIN.dimension
_FEW = 30


def levels_of(cells: Values, left: Array, kb: KBAttributes, right: Array) -> Array:
    """The level of each pair of a cell's value and the KB's."""
    distinct, order = np.unique((left.astype(np.int64) << 32) + right, return_inverse=True)
    sides = []
    for values, which in ((cells, distinct >> 32), (kb.values, distinct & 0xFFFFFFFF)):
        used, places = np.unique(which, return_inverse=True)
        names = values.names.take(used)
        rarity = 1 - np.log1p(kb.words.find(names.tokens["key"])[:, 0]) / np.log(len(kb.values.records) + 20)
        records = frozen(values.records[used], values.records.dtype)
        sides += [frozen(places, np.int64), records, names, frozen(rarity.clip(0.05), np.float32)]
    levels = np.zeros(len(distinct), np.int8)
    sides += [kb.quantiles, frozen(kb.filled, np.float64)]
    spread(lambda *span: _levels(*span, *sides, levels, *letter_scratch()), len(levels), grain=4096)
    return levels[order]


@step
def _of_dates(ours: Value, theirs: Value) -> int:
    years = abs(np.int64(ours.year) - theirs.year)
    if min(ours.year, theirs.year) <= 100:
        years %= 100
    coarse, fine = (ours, theirs) if ours.high < theirs.high else (theirs, ours)
    same_day = ours.low == theirs.low and ours.high == theirs.high
    if years:
        return PARTLY if same_day and ours.high else SLIGHT * (years == 1)
    if same_day or not min(ours.low, theirs.low) or (not coarse.high and coarse.low in (fine.low, fine.high)):
        return SAME
    return NEAR if ours.high == 1 or theirs.high == 1 else PARTLY  # 1 January stands for a whole year


@step
def _rank(amount: float, quantiles: Array) -> float:
    """The share of the KB's amounts that are smaller. It goes on evenly past both ends."""
    last, below, equal = len(quantiles) - 1, 0, 0
    for value in quantiles:
        below, equal = below + (value < amount), equal + (value == amount)
    if equal:
        return (below + (equal - 1) / 2) / last
    if 0 < below <= last:
        return (below - (quantiles[below] - amount) / (quantiles[below] - quantiles[below - 1])) / last
    return (amount - quantiles[0]) / (quantiles[last] - quantiles[0] + 1e-300)


@step
def _of_amounts(ours: Value, size: float, theirs: Value, quantiles: Array, count: float) -> int:
    """Nearness is the share of the KB that lies between the two, which suits prices and coordinates alike."""
    a, b = ours.amount * size, theirs.amount * theirs.size
    gap = abs(a - b) / max(abs(a), abs(b), 1e-300)
    if gap < 1e-15:
        return SAME
    if gap < 0.05 and abs(a - b) <= 0.51 * max(ours.step * size, theirs.step * theirs.size):
        return NEAR  # one is the other, rounded
    # Among a few amounts, none may lie between two that are far apart.
    between = max(abs(_rank(a, quantiles) - _rank(b, quantiles)), min(gap, 1 / count) * (count < _FEW))
    return NEAR if between < 0.003 else PARTLY if between < 0.02 else SLIGHT * (between < 0.1 or gap < 0.06)


@step
def _of_words(left: Names, i: int, ours: Array, right: Names, j: int, theirs: Array) -> int:
    """By the rarity that they share, mostly against the shorter text, since one side often leaves words out."""
    one = other = shared = 1e-9
    for b in range(right.starts[j], right.starts[j + 1]):
        other += theirs[b]
    for a in range(left.starts[i], left.starts[i + 1]):
        found = False
        for b in range(right.starts[j], right.starts[j + 1]):
            found |= left.tokens[a].key == right.tokens[b].key
        one, shared = one + ours[a], shared + found * ours[a]
    likeness = min(shared, other) / (min(one, other) ** 0.75 * max(one, other) ** 0.25)
    return (likeness > 0.1) + (likeness > 0.35) + (likeness > 0.65) + (likeness > 0.99)


@kernel
def _levels(
    first: int,
    last: int,
    lefts: Array,
    cells: Array,
    left: Names,
    left_rarity: Array,
    rights: Array,
    values: Array,
    right: Names,
    right_rarity: Array,
    quantiles: Array,
    filled: Array,
    out: Array,
    spelt: Array,
    bits: Array,
) -> None:
    for pair in range(first, last):
        i, j = lefts[pair], rights[pair]
        ours, theirs = cells[i], values[j]
        a, b = left.edges[left.starts[i]], right.edges[right.starts[j]]
        common, a_size, b_size = common_letters(
            left.chars, a, left.edges[left.starts[i + 1]], right.chars, b, right.edges[right.starts[j + 1]],
            np.int64(AS_WRITTEN), spelt, bits,
        )  # fmt: skip
        short, long, level = min(a_size, b_size), max(a_size, b_size), 0
        is_typo = long >= 4 and common == long - 1
        if ours.key == theirs.key:
            level = SAME
        elif ours.year and theirs.year:
            level = max(_of_dates(ours, theirs), PARTLY * (is_typo and short >= 8))
            if ours.dimension and theirs.dimension:  # 1503 need not be a year
                amounts = quantiles[theirs.field]
                between = abs(_rank(ours.amount, amounts) - _rank(theirs.amount, amounts))
                level = max(level, PARTLY if between < 0.02 else SLIGHT * (between < 0.1))
        elif ours.dimension and theirs.dimension:
            # A number without a unit is in SI units, or in those of the other.
            is_bare = (ours.dimension == _PLAIN) != (theirs.dimension == _PLAIN)
            for turn in range(2 if is_bare else int(ours.dimension == theirs.dimension)):
                size = theirs.size if turn else ours.size
                level = max(level, _of_amounts(ours, size, theirs, quantiles[theirs.field], filled[theirs.field]))
            is_code = ours.dimension == theirs.dimension == _PLAIN and min(ours.step, theirs.step) >= 1
            if is_code and level == NEAR and max(ours.step, theirs.step) < 100:
                level = PARTLY  # neighbouring codes, as often as not
            level = max(level, PARTLY * (is_typo and is_code))
        else:
            level = _of_words(left, i, left_rarity, right, j, right_rarity)
            if common == short == long and long < LONGEST:
                level = SAME
            elif is_typo or (common >= 0.8 * long and 6 <= long < LONGEST):
                level = max(level, NEAR)
            elif common == short and 2 <= short <= 5 and left.chars[a] == right.chars[b]:
                level = max(level, PARTLY)  # an abbreviation
        out[pair] = level
