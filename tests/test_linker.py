import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from worlds import EXAMPLES

import tabel_cli
from tabel_cli import Linker, TabelError
from tabel_cli.models.saved import shipped
from tabel_cli.stages.order import STAGES
from tabel_cli.stages.stage import Stage
from tabel_cli.tables.shard import CELL, CELL_SCHEMA

TRIPS = pl.read_csv(EXAMPLES / "trips.csv")


@pytest.fixture(scope="module")
def linker():
    return Linker(EXAMPLES / "places.csv")


def test_it_gives_the_commands_links_from_a_file_or_a_frame(tabel, linker):
    from_file, from_frame = linker.link(EXAMPLES / "trips.csv"), linker.link({"trips": TRIPS})
    assert not list(Path().iterdir())
    assert_frame_equal(from_file, tabel.link(EXAMPLES / "trips.csv", "--kb", EXAMPLES / "places.csv"))
    assert_frame_equal(from_frame, from_file)


def test_it_gives_the_commands_links_for_papers(tabel, science):
    links = Linker(science / "kb").link(science / "papers")
    assert_frame_equal(links, tabel.link(science / "papers", "--kb", science / "kb"))


@pytest.mark.parametrize("at", range(len(TRIPS)))
def test_a_cell_gets_the_answer_of_a_table_with_that_one_row(linker, at):
    header, row = TRIPS.columns[0], TRIPS.row(at, named=True)
    link = linker.link(TRIPS[at], columns=0).row(0, named=True)
    found = linker.match(row[header], row, header=header).select("entity_id", "score", "status").rows()
    assert found[:1] == ([(link["best_id"], link["score"], link["status"])] if link["best_id"] else [])


def test_the_row_ranks_the_candidates(linker):
    countries = pl.read_csv(EXAMPLES / "places.csv").filter(name="Paris")["id", "country"]
    for entity_id, country in countries.iter_rows():
        found = linker.match("Paris", row={"country": country, "year": 2020.0, "note": None}, k=2)
        assert (found["entity_id"][0], found["status"].to_list()) == (entity_id, ["linked", None])
        assert found["score"][0] > found["score"][1]
    blank = pd.Series({"country": pd.NA, "year": float("nan")}, dtype=object)
    assert_frame_equal(linker.match("Paris", blank), linker.match("Paris", {"country": "", "year": None}))
    assert linker.match("").columns == ["entity_id", "entity_name", "score", "status"]


def test_a_decided_entity_comes_first():
    linker = Linker(EXAMPLES / "places.csv", decisions=[{"mention": "paris", "entity_id": "r01"}])
    found = linker.match("Paris")
    assert found.row(0) == ("r01", "Jordan", 1.0, "decided")
    assert found["entity_name"][1] == "Paris"


def test_a_warm_match_needs_no_file_of_its_model():
    linker = Linker(EXAMPLES / "places.csv", models=shutil.copytree(shipped(papers=False), Path("model")))
    before = linker.match("Paris")
    shutil.rmtree("model")
    assert_frame_equal(linker.match("Paris"), before)


def test_threads_get_the_answers_of_one_thread(linker):
    cold, texts = Linker(EXAMPLES / "places.csv"), TRIPS.to_series().to_list() * 6
    with ThreadPoolExecutor(8) as pool:
        table, found = pool.submit(cold.link, TRIPS), list(pool.map(cold.match, texts))
    assert [frame.rows() for frame in found] == [linker.match(text).rows() for text in texts]
    assert_frame_equal(table.result(), linker.link(TRIPS))


def test_reading_options_go_to_the_tables_or_to_the_kb():
    Path("kb.txt").write_text("sku;title\n7;Plzeň\n", encoding="cp1250")
    Path("t.csv").write_text("a|town\nx|Plzeň\n", encoding="utf-16")
    kb = {"kb_encoding": "cp1250", "kb_separator": ";", "id_column": "sku", "name_column": "title"}
    linker = Linker("kb.txt", encoding="utf-16", separator="|", **kb)
    assert linker.link("t.csv", columns="town")["entity_id"].to_list() == ["7"]
    with pytest.raises(TabelError, match='"colums" is not an option'):
        Linker("kb.txt", colums="town")


def test_an_open_index_outlives_its_rebuilding():
    shutil.copy(EXAMPLES / "places.csv", "kb.csv")
    linker = Linker(tabel_cli.index("kb.csv", "index"))
    tabel_cli.index(pl.DataFrame({"id": ["b"], "name": ["Banana"]}), "index")
    assert linker.match("Munich")["entity_id"][0] == "p07"
    assert Linker("index").match("Banana")["entity_id"][0] == "b"


def test_the_architecture_pages_stage_runs(linker, monkeypatch):
    [code] = re.findall(
        r"```python\n(.*?)```", (EXAMPLES.parent / "docs/architecture.md").read_text("utf-8"), re.DOTALL
    )
    names = {"Stage": Stage, "pl": pl, "CELL": CELL, "CELL_SCHEMA": CELL_SCHEMA}
    exec(code, names)
    monkeypatch.setitem(STAGES, "count-words", names["CountWords"]())
    [shard] = linker.shards(pl.DataFrame({"place": ["Paris", "New York"]}))
    assert shard.output("count-words")["words"].to_list() == [1, 2]
