"""CSV cannot mark a cell as text, so a text that a spreadsheet would run as a formula gets an apostrophe before it.

A text that already starts with apostrophes gets one more, so that reading gives back exactly what was written.
"""

import re

import polars as pl

_RUNS = r"^'*(?:[\t\r]|[ \t\r\n]*[-+=@＝＋－＠])"
_HARMLESS = r"^'* *(?:-+|\++|[-+][$€£¥]? ?[0-9.][0-9.,' ]*(?:[eE][-+]?[0-9]+)? ?[%$€£¥]?) *"  # signs, and plain numbers
_runs, _is_harmless = re.compile(_RUNS).match, re.compile(_HARMLESS).fullmatch


def guarded(text: str) -> str:
    return f"'{text}" if _runs(text) and not _is_harmless(text) else text


def guarded_column(text: pl.Expr) -> pl.Expr:
    runs = text.str.contains(_RUNS) & ~text.str.contains(f"{_HARMLESS}$")
    return pl.when(runs).then("'" + text).otherwise(text).name.keep()


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and guarded(text[1:]) == text else text
