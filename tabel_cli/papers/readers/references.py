"""A reference, from the way that a bibliography prints it."""

import re
from collections.abc import Callable

from tabel_cli.tables.table import ARXIV_ID, Reference

Fields = dict[str, str]  # title, author, year and raw
_YEAR = re.compile(r"(?<![\d./])(?:19|20)\d\d(?![\d]|\.\d)")
# In one block, the title is in quotes, or follows the authors' colon or their last full stop.
_ONE_BLOCK = (
    r"(.*?)(?:``|“)(.*?)(?:''|”)",
    r"(.*?)\.:\s(.*?)(?:[.?]\s|$)",
    r"(.*?(?:[a-z]{2}|\d{4}\)?))\.\s(.*?)(?:[.?]\s|$)",
)


def fields_of(blocks: list[str]) -> Fields:
    entry = " ".join(blocks)
    if len(blocks) > 1:
        return {"author": blocks[0], "title": blocks[1], "raw": entry}
    found = next(filter(None, (re.match(pattern, " ".join(entry.split())[:1500]) for pattern in _ONE_BLOCK)), None)
    return {"author": found[1] if found else entry, "title": found[2] if found else entry, "raw": entry}


def reference_of(number: int, key: str, fields: Fields, plain: Callable[[str], str] = str) -> Reference:
    title, authors, year, raw = (fields.get(name, "") for name in ("title", "author", "year", "raw"))
    arxiv, found_year = ARXIV_ID.search(raw), _YEAR.search(year or raw)
    reference = Reference(number, plain(title).strip(' .,“”"'), _surname(plain(authors)), key=key)
    reference.year, reference.arxiv_id = found_year[0] if found_year else "", arxiv[1] if arxiv else ""
    return reference


def _surname(authors: str) -> str:
    words = re.findall(r"[^\s.]+", re.split(r",|;|\band\b|\bet al|\d", authors)[0])
    return next((word for word in reversed(words) if len(word) > 1 + word.isupper()), "")


def year_of(name: str) -> str:
    """Of a paper that is named by its arXiv id."""
    return f"20{found[1][:2]}" if (found := ARXIV_ID.match(name)) else ""
