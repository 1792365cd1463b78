"""KBs with one entity per row: spreadsheets, Parquet and JSON Lines."""

import re
from collections.abc import Iterator
from itertools import islice, zip_longest
from pathlib import Path

import orjson
import polars as pl

from tabel_cli.errors import TabelError
from tabel_cli.files import json_records, reading, record_at
from tabel_cli.kb.entities import ATTRIBUTE, BATCH, NUMBERED, PLACE, TREE
from tabel_cli.kb.inputs import KBInput
from tabel_cli.progress import log
from tabel_cli.tables.inputs import printable
from tabel_cli.tables.joined_names import columns_named
from tabel_cli.tables.sheets import read_sheets
from tabel_cli.tables.sheets.frames import as_text, batches
from tabel_cli.tables.sheets.header import report_header
from tabel_cli.tables.sheets.sheet import MAX_COLUMNS, Sheet, find_column, no_such_column, plain_header
from tabel_cli.tables.table import page_key
from tabel_cli.text.values import BLANKS, could_be_name, is_prose, number, tidy

Batch = tuple[str, list[pl.Series], pl.Series]  # the file or sheet, its columns, and each row's place
_TREE_HEADER = re.compile(rb"\W*type\W+parent\W*\n", re.IGNORECASE)
_NAME_HEADER = re.compile(r"name|title|label|^nom|^naam")
_NAME_PARTS = re.compile(r"(given|first|fore|vor) ?(name)?"), re.compile(r"(family|last|sur|nach) ?(name)?")


def read(paths: list[Path], format: str, options: KBInput) -> Iterator[pl.DataFrame]:
    for path in paths:
        if format == "parquet":
            found = _parquet(path)
        elif format == "jsonl":
            found = _json(path, options)
        else:
            found = _sheets(path, format, _for_tree(path, format, options) or options)
        for place, columns, places in found:
            if _is_tree([one.name for one in columns], options):
                yield pl.DataFrame([as_text(one).str.strip_chars().replace("", None) for one in columns], TREE)
            else:
                yield _entities(columns, place, places, options)


def _is_tree(headers: list[str], options: KBInput) -> bool:
    is_named = not {"type", "parent"}.isdisjoint(map(plain_header, options.name_columns))
    return list(map(plain_header, headers)) == TREE.names() and not is_named


def _for_tree(path: Path, format: str, options: KBInput) -> KBInput | None:
    """How to read a text file that is a class tree, as the options are meant for the files of entities."""
    if format not in ("csv", "tsv"):
        return None
    with reading(path) as stream:
        is_tree = _TREE_HEADER.match(stream.read(100)) and _is_tree(TREE.names(), options)
    return KBInput(encoding=options.encoding, header_row=1) if is_tree else None


def _parquet(path: Path) -> Iterator[Batch]:
    done, place = 0, printable(path)
    for columns in batches(path, BATCH):
        count = max(map(len, columns), default=0)
        yield place, columns, f"{place} row " + pl.int_range(done + 1, done + count + 1, eager=True).cast(pl.String)
        done += count


def _json(path: Path, options: KBInput) -> Iterator[Batch]:
    records = json_records(path, options.encoding, options.option("encoding"))
    while batch := list(islice(records, BATCH)):
        rows = []
        for place, record in batch:
            with record_at(place, "an entity"):
                rows.append({key: _json_text(value) for key, value in record.items()})
        schema = dict.fromkeys((key for row in rows for key in row), pl.String)
        yield (
            printable(path),
            pl.DataFrame(rows, schema).get_columns(),
            pl.Series([printable(place) for place, _ in batch]),
        )


def _json_text(value: object) -> str | None:
    if isinstance(value, list):
        value = [str(item) for item in value if item is not None] or None
    return value if value is None or isinstance(value, str) else orjson.dumps(value).decode()


def _sheets(path: Path, format: str, options: KBInput) -> Iterator[Batch]:
    skipped: list[Sheet] = []
    used = False
    name = options.name_columns[0]
    for sheet in read_sheets(path, format, options):
        has_names = columns_named(name, sheet.headers, MAX_COLUMNS, sheet.place) or _is_tree(sheet.headers, options)
        if sheet.name and not has_names:
            skipped.append(sheet)
            continue
        used = True
        report_header(sheet, options)
        while batch := list(islice(sheet.rows, BATCH)):
            for line, cells in batch:
                if sheet.headers and "".join(cells[len(sheet.headers) :]).strip():
                    raise TabelError(
                        f"{sheet.at(line)}: more cells than the header has; "
                        "put quotes around a value that holds the separator"
                    )
            columns = zip_longest(sheet.headers, zip_longest(*(cells for _, cells in batch)))
            named = [pl.Series(header or "", texts or [None] * len(batch), pl.String) for header, texts in columns]
            yield sheet.place, named, pl.Series([sheet.at(line) for line, _ in batch])
    for sheet in skipped:
        if not used:
            raise _no_column(name, sheet.headers, sheet.place, "--name-column", _likely_names(sheet.headers, []))
        log.warning(f'{sheet.place}: skipped, as it has no column "{name}"')


def _no_column(name: str, headers: list[str], place: str, option: str, likely: str = "") -> TabelError:
    if any(headers):
        return no_such_column(name, headers, place, f"; choose one with {option}{likely}")
    return TabelError(
        f'{place}: no header with a column "{name}"; add one, or name its row with --kb-header-row. '
        "Without a header, give --id-column and --name-column numbers from 0"
    )


def _likely_names(headers: list[str], columns: list[pl.Series]) -> str:
    """By their headers, and then by how many different names they hold."""
    plain = list(map(plain_header, headers))
    parts = [next((at for at, header in enumerate(plain) if part.fullmatch(header)), -1) for part in _NAME_PARTS]
    fits = [2.0 * bool(_NAME_HEADER.search(header)) - 2 * (header == "id") for header in plain]
    for at, column in enumerate(columns):
        texts = pl.lit(as_text(column.head(1000)))
        is_name = could_be_name(texts) & ~is_prose(texts) & texts.str.contains(r"\p{L}{3}|\P{ASCII}")
        fits[at] += pl.select((is_name & texts.is_first_distinct()).fill_null(False).mean()).item() or 0
    likely = [[at] for at in sorted(range(len(fits)), key=lambda at: -fits[at]) if fits[at] > 0.5 and at not in parts]
    options = (" ".join(f'--name-column "{headers[at]}"' for at in one) for one in [parts, *likely] if -1 not in one)
    return "".join(f"{', or ' if at else '. Likely: '}{one}" for at, one in enumerate(islice(options, 2)))


def _names(columns: list[pl.Series], place: str, options: KBInput) -> list[int]:
    headers, found = [one.name for one in columns], []
    for name in options.name_columns:
        if not (named := columns_named(name, headers, len(headers), place)):
            raise _no_column(name, headers, place, "--name-column", _likely_names(headers, columns))
        found += named
    return found


def _listed(column: pl.Series) -> pl.Series:
    """A list column, a JSON list, or values parted by `|`, `;` or line breaks."""
    if isinstance(column.dtype, pl.List):
        return column.cast(pl.List(pl.String))
    texts = as_text(column)
    is_json = texts.str.contains(r'^\[\s*("([^"\\]|\\.)*"\s*,\s*)*("([^"\\]|\\.)*"\s*)?\]$')
    parted = texts.str.extract_all(r"[^|;\s]([^|;\r\n]*[^|;\s])?")
    if not is_json.any():
        return parted
    return pl.select(pl.when(is_json).then(texts).str.json_decode(pl.List(pl.String)).fill_null(parted)).to_series()


def _entities(columns: list[pl.Series], place: str, places: pl.Series, options: KBInput) -> pl.DataFrame:
    headers = [one.name for one in columns]
    used: set[int | None] = set()

    def column(name: str, option: str = "") -> pl.Series | None:
        at = find_column(name, headers, place)
        if at is None and name.isdecimal() and int(name) < len(headers):
            at = int(name)
        if at is None and option:
            raise _no_column(name, headers, place, option)
        used.add(at)
        return None if at is None else columns[at]

    found: dict[str, pl.Series | None] = {PLACE: places}
    names = _names(columns, place, options)
    if len(names) == 1:
        found["name"] = as_text(columns[names[0]])
        used.add(names[0])
    else:  # the parts stay attributes too, for `--add` and `--must-match`
        parts = (pl.lit(as_text(columns[at]).str.strip_chars().replace("", None)) for at in names)
        found["name"] = pl.select(pl.concat_str(parts, separator=" ", ignore_nulls=True)).to_series()
    if (ids := column(options.id_column or "id", "--id-column" if options.id_column else "")) is not None:
        found["id"] = as_text(ids)
    else:
        found[NUMBERED] = places.is_not_null()
    aliases = [column(name, "--alias-column") for name in options.alias_columns] or [column("aliases")]
    if lists := [_listed(one).fill_null([]).alias(str(at)) for at, one in enumerate(aliases) if one is not None]:
        found["aliases"] = pl.select(pl.concat_list(lists)).to_series()
    if (description := column("description")) is not None:
        found["description"] = as_text(description)
    if (types := column("types")) is not None:
        found["types"] = _listed(types)
    if (pages := column("page_id")) is not None:
        found["keys"] = pl.select(pl.concat_list(page_key("") + as_text(pages))).to_series()
    if (popularity := column("popularity")) is not None:
        texts = pl.lit(as_text(popularity))
        found["popularity"] = amounts = popularity if popularity.dtype.is_numeric() else pl.select(number(texts))[:, 0]
        wrong = pl.select(amounts.is_null() & ~tidy(texts).is_in([*BLANKS, "na", "none"])).to_series().arg_true()
        if len(wrong):
            raise TabelError(f'{places[wrong[0]]}: the popularity "{popularity[wrong[0]]}" is not a number')
    for at, header in enumerate(headers):
        if at not in used:
            found[ATTRIBUTE + (header if header and ATTRIBUTE + header not in found else str(at))] = as_text(
                columns[at]
            )
    return pl.DataFrame(found)
