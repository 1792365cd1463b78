"""Files that list cells: targets and gold, in tabel's own numbering or in SemTab's."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

from tabel_cli.errors import TabelError
from tabel_cli.files import reading, suffix
from tabel_cli.tables.inputs import COLUMN_FIRST, ROW_FIRST, Reading, TableInput, printable
from tabel_cli.tables.readers.t2d import is_instance_file
from tabel_cli.tables.sheets import SUFFIXES, read_sheets
from tabel_cli.tables.sheets.sheet import no_such_column, plain_header
from tabel_cli.tables.table import Label

_OWN_COLUMNS = ["table_id", "row", "col", "entity_id"]
_MOST_TITLE_ROWS = 10


@dataclass
class CellFile:
    """SemTab numbers the rows of the table's file from 0, with its header and its empty rows."""

    place: str = ""
    labels: dict[str, list[Label]] = field(default_factory=lambda: defaultdict(list))
    is_semtab: bool = False
    order: str | None = None  # where its header says


@dataclass
class CellFiles:
    targets: CellFile | None
    gold: CellFile | None
    order: str  # of the two numbers in SemTab's files

    @property
    def semtab(self) -> list[CellFile]:
        return [file for file in (self.targets, self.gold) if file and file.is_semtab]

    def header_row(self, table_id: str) -> int | None:
        """A SemTab table's first row is its header, unless that has a target."""
        if not self.semtab:
            return None
        return int(not any(label.row == 0 for file in self.semtab for label in file.labels.get(table_id, [])))


def read_cell_files(options: TableInput) -> CellFiles:
    targets = _read(options.targets, _OWN_COLUMNS[:3]) if options.targets else None
    files = CellFiles(targets, _read(options.gold, _OWN_COLUMNS) if options.gold else None, ROW_FIRST)
    labels = [label for file in files.semtab if not file.order for own in file.labels.values() for label in own]
    # Row 0 is the header, and so a number that is ever 0 is the column.
    is_swapped = any(label.row == 0 for label in labels) and all(label.col for label in labels)
    told = next((file.order for file in files.semtab if file.order), None)
    files.order = options.semtab_order or told or (COLUMN_FIRST if is_swapped else ROW_FIRST)
    for file in files.semtab:
        if (file.order or files.order) == COLUMN_FIRST:
            for label in (label for own in file.labels.values() for label in own):
                label.row, label.col = label.col, label.row
    return files


def _read(path: Path, needed: list[str]) -> CellFile | None:
    with reading(path) as stream:
        if is_instance_file(stream.read(100).decode(errors="replace")):
            return None  # the T2D table's own reader takes it
    file = CellFile(printable(path), is_semtab=True)
    for sheet in read_sheets(path, SUFFIXES.get(suffix(path), "csv"), Reading(header_row=0)):
        top = [*sheet.header_rows, *islice(sheet.rows, _MOST_TITLE_ROWS)]
        places = [0, 1, 2, 3]
        for at, (_, cells) in enumerate(top):
            names = [plain_header(cell).replace(" ", "_") for cell in cells]
            if "table_id" in names:
                for name in (name for name in needed if name not in names):
                    raise no_such_column(name, names, sheet.place)
                places = [names.index(name) if name in names else len(names) for name in _OWN_COLUMNS]
                file.is_semtab, top = False, top[at + 1 :]
                break
            if len(names) > 2 and {names[1][:3], names[2][:3]} == {"row", "col"}:
                file.order, top = f"{names[1][:3]},{names[2][:3]}", top[at + 1 :]
                break
        if top and file.is_semtab and max(len(cells) for _, cells in top) < len(needed):
            raise TabelError(f"{sheet.at(top[0][0])}: not a line of {','.join(needed)}")
        for number, cells in chain(top, sheet.rows):
            table_id, row, col, ids = (cells[at].strip() if at < len(cells) else "" for at in places)
            row, col = row.removesuffix(".0"), col.removesuffix(".0")  # as a data frame with gaps writes them
            if not all(text.isdecimal() and len(text) < 10 for text in (row, col)):
                raise TabelError(f"{sheet.at(number)}: not a line of {','.join(needed)}, with numbers from 0")
            whole = [ids] if " " in ids and "://" not in ids else []  # an id of the KB may hold a space
            file.labels[table_id].append(Label(int(row), int(col), ids.split() + whole))
    return file
