"""The recipe for all that tabel ships, run whole on a small invented world."""

import gzip
import json
import shutil
from random import Random

import numpy as np
import polars as pl
import pytest
import worlds

from tabel_cli import Linker
from tabel_cli.kb.embedding import Embedding
from tabel_cli.kb.profiles import Profiler
from tabel_cli.kernels import Lists, frozen, starts_of
from tabel_cli.models.builtin import lexicon
from tabel_cli.text.names import key_of
from tabel_cli.text.numbers import UNITS_FILE
from tabel_cli.training.recipe import tables
from tabel_cli.training.recipe.__main__ import PARTS, rebuild


def write_wiki(folder):
    """The web tables, and their KB with what Wikipedia's also has: aliases, popularity and prose."""
    (folder / "kb").mkdir(parents=True)
    (folder / "train").mkdir()
    web = worlds.write_web(folder, count=36)  # the recipe parts them by their titles
    worlds.write_lines(folder / "tables.jsonl", (one | {"pgTitle": f"{one['pgTitle']} {one['_id']}"} for one in web))
    (folder / "train" / "tables.jsonl.gz").write_bytes(gzip.compress((folder / "tables.jsonl").read_bytes()))
    kb, random = pl.read_parquet(folder / "kb.parquet"), Random(0)
    words = [word.lower() for word in worlds.names(random, 300)]
    people = [f"{first} {last}" for first in worlds.names(random, 6) for last in worlds.names(random, 8)]
    others = pl.DataFrame({"name": people + worlds.names(Random(2), 130)}).with_columns(id="name", types=["person"])
    kb = pl.concat([kb, others], how="diagonal")
    prose = pl.Series([" ".join(random.sample(words, 3)) for _ in range(len(kb))])
    kb.with_columns(
        description=pl.concat_str("description", prose, separator=". ", ignore_nulls=True),
        aliases=pl.concat_list(pl.col("name").str.to_lowercase() + " limited"),
        popularity=pl.int_range(pl.len()) % 12,
    ).write_parquet(folder / "kb" / "0.parquet")


def write_list(folder, seed):
    """The last ten of the table's names are not listed."""
    folder.mkdir(parents=True)
    names = worlds.names(Random(seed), 40)
    pl.DataFrame({"id": names[:30], "name": names[:30]}).write_csv(folder / "kb.csv")
    pl.DataFrame({"name": names}).write_csv(folder / "table.csv")
    pl.DataFrame({"row": range(40), "col": 0, "entity_id": names[:30] + [None] * 10}).write_csv(folder / "gold.csv")
    return names[:30] + [None] * 10


@pytest.fixture(scope="module")
def rebuilt(tmp_path_factory, science, tiny_bert):
    folder = tmp_path_factory.mktemp("recipe")
    data, size = folder / "data", tables.Size(str(tiny_bert), lists=6, contrasts=3, catalogues=1, look_ups=30)
    write_wiki(data / "wiki")
    write_list(data / "lists" / "fit" / "made-up", 3)
    (data / "names" / "fit").mkdir(parents=True)
    shutil.copytree(science / "kb", data / "sci" / "kb")
    shutil.copytree(science / "papers", data / "sci" / "labelled")
    for part in PARTS:
        rebuild(part, data, folder / "work", folder / "out", size)
    return folder / "out"


def test_the_units_are_the_shipped_ones(rebuilt):
    assert json.loads((rebuilt / "text" / UNITS_FILE.name).read_bytes()) == json.loads(UNITS_FILE.read_bytes())


def test_the_lexicon_counts_names_and_the_aliases_that_are_not_held_out(rebuilt):
    found = lexicon.lexicon(rebuilt / "text" / lexicon.FILE.name)
    river, limited = found.words.find(np.array([key_of("river"), key_of("limited")], np.uint64))
    assert river[[lexicon.IN_NAMES, lexicon.IN_PROSE]] == pytest.approx(np.log1p([60, 60]), abs=1 / 32)
    assert limited[lexicon.ADDED_IN_ALIASES] == pytest.approx(np.log1p(418 * 4 / 5), abs=1 / 32)


def test_the_model_for_tables_links_new_ones(rebuilt, tmp_path):
    last = worlds.write_web(tmp_path, count=44)[36:]
    worlds.write_lines("new.jsonl", last)
    links = Linker(tmp_path / "kb.parquet", models=rebuilt / "tables").link("new.jsonl")
    gold = [row[0]["surfaceLinks"][0]["target"]["title"] for table in last for row in table["tableData"]]
    right = links["entity_id"].eq_missing(pl.Series([None if at % 10 == 9 else one for at, one in enumerate(gold)]))
    assert right.mean() > 0.85
    answers = write_list(tmp_path / "list", 4)
    links = Linker(tmp_path / "list" / "kb.csv", models=rebuilt / "tables").link(tmp_path / "list" / "table.csv")
    assert links["entity_id"].eq_missing(pl.Series(answers)).mean() > 0.85


def test_the_model_for_papers_links_them(rebuilt, science):
    links = Linker(science / "kb", models=rebuilt / "papers").link(science / "papers")
    is_new = links["mention"].str.contains("(ours)", literal=True)
    assert links.filter(is_new)["entity_id"].is_null().mean() > 0.9
    assert (
        links.filter(~is_new).select(pl.col("mention").str.starts_with(pl.col("entity_name")).sum()).item() > 0.9 * 180
    )


def test_the_embedding_keeps_like_texts_together(rebuilt):
    found = Embedding(rebuilt / "embedding")
    texts = Lists(starts_of([2, 2, 1]), frozen([0, 1, 0, 2, 3], np.int32))
    one, alike, other = found.embed(texts, found.pieces(pl.Series(["kobaru", "river", "band", "zelimo"]))).astype(int)
    assert one @ alike > one @ other


def test_the_profiles_part_the_kinds_of_entity(rebuilt):
    index = Linker(rebuilt.parent / "data" / "wiki" / "kb").index
    kb, kinds = index.entities, index.take(np.arange(len(index)), ["types"])["types"].list.first().to_numpy()
    profiles = Profiler.load(rebuilt / "embedding").of_entities(kb.description_vectors, kb.name_vectors).astype(int)
    distances, is_same = ((profiles[:, None] - profiles) ** 2).sum(axis=2), kinds[:, None] == kinds
    assert distances[is_same].mean() < 0.8 * distances[~is_same].mean()
