"""What each release stored must open whole. The files that it was made from are gone."""

import json
import shutil
from pathlib import Path

import polars as pl
import pytest
from stored.write import write_inputs
from worlds import EXAMPLES

from tabel_cli import Linker
from tabel_cli.kb import embedding, index

ANSWERS = ["table_id", "row", "col", "mention", "entity_id", "status"]


@pytest.fixture(params=["format-1", "format-2"])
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


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_an_index_of_format_1_is_completed_in_the_cache_and_links_as_a_new_one(monkeypatch, tmp_path):
    kb, cache = shutil.copytree(Path(__file__).parent / "format-1" / "kb", Path("kb")), tmp_path / "cache"
    monkeypatch.setattr(index, "cache_folder", lambda: cache)
    write_inputs(Path("inputs"))
    before, tables = contents(kb), ["inputs/trips.csv", "inputs/halls.csv"]
    old = Linker(kb)
    monkeypatch.setattr(embedding, "SHIPPED", old.index.folder)  # the fixture's is cut down
    monkeypatch.setattr(embedding, "embedding_digest", lambda folder: old.index.embedding_digest)
    new = Linker("inputs/places.csv")
    assert old.link(tables).equals(new.link(tables))
    assert contents(kb) == before

    added, built = contents(cache / "indexes" / old.index.digest), contents(new.index.folder)
    lacking = built.keys() - contents(old.index.folder).keys()
    assert {"tokens.records", "held.records"} <= {path.name for path in lacking}
    assert {path: added[path] for path in lacking} == {path: built[path] for path in lacking}
    monkeypatch.delattr(index.Index, "write_readings")  # a later run must not need it
    assert Linker(kb).link(tables).equals(new.link(tables))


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
