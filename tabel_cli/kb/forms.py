"""The forms under which an entity may be written, and the look-up keys made from them."""

from typing import NamedTuple

import numpy as np
import polars as pl

from tabel_cli import text
from tabel_cli.kernels import Array, Lists, Texts, frozen, hash_more, hash_span, hashes, kernel, step
from tabel_cli.tables import uris

NAME, UNQUALIFIED, ALIAS, ID = range(4)
MAX_WORDS = 48  # of a form or a mention; later words are ignored
MINOR_WORDS = ("of", "the", "and", "for", "in", "on", "at", "to", "a", "de", "du", "la", "da", "do", "di", "des", "y")
MINOR = len(MINOR_WORDS)  # they are the first words of every index
CODED_WORDS = 8  # of a name, by which its entity is roughly scored
TYPO_BYTES = range(4, 21)  # the lengths of the words in which typos are looked for


class Keys(NamedTuple):
    """Sorted hashes, and what each stands for."""

    hashes: Array
    items: Array

    @staticmethod
    def of(hashes: Array, items: Array) -> "Keys":
        order = np.argsort(hashes, kind="stable")
        return Keys(frozen(hashes[order], np.uint64), frozen(items[order], np.int32))


def look_up(keys: Keys, wanted: Array, most: int | None = None) -> Lists:
    """What each hash stands for; nothing, if that is more than `most` items."""
    order = wanted.argsort()  # sorted searches stay in the cache
    bounds = np.empty((len(wanted), 2), np.int64)
    bounds[order, 0] = keys.hashes.searchsorted(wanted[order], "left")
    bounds[order, 1] = keys.hashes.searchsorted(wanted[order], "right")
    if most is not None:
        bounds[bounds[:, 1] - bounds[:, 0] > most] = 0
    return Lists(bounds.ravel(), keys.items).take(np.arange(0, bounds.size, 2))


def forms_of(entities: pl.DataFrame) -> pl.DataFrame:
    """`entity`, `kind`, `text` and `words`. An entity's forms are together, with its name first."""
    rows = entities.lazy().with_row_index("entity")
    name, aliases = pl.col("name"), pl.col("aliases")
    short = text.unqualified(name)
    ids = [rows.select("entity", "name", text=one) for one in (pl.col("id"), uris.bare(pl.col("id")))]
    ids = ids if entities["id"].str.contains("://", literal=True).any() else ids[:1]
    kinds = {
        NAME: rows.select("entity", text=name),
        UNQUALIFIED: rows.filter(short != name).select("entity", text=short),
        ALIAS: rows.select("entity", text=aliases).explode("text", empty_as_null=False, keep_nulls=False),
        ID: pl.concat(ids).filter(pl.col("text").str.replace_all("_", " ") != name).select("entity", "text"),
    }
    forms = pl.concat(frame.with_columns(kind=pl.lit(kind, pl.UInt8)) for kind, frame in kinds.items()).collect()
    forms = forms.with_columns(text=text.spelling(pl.lit(text.unescaped(forms["text"]))))
    forms = forms.filter((pl.col("text") != "") | (pl.col("kind") == NAME))
    forms = forms.unique(["entity", "text"], keep="first", maintain_order=True).sort("entity", maintain_order=True)
    words = text.split(forms.select(pl.when(pl.col("kind") != ID).then("text")).to_series())
    return forms.with_columns(words=words.list.head(MAX_WORDS))


def spelling_hashes(texts: pl.Series) -> Array:
    """(texts, 2): of the exact spelling, and of the spelling in lower case."""
    return np.stack([hashes(texts), hashes(texts.str.to_lowercase())], axis=1)


@step
def name_key(texts: Texts, at: int, lower_case_hash: np.uint64) -> np.uint64:
    """The words run together. An id, or a name of symbols alone, has none and is found by its spelling."""
    first, last = texts.edges[texts.starts[at]], texts.edges[texts.starts[at + 1]]
    return hash_span(texts.chars, first, last, -1) if last > first else spelling_key(lower_case_hash)


@step
def spelling_key(lower_case_hash: np.uint64) -> np.uint64:
    return hash_more(lower_case_hash, 1)


@step
def acronym_key(letters_hash: np.uint64) -> np.uint64:
    return hash_more(letters_hash, 2)


@step
def letter_key(byte: int) -> np.uint64:
    """Under which the best-known entities are filed, for codes such as `TX` that only hint at a name."""
    return hash_more(np.uint64(byte), 3)


@step
def word_code(word: int) -> int:
    return word % 65535 + 1


@kernel
def code_names(form_starts: Array, forms: Texts, is_famous: Array, codes: Array, letter_keys: Array) -> None:
    """Fill in each entity's `word_code`s, padded with 0, and a famous one's `letter_key`."""
    for entity in range(len(codes)):
        first, last, count = forms.starts[form_starts[entity]], forms.starts[form_starts[entity] + 1], 0
        for word in forms.items[first:last]:
            if word >= MINOR and count < CODED_WORDS:
                codes[entity, count] = word_code(np.int64(word))
                count += 1
        if is_famous[entity] and 0 < last - first <= 4:
            letter_keys[entity] = letter_key(np.int64(forms.chars[forms.edges[first]]))


@step
def initials(texts: Texts, at: int, skip_minor: int) -> np.uint64:
    """The hash of the words' first bytes, or 0 where that makes no acronym."""
    state, count = hash_span(texts.chars, 0, 0, -1), 0
    for word in range(texts.starts[at], texts.starts[at + 1]):
        if not (skip_minor and texts.items[word] < MINOR):
            state = hash_more(state, texts.chars[texts.edges[word]])
            count += 1
    return state if 2 <= count <= 8 else np.uint64(0)


@kernel
def form_keys(forms: Texts, spellings: Array, out: Array) -> None:
    """Fill (forms, 3) with each form's own key and its acronyms' keys; 0 is none."""
    for form in range(len(out)):
        out[form, 0] = name_key(forms, form, spellings[form, 1])
        full, short = initials(forms, form, np.int64(0)), initials(forms, form, np.int64(1))
        if full:
            out[form, 1] = acronym_key(full)
        if short and short != full:
            out[form, 2] = acronym_key(short)


def typo_keys(words: Lists) -> Array:
    """Hash each word whole, and without each of its bytes. Words one typo apart share such a key."""
    keys = np.zeros(len(words.items) + len(words.lengths), np.uint64)
    _typo_keys(*words, keys)
    return keys


@kernel
def _typo_keys(starts: Array, chars: Array, out: Array) -> None:
    done = 0
    for word in range(len(starts) - 1):
        for skip in range(starts[word] - 1, starts[word + 1]):
            out[done] = hash_span(chars, starts[word], starts[word + 1], skip)
            done += 1


@step
def first_at_least(ordered: Array, value: np.uint64) -> int:
    low, high = 0, len(ordered)
    while low < high:
        middle = (low + high) >> 1
        if ordered[middle] < value:
            low = middle + 1
        else:
            high = middle
    return low
