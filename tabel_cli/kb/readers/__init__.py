"""Recognise each KB file's format, and stream its entities."""

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

import polars as pl

from tabel_cli.errors import TabelError
from tabel_cli.files import reading, suffix, visible_files
from tabel_cli.kb.inputs import KBInput
from tabel_cli.progress import log
from tabel_cli.tables import sheets

# Each format's module here has `read(paths, format, options)`, which gets all the files of that format.
_MODULES = dict.fromkeys((*sheets.FORMATS, "jsonl"), "tabular") | {
    name: name for name in ("blink", "wikidata", "pwc", "triples")
}
FORMATS = tuple(_MODULES)
_SUFFIXES = sheets.SUFFIXES | dict.fromkeys((".ttl", ".nt", ".rdf"), "triples")
_JSON_SIGNS = {
    "wikidata": (b'"labels"', b'"type"', b'"language"'),
    "pwc": (b"paperswithcode.com/", b'url"', b'_papers"'),
    "blink": (b'"text"', b'"title"'),
}


def read_entities(options: KBInput) -> Iterator[pl.DataFrame]:
    if options.format and options.format not in FORMATS:
        raise TabelError(f'"{options.format}" is not a KB format; choose from {", ".join(FORMATS)}')
    by_format: dict[str, list[Path]] = {}
    for path in visible_files(options.paths):
        named = path in options.paths
        format = options.format if named and options.format else _recognise(path)
        if format and (named or path.stem.lower() != "readme"):
            by_format.setdefault(options.format or format, []).append(path)
        elif named:
            raise TabelError(f"{path}: cannot tell its format; name it with --kb-format ({', '.join(FORMATS)})")
        else:
            log.warning(f"{path}: skipped, as it is in no KB format")
    for format, paths in by_format.items():
        yield from import_module(f"{__name__}.{_MODULES[format]}").read(paths, format, options)


def _recognise(path: Path) -> str | None:
    if suffix(path) not in (".json", ".jsonl", ".ndjson"):
        return _SUFFIXES.get(suffix(path))
    with reading(path) as stream:
        start = stream.read(1 << 16)
    if b'"paper_url"' in start:
        return "pwc"
    found = [format for format, signs in _JSON_SIGNS.items() if all(sign in start for sign in signs)]
    if not found and b'"id"' not in start and b"paperswithcode.com/" in start:
        return "pwc"
    return found[0] if found and (found[0] != "blink" or b'"id"' not in start) else "jsonl"
