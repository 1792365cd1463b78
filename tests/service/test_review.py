import io
from pathlib import Path
from random import Random

import polars as pl
import pytest
import worlds
from reviewing import KB, TABLE, serving

from tabel_cli.output.comparisons import DIFFERENT, NEAR, SAME, compared_names

ALDER, SPRINGFIELD, QUUX, LATER_SPRINGFIELD, LATER_QUUX = 0, 1, 3, 5, 6  # cells


@pytest.fixture
def client(tabel):
    tabel.ids(KB, TABLE, "--column", "place")
    with serving() as client:
        client.opened = client.open()
        yield client


def decided(changes):
    return dict(zip(changes["decided"]["cell"], changes["decided"]["id"], strict=True))


def exported(client):
    return pl.read_csv(io.BytesIO(client.call("download", name="links.csv").body))


def test_each_question_comes_once_and_the_tie_first(client):
    questions, cells = (client.opened["queue"][name] for name in ("questions", "cells"))
    assert (questions["mention"][0], questions["scope"][0], len(questions["mention"])) == ("Springfield", "row", 5)
    assert cells["question"].count(0) == 3 and cells["question"][QUUX] == cells["question"][LATER_QUUX]
    assert questions["scope"][cells["question"][QUUX]] == "text"


def test_any_series_of_changes_leaves_a_tab_with_what_is_exported(client, tabel):
    random, seen, changes = Random(0), {}, client.opened["changes"]
    for _ in range(40):
        cell, action = random.randrange(8), random.choice(["decide", "decide", "clear", "undo", "redo"])
        answers = [[cell, random.random() < 0.5, random.choice(["a", "s1", None])]] * (action == "decide")
        if action in ("decide", "clear"):
            reply = client.call("decide", since=changes["version"], answers=answers, cleared=[cell][len(answers) :])
        elif changes[f"can_{action}"]:
            reply = client.call("step", since=changes["version"], back=action == "undo")
        else:
            assert client.call("step", back=action == "undo").status == 400
            continue
        changes = reply.json
        seen = {cell: entity for cell, entity in seen.items() if cell not in changes["cleared"]} | decided(changes)
    links = exported(client).filter(status="decided")
    assert seen and seen == dict(links.select("row", "entity_id").rows())
    with serving() as restarted:
        assert decided(restarted.open()["changes"]) == seen


def test_it_follows_commands_and_refuses_a_stale_page(client, tabel):
    version = client.call("decide", answers=[[QUUX, True, "b"]], cleared=[]).json["version"]
    tabel("decisions", "--withdraw", "Quux")
    assert client.call("changes", since=version).json["cleared"] == [QUUX, LATER_QUUX]
    tabel.ids(KB, "place,count\nBirch Road,1\n", "--column", "place")
    assert client.call("changes").status == 409
    assert client.call("decide", answers=[[0, True, "a"]], cleared=[]).status == 409
    assert client.open()["queue"]["questions"]["mention"] == ["Birch Road"]


def test_only_an_entity_of_the_kb_can_be_chosen(client, tabel):
    for answer in ([ALDER, True, "Alder Lane"], [99, True, "a"], [-1, True, "a"], [10**19, True, "a"], [0, "a"], 5):
        assert client.call("decide", answers=[[QUUX, True, "b"], answer], cleared=[]).status == 400
    assert client.call("download", name="../kb.csv").status == client.call("threshold", threshold=2).status == 400
    assert tabel("decisions", "--json").json == []


def test_the_row_is_compared_with_each_candidate(tabel):
    tabel.ids(KB, "town,state\nSpringfield,Iowa\nAlder Lane,Utah\nBirch Road,Maine\n", "--column", "town")
    with serving() as client:
        client.open()
        detail, [first, second, *_] = client.call("detail", cell=0).json, client.call("evidence", cell=0).json
    assert detail["fields"][:2] == [{"attribute": "state", "header": "state", "value": "Iowa"}, {"attribute": "zip"}]
    compared = [(one["values"][:2], one["marks"]) for one in detail["candidates"][:2]]
    assert compared == [(["Iowa", "00602"], [SAME]), (["Ohio", "00501"], [DIFFERENT])]
    assert first["row"] > second["row"]


def test_the_words_that_differ_are_marked():
    pairs = [("Acme Widgit Pro 2", "Acme Widget Pro 3", []), ("München", "Munich", ["Munchen"]), ("", "Twenty One", [])]
    pairs += [("Cola 0.5 l", "Cola 500 ml", [])]
    found = compared_names([one[0] for one in pairs], [{"name": one[1], "aliases": one[2]} for one in pairs])
    marked = [[piece for piece in one["words"] if piece[1]] for one in found]
    assert marked[0] == [("Acme", SAME), ("Widget", NEAR), ("Pro", SAME), ("3", DIFFERENT)]
    assert (marked[1], found[1]["is_alias"], marked[3]) == ([("Munchen", SAME)], True, [("Cola 500 ml", SAME)])
    assert ["".join(text for text, _ in one["mention_words"]) for one in found] == [one[0] for one in pairs]


def test_learning_changes_the_model_only_for_a_held_out_gain_and_reads_no_gold(tabel):
    words = worlds.names(Random(3), 480)
    names = [" ".join(words[at : at + 3]) for at in range(0, 480, 4)]
    kb = "id,name\n" + "".join(f"e{at},{name}\n" for at, name in enumerate(names))
    # In this job, a name with one word more or less is another thing.
    kinds = [
        (f"{name} {more}", name, name.rpartition(" ")[0], name) for name, more in zip(names, words[3::4], strict=True)
    ]
    table = "name\n" + "".join(f"{own[at % 4]}\n" for at, own in enumerate(kinds))
    Path("gold.csv").write_text("table_id,row,col,entity_id\n" + "".join(f"table,{at},0,e0\n" for at in range(120)))
    before = tabel.ids(kb, table, "--gold", "gold.csv")[80:]
    with serving() as client:
        client.open()
        assert b"nothing to learn from" in client.call("learn").body
        client.call("decide", answers=[[at, True, f"e{at}"] for at in (1, 3, 5, 7)], cleared=[])
        assert not client.call("learn").json["is_adapted"] and client.call("changes").status == 200
        client.call("decide", answers=[[at, True, f"e{at}" if at % 2 else None] for at in range(80)], cleared=[])
        for _ in range(2):
            check = client.call("learn").json
            assert check["is_adapted"] and check["cells"] == 80, check
        assert client.call("changes").status == 409
        unseen = exported(client)["entity_id"][80:].to_list()
    assert unseen[::2].count(None) > before[::2].count(None) and None not in unseen[1::2]


@pytest.mark.parametrize(
    ("table", "options", "mentions"),
    [
        ("count,total\n1,2\n", (), []),
        ("place,count\nQuux Quux,1\n", ("--column", "place"), ["Quux Quux"]),
        (
            "place,count\nAlder Lane; Birch Road,1\n",
            ("--column", "place", "--split", ";"),
            ["Alder Lane", "Birch Road"],
        ),
        ("one,two,state\nAlder,Lane,Utah\n", ("--column", "one+two"), ["Alder Lane"]),
        (
            "place,state\nAlder Lane,Utah\nAlder Ln,Utah\n",
            ("--one-to-one", "--must-match", "state"),
            ["Alder Lane", "Alder Ln"],
        ),
    ],
    ids=["no mention", "no candidate", "split", "joined", "rules"],
)
def test_every_kind_of_job_can_be_reviewed(tabel, table, options, mentions):
    tabel.ids(KB, table, *options)
    tabel("report")
    with serving() as client:
        cells = range(len(client.open()["queue"]["cells"]["question"]))
        details = [client.call("detail", cell=cell).json for cell in cells]
        assert [detail["mention"] for detail in details] == mentions
        assert [len(client.call("evidence", cell=cell).json) for cell in cells] == [
            len(one["candidates"]) for one in details
        ]
        client.call("decide", answers=[[cell, False, f"s{cell + 1}"] for cell in cells], cleared=[])
        assert exported(client)["entity_id"].to_list() == ["s1", "s2"][: len(cells)]
        assert client.form(queries={"q": {"query": "Birch Road"}}).json["q"]["result"][0]["id"] == "b"
