"""A `tabular` as a grid. A cell that spans rows or columns is repeated in each."""

import re
from typing import Any, NamedTuple

from tabel_cli.papers.readers.latex.macros import argument
from tabel_cli.papers.readers.latex.render import TABULARS, Renderer, Unreadable, arguments, parse
from tabel_cli.tables.sheets.html import spread_spans

_MAX_CHARACTERS = 500_000
_OPTION = re.compile(r"\s*\[(?:[^\]{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\]")
_TABU_WIDTH = re.compile(r"\s*(?:to|spread)\b[^{\[]*")
_PART_END = re.compile(r"\\end(firsthead|head|foot|lastfoot)\b")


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
    at = to.end() if (to := _TABU_WIDTH.match(latex)) else 0
    for form in TABULARS[environment.name]:
        at = argument(latex, at)[1] if form == "{" else (option.end() if (option := _OPTION.match(latex, at)) else at)
    latex = _printed_once(latex[at:])
    braces = re.sub(r"\\.|[^{}]", "", latex, flags=re.DOTALL)
    if braces.count("{") != braces.count("}"):
        raise Unreadable("its braces do not match")
    lines: list[list[list[Any]]] = [[[]]]
    for node in parse(latex):
        if getattr(node, "macroname", "") in ("\\", "tabularnewline", "cr"):
            lines.append([[]])
        elif getattr(node, "specials_chars", "") == "&":
            lines[-1].append([])
        else:
            lines[-1][-1].append(node)
    # Unlike HTML, LaTeX leaves an empty cell under a `\multirow`, so only columns are spread at first.
    widths = [[_span(cell, "multicolumn") for cell in line] for line in lines]
    texts = (
        [(renderer.text(cell), 1, width) for cell, width in zip(*own, strict=True)]
        for own in zip(lines, widths, strict=True)
    )
    rows = list(spread_spans(texts, place))
    width = max(map(len, rows))
    rows = [row + [""] * (width - len(row)) for row in rows]
    for row, (line, own) in enumerate(zip(lines, widths, strict=True)):
        col = 0
        for cell, spread in zip(line, own, strict=True):
            height, across = _block(cell)
            for other in range(max(row + min(height + 1, 0), 0), min(row + max(height, 1), len(rows))):
                for beside in range(col, min(col + max(spread, across), width)):
                    # The empty line after a table's last `\\` is no row.
                    if other < len(rows) - 1 or any(rows[other]):
                        rows[other][beside] = rows[other][beside] or rows[row][col]
            col += max(spread, 1)
    used = [col for col in range(width) if any(row[col] for row in rows)]
    return [[row[col] for col in used] for row in rows if any(row)]


def _printed_once(latex: str) -> str:
    """The rows of a table that may run over pages: its first head, and its body."""
    if "\\startdata" in latex:  # AASTeX's deluxetable
        head = re.search(r"\\tablehead\b", latex)
        body = latex.partition("\\startdata")[2].partition("\\enddata")[0]
        return f"{argument(latex, head.end())[0] if head else ''} \\\\ {body}"
    *parts, body = _PART_END.split(latex)
    heads = dict(zip(parts[1::2], parts[::2], strict=True))
    return f"{heads.get('firsthead', heads.get('head', ''))} \\\\ {body}" if parts else body


def _block(nodes: list[Any]) -> tuple[int, int]:
    """How many rows and columns a cell covers, where the source leaves those cells empty."""
    for node in nodes:
        if getattr(node, "macroname", "") in ("SetCell", "Block"):
            given = node.latex_verbatim()
            if block := re.match(r"\\Block\s*(?:\[[^\]]*\])?\s*\{(\d{1,4})-(\d{1,4})\}", given):
                return int(block[1]), int(block[2])
            sizes = dict(re.findall(r"\b([rc])\s*=\s*(\d{1,4})", given))
            return int(sizes.get("r", 1)), int(sizes.get("c", 1))
    return _span(nodes, "multirow"), 1


def _span(nodes: list[Any], name: str) -> int:
    for node in nodes:
        if getattr(node, "macroname", "") == name:
            given = [one.latex_verbatim() for one in arguments(node) if one]
            count = re.search(r"-?\d{1,6}", next((one for one in given if not one.startswith("[")), ""))
            return int(count[0]) if count else 1
        if getattr(node, "macroname", "") == "multicolumn" and arguments(node):
            return _span(getattr(arguments(node)[-1], "nodelist", []), name)
    return 1
