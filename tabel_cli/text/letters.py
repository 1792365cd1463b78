"""Spellings compared letter by letter: by their runs of two and three letters, and by their sounds."""

import string

import numpy as np

from tabel_cli.kernels import Array, frozen, hash_more, kernel, step
from tabel_cli.text.names import Names

SPACE = ord(" ")
_SYMBOLS = " " + string.ascii_lowercase + string.digits
_BASE = len(_SYMBOLS) + 1
TRIGRAMS = _BASE**3  # they are numbered first, and the bigrams after them
GRAMS = TRIGRAMS + _BASE**2
_CODES = np.array([_SYMBOLS.find(chr(byte)) % _BASE for byte in range(128)], np.int64)
LONGEST = 64  # letters that `common_letters` compares
AS_WRITTEN, SOUNDS, CONSONANTS = range(3)


def _letter_classes(alike: str, silent: str) -> list[int]:
    first = {letter: group[0] for group in alike.split() for letter in group}
    return [0 if chr(byte) in silent + " " else ord(first.get(chr(byte), chr(byte))) for byte in range(128)]


# What transliterations differ in. Arabic and Hebrew write few vowels, and lack some of the Latin consonants.
_CLASSES = np.array(
    [
        _letter_classes("", ""),
        _letter_classes("iyj uo kcq vw sz", "h"),
        _letter_classes("bp dt kcqg sz", "aeiouyjwvh"),
    ],
    np.uint8,
)


@step
def gram_at(chars: Array, at: int, is_bigram: int) -> int:
    """The run that is centred on a letter, or that ends there. A word starts and ends with a space."""
    before, own = _CODES[chars[at - 1]] if at else 0, _CODES[chars[at]]
    if is_bigram:
        return TRIGRAMS + before * _BASE + own
    return (before * _BASE + own) * _BASE + _CODES[chars[at + 1]] if own else -1


@step
def simplified(chars: Array, first: int, last: int, how: int, out: Array) -> int:
    """Write up to `LONGEST` letters. Unless `AS_WRITTEN`, doubles count once, and an umlaut loses its `e`."""
    count = 0
    for at in range(first, last):
        letter = _CLASSES[how, chars[at]]
        is_repeat = count > 0 and letter > 57 and out[count - 1] == letter and _CLASSES[how, chars[at - 1]] == letter
        is_umlaut = count > 0 and letter == 101 and (chars[at - 1] == 97 or out[count - 1] == 117)
        if letter and count < LONGEST and not (how and (is_repeat or is_umlaut)):
            out[count] = letter
            count += 1
    return count


def letter_scratch() -> tuple[Array, Array]:
    """The last arguments of `common_letters`, for one thread."""
    return np.zeros(LONGEST, np.uint8), np.zeros(128, np.uint64)


@step
def common_letters(
    left: Array, a: int, a_end: int, right: Array, b: int, b_end: int, how: int, spelt: Array, bits: Array
) -> tuple[int, int, int]:
    """The longest common subsequence of two spans, by Hyyrö's bit-parallel method, and their own lengths.

    `spelt` is scratch space for `LONGEST` bytes, and `bits` 128 64-bit zeros, which are left so.
    """
    a_size = simplified(left, a, a_end, how, spelt)
    for at in range(a_size):
        bits[spelt[at]] |= np.uint64(1) << np.uint64(at)
    b_size, state, common = simplified(right, b, b_end, how, spelt), ~np.uint64(0), 0
    for at in range(b_size):
        matches = state & bits[spelt[at]]
        state = (state + matches) | (state - matches)
    for at in range(128):
        bits[at] = 0
    state = ~state
    while state:
        state &= state - np.uint64(1)
        common += 1
    return common, a_size, b_size


@kernel
def _hash_consonants(spans: Array, chars: Array, spelt: Array, out: Array) -> None:
    for name in range(len(out)):
        count = simplified(chars, spans[name], spans[name + 1], np.int64(CONSONANTS), spelt)
        for at in range(count):
            out[name] = hash_more(out[name] + np.uint64(count), spelt[at])


def spans_of(names: Names) -> Array:
    """Name i is spelt `chars[spans[i]:spans[i + 1]]`."""
    return frozen(names.edges[names.starts], np.int64)


def consonant_keys(names: Names) -> Array:
    """The same for most transliterations of a name; 0 for one with no consonants."""
    keys = np.zeros(len(names.starts) - 1, np.uint64)
    _hash_consonants(spans_of(names), names.chars, np.zeros(LONGEST, np.uint8), keys)
    return keys
