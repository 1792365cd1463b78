"""CSV and TSV, with the separator worked out from the first lines."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from tabel_cli.errors import TabelError
from tabel_cli.files import reading_text, suffix
from tabel_cli.tables.inputs import Reading
from tabel_cli.tables.sheets.sheet import MAX_CELL_CHARACTERS, Row, Sheet, sheet_of

_NONE = "\x1f"  # a separator that text does not hold, for files of one column
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)


def read(path: Path, options: Reading) -> Iterator[Sheet]:
    with reading_text(path, options.encoding) as stream:
        top = list(islice(stream, 100))
        if any("\0" in line for line in top):
            raise UnicodeError
        hint = _EXCEL_HINT.fullmatch(top[0]) if top else None
        if hint:
            top[0] = "\n"
        separator = options.separator or (hint[1] if hint else _separator(top, path, options.format))
        separator = _NONE if separator == "none" else separator
        rows = _rows(chain(top, stream), separator, path)
        sheet = sheet_of(rows, str(path), "", options.header_row, options.expected_headers)
        sheet.separator = "," if separator == _NONE else separator
        yield sheet


def _rows(lines: Iterable[str], separator: str, path: Path) -> Iterator[Row]:
    """Quotes that do not close are an error: read leniently, they would swallow the rows below."""
    record: list[str] = []

    def remembered() -> Iterator[str]:
        for text in lines:
            record.append(text)
            yield text

    spaced = separator != " "
    reader = csv.reader(remembered(), delimiter=separator, skipinitialspace=False, strict=True)
    while True:
        line = reader.line_num + 1
        record.clear()
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            if "field limit" in str(error):
                raise TabelError(
                    f"{path} line {line}: a cell has more than {MAX_CELL_CHARACTERS:,} characters, or an unclosed quote"
                ) from error
            if len(record) > 1 or "end of data" in str(error):
                raise TabelError(f"{path} line {line}: a quote is opened and not closed") from error
            cells = next(csv.reader(record, delimiter=separator))  # text after a closing quote, as people type it
        if spaced and f'{separator} "' in record[0]:  # a space before a quoted cell
            cells = next(csv.reader(record, delimiter=separator, skipinitialspace=True))
        yield line, cells


def _separator(lines: list[str], path: Path, format: str | None) -> str:
    """The separator that cuts most lines into the same number of cells."""
    fits: dict[str, tuple[float, int]] = {}
    first_is_cut = {}
    for separator in ",;\t|":
        rows: list[list[str]] = []
        with suppress(csv.Error):
            rows += csv.reader(lines, delimiter=separator, skipinitialspace=True)
        widths = [len(row) for row in rows if "".join(row).strip()]
        cut = [width for width in widths if width > 1]
        if cut:
            below = widths[widths.index(cut[0]) :]
            width, count = Counter(cut).most_common(1)[0]
            first_is_cut[separator] = widths[0] > 1
            if first_is_cut[separator] or (len(cut) >= 0.8 * len(below) and 2 * len(cut) >= len(widths)):
                # Ragged rows still count for something, and the header, which holds no stray commas, for more.
                fits[separator] = (
                    (count + len(cut)) / (2 * len(below)) * (1 if cut[0] >= width else 0.9),
                    -len(widths) + len(below),
                )
    if "\t" in fits and "tsv" in (format, suffix(path)[1:]):
        return "\t"
    if not fits:
        return _NONE
    best = max(fits.values())
    tied = [separator for separator, fit in fits.items() if fit[0] == best[0] and (fit[1] == best[1])]
    text = "".join(lines)
    # Punctuation inside cells has a space after it, and a tab is never punctuation.
    bare = [separator for separator in tied if re.search(re.escape(separator) + r"(?! )", text)]
    tied = ["\t"] if "\t" in tied else bare or tied
    if len(tied) > 1:
        raise TabelError(f'{path}: both "{tied[0]}" and "{tied[1]}" could be the separator; name it with --separator')
    if not bare and not first_is_cut[tied[0]] and tied != ["\t"]:
        raise TabelError(
            f'{path}: "{tied[0]}" could be the separator, or part of the names in one column; '
            f'say which with --separator "{tied[0]}" or --separator none'
        )
    return tied[0]
