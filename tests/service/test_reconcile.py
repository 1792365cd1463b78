import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random
from urllib.parse import quote

import pytest
from reviewing import CODE, KB, TABLE, serving

from tabel_cli import Linker

ODD_ID = "z/1?a=b&c+d"


@pytest.fixture
def client():
    Path("kb.csv").write_text(KB)
    with serving("kb.csv") as client:
        yield client


def found(client, **query):
    return client.form(queries={"q": query}).json["q"]["result"]


def test_only_a_sure_candidate_without_a_rival_is_a_match(client):
    assert "0.2" in client.send("reconcile").json["versions"]
    [first, *others] = found(client, query="Alder Lane")
    assert (first["id"], first["match"], first["type"][0]) == ("a", True, {"id": "road", "name": "road"})
    assert 90 <= first["score"] <= 100 and not any(one["match"] for one in others)
    namesakes = found(client, query="Springfield", limit=2)
    assert {(one["id"], one["match"]) for one in namesakes} == {("s1", False), ("s2", False)}
    assert not any(one["match"] for one in found(client, query="Quux") + found(client, query=""))
    assert found(client, query="s2")[0]["id"] == "s2"
    asked = quote(json.dumps({"q": {"query": "Birkenweg"}}))
    assert client.send(f"reconcile?queries={asked}").json["q"]["result"][0]["id"] == "b"


def test_properties_and_types(client):
    for value in ("Iowa", {"id": "Q1546", "name": "Iowa"}, ["Iowa"]):
        assert found(client, query="Springfield", properties=[{"pid": "state", "v": value}])[0]["id"] == "s2"
    assert found(client, query="Springfield", properties=[{"pid": "zip", "v": 501}])[0]["id"] == "s1"
    assert {one["id"] for one in found(client, query="Springfield Road", type="town")} == {"s1", "s2"}
    assert found(client, query="Alder Lane", type=["town", "road"])[0]["id"] == "a"
    assert found(client, query="Alder Lane", type=["town", "road"], type_strict="all") == []
    assert found(client, query="Alder Lane", type="tabel:entity")[0]["match"]


def test_an_answer_depends_on_neither_its_batch_nor_other_clients(client):
    texts = ["Springfield", "Alder Ln", "Birch", "Quux", "Zelkova Sq", "Springfeld"]
    queries = [
        {"query": text, "properties": [{"pid": "state", "v": state}]} for text in texts for state in ("Ohio", "")
    ]
    alone = [found(client, **query) for query in queries]

    def batch(seed):
        chosen = Random(seed).sample(range(len(queries)), 10)
        return client.form(queries={str(at): queries[at] for at in chosen}).json

    with ThreadPoolExecutor(8) as clients:
        for results in clients.map(batch, range(16)):
            assert all(one["result"] == alone[int(at)] for at, one in results.items())
    best = Linker("kb.csv").match("Springfield", {"state": "Ohio"})
    assert alone[0][0]["score"] == pytest.approx(100 * best["score"][0], abs=0.1)


def test_suggestions(client):
    def suggested(kind, prefix):
        return [one["id"] for one in client.send(f"reconcile/suggest/{kind}?prefix={prefix}").json["result"]]

    assert suggested("entity", "sp")[:2] == ["s1", "s2"] and suggested("entity", "sp&cursor=1")[0] == "s2"
    for prefix in ("Birk", "road%20birch", "Birhc%20Road", "b"):
        assert suggested("entity", prefix)[0] == "b"
    assert suggested("entity", "") == suggested("entity", "qqqq") == []
    assert (suggested("type", "TO"), suggested("property", "zi")) == (["town"], ["zip"])


def test_extension_and_preview(client):
    assert client.send("reconcile/properties?limit=2").json["properties"][1] == {"id": "zip", "name": "zip"}
    extended = client.form(extend={"ids": ["s1", "b", "gone"], "properties": [{"id": "zip"}, {"id": "aliases"}]}).json
    assert extended["rows"] == {
        "s1": {"zip": [{"str": "00501"}], "aliases": []},
        "b": {"zip": [], "aliases": [{"str": "Birkenweg"}]},
        "gone": {"zip": [], "aliases": []},
    }
    for written in (ODD_ID, quote(ODD_ID, safe="")):
        assert b"Zelkova Square" in client.send(f"reconcile/preview?id={written}").body
    page = client.send("reconcile/preview?id=x").body.decode()
    assert "onerror" in page and CODE not in page and "<img" not in page
    assert client.send("reconcile/preview?id=gone").status == 404


def test_a_bad_request_is_told_what_is_wrong(client):
    queries = [{}, [], {"query": 1}, {"query": "a", "limit": 0}, {"query": "a", "type": [1]}, {"query": "a" * 100_001}]
    queries += [{"properties": [{"v": 1}]}, {"properties": [{"pid": "zip", "v": [[1]]}]}]
    for query in queries:
        reply = client.form(queries={"q7": query})
        assert reply.status == 400 and b"q7" in reply.body
    for reply in (
        client.send("reconcile", b"queries={"),
        client.send("reconcile", b""),
        client.form(extend={"ids": ["a"], "properties": [{"id": "height"}]}),
        client.send("reconcile/suggest/entity?cursor=-1"),
    ):
        assert reply.status == 400 and json.loads(reply.body)["error"]
    assert client.form(queries={}).json == {}
    assert client.form(extend={"ids": [], "properties": []}).json["rows"] == {}


def test_decisions_hold_and_another_kb_leaves_the_workspace_alone(tabel):
    Path("mine.csv").write_text("mention,entity_id\nQuux,b\nAlder Lane,\n")
    tabel.ids(KB, TABLE, "--column", "place", "--decisions", "mine.csv")
    with serving("kb.csv") as client:
        assert [found(client, query="quux")[0][key] for key in ("id", "score", "match")] == ["b", 100, True]
        assert not found(client, query="Alder Lane")[0]["match"]
        assert client.open()["queue"]
    before = Path("tabel-work/tabel-workspace.json").read_bytes()
    Path("fruit.csv").write_text("id,name\nb,Banana\n")
    with serving("fruit.csv") as client:
        assert not any(one["match"] for one in found(client, query="Quux"))
        assert found(client, query="Banana")[0]["id"] == "b" and "queue" not in client.call("open").json
    assert Path("tabel-work/tabel-workspace.json").read_bytes() == before
