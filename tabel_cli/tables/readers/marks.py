"""What the user adds to the tables: the columns to link, SemTab targets and a gold file."""

import csv
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from tabel_cli.errors import TabelError
from tabel_cli.files import reading_text, record_at
from tabel_cli.tables.inputs import TableInput
from tabel_cli.tables.readers.t2d import DBPEDIA
from tabel_cli.tables.sheets.sheet import find_column, no_such_column
from tabel_cli.tables.table import PART_ROWS, Label, Marked, Paper, Table

_GOLD_COLUMNS = ["table_id", "row", "col", "entity_id"]


def read_cell_file(path: Path) -> dict[str, list[Label]]:
    """Labels by table, from `table_id,row,col,entity_id` with that header, or from SemTab's files, which have none."""
    labels: dict[str, list[Label]] = defaultdict(list)
    with reading_text(path, "utf-8") as stream:
        reader = csv.reader(stream)
        order, header_rows = [0, 1, 2, 3], 1  # SemTab counts the header as row 0
        for cells in filter(any, reader):
            if DBPEDIA.match(cells[0]):
                break  # a T2D instance file, which the table's own reader takes
            with record_at(f"{path} line {reader.line_num}", "a line of table_id,row,col,entity_id"):
                if "table_id" in cells and not labels:
                    order, header_rows = [cells.index(name) if name in cells else 99 for name in _GOLD_COLUMNS], 0
                    continue
                table_id, row, col, ids = (cells[at] if at < len(cells) else "" for at in order)
                labels[table_id].append(Label(int(row) - header_rows, int(col), ids.split()))
    return labels


def in_parts(table: Table) -> Iterator[Table]:
    for first in range(0, max(len(table.rows), 1), PART_ROWS):
        if len(table.rows) <= PART_ROWS:
            yield table
            return
        marked = table.marked and [mention for mention in table.marked if 0 <= mention.row - first < PART_ROWS]
        labels = [label for label in table.labels if 0 <= label.row - first < PART_ROWS]
        yield replace(table, rows=table.rows[first : first + PART_ROWS], first_row=first, marked=marked, labels=labels)


def with_marks(documents: Iterable[Table | Paper], options: TableInput) -> Iterator[Table | Paper]:
    gold = read_cell_file(options.gold) if options.gold else {}
    targets = read_cell_file(options.targets) if options.targets else None
    unseen_columns, unseen_targets = dict.fromkeys(options.columns), dict.fromkeys(targets or {})
    headers: dict[str, None] = {}
    place = ""
    for document in documents:
        parts: Iterable[Table | Paper] = [document] if isinstance(document, Paper) else in_parts(document)
        for part in parts:
            for table in part.tables if isinstance(part, Paper) else [part]:
                span = range(table.first_row, table.first_row + PART_ROWS)
                if table.id in gold:
                    table.labels = [label for label in gold[table.id] if label.row in span]
                if targets is not None:
                    cells = {(label.row, label.col) for label in targets.get(table.id, []) if label.row in span}
                    table.marked = [_target(table, row, col, options.targets) for row, col in sorted(cells)]
                    unseen_targets.pop(table.id, None)
                if options.columns:
                    found = {name: _column(name, table) for name in options.columns}
                    table.columns = sorted({at for at in found.values() if at is not None})
                    unseen_columns = {name: None for name in unseen_columns if found[name] is None}
                    if unseen_columns and len(headers) < 100:
                        headers |= dict.fromkeys(table.headers)
                        place = place or table.place
            yield part
    for name in unseen_columns:
        raise no_such_column(name, headers, place)
    for table_id in unseen_targets:
        raise TabelError(f'{options.targets}: has targets in the table "{table_id}", which is not among the inputs')


def _column(name: str, table: Table) -> int | None:
    at = find_column(name, table.headers, table.place)
    if at is None and name.isdecimal() and any(int(name) < len(row) for row in table.rows):
        return int(name)
    return at


def _target(table: Table, row: int, col: int, path: Path | None) -> Marked:
    if row - table.first_row >= len(table.rows) or not 0 <= col < max(map(len, table.rows)):
        raise TabelError(f'{path}: "{table.id}" has no row {row + 1}, column {col}; the order is table,row,col')
    cells = table.rows[row - table.first_row]
    return Marked(row, col, cells[col] if col < len(cells) else "")
