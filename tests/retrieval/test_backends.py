import math
from pathlib import Path
from random import Random

import numpy as np
import polars as pl
import pytest
from worlds import names, turl, write_lines

from tabel_cli.kb import vectors
from tabel_cli.kb.inputs import KBInput
from tabel_cli.kb.postings import FIELD_WEIGHTS, K1, B
from tabel_cli.kb.store import current_index
from tabel_cli.kernels import Lists
from tabel_cli.retrieval import bm25f
from tabel_cli.retrieval.interleave import interleave


def by_the_formula(documents, query):
    """Lucene's combined fields: weighted counts and lengths, and each word's highest document frequency in a field."""
    lengths = [sum(weight * len(one[field]) for field, weight in FIELD_WEIGHTS.items()) for one in documents]
    scores = [0.0] * len(documents)
    for word in query:
        holders = max(sum(word in one[field] for one in documents) for field in FIELD_WEIGHTS)
        idf = math.log(1 + (len(documents) - holders + 0.5) / (holders + 0.5))
        for at, one in enumerate(documents):
            count = sum(weight * one[field].count(word) for field, weight in FIELD_WEIGHTS.items())
            scores[at] += idf * count / (count + K1 * (1 - B + B * lengths[at] / np.mean(lengths)))
    return scores


def test_bm25f_against_its_formula():
    random = Random(0)
    words = [name.lower() for name in names(random, 30)]
    sizes = {"name": (1, 3), "aliases": (4, 5), "description": (0, 12)}
    documents = [
        {field: random.choices(words, k=random.randint(*size)) for field, size in sizes.items()} for _ in range(60)
    ]
    pl.DataFrame(documents).select(pl.all().list.join(" ")).with_row_index("id").write_csv("kb.csv")
    queries = [random.choices([*words, "unknown"], k=random.randint(1, 4)) for _ in range(30)]
    index = current_index(KBInput((Path("kb.csv"),)), Path("index"))
    found, scores = bm25f.search(index, pl.Series(map(" ".join, queries)), 10)
    for at, query in enumerate(queries):
        right, own = np.array(by_the_formula(documents, query)), slice(*found.starts[at : at + 2])
        assert scores[own] == pytest.approx(np.sort(right[right > 0])[::-1][:10], rel=1e-5)
        assert scores[own] == pytest.approx(right[found.items[own]], rel=1e-5)


@pytest.mark.parametrize("place", ["row", "header", "title"])
def test_the_query_uses_the_context(tabel, place):
    others = names(Random(0), 40)
    pl.DataFrame({"name": [f"Orm {other}" for other in others]}).with_row_index("id").write_csv("kb.csv")
    context = dict.fromkeys(("row", "header", "title"), "") | {place: others[33]}
    write_lines("t.jsonl", [turl("t", [context["header"]], [[("Orm", ""), context["row"]]], context["title"])])
    assert tabel.link("t.jsonl", "--kb", "kb.csv", "--k", 1)["best_id"].to_list() == ["33"]


def test_a_code_finds_the_name_that_has_its_letters(tabel):
    tabel.ids("id,name\nt,Texas\nn,Tennessee\no,Ohio\n", "state\nTX\n")
    assert tabel.links["best_id"].to_list() == ["t"]


def test_dense_finds_what_shares_no_word(tabel):
    tabel.ids("id,name\nb,banana\nc,automobile\np,piano\n", "thing\ncar\n", "--backend", "dense", "--k", 1)
    assert tabel.links["best_id"].to_list() == ["c"]


def test_a_large_kb_gets_a_compressed_vector_index(monkeypatch):
    monkeypatch.setattr(vectors, "EXACT_UP_TO", 1000)
    points = np.random.default_rng(0).normal(size=(5000, 32)).astype(np.float32)
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    vectors.write_vector_index(points, Path("v.faiss"))
    assert Path("v.faiss").stat().st_size < points.nbytes / 3
    assert (vectors.VectorIndex(points, Path("v.faiss")).search(points[:200], 1).items == np.arange(200)).mean() > 0.95


def test_back_ends_take_turns_and_a_repeat_loses_its_turn():
    first, second = Lists.padded(np.array([[1, 2, 3], [-1, -1, -1]])), Lists.padded(np.array([[1, 4, 5], [7, -1, -1]]))
    assert interleave([first, second], 4).series("").to_list() == [[1, 2, 4, 3], [7]]
