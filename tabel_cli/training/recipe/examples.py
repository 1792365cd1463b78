"""The examples on which the shipped model for plain tables is fitted."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from random import Random
from typing import Any

import polars as pl

from tabel_cli.evaluation.gold import entity_numbers, resolved
from tabel_cli.kb.index import Index
from tabel_cli.kb.inputs import KBInput
from tabel_cli.kb.store import current_index
from tabel_cli.linker import Linker
from tabel_cli.models.labelled import LabelledShard
from tabel_cli.stages.ingest import ingest
from tabel_cli.tables.inputs import TableInput
from tabel_cli.tables.shard import frame_of, records
from tabel_cli.tables.table import Label, Table
from tabel_cli.training.recipe import real_lists, web
from tabel_cli.training.recipe.lists import Task


def index_of(kb: Path, folder: Path) -> Index:
    return current_index(KBInput((kb,)), folder)


def documents_in(path: Path, **options: Any) -> list[Any]:
    return [document for shard in ingest(TableInput((path,), **options)) for document in shard]


def labelled_of(
    documents: Iterable[Any], index: Index, weight: float = 1, linker: Linker | None = None
) -> LabelledShard:
    """The tables in memory. Stages run as their outputs are asked for."""
    frames = {name: frame_of(name, rows) for name, rows in records(list(documents)).items()}
    gold = frames.pop("gold")
    shard = (linker or Linker(index)).shard(frames)
    return LabelledShard(shard, index, resolved(gold, entity_numbers([gold], index)), weight)


def web_examples(tables: list[Table], index: Index, names_index: Index) -> Iterator[LabelledShard]:
    """The tables as they are, in four damaged versions, and against the KB's bare names."""
    random = Random(0)
    yield labelled_of(tables, index)
    yield labelled_of((web.with_typos(table, random, random.choice([0.2, 1])) for table in tables[::2]), index, 0.3)
    yield labelled_of(map(web.without_context, tables[1::2]), index, 0.4)
    yield labelled_of((web.as_on_the_web(table, random) for table in tables), index, 0.3)
    yield labelled_of(web.lone_cells(tables, random), index, 0.2)
    yield labelled_of(tables[2::4], names_index, 0.3)


def list_example(task: Task, folder: Path, weight: float = 1, more: Sequence[Task] = ()) -> LabelledShard:
    """`more` are other tables for the same KB."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / "kb.parquet"
    if not (path.exists() and pl.read_parquet(path).equals(task.kb)):  # or else its index serves again
        task.kb.write_parquet(path)
    tables = []
    for number, (_, table, answers) in enumerate([task, *more]):
        labels = [Label(row, 0, answer) for row, answer in enumerate(answers) if answer is not None]
        rows = [[cell or "" for cell in row] for row in table.rows()]
        tables.append(Table(str(number), "", rows, table.columns, columns=[0], labels=labels))
    return labelled_of(tables, index_of(path, folder / "index"), weight)


def real_examples(folders: Iterable[Path], work: Path) -> Iterator[LabelledShard]:
    for folder in folders:
        task = real_lists.read_task(folder)
        for at, part in enumerate([task, *real_lists.parts(task, Random(folder.name))]):
            yield list_example(part, work / f"{folder.name}-{at}", 1.5 if at else 3)
