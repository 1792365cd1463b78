"""Labelled lists, whole and in parts. A part lacks some entities, whose mentions then stand beside their siblings."""

from collections.abc import Iterator
from pathlib import Path
from random import Random

import polars as pl

from tabel_cli.training.recipe.lists import Task

_PARTS = ((1500, 0.75), (400, 1.0), (400, 0.3), (60, 0.8), (60, 0.05), (12, 0.7), (12, 0.02))  # rows; share of the KB


def read_task(folder: Path) -> Task:
    """From `kb.csv`, `table.csv` and `gold.csv`."""
    kb, table, gold = (pl.read_csv(folder / f"{name}.csv", infer_schema=False) for name in ("kb", "table", "gold"))
    ids = {int(row): (ids or "").split() for row, ids in gold.select("row", "entity_id").iter_rows()}
    first = table.columns[int(gold["col"][0])]
    return Task(kb, table.select(first, pl.exclude(first)), [ids.get(row) for row in range(len(table))])


def parts(task: Task, random: Random) -> Iterator[Task]:
    for rows, share in _PARTS:
        # Rows that are near in the alphabet are often siblings. A small KB keeps most of their entities.
        order = (
            task.table[:, 0].arg_sort().to_list()
            if random.random() < 0.3
            else random.sample(range(len(task.table)), len(task.table))
        )
        order = [row for row in order if task.answers[row] is not None or rows > 100]
        start = random.randrange(max(len(order) - rows, 1))
        chosen = order[start : start + rows]
        answers = [task.answers[row] for row in chosen]
        wanted, kept = {one for ids in answers for one in ids or []}, share if share > 0.1 else 0.8
        ids = {one for one in task.kb["id"] if random.random() < (kept if one in wanted else share)}
        if ids:
            answers = [ids_ and [one for one in ids_ if one in ids] for ids_ in answers]
            yield Task(task.kb.filter(pl.col("id").is_in(ids)), task.table[chosen], answers)
