"""CSV and TSV, with the separator worked out from the first lines."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, count, islice
from pathlib import Path

from tabel_cli.errors import TabelError
from tabel_cli.files import reading_text, suffix
from tabel_cli.progress import log
from tabel_cli.tables.inputs import Reading, printable
from tabel_cli.tables.sheets.formulas import unguarded
from tabel_cli.tables.sheets.header import sheet_of
from tabel_cli.tables.sheets.sheet import MAX_CELL_CHARACTERS, Row, Sheet

_NONE = "\x1f"  # a separator that text does not hold, for files of one column
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_QUOTED = re.compile(r'"(?:[^"]|"")*"')


def read(path: Path, options: Reading) -> Iterator[Sheet]:
    place, is_tsv = printable(path), options.format == "tsv" or suffix(path) in (".tsv", ".tab")
    with reading_text(path, options.encoding, options.option("encoding")) as stream:
        top = list(islice(stream, 100))
        if top and 4 * top[0].count("\0") > len(top[0]):
            raise UnicodeError  # UTF-16 without its byte-order mark
        hint = _EXCEL_HINT.fullmatch(top[0]) if top else None
        top = top[bool(hint) :]  # a spreadsheet neither shows nor counts that line
        separator = options.separator or (hint[1] if hint else _separator(top, place, is_tsv, options))
        separator = _NONE if separator == "none" else separator
        records = _Records(chain(top, stream), separator, _width(top, separator), place, lines_read=bool(hint))
        records.quotes_are_text = separator == "\t" or (is_tsv and separator == _NONE)
        sheet = sheet_of(records, place, "", options)
        sheet.separator = "," if separator == _NONE else separator
        sheet.unit = lambda: "line" if records.are_lines else "row"
        yield sheet


class _Records:
    """The rows of a file. In CSV, a quote that does not close is an error, as it would swallow the rows below.

    TSV has no quotes by its standard, and yet spreadsheets write them. There, those that make no proper cell are text.
    """

    def __init__(self, lines: Iterable[str], separator: str, width: int, place: str, lines_read: int) -> None:
        self._lines, self._separator, self._width, self._place = iter(lines), separator, width, place
        self._lines_read = lines_read
        self._again: deque[str] = deque()  # the lines that a stray quote swallowed
        self._record: list[str] = []
        self.quotes_are_text = False
        self.are_lines = not lines_read

    def _next_line(self) -> str:
        self._record.append(self._again.popleft() if self._again else next(self._lines))
        return self._record[-1]

    def __iter__(self) -> Iterator[Row]:
        record, separator = self._record, self._separator
        for number in count(1):
            record.clear()
            try:
                line = self._next_line()
            except StopIteration:
                return
            cells = self._quoted(line) if '"' in line else line.rstrip("\r\n").split(separator)
            self._lines_read += len(record)
            if len(record) > 1:
                self.are_lines = False
            yield number, list(map(unguarded, cells)) if "'" in line or len(record) > 1 else cells

    def _quoted(self, line: str) -> list[str]:
        record, separator, place = self._record, self._separator, f"{self._place} line {self._lines_read + 1}"
        lines = chain([line], iter(self._next_line, None))
        try:
            cells = next(csv.reader(lines, delimiter=separator, strict=True))
        except csv.Error as error:
            if self.quotes_are_text:
                return self._unquoted(line)
            if "field limit" in str(error):
                raise TabelError(
                    f"{place}: a cell has more than {MAX_CELL_CHARACTERS:,} characters, or an unclosed quote"
                ) from error
            if len(record) > 1 or "end of data" in str(error):
                raise TabelError(f"{place}: a quote is opened and not closed") from error
            cells = next(csv.reader(record, delimiter=separator))  # text after a closing quote, as people type it
        whole = sum(text.count(separator) + 1 == self._width for text in record)
        if self.quotes_are_text:
            swallows = whole > 1 and 2 * whole > sum(bool(text.strip()) for text in record)
            joins = len(cells) != self._width and line.count(separator) + 1 == self._width
            if swallows:
                log.warning(f"{place}: a quote here is read as text, as it would make one cell of {len(record)} rows")
            return self._unquoted(line) if swallows or joins else cells
        if whole == len(record) > 2 and self._width > 1:
            log.warning(f"{place}: quotes make one cell of {whole} lines that look like rows; if they are, drop them")
        if separator != " " and f'{separator} "' in line:  # a space before a quoted cell
            return next(csv.reader(record, delimiter=separator, skipinitialspace=True))
        return cells

    def _unquoted(self, line: str) -> list[str]:
        """This line alone is the row."""
        self._again.extendleft(reversed(self._record[1:]))
        del self._record[1:]
        cells = line.rstrip("\r\n").split(self._separator)
        return [cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) else cell for cell in cells]


def _cut(lines: list[str], separator: str) -> list[int]:
    """The number of cells in each row that is not empty."""
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows += csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ")
    return [len(row) for row in rows if "".join(row).strip()]


def _width(lines: list[str], separator: str) -> int:
    """The usual number of cells, whether quotes count or not."""
    widths = _cut(lines, separator) + [line.count(separator) + 1 for line in lines if line.strip()]
    return Counter(widths or [1]).most_common(1)[0][0]


def _separator(lines: list[str], place: str, is_tsv: bool, options: Reading) -> str:
    """The separator that cuts most lines into the same number of cells."""
    if is_tsv and any("\t" in line for line in lines):
        return "\t"
    fits: dict[str, tuple[float, int]] = {}
    first_is_cut = {}
    for separator in ",;\t|":
        widths = _cut(lines, separator)
        cut = [width for width in widths if width > 1]
        if cut:
            below = widths[widths.index(cut[0]) :]
            width, most = Counter(cut).most_common(1)[0]
            first_is_cut[separator] = widths[0] > 1
            if first_is_cut[separator] or (len(cut) >= 0.8 * len(below) and 2 * len(cut) >= len(widths)):
                # Ragged rows still count for something, and the header, which holds no stray commas, for more.
                fits[separator] = (
                    (most + len(cut)) / (2 * len(below)) * (1 if cut[0] >= width else 0.9),
                    -len(widths) + len(below),
                )
    if not fits:
        return _NONE
    best = max(fits.values())
    tied = [separator for separator, fit in fits.items() if fit[0] == best[0] and (fit[1] == best[1])]
    text = "".join(lines)
    # Punctuation inside cells has a space after it, and a tab is never punctuation.
    bare = [separator for separator in tied if re.search(re.escape(separator) + r"(?! )", text)]
    tied = ["\t"] if "\t" in tied else bare or tied
    if len(tied) > 1:
        remedy = options.remedy("separator", "name it with {}", "put each cell in quotes")
        raise TabelError(f'{place}: both "{tied[0]}" and "{tied[1]}" could be the separator; {remedy}')
    if not bare and not first_is_cut[tied[0]] and tied != ["\t"]:
        remedy = options.remedy("separator", f'say which with {{}} "{tied[0]}" or {{}} none', "put each cell in quotes")
        raise TabelError(f'{place}: "{tied[0]}" could be the separator, or part of the names in one column; {remedy}')
    return tied[0]
