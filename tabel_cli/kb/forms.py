"""The forms under which an entity may be written, and the look-up keys made from them."""

from typing import NamedTuple

import numpy as np
import polars as pl

from tabel_cli import text
from tabel_cli.kernels import Array, Texts, frozen, hash_more, hash_span, hashes, kernel, step

NAME, UNQUALIFIED, ALIAS, ID = range(4)
MAX_WORDS = 48  # of a form or a mention; later words are ignored
MAX_ALIASES = 200
MINOR_WORDS = ("of", "the", "and", "for", "in", "on", "at", "to", "a", "de", "du", "la", "da", "do", "di", "des", "y")
MINOR = len(MINOR_WORDS)  # they are the first words of every index
TYPO_BYTES = range(4, 21)  # the lengths of the words in which typos are looked for


class Keys(NamedTuple):
    """Sorted hashes, and what each stands for."""

    hashes: Array
    items: Array

    @staticmethod
    def of(hashes: Array, items: Array) -> "Keys":
        order = np.argsort(hashes, kind="stable")
        return Keys(frozen(hashes[order], np.uint64), frozen(items[order], np.int32))


def forms_of(entities: pl.DataFrame) -> pl.DataFrame:
    """`entity`, `kind`, `text` and `words`. An entity's forms are together, with its name first."""
    numbered = entities.lazy().with_row_index("entity")
    name, aliases = pl.col("name"), pl.col("aliases").list.head(MAX_ALIASES)
    short = text.unqualified(name)
    kinds = {
        NAME: numbered.select("entity", text=name),
        UNQUALIFIED: numbered.filter(short != name).select("entity", text=short),
        ALIAS: numbered.select("entity", text=aliases).explode("text", empty_as_null=False, keep_nulls=False),
        ID: numbered.filter(pl.col("id").str.replace_all("_", " ") != name).select("entity", text="id"),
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


@kernel
def typo_keys(starts: Array, chars: Array, out: Array) -> None:
    """Hash each word whole, and without each of its bytes. Words one typo apart share such a key."""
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
