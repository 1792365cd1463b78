"""Recognise each KB file's format, and stream its entities."""

import re
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

import polars as pl

from tabel_cli.errors import TabelError
from tabel_cli.files import json_records, reading, suffix, visible_files
from tabel_cli.kb.entities import NUMBERED
from tabel_cli.kb.inputs import KBInput
from tabel_cli.progress import log
from tabel_cli.tables import sheets
from tabel_cli.tables.inputs import printable
from tabel_cli.tables.sheets.frames import batches
from tabel_cli.tables.sheets.sheet import plain_header

# Each format's module here has `read(paths, format, options)`, which gets all the files of that format.
_MODULES = dict.fromkeys((*sheets.FORMATS, "jsonl"), "tabular") | {
    name: name for name in ("blink", "wikidata", "pwc", "triples")
}
FORMATS = tuple(_MODULES)
_SUFFIXES = sheets.SUFFIXES | dict.fromkeys((".ttl", ".nt", ".rdf"), "triples")
_WIKIDATA_SIGNS = (rb'"id"\s*:\s*"[QP]\d+"', rb'"labels"\s*:\s*[{[]', rb'"type"\s*:\s*"(item|property)"')
_BLINK_KEYS = {"title", "text", "idx", "entity", "kb_idx"}


def read_entities(options: KBInput) -> Iterator[pl.DataFrame]:
    if options.format and options.format not in FORMATS:
        raise TabelError(f'"{options.format}" is not a KB format; choose from {", ".join(FORMATS)}')
    by_format: dict[str, list[Path]] = {}
    for path in dict.fromkeys(visible_files(options.paths)):
        named = path in options.paths
        format = options.format if named and options.format else _recognise(path, options)
        if format and (named or not sheets.is_documentation(path)):
            by_format.setdefault(options.format or format, []).append(path)
        elif named:
            raise TabelError(f"{path}: cannot tell its format; name it with --kb-format ({', '.join(FORMATS)})")
        else:
            log.warning(f"{printable(path)}: skipped, as it is in no KB format")
    sheets.check_sheet_option(options, by_format)
    if options.names_columns and by_format and all(_MODULES[format] != "tabular" for format in by_format):
        raise TabelError(
            f"a KB in the format {', '.join(by_format)} has no columns to choose; "
            "leave out --id-column, --name-column and --alias-column"
        )
    count = 0
    for format, paths in by_format.items():
        for frame in import_module(f"{__name__}.{_MODULES[format]}").read(paths, format, options):
            if NUMBERED in frame.columns:
                if not count:
                    log.info('index: the KB has no column "id", so its rows are numbered from 0; else give --id-column')
                frame = frame.with_columns(id=pl.int_range(count, count + len(frame)).cast(pl.String))
                count += len(frame)
            yield frame


def _recognise(path: Path, options: KBInput) -> str | None:
    """Records with the fields of a known dump are that dump, unless the user names their columns."""
    format = "jsonl" if suffix(path) in (".json", ".jsonl", ".ndjson") else _SUFFIXES.get(suffix(path))
    if format == "jsonl":
        with reading(path) as stream:
            start = stream.read(1 << 16).replace(b"\0", b"")
        if all(re.search(sign, start) for sign in _WIKIDATA_SIGNS):
            return "wikidata"
    if format not in ("jsonl", "parquet") or options.names_columns:
        return format
    if format == "jsonl":
        first = next(json_records(path, options.encoding, options.option("encoding")), ("", None))[1]
    else:
        first = {column.name: next(iter(column), None) for column in next(batches(path, 1))}
    if not isinstance(first, dict) or "id" in map(plain_header, first):
        return format
    if "paper_url" in first or "paperswithcode.com/" in str(first.get("url")):
        return "pwc"
    has_its_keys = {"title", "text"} <= first.keys() <= _BLINK_KEYS
    is_blink = has_its_keys or ("title" in first and "curid=" in str(first.get("idx")))
    return "blink" if format == "jsonl" and is_blink else format
