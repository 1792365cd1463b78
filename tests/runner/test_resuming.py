"""A rerun redoes exactly what is missing, stale or damaged."""

import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from worlds import COMMAND, write_lines, write_web

from tabel_cli.locks import locked
from tabel_cli.runner.workspace import LOCK, STAGES

LINK = ("tables.jsonl", "--kb", "kb.parquet", "--shard-size", "6")
WORK = Path("tabel-work")


def redone(tabel, *options):
    err = tabel("link", *LINK, *options).err
    return {stage: int(count) for stage, count in re.findall(r"([\w-]+): (\d+) of \d+ shard", err)}


def written(folder=WORK):
    return {path: path.stat().st_mtime_ns for stage in STAGES for path in (folder / stage).glob("*.parquet")}


@pytest.fixture
def links(tabel, web):
    return tabel.link(*LINK)


def test_a_changed_setting_redoes_its_stage_and_the_later_ones(tabel, links):
    assert redone(tabel) == {}
    assert redone(tabel, "--threshold", 0.9) == {}
    assert redone(tabel, "--k", 5) == dict.fromkeys(STAGES[3:], 4)
    assert redone(tabel, "--k", 5) == {}


def test_a_changed_table_redoes_its_shard_and_a_changed_label_nothing(tabel, web, links):
    web[0]["tableData"][0][0]["surfaceLinks"][0]["target"]["title"] = "Other"
    write_lines("tables.jsonl", web)
    assert redone(tabel) == {}
    web[7]["pgTitle"] = "Another title"
    write_lines("tables.jsonl", web)
    assert tabel("status", "--json").json["stages"]["retrieve"]["stale"] == 4
    assert redone(tabel) == dict.fromkeys(STAGES[1:], 1)


def test_a_changed_kb_redoes_all_but_ingest_and_a_touched_one_nothing(tabel, links):
    Path("kb.parquet").touch()
    assert redone(tabel) == {}
    pl.read_parquet("kb.parquet").head(100).write_parquet("kb.parquet")
    assert redone(tabel) == dict.fromkeys(STAGES[1:], 4)


def test_fewer_tables_leave_no_old_shard_and_others_files_stay(tabel, web, links):
    mine = [WORK / "retrieve" / "00009.parquet", WORK / "retrieve" / "notes.txt", WORK / "kb" / "notes.txt"]
    for path in mine:
        path.write_text("mine")
    write_lines("tables.jsonl", web[:6])
    pl.read_parquet("kb.parquet").head(100).write_parquet("kb.parquet")
    assert len(tabel.link(*LINK)) == 60
    assert len(list((WORK / "disambiguate").iterdir())) == 1
    assert all(path.exists() for path in mine)


@settings(max_examples=12)
@given(harms=st.dictionaries(st.tuples(st.sampled_from(STAGES), st.integers(0, 3)), st.floats(-0.5, 0.99), max_size=4))
def test_deleted_and_truncated_shards_are_made_again_and_no_others(tabel, links, harms):
    before, harmed = written(), {WORK / stage / f"{number:05}.parquet": kept for (stage, number), kept in harms.items()}
    for path, kept in harmed.items():
        content = path.read_bytes()
        path.unlink() if kept < 0 else path.write_bytes(content[: int(kept * len(content))])
    assert_frame_equal(tabel.link(*LINK), links)
    assert {path for path, time in written().items() if time != before[path]} == harmed.keys()


def test_a_shard_damaged_inside_is_named_and_then_made_again(tabel, links):
    path = WORK / "link-rows-cols" / "00001.parquet"
    content = bytearray(path.read_bytes())
    content[30:60] = bytes(30)
    path.write_bytes(content)
    assert "00001.parquet is missing or damaged" in tabel.error("link", *LINK)
    assert_frame_equal(tabel.link(*LINK), links)


def test_a_cut_off_index_is_built_again(tabel, links):
    next((WORK / "kb").glob("*/postings.items")).write_bytes(b"")
    assert_frame_equal(tabel.link(*LINK, "--k", 49).drop("score"), links.drop("score"))


def test_a_second_run_on_one_workspace_is_refused(tabel, links):
    with locked(WORK / LOCK, ""):
        assert "another tabel run is using" in tabel.error("retrieve")


@pytest.mark.parametrize("with_inputs", [True, False])
def test_a_moved_workspace(tabel, links, monkeypatch, with_inputs):
    Path("elsewhere").mkdir()
    shutil.move(WORK, "elsewhere")
    for name in ("tables.jsonl", "kb.parquet"):
        shutil.move(name, "elsewhere") if with_inputs else Path(name).unlink()
    monkeypatch.chdir("elsewhere")
    assert "to run" not in tabel("export", "links.parquet").err
    tabel("retrieve", "--k", 49)
    tabel("export", "links.parquet")
    assert_frame_equal(pl.read_parquet("links.parquet").drop("score"), links.drop("score"))


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_a_run_that_is_ended_midway_goes_on(tabel, tmp_path, ending):
    write_web(tmp_path, 160)
    unbroken = tabel.link("tables.jsonl", "--kb", "kb.parquet", "-w", "unbroken")
    with subprocess.Popen([*COMMAND, "link", *LINK], stderr=subprocess.PIPE, text=True) as run:
        while not (WORK / "retrieve" / "00002.parquet").exists() and run.poll() is None:
            time.sleep(0.005)
        run.send_signal(ending)
        said = run.stderr.read()
    assert "Traceback" not in said
    assert ending == signal.SIGKILL or (run.returncode, "interrupted; finished work is kept" in said) == (130, True)
    before = written()
    assert 0 < tabel("status", "--json").json["stages"]["link-rows-cols"]["done"] < 27
    assert_frame_equal(tabel.link(*LINK), unbroken)
    assert before.items() <= written().items()


def test_status_shows_a_failed_shard_with_its_error_and_log(tabel, links):
    shutil.rmtree(WORK / "disambiguate")
    (WORK / "disambiguate").write_text("in the way")
    tabel.error("disambiguate")
    status = tabel("status", "--json").json
    assert status["stages"]["disambiguate"] == {"done": 0, "stale": 0, "running": 0, "failed": 1, "missing": 3}
    assert "Traceback" in Path(status["failures"][0]["log"]).read_text()
    assert "disambiguate, shard 0: " in tabel("status").out
