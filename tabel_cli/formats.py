"""Recognise each input's format, and stream its tables and papers."""

import re
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from tabel_cli.errors import TabelError
from tabel_cli.files import children, reading, suffix, visible_files
from tabel_cli.papers.readers import PDF_ADVICE, marked_up_format
from tabel_cli.progress import log
from tabel_cli.tables import sheets
from tabel_cli.tables.inputs import TableInput, absolute, printable
from tabel_cli.tables.readers import t2d
from tabel_cli.tables.readers.spreadsheet import HoldsNames, Spreadsheets
from tabel_cli.tables.table import Paper, Table

# Each of these formats' modules has `read(path, format, options)`.
_MODULES = {
    "turl": "tables.readers.turl",
    "turl-records": "tables.readers.turl_records",
    "t2d": "tables.readers.t2d",
    "s2abel": "papers.readers.s2abel",
    "latex": "papers.readers.latex",
    "tei": "papers.readers.tei",
    "jats": "papers.readers.jats",
    "latexml": "papers.readers.latexml",
}
FORMATS = (*sheets.FORMATS, *_MODULES)
_SUFFIXES = sheets.SUFFIXES | {".tex": "latex", ".xml": "tei", ".tei": "tei"}
_ARCHIVES = (".tar", ".tgz", ".zip")
_JSON = (".json", ".jsonl", ".ndjson")
_JSON_SIGNS = {"tableData": "turl", "relation": "t2d", "arxiv_id": "s2abel"}
_PROSE = (".txt", ".md", ".html", ".htm")


def read_documents(options: TableInput, holds_names: HoldsNames | None = None) -> Iterator[Table | Paper]:
    files = inputs(options)
    spreadsheets = Spreadsheets(files, options, holds_names)
    for path, format in files:
        if format in sheets.FORMATS:
            yield from spreadsheets.tables(path, format)
        else:
            yield from import_module(f"tabel_cli.{_MODULES[format]}").read(path, format, options)


def inputs(options: TableInput) -> list[tuple[Path, str]]:
    """The files, and the folders that are one input, each once and with its format."""
    if options.format and options.format not in FORMATS:
        raise TabelError(f'--format: "{options.format}" is not one of {", ".join(FORMATS)}')
    labels = {path.resolve() for path in (options.gold, options.targets) if path}
    found: dict[Path, tuple[Path, str]] = {}
    for path in options.paths:
        if path.is_dir():
            below = ((file, format) for file, format in _below(path, options.format) if file.resolve() not in labels)
            found |= {absolute(file): (file, format) for file, format in below}
        elif format := visible_files([path]) and (options.format or _recognise(path, is_named=True)):
            found[absolute(path)] = path, str(format)
        else:
            raise TabelError(f"{path}: cannot tell its format; name it with --format ({', '.join(FORMATS)})")
    sheets.check_sheet_option(options, {format for _, format in found.values()})
    return list(found.values())


def _below(folder: Path, given: str | None) -> Iterator[tuple[Path, str]]:
    if (folder / "papers.jsonl").exists() or (folder / "papers.jsonl.gz").exists():
        yield folder, "s2abel"
    elif tables := t2d.tables_in(folder):
        yield from ((path, "t2d") for path in tables)
    elif any(folder.glob("*.tex")) and given in (None, "latex"):
        yield folder, "latex"
        yield from () if given else _beside_paper(folder)
    else:
        for path in children(folder):
            if path.is_dir():
                yield from _below(path, given)
            elif sheets.is_documentation(path):
                log.warning(f"{printable(path)}: skipped, as it describes the folder; name it to read it")
            elif (format := _recognise(path)) and (format != "latex" or given in (None, "latex")):
                yield path, given or format
            else:
                reason = PDF_ADVICE if suffix(path) == ".pdf" else "it is in no table format"
                log.warning(f"{printable(path)}: skipped, as {reason}")


def _beside_paper(folder: Path) -> Iterator[tuple[Path, str]]:
    """The spreadsheets among a paper's sources, less those that it names, such as the data of its plots."""
    files = visible_files([folder])
    sources = b"\n".join(path.read_bytes() for path in files if path.suffix == ".tex")
    for path in files:
        if suffix(path) in sheets.SUFFIXES:
            if suffix(path) in _PROSE or re.search(rb"[{/]" + re.escape(bytes(Path(path.name))), sources):
                log.info(f"{printable(path)}: skipped, as part of the paper in {printable(folder)}; name it to read it")
            else:
                yield path, sheets.SUFFIXES[suffix(path)]


def _recognise(path: Path, *, is_named: bool = False) -> str | None:
    """A JSON or XML file in a folder may be anything, and counts only if its content says so."""
    ending = suffix(path)
    if paper := marked_up_format(path):
        return paper
    if ending in _SUFFIXES and (is_named or ending != ".xml"):
        return _SUFFIXES[ending]
    if ending in _ARCHIVES:
        from tabel_cli.papers.readers.bundle import names_in

        return "s2abel" if any(name.endswith("papers.jsonl") for name in names_in(path)) else "latex"
    with reading(path) as stream:
        start = stream.read(1 << 16).removeprefix(b"\xef\xbb\xbf").lstrip()
    if start.startswith(b"%PDF") and is_named:
        raise TabelError(f"{printable(path)}: {PDF_ADVICE}")
    if ending in (".xml", ".pdf"):
        return None
    if ending in _JSON:
        if re.match(rb"\[\s*\[", start):
            return "turl-records"
        signs = (format for key, format in _JSON_SIGNS.items() if re.search(rb'"%b"\s*:' % key.encode(), start))
        return next(signs, "turl" if is_named or b"\0" in start else None)
    return "latex" if b"\\documentclass" in start or start[257:262] == b"ustar" else None  # as arXiv serves them
