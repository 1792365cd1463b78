"""A `tabular` as a grid. A cell that spans rows or columns is repeated in each."""

import re
from typing import Any, NamedTuple

from tabel_cli.papers.readers.latex.macros import argument
from tabel_cli.papers.readers.latex.render import TABULARS, Renderer, Unreadable, arguments, parse
from tabel_cli.tables.sheets.html import spread_spans

_MAX_CHARACTERS = 500_000
_OPTION = re.compile(r"\s*\[[^\]]*\]")


class Environment(NamedTuple):
    name: str
    whole: slice
    inner: slice
    is_closed: bool


def environments(text: str, names: str) -> list[Environment]:
    """Those whose names match the pattern, by where they start. One that is never closed is empty."""
    found, opened = [], []
    for mark in re.finditer(rf"\\(begin|end)\s*\{{({names})\}}", text):
        if mark[1] == "begin":
            opened.append(mark)
        elif any(start[2] == mark[2] for start in opened[-50:]):
            while (start := opened.pop())[2] != mark[2]:
                found.append(Environment(start[2], slice(*start.span()), slice(0, 0), False))
            found.append(Environment(mark[2], slice(start.start(), mark.end()), slice(start.end(), mark.start()), True))
    found += [Environment(start[2], slice(*start.span()), slice(0, 0), False) for start in opened]
    return sorted(found, key=lambda one: one.whole.start)


def tabulars(body: str) -> list[Environment]:
    """The outermost ones, but for those that only set other tables side by side."""
    found: list[Environment] = []
    every = environments(body, "|".join(map(re.escape, TABULARS)))
    for at, one in enumerate(every):
        if found and one.whole.start < found[-1].whole.stop:
            continue
        inside = [other for other in every[at + 1 : at + 50] if other.whole.stop < one.whole.stop]
        if 2 * sum(body.count("&", other.inner.start, other.inner.stop) for other in inside) <= body.count(
            "&", one.inner.start, one.inner.stop
        ):
            found.append(one)
    return found


def grid_of(latex: str, environment: Environment, renderer: Renderer, place: str) -> list[list[str]]:
    if not environment.is_closed or len(latex) > _MAX_CHARACTERS:
        raise Unreadable("it is too long" if environment.is_closed else f"\\end{{{environment.name}}} is missing")
    at = 0
    for form in TABULARS[environment.name]:
        at = argument(latex, at)[1] if form == "{" else (option.end() if (option := _OPTION.match(latex, at)) else at)
    braces = re.sub(r"\\.|[^{}]", "", latex[at:], flags=re.DOTALL)
    if braces.count("{") != braces.count("}"):
        raise Unreadable("its braces do not match")
    lines: list[list[list[Any]]] = [[[]]]
    for node in parse(latex[at:]):
        if getattr(node, "macroname", "") in ("\\", "tabularnewline", "cr"):
            lines.append([[]])
        elif getattr(node, "specials_chars", "") == "&":
            lines[-1].append([])
        else:
            lines[-1][-1].append(node)
    # Unlike HTML, LaTeX leaves an empty cell under a `\multirow`, so only columns are spread at first.
    rows = list(
        spread_spans(([(renderer.text(cell), 1, _span(cell, "multicolumn")) for cell in line] for line in lines), place)
    )
    heights = list(
        spread_spans(
            ([(str(_span(cell, "multirow")), 1, _span(cell, "multicolumn")) for cell in line] for line in lines), place
        )
    )
    width = max(map(len, rows))
    rows = [row + [""] * (width - len(row)) for row in rows]
    for row, own in enumerate(heights):
        for col, height in enumerate(map(int, own)):
            for other in range(max(row + min(height + 1, 0), 0), min(row + max(height, 0), len(rows) - 1)):
                rows[other][col] = rows[other][col] or rows[row][col]
    used = [col for col in range(width) if any(row[col] for row in rows)]
    return [[row[col] for col in used] for row in rows if any(row)]


def _span(nodes: list[Any], name: str) -> int:
    for node in nodes:
        if getattr(node, "macroname", "") == name:
            given = [one.latex_verbatim() for one in arguments(node) if one]
            count = re.search(r"-?\d{1,6}", next((one for one in given if not one.startswith("[")), ""))
            return int(count[0]) if count else 1
        if getattr(node, "macroname", "") == "multicolumn" and arguments(node):
            return _span(getattr(arguments(node)[-1], "nodelist", []), name)
    return 1
