import csv
import datetime
from pathlib import Path

import openpyxl
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from saved_files import read

from tabel_cli.output import flat
from tabel_cli.tables.sheets.formulas import guarded

KB = "id,name\n007,Alder Lane\nf,=1+1\nb,Birch Road\n"
TABLE = "Deliveries\n\nplace;zip\n alder lane ;00982\nQuux Street;1,50\n=1+1;\n"


@pytest.fixture
def linked(tabel):
    assert tabel.ids(KB, TABLE, "--column", "place") == ["007", None, "f"]


def test_the_links_file(tabel, linked):
    tabel("export", "links.csv")
    links = pl.read_csv("links.csv", infer_schema=False)
    assert links.columns == [
        "table_id",
        "row",
        "col",
        "mention",
        "entity_id",
        "entity_name",
        "score",
        "best_id",
        "status",
    ]
    assert links.row(0)[:6] == ("table", "0", "0", " alder lane ", "007", "Alder Lane")


def test_the_users_csv_keeps_every_value(tabel, linked):
    tabel("export", "mine.csv", "--layout", "table")
    rows = list(csv.reader(Path("mine.csv").read_text(encoding="utf-8-sig").splitlines(), delimiter=";"))
    assert rows[:2] == [["Deliveries"], ["place", "zip", "place_entity_id", "place_entity_name", "place_score"]]
    assert [row[:3] for row in rows[2:]] == [
        [" alder lane ", "00982", "007"],
        ["Quux Street", "1,50", ""],
        ["'=1+1", "", "f"],
    ]


@pytest.mark.parametrize("layout", ["table", "links", "candidates"])
def test_code_stays_text_in_a_workbook(tabel, linked, layout):
    tabel("export", "out.xlsx", "--layout", layout)
    cells = [cell for row in openpyxl.load_workbook("out.xlsx").active for cell in row]
    assert [cell.data_type for cell in cells if cell.value == "=1+1"] == ["s", "s"]
    assert "007" in [cell.value for cell in cells]


@pytest.mark.parametrize("layout", ["table", "links", "candidates", "semtab"])
def test_code_stays_text_in_csv(tabel, layout):
    tabel.ids("id,name\n@a,=1+1\n-7,Alder Lane\n", "+place\n=1+1\nAlder Lane\n", "--column", "+place")
    tabel("export", "out.csv", "--layout", layout)
    cells = {cell for row in csv.reader(Path("out.csv").read_text(encoding="utf-8-sig").splitlines()) for cell in row}
    assert {cell for cell in cells if cell.startswith(tuple("=+-@"))} == {"-7"}
    assert "@a" in {cell for row in read("out.csv", header_row=0)[0].rows for cell in row}


@pytest.mark.parametrize("text", ["-7", "+3.5", "-1,50", "-2e5", "-5%", "-$3", "-", "a=b", "'tis", "007"])
def test_numbers_and_plain_texts_are_left_alone(text):
    assert guarded(text) == text


@given(st.lists(st.text("'=+-@ \t\r\n1a.", max_size=5), min_size=1))
def test_any_text_reads_back_from_csv(texts):
    flat.write(Path("out.csv"), iter([pl.DataFrame({"name": texts, "id": "x"})]))
    assert [row[0] for row in read("out.csv", header_row=1)[0].rows] == texts
    with Path("out.csv").open(newline="") as stream:
        assert [row[0] for row in csv.reader(stream)][1:] == list(map(guarded, texts))


def test_the_users_workbook_keeps_its_types_formats_and_formulas(tabel):
    Path("kb.csv").write_text(KB)
    book, day = openpyxl.Workbook(), datetime.datetime(2024, 5, 1)
    for row in (["place", "day", "count", "twice"], ["Birch Road", day, 3, "=C2*2"], [], ["Alder Lane", day, 4]):
        book.active.append(row)
    book.active["C2"].number_format = "0.00"
    book.create_sheet("more").append(["place"])
    book["more"].append(["Alder Lane"])
    book.save("orders.xlsx")
    tabel("link", "orders.xlsx", "--kb", "kb.csv", "--out", "linked.xlsx")
    first, second = openpyxl.load_workbook("linked.xlsx")
    assert [cell.value for cell in first[2]][:6] == ["Birch Road", day, 3, "=C2*2", "b", "Birch Road"]
    assert (first["C2"].number_format, first["E4"].value, second["B2"].value) == ("0.00", "007", "007")


def test_runners_up_and_semtab_answers(tabel):
    tabel.ids("id,name\na,Alder Lane\nb,Alder Road\n", "place\nAlder Road\nQuux\n")
    tabel("export", "all.csv", "--layout", "candidates")
    assert pl.read_csv("all.csv").select("row", "rank", "entity_id").rows() == [(0, 1, "b"), (0, 2, "a")]
    tabel("export", "cea.csv", "--layout", "semtab")
    assert Path("cea.csv").read_text() == "table,1,0,b\n"


def test_explain_credits_the_row_for_a_tie_that_it_breaks(tabel):
    tabel.ids("id,name,zip\na,Neustadt,00417\nb,Neustadt,00982\n", "town,zip\nNeustadt,00982\n")
    right, wrong = tabel("explain", "table", 0, "town", "--json").json["candidates"]
    assert (right["id"], right["name"]) == ("b", "Neustadt")
    gaps = {group: value - wrong["evidence"][group] for group, value in right["evidence"].items()}
    assert max(gaps, key=gaps.get) == "row"
    assert "Neustadt" in tabel("explain", "table", 0, 0).out
    assert "is no mention" in tabel.error("explain", "table", 5, 0)


def test_explain_and_the_report_give_the_row_as_the_spreadsheet_numbers_it(tabel, linked):
    assert tabel("explain", "table", 2, 0, "--json").json["sheet_row"] == 6
    assert "in row 4 of the spreadsheet" in " ".join(tabel("explain", "table", 0, 0).out.split())
    tabel("report", "review.html")
    assert '[2,6,["=1+1"' in Path("review.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("option", "remedy"),
    [("--kb", "with --kb-encoding"), ("--decisions", "save it as UTF-8"), ("--gold", "save it as UTF-8")],
)
def test_an_encoding_error_names_only_an_option_that_applies(tabel, linked, option, remedy):
    Path("other.csv").write_text("mention,entity_id\nSète,007\n", encoding="cp1252")
    assert tabel.error("link", "table.csv", option, "other.csv").strip().endswith(remedy)
