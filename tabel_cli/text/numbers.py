"""Numbers in digits, in words and in Roman numerals, and the units that follow them."""

import re
from pathlib import Path
from typing import NamedTuple

import orjson

UNITS_FILE = Path(__file__).parent.parent / "shipped" / "text" / "units.json"
# A comma or an apostrophe before exactly three digits groups thousands. So does a point, if there are several.
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:[,']\d{3})+(?:\.\d+)?")
_BY_POINTS = r"[1-9]\d{0,2}(?:(?:\.\d{3}){2,}(?:,\d+)?|\.\d{3},\d+)"
DIGITS = rf"(?:{_GROUPED.pattern}|{_BY_POINTS})(?!\d)|\d+(?:[.,]\d+)?|\.\d+"
_CARDINALS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
)
_ORDINALS = (
    "zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth "
    "fifteenth sixteenth seventeenth eighteenth nineteenth"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_SMALL = {word: value for words in (_CARDINALS, _ORDINALS) for value, word in enumerate(words.split())}
_DIGIT_WORDS = {word: value for word, value in _SMALL.items() if 0 < value < 10}
COMPOUND = rf"(?:{_TENS.replace(' ', '|')})[- ](?:{'|'.join(_DIGIT_WORDS)})\b"
_ROMAN_DIGITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
# Higher Roman numerals are more often words or sizes: `li`, `xl`, `mix`.
_ROMAN = {"x" * (value // 10) + _ROMAN_DIGITS[value % 10]: value for value in range(1, 40)}
NUMERALS = _SMALL | _ROMAN | dict(zip("〇一二三四五六七八九十", range(11), strict=True))
for _at, _ten in enumerate(_TENS.split(), 2):
    NUMERALS |= {_ten: 10 * _at, f"{_ten[:-1]}ieth": 10 * _at}
    NUMERALS |= {_ten + word: 10 * _at + value for word, value in _DIGIT_WORDS.items()}


class Unit(NamedTuple):
    dimension: int
    size: float  # in SI units


PLAIN = Unit(1, 1.0)  # that of a number without one
_SCALES = {"hundred": 1e2, "thousand": 1e3, "k": 1e3, "million": 1e6, "mn": 1e6, "mio": 1e6, "billion": 1e9, "bn": 1e9}
_TABLE: dict[str, tuple[str, float]] = orjson.loads(UNITS_FILE.read_bytes())
_DIMENSIONS = sorted({measure for measure, _ in _TABLE.values()})
UNITS = {name: Unit(2 + _DIMENSIONS.index(measure), size) for name, (measure, size) in _TABLE.items()}
UNITS |= {name: PLAIN._replace(size=size) for name, size in (_SCALES | {"trillion": 1e12}).items()}
# These scales start at different points, so no size converts them.
UNITS |= {name: Unit(at, 1.0) for at, name in enumerate(("°c", "°f"), 2 + len(_DIMENSIONS))}


def plain_digits(digits: str) -> str:
    """A match of `DIGITS` with no grouping, and with a point as its decimal mark."""
    if _GROUPED.fullmatch(digits):
        return digits.replace(",", "").replace("'", "")
    if digits.count(".") > 1 or "," in digits:
        return digits.replace(".", "").replace(",", ".")
    return digits
