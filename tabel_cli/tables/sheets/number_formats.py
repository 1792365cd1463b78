"""A number as its cell shows it, where the format adds to its digits: `00007`, `SKU-0042`, `1.10` or `15%`.

No digit is rounded away, and thousands are not grouped.
"""

import re
from decimal import Decimal
from functools import cache

_TOKEN = re.compile(r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|(\[[a-zA-Z]+\d*\]|[_*].)|(.)', re.DOTALL)
_DIGITS = ("0", "#")
Token = tuple[bool, str]  # whether it is a code of the format, rather than text, and its characters


def plain(number: float) -> str:
    return f"{number:.0f}" if number.is_integer() and abs(number) < 1e16 else f"{number:.15g}"


@cache
def _tokens(code: str) -> tuple[Token, ...]:
    """Of the section for positive numbers. Empty for a format that shows a plain number, a date or a fraction."""
    tokens: list[Token] = []
    for quoted, escaped, currency, _, bare in _TOKEN.findall(code):
        if bare == ";":
            break
        if bare and (bare.isalpha() or bare in ",/?@["):
            return ()
        tokens.append((bare in ("0", "#", ".", "%"), quoted or escaped or currency or bare))
    tokens = [token for token in tokens if token[1]]
    return tuple(tokens) if len(tokens) > 1 and any(is_code and text in _DIGITS for is_code, text in tokens) else ()


def adds_to_digits(code: str) -> bool:
    return bool(_tokens(code))


def shown(number: float, code: str) -> str:
    tokens = list(_tokens(code))
    if not tokens or not abs(number) < 1e16:
        return plain(number)
    value = abs(Decimal(plain(number))).scaleb(2 * ((True, "%") in tokens))
    whole, _, fraction = f"{value.normalize():f}".partition(".")
    places = [at for at, (is_code, text) in enumerate(tokens) if is_code and text in _DIGITS]
    point = tokens.index((True, ".")) if (True, ".") in tokens else places[-1] + 1
    before, after = [at for at in places if at < point], [at for at in places if at > point]
    if not before:
        return plain(number)
    texts = ["" if is_code and text != "%" else text for is_code, text in tokens]
    for at in reversed(before):  # from the right, and the first place takes all that is left
        taken = len(whole) if at == before[0] else 1
        texts[at], whole = whole[-taken:] or tokens[at][1].strip("#"), whole[:-taken]
    fraction = fraction.ljust(sum(tokens[at][1] == "0" for at in after), "0")
    texts[before[-1]] += f".{fraction}" if fraction else ""
    return "-" * (number < 0) + "".join(texts).strip()


def format_of(number: float, text: str) -> str:
    """The format by which a number gave this text, for OpenDocument, which stores the text."""
    if re.fullmatch(r"-?\d+([.,]\d+)?\s?%", text):
        return re.sub(r"\d", "0", re.sub(r"^-?\d+", "0", text).replace(",", "."))
    if re.fullmatch(r"\d+\.\d+", text) and float(text) == number:
        return re.sub(r"\d", "0", text)
    digits = re.sub(r"[^0-9]", "", text)
    is_grouped = re.search(r"[1-9]\d{0,2}[,.'\s]\d{3}\b", text)
    if is_grouped or not digits or digits.lstrip("0") != plain(number).lstrip("0"):
        return ""
    return "".join("0" if character in digits else f"\\{character}" for character in text)
