"""What the user adds to the tables: the columns to link, SemTab targets and a gold file."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from tabel_cli.errors import TabelError
from tabel_cli.progress import log
from tabel_cli.tables.inputs import COLUMN_FIRST, ROW_FIRST, TableInput
from tabel_cli.tables.joined_names import columns_named, join_names
from tabel_cli.tables.readers.cell_files import CellFile, read_cell_files
from tabel_cli.tables.sheets.sheet import no_such_column
from tabel_cli.tables.table import PART_ROWS, Label, Marked, Paper, Table


def in_parts(table: Table) -> Iterator[Table]:
    for first in range(0, max(len(table.rows), 1), PART_ROWS):
        if len(table.rows) <= PART_ROWS:
            yield table
            return
        marked = table.marked and [mention for mention in table.marked if 0 <= mention.row - first < PART_ROWS]
        labels = [label for label in table.labels if 0 <= label.row - first < PART_ROWS]
        rows, lines = table.rows[first : first + PART_ROWS], table.lines[first : first + PART_ROWS]
        yield replace(table, rows=rows, lines=lines, first_row=first, marked=marked, labels=labels)


class _Placing:
    """Finds the cells of a targets or gold file in the tables, as these stream by."""

    def __init__(self, file: CellFile, order: str) -> None:
        self.file, self._order = file, order
        self._sizes: dict[str, tuple[int, int]] = {}  # each table's rows, in the file's numbering, and columns

    def labels(self, table: Table) -> list[Label]:
        if table.id not in self.file.labels:
            return []
        rows = range(table.first_row, table.first_row + len(table.rows))
        numbers = dict(zip(semtab_rows(table) if self.file.is_semtab else rows, rows, strict=True))
        width = max(map(len, [table.headers, *table.rows]))
        self._sizes[table.id] = max(numbers, default=-1) + 1, max(width, self._sizes.get(table.id, (0, 0))[1])
        found = (label for label in self.file.labels[table.id] if label.row in numbers and label.col < width)
        return [replace(label, row=numbers[label.row]) for label in found]

    def absent_tables(self) -> list[str]:
        return [table_id for table_id in self.file.labels if table_id not in self._sizes]

    def refuse_outside(self) -> None:
        for table_id, (height, width) in self._sizes.items():
            for label in (label for label in self.file.labels[table_id] if label.row >= height or label.col >= width):
                other = ROW_FIRST if self._order == COLUMN_FIRST else COLUMN_FIRST
                remedy = f"; if its order is table,{other}, give --semtab-order {other}" * self.file.is_semtab
                raise TabelError(f'{self.file.place}: "{table_id}" has no row {label.row}, column {label.col}{remedy}')


def semtab_rows(table: Table) -> Iterable[int]:
    """SemTab's number for each row: its place in the file, from 0."""
    first = table.first_row + 1
    return [line - 1 for line in table.lines] or range(first, first + len(table.rows))


def with_marks(documents: Iterable[Table | Paper], options: TableInput) -> Iterator[Table | Paper]:
    files = read_cell_files(options)
    targets, gold = (_Placing(file, files.order) if file else None for file in (files.targets, files.gold))
    if files.order == COLUMN_FIRST and not options.semtab_order:
        log.info(f"{files.semtab[0].place}: read as table,{COLUMN_FIRST}; --semtab-order {ROW_FIRST} says otherwise")
    unseen_columns = dict.fromkeys(options.columns)
    headers: dict[str, None] = {}
    place = ""
    for document in documents:
        parts: Iterable[Table | Paper] = [document] if isinstance(document, Paper) else in_parts(document)
        for part in parts:
            for table in part.tables if isinstance(part, Paper) else [part]:
                if gold and table.id in gold.file.labels:
                    table.labels = gold.labels(table)
                if options.columns:
                    found = _choose_columns(table, options.columns)
                    unseen_columns = {name: None for name in unseen_columns if not found[name]}
                    if unseen_columns and len(headers) < 100:
                        headers |= dict.fromkeys(table.headers)
                        place = place or table.place
                if targets:
                    cells = sorted({(label.row, label.col) for label in targets.labels(table)})
                    table.marked = [Marked(row, col, _cell(table, row, col)) for row, col in cells]
            yield part
    for name in unseen_columns:
        raise no_such_column(name, headers, place)
    if targets and (absent := targets.absent_tables()):
        raise TabelError(f'{targets.file.place}: has targets in the table "{absent[0]}", which is not among the inputs')
    if gold and (absent := gold.absent_tables()):
        log.warning(f'{gold.file.place}: {len(absent):,} table(s), such as "{absent[0]}", are not among the inputs')
    for placing in filter(None, (targets, gold)):
        placing.refuse_outside()


def _choose_columns(table: Table, names: Iterable[str]) -> dict[str, list[int]]:
    width = max(map(len, table.rows), default=0)
    found = {name: columns_named(name, table.headers, width, table.place) for name in names}
    groups = sorted({tuple(columns) for columns in found.values() if columns})
    if sum(map(len, groups)) > len(set().union(*groups)):
        raise TabelError(f"{table.place}: --column names a column twice; a part of one name cannot be linked again")
    table.columns = [columns[0] for columns in groups]
    for columns in groups:
        if len(columns) > 1:
            join_names(table, list(columns))
    return found


def _cell(table: Table, row: int, col: int) -> str:
    cells = table.rows[row - table.first_row]
    return cells[col] if col < len(cells) else ""
