"""Each gets a short error that names the place or the remedy."""

import gzip
import subprocess
import sys
from pathlib import Path

import pytest
from worlds import turl, write_lines

KB = "id,name\na,Alder Lane\nb,Birch Road\n"


@pytest.fixture(autouse=True)
def _files():
    Path("kb.csv").write_text(KB)
    Path("t.csv").write_text("place,size\nAlder Lane,3\n")


def test_a_malformed_line_is_named_and_finished_shards_stay(tabel, web):
    tabel.link("tables.jsonl", "--kb", "kb.parquet", "--shard-size", 6)
    whole = Path("tables.jsonl").read_text()
    Path("tables.jsonl").write_text(whole + "{oops\n")
    assert "tables.jsonl line 25: not valid JSON" in tabel.error("retrieve")
    Path("tables.jsonl").write_text(whole)
    assert "to run" not in tabel("link-rows-cols").err


def test_a_cut_off_archive(tabel, web):
    Path("t.jsonl.gz").write_bytes(gzip.compress(Path("tables.jsonl").read_bytes())[:-900])
    assert "t.jsonl.gz: the archive is cut off" in tabel.error("ingest", "t.jsonl.gz")


def test_a_repeated_table_id(tabel, web):
    write_lines("t.jsonl", [web[0], web[1], web[0]])
    error = tabel.error("ingest", "t.jsonl")
    assert 't.jsonl line 3: table id "t0" is also at' in error
    assert "line 1" in error


@pytest.mark.parametrize(
    ("kb", "message"),
    [
        (KB + "a,Cedar Way\n", 'kb.csv line 4: id "a" is also on'),
        ("id,name\n", "kb.csv: the KB has no entities"),
        ("", "kb.csv: the KB has no entities"),
        ("id,name\n,Alder Lane\n", "kb.csv line 2: the id is empty"),
        ("sku,title\n1a,Alder\n", 'no column "name"; the columns are "sku", "title"; choose one with --name-column'),
        ("id,name,popularity\na,Alder,lots\n", 'line 2: the popularity "lots" is not a number'),
        ("id,name\na,Alder\nb,Hopper, Grace\nc,Cedar\n", "line 3: more cells than the header has"),
    ],
)
def test_a_bad_kb(tabel, kb, message):
    Path("kb.csv").write_text(kb)
    assert message in tabel.error("index", "kb.csv")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--backend", "bm52"], '"bm52" is unknown; choose from bm25f'),
        (["--column", "plaec"], 'no column "plaec"; the columns are "place", "size"'),
        (["--model", "nowhere"], "nowhere: not a model"),
        (["--k", "0"], "--k must be from 1"),
        (["--shard", "3/3"], "--shard takes I/N"),
        (["--encoding", "klingon"], "not a known encoding"),
        (["--out", "t.csv"], "t.csv is an input"),
        (["--out", "kb.csv"], "kb.csv is an input"),
        (["--out", "links.pdf"], "ends in .csv or"),
        (["missing.csv"], "missing.csv: no such file"),
    ],
)
def test_a_bad_option_is_refused_and_not_remembered(tabel, options, message):
    assert message in tabel.error("link", "t.csv", "--kb", "kb.csv", *options)
    assert tabel.link("t.csv", "--kb", "kb.csv")["entity_id"].to_list() == ["a"]


def test_a_remembered_kb_is_not_overwritten(tabel):
    tabel("index", "kb.csv")
    assert "kb.csv is an input" in tabel.error("link", "t.csv", "--out", "kb.csv")
    assert Path("kb.csv").read_text() == KB


def test_a_stage_names_the_command_to_run_first(tabel):
    assert "tabel ingest" in tabel.error("retrieve")
    tabel("ingest", "t.csv")
    assert "tabel index" in tabel.error("retrieve")


def test_folders_with_other_files_are_refused(tabel):
    Path("mine/ingest").mkdir(parents=True)
    assert "already holds other files" in tabel.error("index", "kb.csv", "--out", "mine")
    assert "is not a workspace" in tabel.error("ingest", "t.csv", "-w", "mine")


def test_a_kb_that_cannot_fit_is_refused_before_it_is_read(tabel, monkeypatch):
    monkeypatch.setenv("TABEL_MEMORY_GB", "0.00000001")
    assert "GB of memory" in tabel.error("index", "kb.csv")


def test_slurm_never_falls_back_to_a_local_run(tabel, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "no sbatch here" in tabel.error("link", "t.csv", "--kb", "kb.csv", "--executor", "slurm")
    assert not Path("links.csv").exists()


def test_empty_ragged_and_headerless_tables_work(tabel):
    tables = [
        turl("empty", [], []),
        turl("ragged", ["x"], [[], ["1", ("Birch Road", "")], [("Alder Lane", "")], [("", "")]]),
    ]
    write_lines("t.jsonl", tables)
    assert tabel.link("t.jsonl", "--kb", "kb.csv", "--shard-size", 1)["entity_id"].to_list() == ["b", "a", None]
    for text in ("", "place\n", "1,2\n3,4\n"):
        assert tabel.ids(KB, text) == []


def test_help_loads_no_heavy_library():
    code = "import sys, tabel_cli.cli; print(sorted({'numpy', 'polars', 'pyarrow', 'torch'} & sys.modules.keys()))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
