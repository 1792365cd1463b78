from itertools import permutations
from pathlib import Path
from random import Random

import openpyxl
import pandas as pd
import polars as pl
import pytest
import worlds

import tabel_cli
from tabel_cli.clustering import clustered


def groups(scores, count):
    rows = [(*pair, score) for both, score in scores.items() for pair in permutations(both)]
    found = clustered(pl.DataFrame(rows, ["row", "other", "score"], orient="row"), count, 0.5)
    return sorted([at for at in range(count) if found[at] == one] for one in set(found))


def test_a_vague_row_chains_no_unlike_ones():
    assert groups({(0, 1): 0.99, (1, 2): 0.8}, 4) == [[0, 1], [2], [3]]
    assert groups({(0, 1): 0.99, (1, 2): 0.8, (0, 2): 0.7}, 3) == [[0, 1, 2]]
    chain = groups({(at, at + 1): 0.99 - at / 1000 for at in range(20)}, 21)
    assert max(map(len, chain)) == 2


def test_people_are_told_apart_by_their_rows_in_any_order():
    random = Random(0)
    given, family, towns = (worlds.names(random, count) for count in (12, 25, 30))
    people = [
        (at, random.choice(given), random.choice(family), random.choice(towns), str(random.randrange(10**6)))
        for at in range(120)
    ]
    copies = [(at, first, last[:3] + last[4:], town, phone) for at, first, last, town, phone in people[:40]]
    rows = pl.DataFrame(people + copies, ["person", "given", "family", "town", "phone"], orient="row")
    for table in (rows, rows.reverse()):
        found = tabel_cli.dedupe(table.drop("person"), "given+family")["cluster"]
        firsts = table.with_row_index().select(pl.min("index").over("person")).to_series()
        assert found.to_list() == (firsts.rank("dense") - 1).to_list()


def test_a_cluster_may_outgrow_a_list_of_candidates():
    names = ["Harbor View Bakery" + "." * at for at in range(60)]
    table = pl.DataFrame({"name": [*names, "Quintero Tools"], "note": worlds.names(Random(0), 61)})
    assert tabel_cli.dedupe(table, ignore="note")["cluster"].to_list() == [0] * 60 + [1]


def test_columns_that_are_about_the_row_are_no_evidence():
    random = Random(0)
    firms, towns = worlds.names(random, 20), worlds.names(random, 20)
    sales = [(f"A{at * 7}", firms[at % 20], towns[at % 20], random.randrange(10**5) / 100) for at in range(100)]
    table = pl.DataFrame(sales, ["Order No.", "name", "town", "amount"], orient="row")
    assert tabel_cli.dedupe(table)["cluster"].to_list() == list(range(20)) * 5


def test_namesakes_stay_apart_in_a_table_without_duplicates():
    random = Random(0)
    names, streets = worlds.names(random, 20), worlds.names(random, 100)
    people = [(names[at % 20], "fm"[at % 2], streets[at], str(random.randrange(10**8))) for at in range(100)]
    table = pl.DataFrame(people, ["name", "sex", "street", "phone"], orient="row")
    assert tabel_cli.dedupe(table)["cluster"].n_unique() == 100


def test_rows_without_a_name_stand_alone_and_pandas_stays_pandas():
    table = pd.DataFrame({"id": range(6), "name": ["Orm", None, None, "N/A", "N/A", "ORM "]}, index=range(10, 16))
    assert tabel_cli.dedupe(table)["cluster"].to_dict() == dict(zip(table.index, [0, 1, 2, 3, 4, 0], strict=True))


@pytest.mark.parametrize("rows", ["", "Orm,1\n"])
def test_a_table_may_have_nothing_to_compare(tabel, rows):
    Path("t.csv").write_text("name,cluster\n" + rows)
    tabel("dedupe", "t.csv", "--out", "out.csv")
    assert Path("out.csv").read_text("utf-8-sig").split() == ["name,cluster,cluster_2", "Orm,1,0"][: 1 + bool(rows)]


def test_the_command_keeps_the_file_and_names_its_errors(tabel):
    book = openpyxl.Workbook()
    for row in (["firm", "sum"], ["Orm Ltd", 1.5], ["orm ltd", 1.5]):
        book.active.append(row)
    book.save("t.xlsx")
    assert "2 rows in 1 clusters" in tabel("dedupe", "t.xlsx", "--column", "firm", "--out", "out.xlsx").out
    assert list(openpyxl.load_workbook("out.xlsx").active.values)[::2] == [
        ("firm", "sum", "cluster"),
        ("orm ltd", 1.5, 0),
    ]
    assert 'no column "name"; the columns are "firm"' in tabel.error("dedupe", "t.xlsx")
    assert "is an input" in tabel.error("dedupe", "t.xlsx", "--column", "firm", "--out", "t.xlsx")
