"""What must not change a prediction."""

import subprocess
from random import Random

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from worlds import COMMAND, write_lines

CELL = ["table_id", "row", "col"]


@pytest.fixture
def usual(tabel, web):
    return tabel.link("tables.jsonl", "--kb", "kb.parquet", "-w", "usual")


def test_the_labels(tabel, web, usual):
    for cell in (cell for table in web for row in table["tableData"] for cell in row):
        cell["surfaceLinks"] = [{"surface": link["surface"]} for link in cell["surfaceLinks"]]
    write_lines("bare.jsonl", web)
    assert_frame_equal(tabel.link("bare.jsonl", "--kb", "kb.parquet"), usual)
    assert "no gold labels" in tabel.error("evaluate")


def test_the_order_of_the_tables(tabel, web, usual):
    Random(0).shuffle(web)
    write_lines("shuffled.jsonl", web)
    links = tabel.link("shuffled.jsonl", "--kb", "kb.parquet")
    assert links["table_id"].unique(maintain_order=True).to_list() == [table["_id"] for table in web]
    assert_frame_equal(links.sort(CELL), usual.sort(CELL))


@pytest.mark.parametrize("backend", ["bm25f", "bm25f+dense"])
def test_the_shard_size(tabel, web, backend):
    options = "tables.jsonl", "--kb", "kb.parquet", "--backend", backend
    assert_frame_equal(tabel.link(*options, "--shard-size", 1), tabel.link(*options))


def test_the_shard_size_and_the_labels_of_papers(tabel, science):
    whole = tabel.link(science / "papers", "--kb", science / "kb")
    assert_frame_equal(tabel.link(science / "papers" / "papers.jsonl", "--shard-size", 7), whole)


def test_workers(tabel, usual):
    assert_frame_equal(tabel.link("tables.jsonl", "--kb", "kb.parquet", "--shard-size", 5, "--workers", 2), usual)


def test_three_runs_that_share_the_work(tabel, usual):
    command = [*COMMAND, "link", "tables.jsonl", "--kb", "kb.parquet", "--shard-size", "5", "--shard"]
    runs = [subprocess.Popen([*command, f"{part}/3"]) for part in range(3)]
    assert [run.wait() for run in runs] == [0, 0, 0]
    assert "to run" not in tabel("export", "links.parquet").err
    assert_frame_equal(pl.read_parquet("links.parquet"), usual)


def test_running_the_stages_one_by_one(tabel, usual):
    tabel("index", "kb.parquet")
    tabel("ingest", "tables.jsonl")
    for stage in ("classify-cells", "match-sources", "retrieve", "disambiguate", "link-rows-cols"):
        assert tabel(stage).err.count("to run") == 1
    tabel("export", "links.parquet")
    assert_frame_equal(pl.read_parquet("links.parquet"), usual)
