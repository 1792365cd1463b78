"""Recognise each input's format, and stream its tables and papers."""

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from tabel_cli.errors import TabelError
from tabel_cli.files import children, reading, suffix, visible_files
from tabel_cli.progress import log
from tabel_cli.tables import sheets
from tabel_cli.tables.inputs import TableInput
from tabel_cli.tables.table import Paper, Table

# Each format's module has `read(path, format, options)`.
_MODULES = dict.fromkeys(sheets.FORMATS, "tables.readers.spreadsheet") | {
    "turl": "tables.readers.turl",
    "turl-records": "tables.readers.turl_records",
    "t2d": "tables.readers.t2d",
    "s2abel": "papers.readers.s2abel",
    "latex": "papers.readers.latex",
    "tei": "papers.readers.tei",
}
FORMATS = tuple(_MODULES)
_SUFFIXES = sheets.SUFFIXES | {".tex": "latex", ".xml": "tei", ".tei": "tei"}
_ARCHIVES = (".tar", ".tgz", ".zip")
_JSON_SIGNS = {b'"relation"': "t2d", b'"arxiv_id"': "s2abel"}


def read_documents(options: TableInput) -> Iterator[Table | Paper]:
    for path, format in inputs(options):
        yield from import_module(f"tabel_cli.{_MODULES[format]}").read(path, format, options)


def inputs(options: TableInput) -> Iterator[tuple[Path, str]]:
    """The files, and the folders that are one input, each with its format."""
    if options.format and options.format not in FORMATS:
        raise TabelError(f'--format: "{options.format}" is not one of {", ".join(FORMATS)}')
    labels = {path.resolve() for path in (options.gold, options.targets) if path}

    def below(folder: Path) -> Iterator[tuple[Path, str]]:
        if (folder / "papers.jsonl").exists() or (folder / "papers.jsonl.gz").exists():
            yield folder, "s2abel"
        elif any(folder.glob("*.tex")):
            yield folder, "latex"
        elif (folder / "instance").is_dir() or (folder / "entities_instance").is_dir():
            for tables in sorted(folder.glob("tables*/")):
                yield from ((path, "t2d") for path in sorted(tables.glob("*.json")))
        else:
            for path in children(folder):
                if path.resolve() in labels:
                    continue
                if path.is_dir():
                    yield from below(path)
                elif format := _recognise(path):
                    yield path, options.format or format
                else:
                    log.warning(f"{path}: skipped, as it is in no table format")

    for path in options.paths:
        if path.is_dir():
            yield from below(path)
        elif format := visible_files([path]) and (options.format or _recognise(path)):
            yield path, str(format)
        else:
            raise TabelError(f"{path}: cannot tell its format; name it with --format ({', '.join(FORMATS)})")


def _recognise(path: Path) -> str | None:
    ending = suffix(path)
    if ending in _SUFFIXES:
        return _SUFFIXES[ending]
    if ending in _ARCHIVES:
        from tabel_cli.papers.readers.bundle import names_in

        return "s2abel" if any(name.endswith("papers.jsonl") for name in names_in(path)) else "latex"
    with reading(path) as stream:
        start = stream.read(1 << 16).removeprefix(b"\xef\xbb\xbf").lstrip()
    if ending in (".json", ".jsonl", ".ndjson"):
        if start.startswith(b"[") and start[1:].lstrip().startswith(b"["):
            return "turl-records"
        signs = [format for sign, format in _JSON_SIGNS.items() if sign + b":" in start.replace(b'" :', b'":')]
        return signs[0] if signs and b'"tableData"' not in start else "turl"
    return "latex" if b"\\documentclass" in start or start[257:262] == b"ustar" else None  # as arXiv serves them
