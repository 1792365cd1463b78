from pathlib import Path

import pytest

pytestmark = pytest.mark.services
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CITIES = ["Paris", "London", "Berlin", "Madrid", "Lisbon"]


@pytest.fixture
def link(tabel):
    """After three worked examples from other cities."""

    def link(task, table):
        kb = "id,name\n" + "".join(f"{name.lower()},{name}\n" for name in CITIES)
        Path("gold.csv").write_text(
            "table_id,row,col,entity_id\ntable,0,0,berlin\ntable,1,0,madrid\ntable,2,0,lisbon\n"
        )
        tabel.ids(kb, "city\nBerlin\nMadrid\nLisbon\n", "--gold", "gold.csv")
        tabel("train", "llm", "--encoder", MODEL, "--task", task, "--out", "llm")
        return tabel.ids(kb, table, "--model", "llm")

    return link


def test_an_answer_that_is_no_entity_is_nil(link):
    assert link("generate", "city\nParis\nLondon\nTokyo\n") == ["paris", "london", None]


def test_reranking_picks_a_candidate(link):
    assert link("rerank", "city\nParis\nTokyo\n") == ["paris", None]


def test_a_model_that_cannot_be_downloaded(tabel, web):
    tabel("ingest", "tables.jsonl", "--kb", "kb.parquet")
    assert "cannot load the model" in tabel.error("train", "rocel", "--encoder", f"{MODEL}-missing", "--out", "model")
