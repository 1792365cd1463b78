"""S2abEL's release, as a folder, its archive or `papers.jsonl` alone. Labels, text and captions are optional."""

import io
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from tabel_cli.errors import TabelError
from tabel_cli.files import json_lines, json_records, record_at, suffix
from tabel_cli.papers.readers.bundle import files_in
from tabel_cli.progress import log
from tabel_cli.tables.inputs import TableInput
from tabel_cli.tables.table import CELL_TYPES, Label, Paper, Reference, Table

_PAPERS = "papers.jsonl"
_LABELS = ("cell_type.jsonl", "attributed_source.jsonl", "entity_linking.jsonl")
Records = Iterator[tuple[str, Any]]


def _files(path: Path, encoding: str) -> dict[str, Records]:
    names = (_PAPERS, *_LABELS)
    if path.is_dir():
        found = ((name, path / (name + ending)) for name in names for ending in (".gz", ""))
        return {name: json_records(file, encoding) for name, file in found if file.exists()}
    if suffix(path) in (".json", ".jsonl", ".ndjson"):
        return {_PAPERS: json_records(path, encoding)}
    members = files_in(path, names).items()
    return {PurePosixPath(name).name: json_lines(io.BytesIO(content), f"{path}: {name}") for name, content in members}


def read(path: Path, format: str, options: TableInput) -> Iterator[Paper]:
    files = _files(path, options.encoding)
    if _PAPERS not in files:
        raise TabelError(f"{path}: holds no {_PAPERS}")
    labels: dict[str, dict[tuple[int, int], Label]] = defaultdict(dict)
    for name in _LABELS:
        for place, record in files.get(name, ()):
            with record_at(place, "a label"):
                table_id, *cell = record["cell_id"].rsplit("/", 2)
                row, col = map(int, cell)
                _fill(labels[table_id].setdefault((row, col), Label(row, col)), name, record)
    count, lacking = 0, Counter[str]()
    for place, record in files[_PAPERS]:
        count += 1
        with record_at(place, "an S2abEL paper"):
            paper = _paper(record, place)
        for table in paper.tables:
            table.labels = [label for _, label in sorted(labels.get(table.id, {}).items())]
        has = {"text": any(paper.paragraphs), "captions": any(table.caption for table in paper.tables)}
        lacking.update(key for key, is_there in has.items() if not is_there)
        yield paper
    if 2 * max(lacking.values(), default=0) > count:
        lacks = " and ".join(f'{total:,} have no "{key}"' for key, total in lacking.items())
        log.warning(
            f"{path}: of {count:,} paper(s), {lacks}. A header such as `Test` is linked by these, so fewer datasets"
            f" will be found; add them to {_PAPERS}, or give the papers' LaTeX or HTML"
        )


def _fill(label: Label, name: str, record: dict[str, Any]) -> None:
    if name == _LABELS[0]:
        label.cell_type = record["cell_type"].lower()
        if label.cell_type not in CELL_TYPES:
            raise ValueError(f"the type is not one of {', '.join(CELL_TYPES)}")
    elif name == _LABELS[1]:
        label.sources = list(map(int, record["attributed_source"]))
    else:
        url = str(record["pwc_url"])
        label.entities = [] if url == "0" else [url, *map(str, record.get("also_correct") or [])]


def _texts(record: dict[str, Any], *keys: str) -> list[str]:
    return [str(record.get(key) or "") for key in keys]


def _paper(record: dict[str, Any], place: str) -> Paper:
    captions = record.get("captions") or {}
    tables = [
        Table(
            name,
            place,
            [["" if cell is None else str(cell) for cell in row] for row in rows],
            caption=str(captions.get(name) or ""),
        )
        for name, rows in record["tables"].items()
    ]
    paper = Paper(str(record["arxiv_id"]), tables)
    paper.title, paper.abstract, paper.author, paper.year, paper.fold = _texts(
        record, "title", "abstract", "author", "year", "topic"
    )
    body = record.get("text") or []
    paper.paragraphs = body.split("\n") if isinstance(body, str) else list(map(str, body))
    paper.references = [
        Reference(int(one["idx"]), *_texts(one, "title", "author", "year", "abstract", "pwc_url", "arxiv_id"))
        for one in record.get("references") or []
        if int(one["idx"]) > 0
    ]
    return paper
