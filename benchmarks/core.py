"""How long users wait: for one cell, for a new decision or threshold, and for the first run after installing."""

import os
import statistics
from pathlib import Path
from random import Random
from unittest.mock import patch

import data
import lists
import polars as pl

from tabel_cli import Linker
from tabel_cli.training.recipe.examples import documents_in

EXAMPLES = Path(__file__).parent.parent / "examples"
CELLS, MENTIONS = 500, 100_000


def one_cell(arguments):
    """Marked cells of `dev`, each with its row. The first pass warms the index's pages and the kernels."""
    linker, cells = Linker(data.wiki_index(arguments)), []
    for table in documents_in(data.tables_of(arguments, "dev")):
        for row, col, text in table.marked or []:
            others = enumerate(zip(table.headers, table.rows[row], strict=False))
            cells.append((text, {header: cell for at, (header, cell) in others if at != col}))
    cells = Random(0).sample(cells, CELLS)
    for _ in range(2):
        times = [data.timed(lambda cell=cell: linker.match(*cell))[1] for cell in cells]
    yield "Linker.match, warm, median", statistics.median(times)
    yield "Linker.match, warm, 95th percentile", statistics.quantiles(times, n=20)[-1]


def deciding(arguments):
    """Whole commands, from the start of the process to the written file."""
    folder = data.fresh(arguments.work / "deciding")
    folder.mkdir()
    kb, table, _ = lists.job(arguments, MENTIONS, MENTIONS)
    kb.write_csv(folder / "kb.csv")
    table.write_csv(folder / "table.csv")
    pl.DataFrame({"mention": table["customer"][0], "entity_id": kb["id"][0]}).write_csv(folder / "decided.csv")
    link = "link", folder / "table.csv", "--kb", folder / "kb.csv", "--out", folder / "links.csv", "-w", folder / "work"
    yield f"linking {MENTIONS:,} mentions", data.tabel(*link)[1]
    yield "a new threshold on them", data.tabel(*link, "--threshold", 0.9)[1]
    yield "a new decision on them", data.tabel(*link, "--decisions", folder / "decided.csv")[1]


def first_run(arguments):
    folder = data.fresh(arguments.work / "first-run")
    link = "link", EXAMPLES / "trips.csv", "--kb", EXAMPLES / "places.csv", "--out", folder / "links.csv"
    with patch.dict(os.environ, TABEL_CACHE=str(folder / "cache")):
        yield "the example, with an empty kernel cache", data.tabel(*link, "-w", folder / "first")[1]
        yield "the example again, in a new workspace", data.tabel(*link, "-w", folder / "second")[1]


if __name__ == "__main__":
    given = data.parser(__doc__).parse_args()
    times = (row for measure in (one_cell, deciding, first_run) for row in measure(given))
    data.show("core", [{"work": work, "seconds": round(seconds, 4)} for work, seconds in times], given.work)
