"""KBs with one entity per row: spreadsheets, Parquet and JSON Lines."""

from collections.abc import Iterator
from itertools import islice, zip_longest
from pathlib import Path

import orjson
import polars as pl

from tabel_cli.errors import TabelError
from tabel_cli.files import json_records, record_at
from tabel_cli.kb.entities import ATTRIBUTE, BATCH, PLACE
from tabel_cli.kb.inputs import KBInput
from tabel_cli.progress import log
from tabel_cli.tables.sheets import read_sheets
from tabel_cli.tables.sheets.frames import as_text, batches
from tabel_cli.tables.sheets.sheet import Sheet, find_column, no_such_column
from tabel_cli.tables.table import page_key
from tabel_cli.text.values import BLANKS, number, tidy

Batch = tuple[str, pl.DataFrame, pl.Series]  # the file or sheet, its columns, and each row's place


def read(paths: list[Path], format: str, options: KBInput) -> Iterator[pl.DataFrame]:
    for path in paths:
        if format == "parquet":
            found = _parquet(path)
        elif format == "jsonl":
            found = _json(path, options)
        else:
            found = _sheets(path, format, options)
        for place, frame, places in found:
            yield _entities(frame, place, places, options)


def _parquet(path: Path) -> Iterator[Batch]:
    done = 0
    for frame in batches(path, BATCH):
        yield (
            str(path),
            frame,
            f"{path} row " + pl.int_range(done + 1, done + len(frame) + 1, eager=True).cast(pl.String),
        )
        done += len(frame)


def _json(path: Path, options: KBInput) -> Iterator[Batch]:
    records = json_records(path, options.encoding)
    while batch := list(islice(records, BATCH)):
        rows = []
        for place, record in batch:
            with record_at(place, "an entity"):
                rows.append({key: _json_text(value) for key, value in record.items()})
        schema = dict.fromkeys((key for row in rows for key in row), pl.String)
        yield str(path), pl.DataFrame(rows, schema), pl.Series([place for place, _ in batch])


def _json_text(value: object) -> str | None:
    if isinstance(value, list):
        value = [str(item) for item in value if item is not None] or None
    return value if value is None or isinstance(value, str) else orjson.dumps(value).decode()


def _sheets(path: Path, format: str, options: KBInput) -> Iterator[Batch]:
    skipped: list[Sheet] = []
    used = False
    name = options.name_column or "name"
    for sheet in read_sheets(path, format, options):
        if sheet.name and find_column(name, sheet.headers, sheet.place) is None:
            skipped.append(sheet)
            continue
        used = True
        for header in (name, options.id_column or "id"):
            find_column(header, sheet.headers, sheet.place)  # refuses one that stands twice
        while batch := list(islice(sheet.rows, BATCH)):
            for line, cells in batch:
                if sheet.headers and "".join(cells[len(sheet.headers) :]).strip():
                    raise TabelError(
                        f"{sheet.place} line {line}: more cells than the header has; "
                        "put quotes around a value that holds the separator"
                    )
            columns = zip_longest(sheet.headers, zip_longest(*(cells for _, cells in batch)))
            named: dict[str, pl.Series] = {}
            for at, (header, texts) in enumerate(columns):
                header = header if header and header not in named else str(at)
                named[header] = pl.Series(texts or [None] * len(batch), dtype=pl.String)
            yield sheet.place, pl.DataFrame(named), pl.Series([f"{sheet.place} line {line}" for line, _ in batch])
    for sheet in skipped:
        if not used:
            raise no_such_column(name, sheet.headers, sheet.place, "; choose one with --name-column")
        log.warning(f'{sheet.place}: skipped, as it has no column "{name}"')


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


def _entities(frame: pl.DataFrame, place: str, places: pl.Series, options: KBInput) -> pl.DataFrame:
    headers = frame.columns
    used: set[str] = set()

    def column(name: str, option: str = "") -> pl.Series | None:
        at = find_column(name, headers, place)
        if at is None and option:
            raise no_such_column(name, headers, place, f"; choose one with {option}")
        used.update([] if at is None else [headers[at]])
        return None if at is None else frame.to_series(at)

    found: dict[str, pl.Series | None] = {PLACE: places}
    for field, name in (("name", options.name_column), ("id", options.id_column)):
        found[field] = as_text(column(name or field, f"--{field}-column"))  # type: ignore[arg-type]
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
    found |= {ATTRIBUTE + header: as_text(frame[header]) for header in headers if header not in used}
    return pl.DataFrame(found)
