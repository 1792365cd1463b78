import secrets
import subprocess
from pathlib import Path
from random import Random

import numpy as np
import polars as pl
import pytest
import servers
from polars.testing import assert_frame_equal
from worlds import COMMAND, names, write_web

from tabel_cli.kb.inputs import KBInput
from tabel_cli.kb.store import current_index
from tabel_cli.retrieval import bm25f, elasticsearch

pytestmark = pytest.mark.services
LINK = ["tables.jsonl", "--kb", "kb.parquet", "--backend", "elasticsearch"]


@pytest.fixture(scope="module")
def started():
    with servers.OpenSearch() as server:
        yield server


@pytest.fixture
def server(started, monkeypatch):
    monkeypatch.setenv("TABEL_ES_URL", started.url)
    monkeypatch.setenv("TABEL_ES_PREFIX", secrets.token_hex(4))
    return started


def local_index(name="kb.parquet"):
    return current_index(KBInput((Path(name),)), Path("index"))


def test_its_top_10_is_the_in_process_one(server):
    random = Random(0)
    words = names(random, 300)

    def texts(count, most):
        return [" ".join(random.choices(words, k=random.randint(1, most))) for _ in range(count)]

    kb = {"name": texts(2000, 3), "aliases": texts(2000, 2), "description": texts(2000, 15)}
    pl.DataFrame(kb).with_row_index("id").write_csv("kb.csv")
    index, queries = local_index("kb.csv"), pl.Series(texts(200, 3))
    elasticsearch.ensure_indexed(index)
    ours, theirs = bm25f.search(index, queries, 10)[0], elasticsearch.search(index, queries, 10)
    assert np.mean(ours.among(theirs)) >= 0.95


def test_it_links_and_a_changed_kb_gets_a_new_index(tabel, server, web):
    tabel.link(*LINK)
    assert tabel("evaluate", "--json").json["accuracy"] > 97
    pl.read_parquet("kb.parquet").reverse().write_parquet("kb.parquet")
    assert tabel("evaluate", "--json").json["accuracy"] > 97


def test_query_syntax_and_very_long_mentions_are_text(tabel, server):
    table = "place\nalder AND (lane*~\n" + " ".join(names(Random(0), 3000)) + "\n+++\n"
    options = "--backend", "elasticsearch", "--column", "place"
    tabel.ids("id,name\na,Alder Lane\nb,Birch Road\n", table, *options)
    assert tabel.links["best_id"].to_list() == ["a", None, None]


def test_a_half_built_index_is_finished(tabel, server, web):
    links, name = tabel.link(*LINK), elasticsearch.index_name(local_index())
    server.ask("POST", f"/{name}/_delete_by_query?refresh=true", {"query": {"range": {"number": {"gte": 100}}}})
    assert tabel.link(*LINK, "-w", "again")["entity_id"].equals(links["entity_id"])


def test_anothers_index_is_left_alone(tabel, server, web):
    name = elasticsearch.index_name(local_index())
    server.ask("PUT", f"/{name}/_doc/1?refresh=true", {"mine": 1})
    assert "that tabel did not create" in tabel.error("link", *LINK)
    assert server.ask("GET", f"/{name}/_count").json()["count"] == 1


def test_a_server_stopped_midway(tabel, server, tmp_path):
    write_web(tmp_path, 160)
    unbroken = tabel.link(*LINK, "-w", "unbroken")
    with subprocess.Popen([*COMMAND, "link", *LINK, "--shard-size", "4"], stderr=subprocess.PIPE, text=True) as run:
        servers.wait_for(Path("tabel-work/retrieve/00001.parquet").exists)
        server.stop()
        said = run.stderr.read()
    server.start()
    assert (run.returncode, "run again once the server is up" in said, "Traceback" in said) == (1, True, False)
    assert_frame_equal(tabel.link(*LINK, "--shard-size", 4), unbroken)
