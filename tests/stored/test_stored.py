"""What each release stored must open whole. The files that it was made from are gone."""

import shutil
from pathlib import Path

import polars as pl
import pytest
from worlds import EXAMPLES

ANSWERS = ["table_id", "row", "col", "mention", "entity_id", "status"]


@pytest.fixture(params=["format-1"])
def stored(request):
    return shutil.copytree(Path(__file__).parent / request.param, Path("stored"))


def test_the_workspace_keeps_its_tables_settings_and_decisions(tabel, stored):
    tabel("export", "kept.parquet", "-w", stored)
    shutil.rmtree(stored / "link-rows-cols")
    tabel("export", "redone.parquet", "-w", stored)
    written = pl.read_parquet(stored / "links.parquet")[ANSWERS]
    assert written.filter(mention="Atlantis")["entity_id", "status"].rows() == [("p10", "decided")]
    assert pl.read_parquet("kept.parquet")[ANSWERS].equals(written)
    assert pl.read_parquet("redone.parquet")[ANSWERS].equals(written)


@pytest.mark.parametrize("backend", ["bm25f", "dense"])
def test_the_index_and_the_model_link_new_tables(tabel, stored, backend):
    links = tabel.link(EXAMPLES / "trips.csv", "--kb", stored / "kb", "--model", stored / "model", "--backend", backend)
    assert links.filter(mention="Paris")["entity_id"].to_list() == ["p01", "p02"]
    assert links.filter(mention="Jordan")["entity_id"].to_list() == ["r01"]
