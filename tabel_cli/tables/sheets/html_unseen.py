"""What a web page holds and its reader does not take for a cell's text: hidden parts, and the marks of footnotes."""

import re
from typing import Any

import lxml.etree

_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*(hidden|collapse)", re.IGNORECASE)
_HIDING_CLASSES = {"sortkey", "sr-only", "visually-hidden", "screen-reader-text", "mw-editsection", "headerlink"}
_MARK_CLASSES = re.compile(r"\b(reference|footnote|fn)")
_MARKS = re.compile(r"(\[[^\]]*\]|[*†‡§\s])+")
_NUMBERS = re.compile(r"[\da-z]{1,2}\)?(, ?[\da-z]{1,2})*")
_STYLE_PART = re.compile(r"([^{}]*)([{}])")
_CLASS_SELECTOR = re.compile(r"\s*\w*\.([\w-]+)\s*")


def unseen(root: Any) -> list[Any]:
    classes = _HIDING_CLASSES | _classes_hidden_by("".join(style.text or "" for style in root.iter("style")))
    return [element for element in root.iter(lxml.etree.Element) if _is_hidden(element, classes) or _is_mark(element)]


def _classes_hidden_by(styles: str) -> set[str]:
    """Of the page's own plain rules, such as `.key { display: none }`. One for print or a small screen is left out."""
    classes: set[str] = set()
    selectors: list[str] = []
    for text, brace in _STYLE_PART.findall(re.sub(r"/\*.*?\*/", "", styles, flags=re.DOTALL) + "}"):
        if brace == "{":
            selectors.append(text)
        elif selectors:
            closed = selectors.pop()
            if not selectors and _HIDING_STYLE.search(text):
                classes |= {found[1] for one in closed.split(",") if (found := _CLASS_SELECTOR.fullmatch(one))}
    return classes


def _is_hidden(element: Any, classes: set[str]) -> bool:
    attributes = element.attrib
    return bool(attributes) and bool(
        "hidden" in attributes
        or _HIDING_STYLE.search(attributes.get("style", ""))
        or classes.intersection(attributes.get("class", "").split())
    )


def _is_mark(element: Any) -> bool:
    if element.tag not in ("sup", "a", "span"):
        return False
    text = element.text_content().strip()
    is_named = _MARK_CLASSES.search(element.get("class", "")) or element.get("href", "").startswith("#")
    if element.tag != "sup":
        return bool(is_named and _MARKS.fullmatch(text))
    links = [*element.iter("a"), element.getparent()]
    if is_named or _MARKS.fullmatch(text) or any(link.get("href", "").startswith("#") for link in links):
        return True
    # A raised number after a cell's last word is a mark too, but not after a unit such as km.
    previous = element.getprevious()
    before = element.getparent().text if previous is None else previous.tail or "".join(previous.itertext())
    ends_word = re.search(r"[^\W\d_]{4}$", (before or "")[-4:]) and not (element.tail or "").strip()
    return bool(ends_word and _NUMBERS.fullmatch(text))
