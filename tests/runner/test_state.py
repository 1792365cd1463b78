"""Nothing of an earlier command changes a later one unseen, and nothing of the user's is lost."""

import os
import shutil
import stat
import subprocess
from pathlib import Path

import openpyxl
import polars as pl
import pytest
from worlds import COMMAND

KB, TABLE = "id,name,title\na,Alder Lane,Quince\nb,Birch Road,Plum\n", "place\nAlder Lanee\n"
LINK = "t.csv", "--kb", "kb.csv"


@pytest.fixture(autouse=True)
def _files():
    Path("kb.csv").write_text(KB)
    Path("t.csv").write_text(TABLE)


def exported(tabel, *options):
    tabel("export", "out.parquet", *options)
    return pl.read_parquet("out.parquet")["entity_id"].to_list()


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_link_takes_only_the_last_kb_from_earlier_commands_and_says_so(tabel):
    assert tabel.link(*LINK, "--k", 1, "--threshold", 1, "--backend", "dense")["entity_id"].to_list() == [None]
    said = tabel("link", "t.csv").err
    assert "the last KB is used" in said
    assert "settings" not in said
    assert exported(tabel) == ["a"]
    assert "settings: the defaults" in tabel("status").out


def test_stage_commands_keep_their_settings_and_show_them(tabel):
    tabel("index", "kb.csv", "--name-column", "title")
    tabel("ingest", "t.csv")
    assert "building" not in tabel("retrieve", "--k", 3, "--kb", "kb.csv").err
    assert "settings: --k 3, --threshold 0.9" in tabel("link-rows-cols", "--threshold", 0.9).err
    assert "settings: --k 3, --threshold 0.9" in tabel("status").out


def test_no_output_replaces_an_input_however_it_is_reached(tabel):
    tabel("index", "kb.csv", "--out", "index", "-w", "other")
    Path("mine.csv").write_text("mention,entity_id\nx,a\n")
    Path("folder").mkdir()
    Path("folder/link.csv").symlink_to("../t.csv")
    Path("hard.csv").hardlink_to("t.csv")
    Path("soft.csv").symlink_to("kb.csv")
    link = "link", "folder", "--kb", "index", "--decisions", "mine.csv", "--out"
    before = {name: Path(name).read_text() for name in ("kb.csv", "mine.csv", "t.csv", "hard.csv", "soft.csv")}
    for name in before:
        assert f"{name} is an input" in tabel.error(*link, name)
    tabel(*link, "links.csv")
    for name in before:
        assert f"{name} is an input" in tabel.error("export", name)
    assert "is an input" in tabel.error("export", "tabel-work/retrieve/00000.parquet")
    assert "inside the input folder" in tabel.error("export", "folder/new.csv")
    assert {name: Path(name).read_text() for name in before} == before


def test_an_output_keeps_its_mode_and_a_link_to_it_stays(tabel):
    Path("private.csv").touch(0o600)
    Path("latest.csv").symlink_to("private.csv")
    tabel("link", *LINK, "--out", "latest.csv")
    assert stat.S_IMODE(Path("private.csv").stat().st_mode) == 0o600
    assert "Alder Lane" in Path("private.csv").read_text()


def test_a_copied_project_uses_its_own_files(tabel, monkeypatch, tmp_path_factory):
    tabel("link", *LINK)
    monkeypatch.chdir(shutil.copytree(".", tmp_path_factory.mktemp("copies") / "copy"))
    Path("t.csv").write_text("place\nBirch Road\n")
    assert exported(tabel) == ["b"]
    assert "kb.csv is an input" in tabel.error("export", "kb.csv")


@pytest.mark.parametrize(("kept", "gone", "stage"), [("t.csv", "t2.csv", "ingest"), ("kb.csv", "kb2.csv", "retrieve")])
def test_a_changed_input_shows_even_when_another_is_gone(tabel, kept, gone, stage):
    Path("t2.csv").write_text("place\nCedar Way\n")
    Path("kb2.csv").write_text("id,name\nc,Cedar Way\n")
    tabel("link", *LINK, "t2.csv", "--kb", "kb2.csv")
    Path(gone).unlink()
    Path(kept).touch()
    assert exported(tabel) == ["a", "c"]
    Path(kept).write_text(Path(kept).read_text().replace("Alder", "Elder"))
    assert tabel("status", "--json").json["stages"][stage]["stale"] == 1
    assert f"{kept} has changed" in tabel.error("export", "out.csv")


def test_an_index_whose_source_has_changed_is_refused(tabel):
    tabel("index", "kb.csv", "--out", "index", "-w", "other")
    Path("kb.csv").touch()
    tabel("link", "t.csv", "--kb", "index")
    Path("kb.csv").write_text(KB.replace("a,", "z,"))
    for command in (["link", "t.csv", "--kb", "index"], ["export", "out.csv"]):
        assert "kb.csv has changed since the index" in tabel.error(*command)
    tabel("index", "kb.csv", "--out", "index", "-w", "other")
    assert exported(tabel) == ["z"]


def test_only_the_index_command_changes_a_shared_index(tabel):
    tabel("index", "kb.csv", "--out", "index", "--name-column", "title")
    before = contents("index")
    assert "building" not in tabel("link", *LINK, "--name-column", "title").err
    assert tabel.link(*LINK)["entity_id"].to_list() == ["a"]
    assert "do not apply" in tabel.error("link", "t.csv", "--kb", "index", "--name-column", "name")
    assert contents("index") == before


def test_pipes():
    script = '"$@" link <(cat t.csv) --format csv --kb /dev/stdin --kb-format csv --out out.xlsx'
    subprocess.run(["bash", "-c", script, "bash", *COMMAND], input=KB, text=True, check=True)
    assert [cell.value for cell in openpyxl.load_workbook("out.xlsx").active[2][:2]] == ["Alder Lanee", "a"]


def test_a_file_name_that_is_not_utf_8(tabel):
    gold, decided = (Path(os.fsdecode(name)) for name in (b"caf\xe9.csv", b"d\xe9cid\xe9.csv"))
    gold.write_text("table_id,row,col,entity_id\nt,0,0,a\n")
    decided.write_text("mention,entity_id\nAlder Lanee,b\n")
    tabel("link", *LINK, "--gold", gold, "--decisions", decided)
    assert tabel("evaluate", "--json").json["inkb_accuracy"] == 100
    assert exported(tabel) == ["b"]
