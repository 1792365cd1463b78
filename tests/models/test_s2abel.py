import json
import shutil
from pathlib import Path

import polars as pl
import pytest

from tabel_cli.kb.index import Index
from tabel_cli.models.neural.encoder import Encoder
from tabel_cli.papers.s2abel.inputs import LAYOUTS, Inputs

KINDS = ["s2abel-ctc", "s2abel-asm", "s2abel-dr", "s2abel-ed"]


def test_no_field_is_cut_away(tiny_bert):
    fields = {name: [20 + at] * (900 if at % 2 else 2) for at, name in enumerate(LAYOUTS["asm"])}
    tokens = Inputs(Encoder(tiny_bert, "mean"), None, 64).sequence("asm", fields)
    assert len(tokens.ids) == 64
    assert all(pair in zip(*tokens, strict=True) for pair in ((20 + at, at) for at in range(len(fields))))


def test_the_four_models_train_and_fill_their_slots(tabel, science, tiny_bert):
    tabel("ingest", science / "papers", "--kb", science / "kb")
    for kind in KINDS:
        options = "--encoder", tiny_bert, "--max-tokens", 96, "--rate", 0.005, "--negatives", 6
        options += "--epochs", 30 if kind == "s2abel-ctc" else 3
        assert "validation loss" in tabel("train", kind, *options, "--fold", "nli", "--out", kind).err
    models = [word for kind in KINDS for word in ("--model", kind)]
    metrics = tabel("evaluate", "--fold", "nli", "--stage", "disambiguate", *models, "--json").json
    assert metrics["typing_micro_f1"] > 95
    assert metrics["backends"]["dense"]["50"] > 95
    assert len(tabel.link(science / "papers", *models)) > 200
    assert "was trained on" in tabel.error("evaluate", "--fold", "qa", *models)


@pytest.fixture
def train(tabel, science, tiny_bert):
    """On copies of the papers and the KB, which a test may change first."""
    shutil.copytree(science, ".", dirs_exist_ok=True)

    def train(kind, epochs):
        tabel("ingest", "papers", "--kb", "kb")
        options = "--encoder", tiny_bert, "--max-tokens", 64, "--rate", 0.005, "--negatives", 3, "--epochs", epochs
        tabel("train", kind, *options, "--fold", "nli", "--out", "model")

    return train


def test_the_source_matcher_learns_which_source_the_labels_favour(tabel, train):
    labels = Path("papers/attributed_source.jsonl")
    pl.read_ndjson(labels).with_columns(attributed_source=[3]).write_ndjson(labels)
    train("s2abel-asm", 4)
    metrics = tabel("evaluate", "--fold", "nli", "--gold-types", "--model", "model", "--json").json
    assert metrics["source_accuracy"] == 100


def test_the_disambiguator_learns_to_tell_an_entity_from_its_twin(tabel, train):
    """The twins are never right, and come first in the KB."""
    for path in Path("kb").iterdir():
        records = json.loads(path.read_text())
        twins = [one | {"url": one["url"] + "-twin", "description": "A river."} for one in records]
        path.write_text(json.dumps(twins + records))
    train("s2abel-ed", 20)
    tabel("disambiguate", "--model", "model")
    best = pl.read_parquet("tabel-work/disambiguate")["candidates"].list.first().drop_nulls()
    ids = Index.open(Path("tabel-work/kb")).take(best.to_numpy(), ["id"])["id"]
    assert len(ids) > 200
    assert not ids.str.ends_with("-twin").any()
