"""What Python callers pass: paths, data frames and reading options, as the inputs that the readers take."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl

from tabel_cli.errors import TabelError
from tabel_cli.files import rereadable, visible_files
from tabel_cli.kb.inputs import KBInput
from tabel_cli.tables.added import frames_as_read, with_added
from tabel_cli.tables.decisions import Decision, decisions_in, read_decisions
from tabel_cli.tables.inputs import TableInput
from tabel_cli.tables.shard import Shard
from tabel_cli.tables.sheets.frames import as_text
from tabel_cli.tables.sheets.sheet import checked
from tabel_cli.tables.table import PART_ROWS, Table

_TABLE_OPTIONS = {one.name: one for one in fields(TableInput) if one.name != "paths"}
_KB_OPTIONS = {one.name: one for one in fields(KBInput) if one.name != "paths"}

_SYNONYMS = {"column": "columns", "name_columns": "name_column"}


def several(value: Any) -> tuple[Any, ...]:
    return () if value is None else tuple(value) if isinstance(value, list | tuple) else (value,)


def is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def rules(must_match: Any = (), column_types: Any = (), one_to_one: bool = False, split: Any = None) -> dict[str, Any]:
    """Those that are given, as the settings hold them. A dict stands for `KEY=VALUE` texts."""

    def texts(given: Any) -> tuple[str, ...]:
        if isinstance(given, Mapping):
            return tuple(f"{key}={value}" for key, values in given.items() for value in several(values))
        return tuple(map(str, several(given)))

    found = {"must_match": texts(must_match), "column_types": texts(column_types), "one_to_one": bool(one_to_one)}
    separator = {} if split is None else {"split": {"\\n": "\n", "\\t": "\t"}.get(split, split)}
    return {name: value for name, value in found.items() if value} | separator


def _typed(options: Mapping[str, Any], known: Mapping[str, Any]) -> dict[str, Any]:
    """One value stands for a list of one, and a column's number for its text."""
    typed: dict[str, Any] = {}
    for name, value in options.items():
        name = _SYNONYMS.get(name, name)
        if name not in known:
            raise TabelError(f'"{name}" is not an option here; the options for reading are {", ".join(known)}')
        if isinstance(known[name].default, tuple):
            typed[name] = tuple(map(str, several(value)))
        elif value is not None:
            typed[name] = Path(value) if known[name].type == Path | None else value
    return typed


def table_options(options: Mapping[str, Any]) -> dict[str, Any]:
    return _typed(options, _TABLE_OPTIONS)


def kb_options(options: Mapping[str, Any]) -> dict[str, Any]:
    return _typed({name.removeprefix("kb_"): value for name, value in options.items()}, _KB_OPTIONS)


def split_options(options: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those for the tables, and those for the KB. A name that both have is the KB's only with `kb_` before it."""
    known = {*_KB_OPTIONS, "name_columns"}
    for_kb = {name for name in options if name.removeprefix("kb_") in known and name not in _TABLE_OPTIONS}
    for_tables = {name: value for name, value in options.items() if name not in for_kb}
    return table_options(for_tables), kb_options({name: options[name] for name in for_kb})


def kb_input(kb: Any, options: Mapping[str, Any], scratch: Path) -> KBInput:
    """An index is built from files, so frames and pipes are written into the folder `scratch`."""
    paths = []
    for name, item in _named(kb, "kb").items():
        paths.append(rereadable(Path(item), scratch) if is_path(item) else scratch / f"{name}.parquet")
        if not is_path(item):
            as_frame(item).write_parquet(paths[-1])
    return KBInput(tuple(paths), **options)


def table_input(tables: Any, options: Mapping[str, Any]) -> tuple[TableInput, dict[str, pl.DataFrame]]:
    """The files, and the frames by their table ids."""
    named = named_tables(tables)
    paths = tuple(Path(item) for item in named.values() if is_path(item))
    return TableInput(paths, **options), {name: as_frame(item) for name, item in named.items() if not is_path(item)}


def named_tables(tables: Any) -> dict[str, Any]:
    return _named(tables, "table")


def with_columns_added(tables: Any, shards: Iterable[Shard], cells: pl.DataFrame) -> Any:
    """The `table` layout: the user's own frames, and the text of any files. Several come as a dict by table id."""
    given = {name: table for name, table in named_tables(tables).items() if not is_path(table)}
    frames = frames_as_read(shards) if len(given) < len(named_tables(tables)) else {}
    frames |= {name: as_frame(table) for name, table in given.items()}
    own = cells.partition_by("table_id", as_dict=True)
    found = {
        name: with_added(given.get(name), frame, own.get((name,), cells.clear())) for name, frame in frames.items()
    }
    return found if isinstance(tables, Mapping) or len(found) != 1 else next(iter(found.values()))


def _named(given: Any, name: str) -> dict[str, Any]:
    if isinstance(given, Mapping) and name == "table":
        return {str(key): item for key, item in given.items()}
    if not (items := several(given)):
        raise TabelError(f"no {name} is given")
    return {name if len(items) == 1 else f"{name}-{at}": item for at, item in enumerate(items)}


def as_frame(given: Any) -> pl.DataFrame:
    if isinstance(given, pl.LazyFrame):
        return given.collect()
    if isinstance(given, pl.Series):
        return given.to_frame()
    if type(given).__module__.startswith("pandas"):
        return _from_pandas(given if given.ndim == 2 else given.to_frame())
    try:
        return pl.DataFrame(given)
    except (TypeError, ValueError, pl.exceptions.PolarsError) as error:
        raise TabelError(f"expected a path or a data frame, not {type(given).__name__}") from error


def _from_pandas(frame: Any) -> pl.DataFrame:
    """An index that holds more than row numbers comes last, so that `col` is the position among the columns."""
    columns = [(str(name), column) for name, column in frame.items()]
    for level, name in enumerate(frame.index.names):
        values = frame.index.get_level_values(level)
        if (name is not None or values.dtype.kind not in "iu") and name not in frame.columns:
            columns.append(("index" + str(level or "") if name is None else str(name), values.to_series()))
    series: dict[str, pl.Series] = {}
    for name, column in columns:
        if name in series:
            raise TabelError(f'the data frame has two columns "{name}"; rename one')
        if column.dtype == "object":  # it may mix numbers and text
            column = column.map(lambda cell: cell if isinstance(cell, list) else str(cell), na_action="ignore")
        series[name] = pl.Series(pl.from_pandas(column))
    return pl.DataFrame(series)


def _text_rows(frame: pl.DataFrame) -> Iterator[list[str]]:
    return map(list, zip(*(as_text(column).fill_null("").to_list() for column in frame), strict=True))


def tables_in(frames: Mapping[str, pl.DataFrame]) -> Iterator[Table]:
    """Empty rows stay, so that `row` is the position in the frame."""
    for table_id, frame in frames.items():
        place = f'the data frame "{table_id}"'
        for first in range(0, max(len(frame), 1), PART_ROWS):
            rows = checked(enumerate(_text_rows(frame.slice(first, PART_ROWS)), first + 1), place, keep_empty=True)
            yield Table(table_id, place, [cells for _, cells in rows], frame.columns, first_row=first)


def decisions_by_origin(given: Any) -> dict[Path | None, list[Decision]]:
    """From files, folders, frames and dicts. Those that come from no file are under None."""
    found: dict[Path | None, list[Decision]] = {}
    for item in several(given):
        if is_path(item):
            files = visible_files([Path(item)])
            if not files:
                raise TabelError(f"{item}: the folder holds no decisions file")
            found |= {file: read_decisions(file) for file in files}
        elif isinstance(item, Mapping) and isinstance(item.get("mention"), str):
            found.setdefault(None, []).extend(decisions_in([("the decisions", item)]))
        else:
            frame = as_frame(item)
            records = (dict(zip(frame.columns, cells, strict=True)) for cells in _text_rows(frame))
            places = (f"the decisions' row {at}" for at in range(len(frame)))
            found.setdefault(None, []).extend(decisions_in(zip(places, records, strict=True)))
    return found


def decisions_given(given: Any) -> list[Decision]:
    return list(chain.from_iterable(decisions_by_origin(given).values()))
