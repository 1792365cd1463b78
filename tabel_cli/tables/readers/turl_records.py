"""TURL's entity-linking and column-type files. They hold only the mention cells of each table."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from tabel_cli.files import json_records, record_at
from tabel_cli.tables.inputs import TableInput
from tabel_cli.tables.sheets.sheet import MAX_COLUMNS
from tabel_cli.tables.table import Label, Marked, Table, label_key, page_key, wikidata_key

_MAX_ROWS = 1_000_000
Cell = tuple[Marked, Label | None]


def read(path: Path, format: str, options: TableInput) -> Iterator[Table]:
    for _, group in groupby(_records(path, options), key=lambda record: record[0].id):  # a long table has several
        records = list(group)
        table = records[0][0]
        cells = {mention[:2]: (mention, label) for _, found in records for mention, label in found}
        table.rows = [[] for _ in range(max((row for row, _ in cells), default=-1) + 1)]
        table.marked = []
        for (row, col), (mention, label) in sorted(cells.items()):
            table.rows[row] += [""] * (col - len(table.rows[row])) + [mention.text]
            if label:
                table.marked.append(mention)
                table.labels.append(label)
        yield table


def _records(path: Path, options: TableInput) -> Iterator[tuple[Table, list[Cell]]]:
    for place, record in json_records(path, options.encoding):
        with record_at(place, "a TURL linking or column-type record"):
            title, section, caption, headers = record[1:5] if len(record) == 9 else [record[1], *record[3:6]]
            context = (str(text or "") for text in (title, section, caption))
            table = Table(str(record[0]), place, [], list(map(str, headers)), *context)  # type: ignore[arg-type]
            cells = list(_links(*record[5:]) if len(record) == 9 else _typed_columns(*record[6:]))
            if not all(0 <= mention.row < _MAX_ROWS and 0 <= mention.col < MAX_COLUMNS for mention, _ in cells):
                raise ValueError("a row or column number is out of range")
        yield table, cells


def _links(mentions: Any, candidates: Any, answers: Any, choices: Any) -> Iterator[Cell]:
    for ((row, col), text), answer, own in zip(mentions, answers, choices, strict=True):
        label = None
        if own:  # a cell without candidates is context
            name, description, _, *item = candidates[answer]  # the name is a Wikidata label, and no Wikipedia title
            key = wikidata_key(item[0]) if item else label_key(name or "", description or "")
            label = Label(int(row), int(col), [key])
        yield Marked(int(row), int(col), str(text)), label


def _typed_columns(columns: Any, types: Any) -> Iterator[Cell]:
    for cells, column_types in zip(columns, types, strict=True):
        for (row, col), (page_id, text) in cells:
            label = Label(int(row), int(col), [page_key(page_id)], column_types=list(map(str, column_types)))
            yield Marked(int(row), int(col), str(text)), label
