"""Telling numbers, dates and prose from names, however they are spelt."""

import re

import polars as pl

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    r"|nov(?:ember)?|dec(?:ember)?)\.?"
)
DAY = r"\d{1,2}(?:st|nd|rd|th|\.)?"
_TIME = r"(?:[ t,]+\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?\s*(?:[ap]m|z|utc|[+-]\d\d:?\d\d)?)?"
WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
DATE = (
    rf"^{WEEKDAY}(?:\d{{4}}[-/.]\d\d?(?:[-/.]\d\d?)?|\d\d?[-/.] ?\d\d?[-/.] ?\d{{2,4}}"
    rf"|{DAY}[ -]{MONTH}(?:,?[ -]\d{{2,4}})?|{MONTH}[ -](?:{DAY},? )?\d{{4}}|{MONTH} {DAY}){_TIME}$"
)
_UNIT = (
    r"(?:%|[$€£¥]|usd|eur|gbp|chf|[kmc]?m[²³2]?|km/h|mph|[km]?g|lbs?|oz|ft|mi|in|m?l|[kmgt]b|[km]?w|m?s|min|h|k|bn"
    r"|million|billion|st|nd|rd|th|°[cf]?)"
)
QUANTITY = rf"^[-+−~≈<>(]?\s*(?:{_UNIT}\s?)??[-+−]?(?:\d[\d.,'’\s]*|\.\d+)(?:e[-+]?\d+)?\s?{_UNIT}?[-)]?$"
PLACEHOLDERS = [
    *("-", "--", "---", "–", "—", "?", "??", "???", "...", "…", ".", "\\n", "n/a", "n.a.", "n.a", "n/d", "n/k", "k.a."),
    *("#n/a", "#ref!", "#value!", "#name?", "(blank)", "(none)", "<na>", "tbd", "tbc", "t.b.d.", "t.b.a.", "tba"),
    *("not available", "not applicable", "not known", "not specified", "not stated", "no data", "unspecified"),
]
MAYBE_PLACEHOLDERS = ["na", "none", "null", "nil", "nan", "unknown", "missing", "other", "others", "various", "xxx"]
BLANKS = ("", *PLACEHOLDERS, "null", "nan", "unknown")
TOTALS = r"^((grand|sub|overall)[- ]?)?(totals?|sum|summe|gesamt|insgesamt|totale|totaal|итого|合计|合計)( ?[:(].*)?$"
_NOT_NAMES = r"^(?:https?://\S+|www\.\S+|\S+@\S+\.\S+|true|false|yes|no|\d\d?:\d\d(?::\d\d)?\s?[ap]m)$"
_VALUE = re.compile(f"{DATE}|{QUANTITY}")


def tidy(text: pl.Expr) -> pl.Expr:
    return text.fill_null("").str.strip_chars().str.to_lowercase()


def is_value(cell: str) -> bool:
    """Whether the cell is a number, an amount or a date."""
    return len(cell) < 50 and _VALUE.match(cell.strip().lower()) is not None


def could_be_name(text: pl.Expr) -> pl.Expr:
    return text.str.contains(r"\p{L}") & ~tidy(text).str.contains(f"{DATE}|{QUANTITY}|{_NOT_NAMES}")


def is_prose(text: pl.Expr) -> pl.Expr:
    """Long text, or a sentence: many plain words that end in a full stop."""
    plain_words = text.str.count_matches(r"\s\p{Ll}{2,}")
    return (text.str.count_matches(r"\S+") > 25) | ((plain_words >= 4) & text.str.contains(r"[.!?]\s*$"))


def number(text: pl.Expr) -> pl.Expr:
    """The amount, with either decimal mark. A mark before exactly three digits groups thousands, unless a point."""
    digits = tidy(text).str.replace_all(r"[\s'’]", "").str.extract(r"(\d[\d.,]*|\.\d+)")
    decimal_comma = digits.str.contains(r"^0,|,\d{1,2}$|,\d{4,}$|\..*,|\..*\.")
    plain = pl.when(decimal_comma).then(digits.str.replace_all(".", "", literal=True).str.replace(",", "."))
    amount = plain.otherwise(digits.str.replace_all(",", "")).cast(pl.Float64, strict=False)
    sign = pl.when(tidy(text).str.contains(r"^\D*[-−]|^\(.*\)$")).then(-1).otherwise(1)
    return pl.when(tidy(text).str.contains(QUANTITY)).then(sign * amount)


def date_parts(text: pl.Expr) -> pl.Expr:
    """`year`, and the smaller and larger of month and day, so that no guess is made between 01/02 and 02/01."""
    date = pl.when(tidy(text).str.contains(rf"{DATE}|^[12]\d{{3}}$")).then(tidy(text).str.replace(f"{_TIME}$", ""))
    year = date.str.extract(r"(\d{4})").cast(pl.Int32)
    numbered = date.str.replace(r"\d{4}", "").str.replace_many(list(MONTHS), [f" {n} " for n in range(1, 13)])
    rest = numbered.str.extract_all(r"[0-9]{1,2}").cast(pl.List(pl.Int32)).list.sort()
    return pl.struct(year=year, low=rest.list.get(0, null_on_oob=True), high=rest.list.get(1, null_on_oob=True))
