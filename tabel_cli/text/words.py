"""What counts as a word. The index, the queries and the features all go through here."""

import html
from typing import Literal

import polars as pl
import pyarrow.compute as pc

# Latin letters that Unicode does not decompose, and marks that should not split a word.
_PLAIN = {"ł": "l", "ø": "o", "đ": "d", "ð": "d", "þ": "th", "ß": "ss", "æ": "ae", "œ": "oe", "ı": "i", "ħ": "h"}
_JOINERS = dict.fromkeys("'’ʼʻ`", "")
# Chinese has no spaces, so each character is a word. Letters and digits part, so `ResNet50` meets `ResNet-50`.
_WORD = r"\p{Han}|[\p{L}\p{M}--\p{Han}]+|\p{N}+"
_HTML_ENTITY = r"&(#\d+|#[xX][0-9a-fA-F]+|[a-zA-Z]{2,8});"


def unescaped(texts: pl.Series) -> pl.Series:
    """Turn HTML entities, which scraped tables and lists keep, into their characters."""
    if not pc.match_substring(texts.to_arrow(), "&").true_count:  # sooner than polars compiles the pattern
        return texts
    places = texts.str.contains(_HTML_ENTITY).arg_true()
    return texts.clone().scatter(places, [html.unescape(text) for text in texts[places]]) if len(places) else texts


def words(text: pl.Expr) -> pl.Expr:
    """Split into lower-case words without accents."""
    return (
        text.fill_null("")
        .str.normalize("NFKD")
        .str.to_lowercase()
        .str.replace_all(r"[\u0300-\u036f]", "")
        .str.replace_many(_PLAIN | _JOINERS)
        .str.replace_all(r"(?-u:\b)([a-z])\.(?-u:\b)", "$1")  # F.C. is FC
        .str.extract_all(_WORD)
    )


_MANY = 1000  # texts, from which it pays to start all cores
_WORDS = words(pl.col("text"))


def split(texts: pl.Series) -> pl.Series:
    """The words of each text."""
    engine: Literal["streaming", "in-memory"] = "streaming" if len(texts) > _MANY else "in-memory"
    return unescaped(texts).to_frame("text").lazy().select(_WORDS).collect(engine=engine)["text"]


def spelling(text: pl.Expr) -> pl.Expr:
    """The text as written, less the differences that a reader cannot see."""
    return text.fill_null("").str.normalize("NFC").str.replace_all(r"\s+", " ").str.strip_chars()


def unqualified(name: pl.Expr) -> pl.Expr:
    """`Fallen (album)` and `Joplin, Missouri` without what tells them from their namesakes."""
    return name.str.replace(r"\s+\([^()]*\)\s*$", "").str.replace(r"^([^,]+), .*$", "$1")
