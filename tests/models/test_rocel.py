import json
from pathlib import Path
from random import Random

import numpy as np
import polars as pl
import pytest
import torch
from safetensors.torch import load_file
from worlds import KINDS, SYLLABLES, turl, write_lines

from tabel_cli.models.neural import loop
from tabel_cli.models.neural.encoder import Encoder
from tabel_cli.models.options import Training
from tabel_cli.models.rocel.llm import table_text
from tabel_cli.models.rocel.serialise import Mention, Serialiser

TABLE = {"title": "List of a band", "section": "", "caption": "", "headers": ["name", "region"]}


@pytest.fixture
def train(tabel, tiny_bert):
    def train(*options, out="model", status=0):
        usual = "--encoder", tiny_bert, "--epochs", 1, "--rate", 0.003, "--out", out
        return tabel("train", "rocel", *usual, *options, status=status)

    return train


@pytest.fixture
def ingested(tabel, web):
    tabel("ingest", "tables.jsonl", "--kb", "kb.parquet")


def write_case(decided_by):
    """`Orm` is a river or a band. Only the next cell of its row says which, or only the other cells of its column."""
    random, others = Random(0), {"river": SYLLABLES[:4], "band": SYLLABLES[4:8]}
    ids = [f"{name}_{kind}" for kind in others for name in ["Orm", *others[kind]]]
    pl.DataFrame({"id": ids, "name": [one.partition("_")[0] for one in ids]}).write_csv("kb.csv")
    np.save("vectors.npy", np.eye(len(ids), 32, dtype=np.float32) * 3)
    for name, count in (("train", 160), ("test", 40)):
        tables = []
        for at in range(count):
            kind = KINDS[at % 2]
            names = ["Orm", *random.sample(others[kind], 3)] if decided_by == "column" else ["Orm"]
            label = [f"{one}_{kind}" if name == "train" or one == "Orm" else "" for one in names]
            rows = [[cell, kind if decided_by == "row" else "in"] for cell in zip(names, label, strict=True)]
            tables.append(turl(f"{name}{at}", ["name", "of"], rows))
        write_lines(f"{name}.jsonl", tables)


@pytest.mark.parametrize("context", ["row", "column"])
def test_it_learns_what_only_one_context_decides_and_fails_without_it(tabel, train, context):
    write_case(context)
    accuracies = []
    for without in ([], ["--without", context]):
        tabel("ingest", "train.jsonl", "--kb", "kb.csv")
        train("--variant", "none", "--entity-vectors", "vectors.npy", "--epochs", 12, *without)
        tabel("ingest", "test.jsonl", "--kb", "kb.csv", "-w", "test")
        tabel("link-rows-cols", "--model", "model", "-w", "test")
        accuracies.append(tabel("evaluate", "--json", "-w", "test").json["inkb_accuracy"])
    assert accuracies == [100, 50]


def test_training_that_resumes_matches_an_unbroken_run(train, ingested, monkeypatch):
    train("--epochs", 2, out="unbroken")
    save = loop._save

    def stop_midway(path, notes, *state):
        save(path, notes, *state)
        if (path.stem, notes["step"]) == ("link", "9"):
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(loop, "CHECKPOINT_SECONDS", 0)
        patch.setattr(loop, "_save", stop_midway)
        train("--epochs", 2, status=130)
    assert "link: going on from step 9" in train("--epochs", 2).err
    torch.testing.assert_close(
        *(load_file(f"{name}/weights.safetensors") for name in ("model", "unbroken")), rtol=0, atol=0
    )


ABLATED = ["--variant R-C", "--variant R-S", "--variant R-SC", "--without metadata", "--without headers"]
ABLATED += ["--column-encoder attention", "--row-encoder set", "--layout one-column", "--layout cross"]
ABLATED += ["--layout multi-row", "--max-tokens 12", "--variant none"]


def test_each_variant_and_ablation_gives_a_model_of_its_own(tabel, train, ingested):
    scores = set()
    for options in ABLATED:
        train("--max-mentions", 60, *options.split())
        tabel("link-rows-cols", "--model", "model")
        scores.add(str(pl.read_parquet("tabel-work/link-rows-cols")["scores"].to_list()))
    assert len(scores) == len(ABLATED)


def test_cell_scores_carry_a_model_that_has_learned_little(tabel, train, ingested):
    accuracies = []
    for options in ([], ["--cell-scores"]):
        train("--max-mentions", 200, *options)
        tabel("link-rows-cols", "--model", "model")
        accuracies.append(tabel("evaluate", "--json").json["inkb_accuracy"])
    assert accuracies[0] < 80 < 95 < accuracies[1]


def test_column_types_from_turls_file(train, ingested, web):
    pl.read_parquet("kb.parquet").drop("types").write_parquet("kb.parquet")
    assert "needs column types" in train(status=1).err
    records = [[one["_id"], "", 0, "", "", one["processed_tableHeaders"][:1], [[]], [[one["pgTitle"]]]] for one in web]
    Path("types.json").write_text(json.dumps(records))
    train("--column-types", "types.json")


def cached():
    return np.concatenate([np.load(path)["number"] for path in Path("tabel-work/kb/vectors").glob("*/*.npy")])


def test_entities_are_encoded_when_needed_and_only_once(tabel, train, ingested):
    train("--max-mentions", 8, "--variant", "none")
    assert 0 < len(cached()) < 120
    tabel("link-rows-cols", "--model", "model")
    assert "every entity is encoded" in tabel("encode", "model").out
    assert sorted(cached()) == list(range(240))
    tabel("retrieve", "--backend", "dense", "--model", "model", "--k", 240)
    assert tabel("evaluate", "--json").json["recall_at"]["240"] == 100


def test_a_transformers_vectors_serve_the_dense_back_end(tabel, ingested, tiny_bert):
    pl.read_parquet("kb.parquet").select("id", name=pl.col("name").str.head(8)).write_parquet("kb.parquet")
    tabel("encode", "vectors", "--encoder", tiny_bert)
    tabel("retrieve", "--backend", "dense", "--model", "vectors")
    assert tabel("evaluate", "--json").json["recall_at"]["10"] > 90


def test_a_model_is_refused_where_it_does_not_fit(tabel, train, ingested):
    np.save("vectors.npy", np.ones((239, 32), np.float32))
    assert "239 vectors and the KB 240 entities" in train("--entity-vectors", "vectors.npy", status=1).err
    np.save("vectors.npy", np.ones((240, 32), np.float32))
    train("--entity-vectors", "vectors.npy", "--max-mentions", 30)
    assert "serves link-rows-cols or retrieve" in tabel.error("disambiguate", "--model", "model")
    pl.read_parquet("kb.parquet").reverse().write_parquet("kb.parquet")
    assert "use the same KB" in tabel.error("link-rows-cols", "--model", "model")


def test_a_model_that_cannot_be_loaded(train, ingested):
    Path("empty").mkdir()
    assert "give a local folder" in train("--encoder", "empty", status=1).err


@pytest.mark.parametrize("layout", ["one-row", "one-column", "cross", "multi-row"])
@pytest.mark.parametrize("limit", [8, 32])
def test_the_mention_survives_any_cut(tiny_bert, layout, limit):
    table = TABLE | {"title": "in " * 90, "rows": [["of " * 90, "river", "a " * 90]] * 5}
    encoder, mention = Encoder(tiny_bert, "cls"), Mention(table, 3, 1, "river")
    (tokens,) = Serialiser(encoder, Training(layout=layout, max_tokens=limit), [mention]).row(mention)
    assert len(tokens.ids) <= limit
    assert "[unused0] river [unused1]" in " ".join(encoder.tokenizer.convert_ids_to_tokens(tokens.ids))


@pytest.mark.parametrize(
    ("table_format", "text"),
    [
        ("text", "name: <MENTION> Orm </MENTION>; region: a<b|c"),
        ("json", '{"name": "<MENTION> Orm </MENTION>", "region": "a<b|c"}'),
        ("markdown", "| name | region |\n| --- | --- |\n| <MENTION> Orm </MENTION> | a<b\\|c |"),
        (
            "html",
            "<table><tr><th>name</th><th>region</th></tr>"
            "<tr><td><MENTION> Orm </MENTION></td><td>a&lt;b|c</td></tr></table>",
        ),
    ],
)
def test_the_language_models_table_formats(table_format, text):
    assert table_text(Mention(TABLE | {"rows": [["Orm", "a<b|c"]]}, 0, 0, "Orm"), "one-row", table_format) == text
