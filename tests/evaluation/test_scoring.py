from copy import deepcopy
from pathlib import Path

import pytest
from worlds import write_lines


def test_the_metrics_of_a_case_counted_by_hand(tabel):
    Path("gold.csv").write_text("table_id,row,col,entity_id\ntable,0,0,a\ntable,1,0,c a\ntable,2,0,\ntable,3,0,\n")
    kb = "id,name\na,Alder Lane\nb,Birch Road\nc,Cedar Way\n"
    table = "place\nAlder Lane\nBirch Road\nCedar Way\nQuux\nAlder Lane\n"
    assert tabel.ids(kb, table, "--gold", "gold.csv") == ["a", "b", "c", None, "a"]
    metrics = tabel("evaluate", "--json").json
    assert metrics.pop("recall_at")["50"] == 50
    assert metrics == {"cells": 4, "inkb": 2, "inkb_accuracy": 50, "accuracy": 50} | {
        "link_precision": 33.3,
        "link_recall": 50,
        "link_f1": 40,
        "nil_precision": 100,
        "nil_recall": 50,
        "nil_f1": 66.7,
    }
    assert "inkb_accuracy" in tabel("evaluate").out


def test_web_tables_with_namesakes_and_nils(tabel, web):
    tabel("ingest", "tables.jsonl", "--kb", "kb.parquet")
    metrics = tabel("evaluate", "--json").json
    assert (metrics["cells"], metrics["inkb"], metrics["recall_at"]["50"]) == (240, 216, 100)
    assert metrics["accuracy"] > 97


@pytest.fixture
def papers(tabel, science):
    tabel("ingest", science / "papers", "--kb", science / "kb")


def test_a_fold_is_scored_by_a_model_trained_on_the_others(tabel, papers):
    metrics = tabel("evaluate", "--fold", "all", "--json", "--plot", "sweep.png").json
    assert list(metrics["folds"]) == ["nli", "qa"]
    assert (metrics["cells"], metrics["folds"]["qa"]["cells"]) == (140, 70)
    assert min(metrics["typing_micro_f1"], metrics["source_accuracy"], metrics["overall_accuracy"]) > 90
    assert metrics["backends"]["sources"]["50"] > 90
    assert Path("sweep.png").read_bytes().startswith(b"\x89PNG")


def test_gold_types_gold_candidates_and_ablations(tabel, papers):
    tabel("retrieve", "--backend", "dense", "--k", 2)
    options = "evaluate", "--fold", "nli", "--gold-types", "--gold-candidates", "--without", "text"
    metrics = tabel(*options, "--json").json
    assert (metrics["typing_micro_f1"], metrics["recall_at"]["2"]) == (100, 100)
    assert "pooled" in tabel(*options).out


def test_no_paper_is_scored_by_a_model_that_saw_it(tabel, papers):
    tabel("train", "builtin", "--fold", "qa", "--out", "model")
    assert tabel("evaluate", "--fold", "qa", "--model", "model", "--json").json["cells"] == 70
    assert "was trained on 10 of these papers" in tabel.error("evaluate", "--fold", "nli", "--model", "model")
    tabel("disambiguate", "--model", "model")
    assert "was trained on" in tabel.error("evaluate")
    assert "validation fold" in tabel.error("evaluate", "--fold", "img_class")


def test_decisions_are_no_predictions(tabel):
    Path("gold.csv").write_text("table_id,row,col,entity_id\ntable,0,0,a\ntable,1,0,b\n")
    Path("mine.csv").write_text("mention,entity_id\nQuux,b\n")
    options = "--gold", "gold.csv", "--decisions", "mine.csv"
    assert tabel.ids("id,name\na,Alder Lane\nb,Birch Road\n", "place\nAlder Lane\nQuux\n", *options) == ["a", "b"]
    result = tabel("evaluate", "--json")
    assert result.json["accuracy"] == 50
    assert "1 decision(s) are left out" in result.err


def test_cells_that_the_model_was_trained_on_are_counted_and_named(tabel, web):
    some = deepcopy(web[:6])
    for row in (row for table in some[1:] for row in table["tableData"]):
        row[0]["surfaceLinks"][0]["target"]["title"] = "Unlisted"  # so that there is something to learn
    write_lines("some.jsonl", some)
    tabel("ingest", "some.jsonl", "--kb", "kb.parquet")
    tabel("train", "builtin", "--out", "model")
    tabel("link", "tables.jsonl", "--model", "model")
    result = tabel("evaluate", "--json")
    rows = [[[cell["text"] for cell in row] for row in table["tableData"]] for table in web]
    seen = sum(
        any(row in known for known in rows[:6]) for table in rows for row in table
    )  # other tables repeat some rows
    assert 60 <= seen == result.json["seen_in_training"] < 240
    assert f"trained on {seen} of these 240 labelled cells" in result.err
    tabel("link", "tables.jsonl")
    assert "seen_in_training" not in tabel("evaluate", "--json").json
