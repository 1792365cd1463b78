"""Repair tables that came from a PDF: GROBID runs cells together, and takes whole tables for running text."""

import re
from collections.abc import Iterator

from tabel_cli.papers import markup

_NUMBER = r"[-–]?\d+(?:[.,]\d+)*[%kKmMB]?"
_VALUES = re.compile(rf"(?<!\S)(?:{_NUMBER}|[-–])(?: (?:{_NUMBER}|[-–]))+(?!\S)")
_DECIMAL = re.compile(r"\d\.\d")
_WORD = re.compile(rf"{markup.REFERENCE.pattern}|\S+")
_FEWEST_ROWS, _LONGEST_LABEL = 3, 14  # words


def _values(text: str) -> list[str]:
    return text.split() if _VALUES.fullmatch(text) and _DECIMAL.search(text) else [text]


def parted(rows: list[list[str]]) -> list[list[str]]:
    """A column whose cells hold several numbers becomes several columns. So does a header with as many words."""
    widths = [max(len(_values(cell)) for cell in column) for column in zip(*rows, strict=True)]

    def part(cell: str, width: int) -> list[str]:
        words = cell.split()
        if len(words) == width > 1:
            return words
        return [cell] + ["" if _DECIMAL.search(cell) else cell] * (width - 1)

    return [[one for cell, width in zip(row, widths, strict=True) for one in part(cell, width)] for row in rows]


def tables_in(text: str) -> Iterator[list[list[str]]]:
    """Each run of short labels that are followed by numbers. Its header is lost, so its first row is empty."""
    runs: list[list[tuple[list[str], list[str]]]] = []
    done = 0
    for found in _VALUES.finditer(text):
        if _DECIMAL.search(found[0]):
            label, done = _WORD.findall(text, done, found.start()), found.end()
            if not runs or not 0 < len(label) <= _LONGEST_LABEL:
                runs.append([])
            runs[-1].append((label, found[0].split()))
    for run in runs:
        is_cited = all(label and markup.CITATION.match(label[-1]) for label, _ in run)
        if len(run) < _FEWEST_ROWS - is_cited:
            continue
        longest = max(len(label) for label, _ in run[1:])
        if len(run[0][0]) > longest:  # it starts with the text before the table
            run[0] = run[0][0][-len(run[1][0]) :], run[0][1]
        width = max(len(values) for _, values in run)
        rows = [[" ".join(label), *[""] * (width - len(values)), *values] for label, values in run]
        yield [[""] * (width + 1), *rows]
