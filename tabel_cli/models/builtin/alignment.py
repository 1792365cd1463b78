"""Pair the tokens of two names, and say how each is matched."""

from typing import NamedTuple

import numpy as np

from tabel_cli.kb.forms import first_at_least
from tabel_cli.kernels import Array, kernel, spread, step
from tabel_cli.text.letters import AS_WRITTEN, CONSONANTS, SOUNDS, SPACE, common_letters, letter_scratch
from tabel_cli.text.names import DOTTED, HAN, MINOR, NUMBER, NUMERAL, SIGN, UNIT, VOWELLESS, Names
from tabel_cli.text.numbers import PLAIN

# How a token is matched. From `RESPELT` on, the earlier is the better match.
EXTRA = 0  # not at all
EQUAL = 1  # `8` and `VIII`; `0.5 l` and `500 ml`
JOINED = 2  # `water filter` and `waterfilter`; `Москва` and `Moskva`
ACRONYM = 3  # `JQ` and `John Quentin`
RESPELT = 4  # `Joerg` and `Jörg`
SYNONYM = 5  # `Bill` and `William`
TYPO = 6  # one letter apart
PREFIX = 7  # `Univ`
INITIAL = 8
SQUEEZED = 9  # `Mgmt`
ALIKE = 10  # a few letters apart, or with the same stem
PART = 11  # of a compound
KINDS = 12
_PLAIN = PLAIN.dimension


class Side(NamedTuple):
    """By token: how it is matched, the other name's token, and the share of their letters that they have in common."""

    how: Array
    partner: Array
    likeness: Array


def align(left: Names, right: Names, synonyms: Array) -> tuple[Side, Side, Array]:
    """Compare name i of `left` with name i of `right`. `synonyms` has the sorted sums of pairs of keys.

    Also returns, for each pair, the likeness of the whole spellings: as written, by sound and by consonants.
    """
    sides = [
        Side(np.zeros(count, np.uint8), np.zeros(count, np.int64), np.zeros(count, np.float32))
        for count in (len(left.tokens), len(right.tokens))
    ]
    wholes = np.zeros((len(left.starts) - 1, 3), np.float32)
    spread(
        lambda *span: _align(*span, left, right, synonyms, *sides, wholes, *letter_scratch()), len(wholes), grain=512
    )
    return sides[0], sides[1], wholes


@step
def _match(ours: Side, i: int, theirs: Side, j: int, how: int) -> None:
    ours.how[i], ours.partner[i], theirs.how[j], theirs.partner[j] = how, j, how, i


@step
def _same_quantity(left: Array, i: int, right: Array, j: int) -> bool:
    """Whether two units, each with the number before it, agree. A conversion may have been rounded."""
    if not left[i].flags & right[j].flags & UNIT or left[i].dimension != right[j].dimension:
        return False
    ours, theirs = left[i - 1].amount * left[i].amount, right[j - 1].amount * right[j].amount
    scale = np.log10(left[i].amount / right[j].amount)
    return abs(ours - theirs) <= max(ours, theirs) * (1e-6 if abs(scale - np.rint(scale)) < 1e-4 else 0.025)


@step
def _is_scaled(scales: Array, i: int, numbers: Array, j: int) -> bool:
    """Whether a word such as `million`, with the number before it, makes the other name's number."""
    if not scales[i].flags & UNIT or scales[i].dimension != _PLAIN or not numbers[j].flags & NUMBER:
        return False
    return abs(scales[i - 1].amount * scales[i].amount - numbers[j].amount) < 2e-7 * numbers[j].amount


@step
def _joined(left: Names, i: int, a_end: int, ours: Side, right: Names, j: int, b_end: int, theirs: Side) -> None:
    """Match the unmatched tokens from i and j on, if their letters agree until both end at once."""
    a, b, x, y = i, j, left.edges[i], right.edges[j]
    while a < a_end and b < b_end and not ours.how[a] and not theirs.how[b]:
        ends = left.chars[x] == SPACE, right.chars[y] == SPACE
        if ends[0] and ends[1]:
            if left.tokens[i].flags & left.tokens[a].flags & NUMBER and x - left.edges[i] - (a - i) < 4:
                return  # `555 1234` is `5551234`, but `1/2` is not `12`
            for at in range(max(a - i, b - j) + 1):
                _match(ours, min(i + at, a), theirs, min(j + at, b), JOINED)
            return
        if not (ends[0] or ends[1] or left.chars[x] == right.chars[y]):
            return
        a, x, b, y = a + ends[0], x + (not ends[1]), b + ends[1], y + (not ends[0])


@step
def _acronyms(short: Names, ours: Side, long: Names, theirs: Side, pair: int) -> None:
    end = long.starts[pair + 1]
    for i in range(short.starts[pair], short.starts[pair + 1]):
        first, size = short.edges[i], short.edges[i + 1] - short.edges[i] - 1
        for start in range(long.starts[pair], end if 2 <= size <= 8 and not short.tokens[i].flags & NUMBER else 0):
            j, done = start, 0
            while done < size and j < end and not ours.how[i]:
                fits = not theirs.how[j] and long.chars[long.edges[j]] == short.chars[first + done]
                if not fits and not (done and long.tokens[j].flags & MINOR):
                    break
                j, done = j + 1, done + fits
            for at in range(start, j if done == size else 0):
                _match(ours, i, theirs, at, ACRONYM)


@step
def _nearness(
    left: Names, i: int, right: Names, j: int, synonyms: Array, spelt: Array, bits: Array
) -> tuple[int, float]:
    """How two different tokens match, and the share of their letters that they have in common."""
    ours, theirs = left.tokens[i], right.tokens[j]
    either, both = ours.flags | theirs.flags, ours.flags & theirs.flags
    if either & (NUMBER | SIGN) or both & (NUMERAL | UNIT | HAN):
        return EXTRA, 0.0
    a, a_end, b, b_end = left.edges[i], left.edges[i + 1] - 1, right.edges[j], right.edges[j + 1] - 1
    common, a_size, b_size = common_letters(
        left.chars, a, a_end, right.chars, b, b_end, np.int64(AS_WRITTEN), spelt, bits
    )
    short, long = min(a_size, b_size), max(a_size, b_size)
    likeness, head, tail = common / long, 0, 0
    while head < short and left.chars[a + head] == right.chars[b + head]:
        head += 1
    while tail < short and left.chars[a_end - 1 - tail] == right.chars[b_end - 1 - tail]:
        tail += 1
    if head == short and (short == 1 or (ours if a_size < b_size else theirs).flags & DOTTED):
        return INITIAL if short == 1 else PREFIX, likeness
    how = np.int64(CONSONANTS if either & VOWELLESS and not both & VOWELLESS else SOUNDS)
    sounds, a_sounds, b_sounds = common_letters(left.chars, a, a_end, right.chars, b, b_end, how, spelt, bits)
    at = first_at_least(synonyms, ours.key + theirs.key)
    if sounds == a_sounds == b_sounds and sounds >= 4 - how:
        return RESPELT, likeness
    if at < len(synonyms) and synonyms[at] == ours.key + theirs.key:
        return SYNONYM, likeness
    changed = short - head - tail  # in `East` and `West` two letters are, though three are in common
    is_swap = (
        changed == 2
        and left.chars[a + head] == right.chars[b + head + 1]
        and left.chars[a + head + 1] == right.chars[b + head]
    )
    if common == long - 1 and long >= 4 and (changed < 2 or is_swap):
        return TYPO, likeness
    if common == short < long and head:
        return PREFIX if head == short else SQUEEZED, likeness
    if long >= 5 and (likeness >= 0.65 or head >= 5 or (sounds >= 3 and sounds >= 0.75 * max(a_sounds, b_sounds))):
        return ALIKE, likeness
    return PART if tail == short >= 4 else EXTRA, likeness


@kernel
def _align(
    first: int,
    last: int,
    left: Names,
    right: Names,
    synonyms: Array,
    ours: Side,
    theirs: Side,
    wholes: Array,
    spelt: Array,
    bits: Array,
) -> None:
    for pair in range(first, last):
        a, a_end, b, b_end = left.starts[pair], left.starts[pair + 1], right.starts[pair], right.starts[pair + 1]
        for how in range(3):
            common, a_size, b_size = common_letters(
                left.chars,
                left.edges[a],
                left.edges[a_end],
                right.chars,
                right.edges[b],
                right.edges[b_end],
                how,
                spelt,
                bits,
            )
            wholes[pair, how] = 2 * common / max(a_size + b_size, 1)
        for turn in range(3):
            for i in range(a, a_end):
                for j in range(b, b_end):
                    if ours.how[i] or theirs.how[j]:
                        continue
                    both = left.tokens[i].flags & right.tokens[j].flags
                    if turn == 0 and _same_quantity(left.tokens, i, right.tokens, j):
                        _match(ours, i - 1, theirs, j - 1, EQUAL)
                        _match(ours, i, theirs, j, EQUAL)
                    elif turn == 0 and _is_scaled(left.tokens, i, right.tokens, j):
                        _match(ours, i - 1, theirs, j, EQUAL)
                        _match(ours, i, theirs, j, EQUAL)
                    elif turn == 0 and _is_scaled(right.tokens, j, left.tokens, i):
                        _match(ours, i, theirs, j - 1, EQUAL)
                        _match(ours, i, theirs, j, EQUAL)
                    elif turn == 1 and left.tokens[i].key == right.tokens[j].key:
                        _match(ours, i, theirs, j, EQUAL)
                    elif turn == 2 and not both & (UNIT | HAN):
                        _joined(left, i, a_end, ours, right, j, b_end, theirs)
        _acronyms(left, ours, right, theirs, pair)
        _acronyms(right, theirs, left, ours, pair)
        # An initial goes last, lest it take the word that a longer token stands for.
        for turn in range(2):
            for i in range(a, a_end):
                best, partner, likeness = KINDS, 0, 0.0
                for j in range(b, b_end if not ours.how[i] else 0):
                    if not theirs.how[j]:
                        how, share = _nearness(left, i, right, j, synonyms, spelt, bits)
                        if EXTRA < how < best and (turn or how != INITIAL):
                            best, partner, likeness = how, j, share
                if best < KINDS:
                    _match(ours, i, theirs, partner, best)
                    ours.likeness[i] = likeness
