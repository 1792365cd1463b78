"""What each release stored must open whole. The files that it was made from are gone."""

import json
import shutil
from pathlib import Path

import polars as pl
import pytest
from worlds import EXAMPLES

from tabel_cli import Linker

ANSWERS = ["table_id", "row", "col", "mention", "entity_id", "status"]


@pytest.fixture(params=["format-1"])
def stored(request):
    return shutil.copytree(Path(__file__).parent / request.param, Path("stored"))


def test_the_workspace_keeps_its_tables_settings_and_decisions(tabel, stored):
    assert "--threshold 0.5" in tabel("status", "-w", stored).out
    tabel("export", "kept.parquet", "-w", stored)
    shutil.rmtree(stored / "link-rows-cols")
    tabel("export", "redone.parquet", "-w", stored)
    written = pl.read_parquet(stored / "links.parquet")[ANSWERS]
    assert written.filter(mention="Atlantis")["entity_id", "status"].rows() == [("p10", "decided")]
    assert written.filter(mention="Paris")["entity_id", "status"].rows() == [("p01", "decided"), ("p02", "decided")]
    assert pl.read_parquet("kept.parquet")[ANSWERS].equals(written)
    assert pl.read_parquet("redone.parquet")[ANSWERS].equals(written)
    assert len(tabel("decisions", "--json", "-w", stored).json) == 43


def test_its_decisions_stay_with_its_kb_when_the_first_command_names_another(tabel, stored):
    assert tabel.ids("id,name\np10,Banana\n", "place\nAtlantis\n", "-w", stored) == [None]
    halls = pl.read_parquet(stored / "links.parquet").filter(table_id="halls")["mention"].str.strip_suffix(" Annex")
    kb = (EXAMPLES / "places.csv").read_text("utf-8") + "".join(f"{name},{name}\n" for name in halls)
    assert tabel.ids(kb, "place\nAtlantis\n", "-w", stored) == ["p10"]


@pytest.mark.parametrize("backend", ["bm25f", "dense"])
def test_the_index_links_new_tables(tabel, stored, backend):
    links = tabel.link(EXAMPLES / "trips.csv", "--kb", stored / "kb", "--backend", backend)
    assert links.filter(mention="Paris")["entity_id"].to_list() == ["p01", "p02"]
    assert links.filter(mention="Jordan")["entity_id"].to_list() == ["r01"]


def test_the_model_keeps_what_it_was_taught(stored):
    """It links no annex, not even those without a decision, which the model that it started from did link."""
    before = pl.read_parquet(stored / "unadapted.parquet").filter(table_id="halls")
    assert before["entity_id"][41::2].null_count() < 5
    links = Linker(stored / "kb", models=stored / "model").link(before.select(venue="mention"))
    assert links["entity_id"][41::2].null_count() == 20
    assert links["entity_id"][::2].to_list() == links["mention"][::2].to_list()


@pytest.mark.parametrize("manifest", ["tabel-workspace.json", "kb/tabel-index.json", "model/tabel-model.json"])
def test_a_newer_format_is_refused_and_left_alone(tabel, stored, manifest):
    newer = json.dumps(json.loads((stored / manifest).read_text()) | {"format": 99})
    (stored / manifest).write_text(newer)
    assert "written by a newer tabel" in tabel.error("export", "links.csv", "-w", stored)
    assert (stored / manifest).read_text() == newer
