"""Damaged and random files are read, or refused by name. None gives a traceback."""

import random
from pathlib import Path

import polars as pl
import pytest
from saved_files import Shown, Tab, read, rewrite, workbook

from tabel_cli import TabelError
from tabel_cli.kb.inputs import KBInput
from tabel_cli.kb.readers import read_entities
from tabel_cli.output.extended import Added, write_extended

GRID = [["Ports"], ["id", "name", "berths"], [Shown(7, "000", "007"), "Brest", 14], ["b", None, 9], ["c", "Cork", 2]]
TEXTS = {
    "t.csv": 'Source,Office\n\nid,name,Jan 2024\n1,"Brest, FR",3\n2,\'=Cork,4\n',
    "t.tsv": 'id\tname\n1\t"Brest\n2\t"a\nb"\n3\t12"\n',
    "t.html": "<table><thead><tr><th rowspan=2>id<th colspan=2>name<tbody><tr><td>1<td><table><tr><td hidden>x"
    "</table><sup><a href=#n>1</a></sup></table>",
    "t.md": "# Ports\n| id | name |\n|---|---|\n| 1 | Brest[^1] |\n",
    "t.ttl": '@prefix s: <http://www.w3.org/2004/02/skos/core#> . <urn:a> s:prefLabel "Brest"@en, "B"@br ; '
    's:definition [ <http://www.w3.org/1999/02/22-rdf-syntax-ns#value> "A port" ] .\n<urn:b\\n> s:prefLabel "x" .',
    "t.jsonl": '{"title": "Brest", "text": "A port", "idx": "x?curid=1"}\n{"title": "Cork", "text": ""}\n',
}
PIECES = [
    "\x1b",
    "\0",
    '"',
    "\n",
    "\t",
    ",",
    "'",
    "0",
    "99",
    "-",
    "<",
    ">",
    "/",
    " ",
    "A",
    "\\",
    "２",
    "²",
    "[",
    "<tr>",
    "<table>",
    "",
]


def spoilt(text, chance):
    for _ in range(chance.randint(1, 3)):
        at, other = chance.randrange(len(text) + 1), chance.randrange(len(text) + 1)
        piece = chance.choice([*PIECES, text[other : other + 12]])
        text = text[:at] + piece + text[at + chance.choice([0, 1, 1, 5]) :]
    return text


def write_spoilt(name, chance):
    if name in TEXTS:
        Path(name).write_text(spoilt(TEXTS[name], chance), encoding="utf-8")
        return
    if name == "t.parquet":
        pl.DataFrame({"id": [1], "name": ["Brest"], "aliases": [["B"]]}).write_parquet(name)
    else:
        workbook(name, one=Tab(GRID, ("A1:C1", "B3:B4")), two=Tab(GRID, hidden=True))
    if name.endswith(("xlsx", "ods")):
        rewrite(name, lambda _, text: spoilt(text, chance) if chance.random() < 0.2 else text)
    else:
        content = bytearray(Path(name).read_bytes())
        content[chance.randrange(len(content))] = chance.randrange(256)
        Path(name).write_bytes(content)


def use(name):
    uses = [lambda: read(name), lambda: list(read_entities(KBInput((Path(name),))))]
    if name.endswith(("xlsx", "xls", "ods")):
        added = (Added(table.id.removeprefix("t/"), 2, {2: ["new"], 3: [1]}) for _ in "x" for table in read(name)[:1])
        uses.append(lambda: write_extended(Path(name), (one for one in added if one.tab != "t"), Path("out.xlsx")))
    for run in uses:
        try:
            run()
        except TabelError as error:
            assert name in str(error)


@pytest.mark.parametrize("name", [*TEXTS, "t.xlsx", "t.xls", "t.ods", "t.parquet"])
def test_a_damaged_file(name):
    for seed in range(25):
        write_spoilt(name, random.Random(seed))
        use(name)


def test_no_row_of_any_grid_is_lost():
    cells = ["", "", "name", "Cork", "Kiel", "7", "2024", "Jan 2024", "Source:", "n/a", "0", "1"]
    for seed in range(400):
        chance = random.Random(seed)
        grid = [[f"r{at}", *chance.choices(cells, k=chance.randint(0, 3))] for at in range(chance.randint(1, 8))]
        try:
            (table,) = read(
                "t.csv", "".join(",".join(row) + "\n" * chance.randint(1, 2) for row in grid), separator=","
            )
        except TabelError as error:
            assert "--header-row" in str(error)
        else:
            assert table.rows == grid[len(grid) - len(table.rows) :]
            assert table.headers or table.rows
