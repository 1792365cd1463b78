"""The style and citation tags in the cells and paragraphs of papers."""

import re

import polars as pl

CITATION = re.compile(r"<ref id='bib-bib(\d{1,6})'>")
REFERENCE = re.compile(r"<ref id='[^']*'>.*?</ref>")
STYLE = re.compile(r"</?(?:bold|italic|red|green|blue)>")
_EMPTY_BRACKETS = re.compile(r"\([\s,;]*\)|\[[\s,;]*\]")


def plain(text: pl.Expr) -> pl.Expr:
    """S2abEL's cleaning: no styles, no references, and no brackets left empty."""
    for pattern in (STYLE, REFERENCE, _EMPTY_BRACKETS):
        text = text.str.replace_all(pattern.pattern, "")
    return text.str.replace_all(r"\s+", " ").str.strip_chars()


def cited(text: pl.Expr) -> pl.Expr:
    """The numbers of the references that the text cites."""
    return text.str.extract_all(CITATION.pattern).list.eval(pl.element().str.extract(r"(\d+)").cast(pl.Int32))


def readable(text: pl.Expr) -> pl.Expr:
    """The text as the paper prints it."""
    return text.str.replace_all(f"{STYLE.pattern}|<ref id='[^']*'>|</ref>", "").str.strip_chars()
