"""Read the inputs, and pack whole tables and papers into shards."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

from tabel_cli.errors import TabelError
from tabel_cli.files import rereadable
from tabel_cli.formats import read_documents
from tabel_cli.tables.inputs import TableInput
from tabel_cli.tables.readers.marks import with_marks
from tabel_cli.tables.readers.spreadsheet import HoldsNames
from tabel_cli.tables.table import Paper, Table

SHARD_CELLS = 100_000  # a shard closes here even if it has room for more tables


def ingest(
    options: TableInput, in_memory: Iterable[Table] = (), holds_names: HoldsNames | None = None
) -> Iterator[list[Table | Paper]]:
    return _packed(with_marks(chain(read_documents(options, holds_names), in_memory), options), options)


def rereadable_tables(options: TableInput, folder: Path) -> TableInput:
    """With a copy in `folder` in place of each pipe."""
    targets, gold = (path and rereadable(path, folder) for path in (options.targets, options.gold))
    return replace(options, paths=tuple(rereadable(path, folder) for path in options.paths), targets=targets, gold=gold)


def _packed(documents: Iterable[Table | Paper], options: TableInput) -> Iterator[list[Table | Paper]]:
    places: dict[str, str] = {}
    shard: list[Table | Paper] = []
    tables = cells = 0
    for document in documents:
        own = document.tables if isinstance(document, Paper) else [document]
        for table in own:
            if not table.first_row and table.id in places:
                raise TabelError(
                    f'{table.place}: table id "{table.id}" is also at {places[table.id]}; ids must be unique'
                )
            places[table.id] = table.place
        if not own:
            continue
        if shard and (type(document) is not type(shard[0]) or own[0].first_row):
            yield shard
            shard, tables, cells = [], 0, 0
        shard.append(document)
        tables += len(own)
        cells += sum(len(row) for table in own for row in table.rows)
        if tables >= options.shard_size or cells >= SHARD_CELLS:
            yield shard
            shard, tables, cells = [], 0, 0
    if shard:
        yield shard
    if not places:
        raise TabelError(f"{', '.join(map(str, options.paths)) or 'the input'}: no table was found")
