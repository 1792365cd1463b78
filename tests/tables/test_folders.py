import os
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from saved_files import read, workbook

from tabel_cli.tables.table import Paper

PORTS = "port,berths\nBrest,14\n"


def folder(**files):
    for name, text in files.items():
        Path("in", name).parent.mkdir(parents=True, exist_ok=True)
        Path("in", name).write_text(text)
    return read("in")


def test_other_files_in_a_folder_are_skipped_by_name(caplog):
    others = {"README.md": "| a | b |\n|-|-|\n| c | d |", "LICENSE.txt": 'a "b', "about.html": "<p>Hello"}
    others |= {"settings.json": '{"dark": true}', "pom.xml": "<project/>"}
    assert [table.id for table in folder(**others, **{"a.csv": PORTS})] == ["a"]
    assert all(f"{name}: skipped" in caplog.text for name in others)


def test_spreadsheets_beside_a_paper_are_read_unless_it_names_them():
    source = r"\documentclass{article}\begin{document}\addplot table {plots/loss.csv};\end{document}"
    documents = folder(**{"notes.tex": source, "a.csv": PORTS, "more/b.csv": PORTS, "plots/loss.csv": PORTS})
    assert [document.id for document in documents if not isinstance(document, Paper)] == ["a", "b"]


def test_namesakes_get_the_folders_or_endings_that_part_them():
    Path("in").mkdir()
    workbook("in/u.xlsx", one=[["port"], ["Cork"]])
    tables = folder(**dict.fromkeys(["2023/t.csv", "2024/t.csv", "2024/only.csv", "u.csv"], PORTS))
    assert [table.id for table in tables] == ["2023/t", "only", "2024/t", "u.csv", "u.xlsx"]


def test_a_file_name_that_is_not_utf_8(tabel):
    table, kb = os.fsdecode(b"h\xe4fen.csv"), os.fsdecode(b"k\xf6.csv")
    Path(table).write_text(PORTS)
    Path(kb).write_text("id,name\nb,Brest\n")
    assert tabel.link(table, "--kb", kb).select("table_id", "entity_id").rows() == [("h\\xe4fen", "b")]


def test_parquet_columns_of_one_name(tabel):
    pq.write_table(pa.table([["b"], ["Brest"], ["x"], ["y"]], ["id", "name", "tag", "tag"]), "t.parquet")
    (table,) = read("t.parquet")
    assert (table.headers[2:], table.rows) == (["tag", "tag"], [["b", "Brest", "x", "y"]])
    assert tabel.link("t.parquet", "--kb", "t.parquet", "--column", "name")["entity_id"].to_list() == ["b"]
    assert 'both headed "tag"' in tabel.error("index", "t.parquet", "--name-column", "tag")
