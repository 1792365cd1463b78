"""Web tables as they are, and in the states in which other people's tables come."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from random import Random

import polars as pl

from tabel_cli.tables.table import Label, Table
from tabel_cli.training.recipe.variants import typo

_CASES: list[Callable[[str], str]] = [str, str, str.lower, str.upper]


def with_typos(table: Table, random: Random, share: float = 1.0) -> Table:
    table = deepcopy(table)
    marked = table.marked or []
    for at, (row, col, text) in enumerate(marked):
        if random.random() < share:
            marked[at] = marked[at]._replace(text=typo(text, random))
            table.rows[row][col] = table.rows[row][col].replace(text, marked[at].text)
    return table


def without_context(table: Table) -> Table:
    table = deepcopy(table)
    table.title = table.section = table.caption = ""
    table.headers = []
    return table


def as_on_the_web(table: Table, random: Random) -> Table:
    """Off Wikipedia, a table has one column of names, rarely a telling title, and any letter case."""
    table = deepcopy(table)
    if table.marked:
        col, case = random.choice(table.marked).col, random.choice(_CASES)
        table.marked = [one._replace(text=case(one.text)) for one in table.marked if one.col == col]
        table.section = table.caption = ""
        table.title = random.choice([table.title, ""])
    return table


def _bare(name: str, cells: list[tuple[str, list[str] | None]], random: Random) -> Table:
    labels = [Label(row, 0, entities) for row, (_, entities) in enumerate(cells)]
    headers = random.choice([[], [], ["name"], ["item"]])
    return Table(name, "", [[text] for text, _ in cells], headers, columns=[0], labels=labels)


def lone_cells(tables: list[Table], random: Random) -> Iterator[Table]:
    """Cells with no context at all. Only those that name their entity can be asked so."""
    for table in tables:
        labels = {(label.row, label.col): label.entities for label in table.labels}
        cells = [(one.text, labels[one.row, one.col]) for one in table.marked or [] if (one.row, one.col) in labels]
        cells = [(text, keys) for text, keys in cells if text.lower() in "".join(keys or []).replace("_", " ").lower()]
        for at, cell in enumerate(random.sample(cells, min(len(cells), 3))):
            yield _bare(f"{table.id}/{at}", [cell], random)


def looked_up(kb: pl.DataFrame, count: int, random: Random) -> Iterator[Table]:
    """Names that someone looks up, alone or in a short list with nothing in common. The famous are asked for more."""
    chosen = random.choices(range(len(kb)), (kb["popularity"] + 1).to_list(), k=count)
    cells: list[tuple[str, list[str] | None]] = [
        (random.choice([name] * 6 + [name.lower(), typo(name, random)]), [entity_id])
        for name, entity_id in kb[chosen].select("name", "id").iter_rows()
    ]
    while cells:
        size = random.choice([1, 1, 1, 1, 2, 5])
        yield _bare(f"asked/{len(cells)}", cells[-size:], random)
        del cells[-size:]
