"""Decisions belong to their KB, know their column, and can be changed."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabel_cli.runner.history import History
from tabel_cli.stages import kinds
from tabel_cli.tables.decisions import Decision

COMPANIES = "id,name\n1,Apple Inc.\n2,Microsoft\n3,Siemens\n"
TABLE = "name\nApple\nQuux\n"


def decide(lines, header="mention,entity_id", name="mine.csv"):
    Path(name).write_text(f"{header}\n{lines}\n")
    return "--decisions", name


@pytest.mark.parametrize(
    "other",
    ["id,name\n1,Banana\n2,Cherry\n", "id,name\n1,Apple\n2,Cherry\n3,Plum\n", "id,name\n1,Banana\n2,Kiwi\n3,Siemens\n"],
)
def test_they_never_apply_to_another_kb_under_the_same_name_and_come_back_with_their_own(tabel, other):
    assert tabel.ids(COMPANIES, TABLE, *decide("Quux,1\nApple,")) == [None, "1"]
    tabel.ids(other, TABLE)
    assert "decided" not in tabel.links["status"]
    assert tabel("decisions", "--json").json == []
    assert len(tabel("decisions", "--all-kbs", "--json").json) == 2
    assert tabel.ids(COMPANIES, TABLE) == [None, "1"]


def test_they_survive_edits_and_moves_of_their_kb(tabel):
    tabel.ids(COMPANIES, TABLE, *decide("Quux,1"))
    grown = "id,name\n" + "".join(f"n{at},Firm {at}\n" for at in range(20)) + "3,Siemens\n2,Microsoft\n1,Pear Ltd\n"
    assert tabel.ids(grown, "name\nQuux\n") == ["1"]
    Path("moved.csv").write_text(grown.replace("2,Microsoft\n", ""))
    assert tabel.link("table.csv", "--kb", "moved.csv")["entity_name"].to_list() == ["Pear Ltd"]
    Path("moved.csv").write_text(grown.replace("1,Pear Ltd\n", ""))
    assert 'no longer has, such as "1"' in tabel("export", "links.csv").err


def test_a_file_given_again_replaces_its_earlier_lines_even_after_a_move(tabel, monkeypatch):
    tabel.ids(COMPANIES, TABLE, *decide("Apple,3", name="older.csv"))
    assert tabel.ids(COMPANIES, TABLE, *decide("Quux,1\nApple,2")) == ["2", "1"]
    monkeypatch.chdir(shutil.copytree(".", Path("..", Path.cwd().name + "-copy")))
    assert tabel.ids(COMPANIES, TABLE, *decide("Other,1")) == ["3", None]


def test_the_latest_wins_whatever_its_scope(tabel):
    table, header = "name,n\nQuux,1\nQuux,2\n", "mention,entity_id,row_text"
    assert tabel.ids(COMPANIES, table, *decide("Quux,1,Quux | 1", header, "a.csv")) == ["1", None]
    assert tabel.ids(COMPANIES, table, *decide("Quux,2,", header, "b.csv")) == ["2", "2"]
    assert tabel.ids(COMPANIES, table, "--decisions", "a.csv") == ["1", "2"]


@pytest.mark.parametrize("column", ["Seller", "1"])
def test_one_of_two_equal_texts_in_a_row(tabel, column):
    given = decide(f"Quux,2,Quux | Quux,{column}", "mention,entity_id,row_text,column")
    assert tabel.ids(COMPANIES, "buyer,seller\nQuux,Quux\nSiemens,Quux\n", *given) == [None, "2", "3", None]


def test_they_are_listed_withdrawn_and_brought_back(tabel):
    tabel.ids(COMPANIES, TABLE, *decide("Quux,3\nApple,2"))
    assert "Siemens" in tabel("decisions").out
    tabel("decisions", "--withdraw", "quux")
    assert tabel.ids(COMPANIES, TABLE) == ["2", None]
    tabel("decisions", "--undo")
    assert tabel.ids(COMPANIES, TABLE) == ["2", "3"]
    Path("left.json").write_text(tabel("decisions", "--withdraw-number", 2, "--json").out)
    assert tabel.ids(COMPANIES, "name\nQuux\n", "--decisions", "left.json", "-w", "new") == ["3"]
    assert 'no decision for "Pear"' in tabel.error("decisions", "--withdraw", "Pear")
    assert "no change to redo" in tabel.error("decisions", "--redo")
    assert tabel("decisions", "--withdraw-all").out == "no decisions\n"


def test_a_links_file_and_an_empty_folder_are_refused(tabel):
    tabel.ids(COMPANIES, TABLE)
    tabel("export", "links.csv")
    Path("empty").mkdir()
    assert "this is a links file" in tabel.error("link-rows-cols", "--decisions", "links.csv")
    assert "empty: the folder holds no" in tabel.error("link-rows-cols", "--decisions", "empty")


def test_a_new_decision_or_threshold_loads_no_model(tabel, monkeypatch):
    tabel.ids(COMPANIES, "name\nMicrosft\nQuux\n")
    assert tabel.links["entity_id"][0] == "2"
    monkeypatch.setattr(kinds, "_load", None)
    assert tabel.link("table.csv", "--threshold", 1, *decide("Quux,3"))["entity_id"].to_list() == [None, "3"]


def test_appends_from_many_threads_and_a_line_cut_off_by_a_crash():
    history = History(Path("history.jsonl"))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda at: History(history.path).add([Decision(f"m{at}", "1")]), range(40)))
    with history.path.open("ab") as file:
        file.write(b'{"add": [{"ori')
    assert len(history.current()) == 40
    history.add([Decision("last", None)])
    assert (len(history.current()), history.current()[-1].mention) == (41, "last")


@given(actions=st.lists(st.sampled_from(["undo", "redo"]) | st.tuples(st.sampled_from("ab"), st.sampled_from("12-"))))
def test_undo_and_redo_walk_the_history(actions):
    history, states, at = History(Path("history.jsonl")), [{}], 0
    history.path.unlink(missing_ok=True)
    for action in actions:
        if action in ("undo", "redo"):
            to = min(max(at + (1 if action == "redo" else -1), 0), len(states) - 1)
            assert getattr(history, action)() == (to != at)
            at = to
        else:
            (history.withdraw if action[1] == "-" else history.add)([Decision(*action)])
            state = {text: entity for text, entity in (states[at] | dict([action])).items() if entity != "-"}
            states, at = [*states[: at + 1], state], at + 1
    assert {one.mention: one.entity_id for one in history.current()} == states[at]
