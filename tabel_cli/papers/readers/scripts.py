"""Subscripts and superscripts in plain text: `10^20`, `80.5_3.3`, `BERT base` and `AP50`.

What they become depends on the text around them, so a reader marks them, and resolves the marks of a whole cell.
"""

import re

SUB, SUP = "\ue000", "\ue001"  # where a script starts
SMALL = "\ue002"  # where smaller type starts
_RAISED, _END = "\ue003", "\ue004"
_TAGS = r"(?:</?bold>)*"
_POWER = re.compile(rf"((?:(?<![\d.])10|(?<!\w)[^\W\d]){_TAGS}){_RAISED}([-−–]?\d+){_END}")
_AFTER_DIGIT = re.compile(rf"(\d{_TAGS})([{SUB}{SUP}{SMALL}])\s*(?={_TAGS}[-−–+.]?\d)")
_WORD = re.compile(rf"[{SUB}{SUP}](?={_TAGS}[^\W\d]{{2}})")


def raised(text: str) -> str:
    """A superscript outside a formula. It marks a footnote, unless it is a power of ten or of one letter."""
    return text if "<ref " in text else f"{_RAISED}{text.strip()}{_END}"


def resolved(text: str) -> str:
    text = re.sub(f"{_RAISED}[^{_END}]*{_END}", "", _POWER.sub(rf"\1{SUP}\2", text))
    text = _AFTER_DIGIT.sub(lambda found: found[1] + ("^" if found[2] == SUP else "_"), text)
    return " ".join(re.sub(f"[{SUB}-{_END}\u2061-\u2064\u200b]", "", _WORD.sub(" ", text)).split())
