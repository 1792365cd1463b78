"""The amount or the date that a cell holds. Numbers and units are read as they are in names."""

import re
from math import nan
from typing import NamedTuple

from anyascii import anyascii

from tabel_cli.text.names import folded
from tabel_cli.text.numbers import DIGITS, PLAIN, UNITS, plain_digits
from tabel_cli.text.values import DAY, MONTH, MONTHS, WEEKDAY

_LONGEST = 60  # characters
_CURRENCY = r"(?:[a-z]{0,2}[$€£¥₹]|usd|eur|gbp|chf|jpy|cad|aud)"
_NUMBER = rf"(?:{DIGITS})(?:e[-+]?\d{{1,2}})?"
_AMOUNT = re.compile(rf"(?:[~≈]|ca?\.)? ?([-+(]?) ?{_CURRENCY}? ?(-?)({_NUMBER}) ?([^(]*?) ?{_CURRENCY}?\)?(?: ?\(.*)?")
_PART = re.compile(rf"({_NUMBER}) ?([a-zμ/]+[23]?)\.? ?")
_SPACED_THOUSANDS = re.compile(r"(?<=\d) (?=\d{3}\b)")
_DEGREES = re.compile(r"(\d+(?:\.\d+)?) ?° ?(?:(\d+(?:\.\d+)?) ?['′] ?)?(?:(\d+(?:\.\d+)?) ?[\"′']+ ?)?([nsew])")
_NO_UNIT = ("", "%", "°", "st", "nd", "rd", "th")
_DATE = re.compile(
    rf"{WEEKDAY}(\d{{4}}[-/.]\d\d?(?:[-/.]\d\d?)?|\d\d?[-/.] ?\d\d?[-/.] ?(?:\d{{4}}|\d\d)|\d\d?/\d{{4}}"
    rf"|{DAY}[ -]{MONTH},?[ -](?:\d{{4}}|\d\d)|{MONTH}[ -](?:{DAY},? )?\d{{4}})(?!\d)"
)
_PACKED_DATE = re.compile(r"(1[89]\d\d|20\d\d)(0[1-9]|1[0-2])([0-2]\d|3[01])")
_DATE_PART = re.compile(r"\d+|" + "|".join(MONTHS))
_COORDINATE = r"-?\d{1,3}\.\d{2,}|\d[\d.°'′″\" ]*°[\d.'′″\" ]*[NSEW]"
COORDINATES = rf"^\s*(?:POINT ?)?\(?({_COORDINATE})(?:, ?| )({_COORDINATE})\)?\s*$"


class Quantity(NamedTuple):
    amount: float = nan  # as written
    size: float = nan  # of its unit
    step: float = 0  # of its last digit that is not 0, which may have been rounded
    dimension: int = 0  # 0 for no amount
    # Of a date; 0 where it is not given. Month and day are sorted, so that no guess is made between 01/02 and 02/01.
    year: int = 0
    low: int = 0
    high: int = 0


_NOTHING = Quantity()


def _value(number: str) -> tuple[float, float]:
    digits, _, exponent = number.partition("e")
    digits, scale = plain_digits(digits), 10.0 ** int(exponent or 0)
    whole, _, fraction = digits.partition(".")
    return float(digits) * scale, scale * 10.0 ** (-len(fraction) or len(whole) - len(whole.rstrip("0") or "0"))


def _date(text: str) -> Quantity:
    parts = _DATE_PART.findall(text)
    year = parts.pop(0 if len(parts[0]) == 4 else -1)
    rest = sorted(MONTHS.index(part) + 1 if part in MONTHS else int(part) for part in parts)
    return Quantity(nan, nan, 0, 0, int(year) or 100, *rest[:2]) if rest[-1] <= 31 else _NOTHING


def _amount(text: str) -> Quantity:
    if degrees := _DEGREES.fullmatch(text):
        angle = sum(float(part or 0) / 60**at for at, part in enumerate(degrees.groups()[:3]))
        return Quantity(-angle if degrees[4] in "sw" else angle, 1, 1e-4, PLAIN.dimension)
    found = _AMOUNT.fullmatch(_SPACED_THOUSANDS.sub("", text))
    if not found:
        return _NOTHING
    (amount, step), unit = _value(found[3]), found[4].rstrip(".").replace("sq ", "sq").replace("° ", "°")
    sign = -1 if found[1] in ("-", "(") or found[2] else 1
    if unit in _NO_UNIT or unit in UNITS:
        dimension, size = UNITS.get(unit, PLAIN)
        return Quantity(sign * amount, size, step, dimension)
    parts = [(*_value(number), UNITS.get(name)) for number, name in _PART.findall(text)]  # 2 hr. 8 min.
    units = [unit for _, _, unit in parts if unit]
    if _PART.sub("", text) or len(units) < len(parts) or len({unit.dimension for unit in units}) != 1:
        return _NOTHING
    total = sum(amount * unit.size for (amount, _, _), unit in zip(parts, units, strict=True))
    return Quantity(total / units[-1].size, units[-1].size, 1, units[-1].dimension)


def read_quantity(text: str) -> Quantity:
    """A whole number that may be a year, or a date without separators, is read both ways."""
    if len(text) > _LONGEST or not any(map(str.isdecimal, text)):
        return _NOTHING
    text = folded(text).strip()
    if not text.isascii():
        text = re.sub(r"\d", lambda digit: anyascii(digit[0]), text)
    if text.isdecimal():
        amount, step = _value(text)
        packed = _PACKED_DATE.fullmatch(text)
        date = (
            _date("-".join(packed.groups()))[4:] if packed else (int(text) * (len(text) == 4 and 1000 < amount < 2100),)
        )
        return Quantity(amount, 1, step, PLAIN.dimension, *date) if len(text) <= 15 else _NOTHING
    if (found := _DATE.match(text)) and not re.fullmatch(r"\d+\.\d+", found[1]):
        return _date(found[1])
    return _amount(text)
