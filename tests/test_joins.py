"""`--add`, the user's own frame, and names in several columns."""

from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from worlds import EXAMPLES

import tabel_cli
from tabel_cli import Linker, TabelError

PEOPLE = "given,family,desk\nAda,Kerr,007\nAda,Marsh,008\nTom,Kerr,009\n,Voss,010\n"


@pytest.fixture(scope="module")
def linker():
    return Linker(EXAMPLES / "places.csv")


def test_a_pandas_frame_comes_back_with_its_index_and_types(linker):
    table = pd.DataFrame({"city": ["Leeds", None, "Atlantis", "Lyon"], 7: [1, 2, 3, 4]}, index=list("baab"))
    before = table.copy()
    found = linker.link(table, layout="table", add="Country", columns="city")
    pd.testing.assert_frame_equal(found.iloc[:, :2], before)
    pd.testing.assert_frame_equal(table, before)
    assert list(found.columns[2:]) == ["city_entity_id", "city_entity_name", "city_score", "city_entity_country"]
    assert found["city_entity_country"].fillna("").tolist() == ["United Kingdom", "", "", "France"]


@pytest.mark.parametrize("workspace", [None, "work"])
def test_frames_and_files_come_back_by_their_ids(workspace):
    Path("b.csv").write_text("n,city\n01,Leeds\n")
    tables = {"a": pl.DataFrame({"city": ["Lyon"], "n": [1.5]}), "b": "b.csv"}
    found = tabel_cli.link(tables, EXAMPLES / "places.csv", layout="table", add="population", workspace=workspace)
    assert found["a"].select("n", "city_entity_population").row(0) == (1.5, "522000")
    assert found["b"].select("n", "city_entity_id").row(0) == ("01", "p10")


def test_links_and_candidates_take_kb_columns(tabel, linker):
    links = tabel.link(EXAMPLES / "trips.csv", "--kb", EXAMPLES / "places.csv", "--column", 0, "--add", "country")
    assert links["entity_country"].gather([0, 1, -1]).to_list() == ["France", "United States", None]
    tabel("export", "c.parquet", "--layout", "candidates", "--add", "description", "--evidence")
    best, shown = pl.read_parquet("c.parquet").row(0, named=True), tabel("explain", "trips", 0, 0, "--json").json
    assert best["entity_description"] == shown["candidates"][0]["description"]
    assert {name[9:]: best[name] for name in best if name.startswith("evidence_")} == shown["candidates"][0]["evidence"]
    assert 'no column "mayor"; the columns are "country"' in tabel.error("export", "c.csv", "--add", "mayor")
    assert Linker(linker.index, add="country").match("Leeds")["entity_country"][0] == "United Kingdom"


def test_a_name_in_two_columns_links_at_the_first(tabel):
    names = ("--name-column", "given", "--name-column", "family", "--add", "desk")
    table = "n,last,first\n1,Kerr,Tom\n2,Marsh,Ada\n3,Voss,\n4,,\n"
    assert tabel.ids(PEOPLE, table, "--column", "first+last", "--must-match", "last=family", *names) == ["2", "1", "3"]
    assert tabel.links.select("col", "mention", "entity_name", "entity_desk").row(0) == (
        2,
        "Tom Kerr",
        "Tom Kerr",
        "009",
    )
    tabel("export", "out.csv", "--layout", "table")
    assert Path("out.csv").read_text("utf-8-sig").splitlines()[1].startswith("1,Kerr,Tom,2,Tom Kerr,")


def test_a_real_header_with_a_plus_wins(linker):
    table = pl.DataFrame({"a": ["Lee"], "b": ["ds"], "a+b": ["Lyon"]})
    assert linker.link(table, columns="a+b")["mention"].to_list() == ["Lyon"]
    assert linker.link(table, columns="a+b+1")["mention"].to_list() == ["Lyon ds"]
    with pytest.raises(TabelError, match=r'no column "a\+c"'):
        linker.link(table, columns="a+c")


def test_a_row_number_is_no_id_that_a_cell_can_name(tabel):
    assert tabel.ids("name\nOrm\nTay\n", "river\nTay\n1\n", "--column", "river") == ["1", None]


def test_decisions_do_not_follow_row_numbers_to_other_entities(tabel):
    Path("mine.csv").write_text("mention,entity_id\nthe big one,3\n")
    table = ("river\nthe big one\n", "--column", "river")
    assert tabel.ids("name\nOrm\nTay\nWye\nUsk\n", *table, "--decisions", "mine.csv") == ["3"]
    assert tabel.ids("name\nOrm\nTay\nWye\nUsk\nDee\n", *table) == ["3"]
    assert tabel.ids("name\nOrm\nTay\nWye\nExe\nUsk\nDee\n", *table) == [None]


@pytest.mark.parametrize(
    ("kb", "likely"),
    [(PEOPLE, '--name-column "given" --name-column "family"'), ("sku,firm\nA1,Orm Ltd\n", '--name-column "firm"')],
)
def test_a_kb_without_names_gets_a_suggestion(tabel, kb, likely):
    Path("kb.csv").write_text(kb)
    assert f"Likely: {likely}" in tabel.error("index", "kb.csv")


def test_python_evaluates():
    Path("gold.csv").write_text("table_id,row,col,entity_id\ntrips,0,0,p01\ntrips,1,0,p01\n")
    assert tabel_cli.evaluate(EXAMPLES / "trips.csv", EXAMPLES / "places.csv", gold="gold.csv")["accuracy"] == 50
