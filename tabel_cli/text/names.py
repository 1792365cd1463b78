"""A name as people read it: words, numbers, units, initials and signs, each with its spelling in Latin letters."""

import html
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from hashlib import blake2b
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from anyascii import anyascii
from cleanco.termdata import terms_by_type

from tabel_cli.kernels import Array, Lists, frozen, starts_of
from tabel_cli.text.numbers import COMPOUND, DIGITS, NUMERALS, PLAIN, UNITS, plain_digits

MAX_TOKENS = 250  # of a name
# A token's flags. `NUMERAL` is a number in letters, which may also be a word: `Xi`, `second`.
NUMBER, NUMERAL, UNIT, SIGN, MINOR, NEGATION, LEGAL, DOTTED, FOREIGN, VOWELLESS, HAN, BRACKETED, AFTER_COMMA = (
    1 << bit for bit in range(13)
)
TOKEN = np.dtype(
    [
        ("key", "<u8"),  # the same for tokens that read the same, such as `2nd`, `II` and `2.0`
        ("amount", "<f4"),  # a number's value, or a unit's size
        ("flags", "<u2"),
        ("dimension", "u1"),  # of a unit
        ("siblings", "u1"),  # in a KB: how many other entities' names differ from this one in just this token
    ]
)

_HAN = "\u3007\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_LETTER = rf"(?:[^\W\d_{_HAN}]|[\u0900-\u0963\u0970-\u109f\u1780-\u17d3])"  # the vowels of Indic scripts are marks
_MINUS = r"(?<=\b\w)-$|(?:(?<=\b[a-z])|(?<=\bab))-(?!\S)|(?<![^\s(])(?<!\d )-(?=\.?\d)"  # `A- blood`, `at -20`
_TOKEN = re.compile(
    rf"{COMPOUND}|[a-z](?:\.[a-z])+\b\.?|{_LETTER}+\.?|#?(?:{DIGITS})(?:(?:st|nd|rd|th)\b)?|[{_HAN}(),&<>]|[+#]+|{_MINUS}"
)
_APOSTROPHE = re.compile(r"'(?!\d)|(?<!\d)'")
# Accents, the optional vowel marks of Hebrew and Arabic, and characters that cannot be seen.
_UNREAD = re.compile(
    "[\u0300-\u036f\u0591-\u05bd\u05bf-\u05c7\u0610-\u061a\u0640\u064b-\u065f\u0670\u00ad\u200b-\u200f\ufeff]"
)
_RESPELT = str.maketrans(
    dict.fromkeys("’ʼʻ`´ʿʾ", "'") | dict.fromkeys("™®©", " ") | {"½": ".5", "¼": ".25", "¾": ".75", "−": "-", "♯": "#"}
    | {"[": "(", "]": ")", "ي": "ی", "ى": "ی", "ك": "ک", "ة": "ه", "،": ",", "٫": "."}
)  # fmt: skip
_SIGNS = {"+": "plus", "#": "sharp", "-": "minus", "<": "under", ">": "over", "&": "and"}
_MINOR = "of the and for in on at to a an de du la le da do di des del der die das und et y fur von van el al"
_NEGATIONS = "non not no without excluding excl except ex anti un ohne nicht sans sin"
_LEGAL = {word for terms in terms_by_type.values() for term in terms for word in term.replace(".", "").split()}
_WORD_FLAGS = dict.fromkeys((word for word in _LEGAL if word[1:]), LEGAL)
_WORD_FLAGS |= dict.fromkeys(_MINOR.split(), MINOR) | dict.fromkeys(_NEGATIONS.split(), NEGATION)
_NOT_PLAIN = {*_WORD_FLAGS, *UNITS, *NUMERALS}
_NOT_LETTERS = re.compile(r"[^a-z0-9]")


class Names(NamedTuple):
    """Name i has `tokens[starts[i]:starts[i + 1]]`. Token j and a space are `chars[edges[j]:edges[j + 1]]`."""

    starts: Array
    tokens: Array
    edges: Array
    chars: Array

    @property
    def lists(self) -> Lists:
        return Lists(self.starts, self.tokens)

    def take(self, which: Array) -> "Names":
        starts, places = self.lists.places(which)
        return Names(starts, frozen(self.tokens[places], TOKEN), *Lists(self.edges, self.chars).take(places))


def key_of(reading: str) -> int:
    """Indexes store these values, so they can never change."""
    return int.from_bytes(blake2b(reading.encode(errors="replace"), digest_size=8).digest(), "little")


def folded(text: str) -> str:
    """In lower case, and without what a reader passes over."""
    text = html.unescape(text) if "&" in text and ";" in text else text
    if text.isascii():
        return text.lower().replace("[", "(").replace("]", ")").replace("`", "'")
    text = unicodedata.normalize("NFKD", text.translate(_RESPELT)).casefold().translate(_RESPELT)
    return unicodedata.normalize("NFC", _UNREAD.sub("", text))


def _split(text: str) -> list[str]:
    text = folded(text)
    if text.isdecimal():
        return [text]
    if text.isascii() and text.replace(" ", "").isalpha() and "ty " not in text:  # most names, and no `twenty one`
        return text.split()[:MAX_TOKENS]
    return _TOKEN.findall(_APOSTROPHE.sub("", text) if "'" in text else text)[:MAX_TOKENS]


def _number(token: str) -> tuple[str, float]:
    digits = token if token.isdecimal() else plain_digits(token.lstrip("#").rstrip("stndrh"))
    digits = digits if digits.isascii() else anyascii(digits)
    whole, _, fraction = digits.partition(".")
    # 8.0 is 8, but version 3.10 is not 3.1. Before a unit, it is the amounts that are compared.
    return (whole.lstrip("0") or "0") + f".{fraction}" * bool(fraction.strip("0")), min(float(digits), 1e38)


def _in_latin(word: str) -> tuple[str, str, int]:
    """A word that is not ASCII: its reading, its spelling in Latin letters, and its flags."""
    name = unicodedata.name(word[0], "")
    if len(word) == 1 and name.startswith("GREEK") and word not in UNITS:
        word = name.split()[-1].lower()
    latin = _NOT_LETTERS.sub("", anyascii(word).lower()) or "?"
    if word.isascii() or name.startswith("LATIN"):
        return latin, latin, 0
    return word, latin, FOREIGN | VOWELLESS * name.startswith(("ARABIC", "HEBREW")) | HAN * name.startswith("CJK")


@lru_cache(maxsize=1 << 16)
def _read(token: str) -> tuple[tuple[int, float, int, int, int], str]:
    if token.isascii() and token.isalpha() and token not in _NOT_PLAIN:
        return (key_of(token), 0, 0, 0, 0), token
    if token.lstrip("#.")[:1].isdecimal():
        reading, amount = _number(token)
        return (key_of(reading), amount, NUMBER, 0, 0), reading
    if token[0] in _SIGNS:
        reading = "".join(map(_SIGNS.__getitem__, token))
        return (key_of(reading), 0, MINOR if token == "&" else SIGN, 0, 0), reading
    word = token if token.isalpha() else re.sub(r"[-. ]", "", token)
    reading, latin, flags = (word, word or "?", 0) if word.isascii() else _in_latin(word)
    flags |= _WORD_FLAGS.get(reading, 0) | DOTTED * token.endswith(".")
    dimension, amount = UNITS.get(reading, (0, 0.0))
    if reading in NUMERALS and "." not in token[:-1]:
        flags, dimension, amount, reading = flags | NUMERAL, 0, NUMERALS[reading], str(NUMERALS[reading])
    return (key_of(reading), amount, flags, dimension, 0), latin


def read_names(texts: Iterable[str]) -> Names:
    split = list(map(_split, texts))
    flat = list(chain.from_iterable(split))
    positions = {token: at for at, token in enumerate(dict.fromkeys(chain("(),", flat)))}
    read = list(map(_read, positions))
    found = Lists(starts_of(list(map(len, split))), np.fromiter(map(positions.__getitem__, flat), np.int64, len(flat)))

    def running(counts: Array) -> Array:
        sums = np.concatenate([[0], np.cumsum(counts)])
        return sums[1:] - np.repeat(sums[found.starts[:-1]], found.lengths)

    tokens = np.array([token for token, _ in read], TOKEN)[found.items]
    depth = running((found.items == 0).astype(int) - (found.items == 1))
    follows_number = np.roll(tokens["flags"] & (NUMBER | NUMERAL) > 0, 1) & (found.ranks > 0)
    placed = BRACKETED * (depth > 0) + AFTER_COMMA * (running(found.items == 2) > 0)
    tokens["flags"] |= (placed + UNIT * (follows_number & (tokens["dimension"] > 0))).astype(np.uint16)
    kept = found.where(found.items > 2)
    spelt = [f"{latin} " for _, latin in read]
    latin = Lists(starts_of(list(map(len, spelt))), np.frombuffer("".join(spelt).encode(), np.uint8))
    return Names(kept.starts, frozen(tokens[found.items > 2], TOKEN), *latin.take(kept.items))


def mixed(keys: Any) -> Array:
    """Scramble 64-bit numbers, so that sums of them do not collide."""
    keys = np.asarray(keys, np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    return keys ^ (keys >> np.uint64(29))


def meanings(names: Names) -> Array:
    """For each token, what it adds to its name's key. A minor word adds nothing, and `0.5 l` the same as `500 ml`."""
    tokens = names.tokens
    keys, units = tokens["key"] * (tokens["flags"] & MINOR == 0), np.flatnonzero(tokens["flags"] & UNIT)
    amounts = tokens["amount"][units - 1].astype(float) * tokens["amount"][units]
    keys[units - 1] = mixed(np.rint(1e5 * np.log(amounts + 1e-30)).astype(np.int64).view(np.uint64))
    keys[units] = mixed(tokens["dimension"][units] - PLAIN.dimension)
    return keys


def name_keys(names: Names) -> Array:
    """The same for names that read the same, in any order of their words; 0 for a name of nothing but minor words."""
    return names.lists.reduce(np.add, meanings(names))
