"""A workbook comes back as it went in, plus the new columns."""

import datetime
import re
import zipfile
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.chart import BarChart, Reference
from openpyxl.worksheet.table import Table
from python_calamine import CalamineWorkbook
from saved_files import Shown, Tab, rewrite, workbook

from tabel_cli.output.workbook import NewSheet, write_workbook

PORTS = [["port", "berths"], ["Brest", 14], ["Cork", 9]]
LINKED = [
    ("port", "berths", "port_entity_id", "port_entity_name"),
    ("Brest", 14, "b", "Brest"),
    ("Cork", 9, "c", "Cork"),
]


@pytest.fixture
def extend(tabel):
    def extend(name="in.xlsx", **how):
        Path("kb.csv").write_text("id,name\nb,Brest\nc,Cork\n")
        tabel("link", name, "--kb", "kb.csv", "--column", "port", "--out", "out.xlsx")
        return openpyxl.load_workbook("out.xlsx", **how)

    return extend


def values(sheet, width=4):
    return [row[:width] for row in sheet.values]


def test_formulas_keep_their_values_and_all_other_parts_their_bytes(extend):
    book = openpyxl.load_workbook(
        workbook("in.xlsx", one=[*PORTS[:2], ['="Cork"', "=3*3"]], old=Tab(PORTS, hidden=True))
    )
    chart = BarChart()
    chart.add_data(Reference(book["one"], 2, 2, 2, 3))
    book["one"].add_chart(chart, "H2")
    book.save("in.xlsx")
    cached = {
        '<c r="A3"><f>"Cork"</f>': '<c r="A3" t="str"><f>"Cork"</f><v>Cork</v>',
        "<f>3*3</f>": "<f>3*3</f><v>9</v>",
    }
    rewrite(
        "in.xlsx",
        lambda _, text: re.sub(
            r"(<c r=.A3.>)?<f>.*?</f>(<v ?/>|<v></v>)", lambda f: cached[f[0].removesuffix(f[2])], text
        ),
    )
    assert values(extend(data_only=True)["one"]) == LINKED
    assert extend()["one"]["B3"].value == "=3*3"
    before, after = zipfile.ZipFile("in.xlsx"), zipfile.ZipFile("out.xlsx")
    assert [part for part in before.namelist() if before.read(part) != after.read(part)] == ["xl/worksheets/sheet1.xml"]


def test_new_columns_follow_the_last_value_and_are_visible(extend):
    book = openpyxl.load_workbook(workbook("in.xlsx", one=PORTS))
    for cell in ("C2", "E1", "Z2", "XFD3"):
        book["one"][cell].number_format = "yyyy-mm-dd"
    book["one"].column_dimensions.group("C", "K", hidden=True)
    book.save("in.xlsx")
    sheet = extend()["one"]
    assert [tuple(cell.value for cell in row) for row in sheet["A1:D3"]] == LINKED
    assert (sheet["E2"].number_format, sheet["Z2"].number_format) == ("General", "yyyy-mm-dd")
    assert [(one.min, one.max, one.hidden) for one in sheet.column_dimensions.values()] == [
        (3, 5, False),
        (6, 11, True),
    ]


def test_a_filter_or_a_table_takes_the_new_columns_in(extend):
    book = openpyxl.load_workbook(workbook("in.xlsx", one=PORTS, two=PORTS))
    book["one"].auto_filter.ref = "A1:B3"
    book["two"].add_table(Table(displayName="Ports", ref="A1:B3"))
    book.save("in.xlsx")
    one, two = extend()
    assert (one.auto_filter.ref, two.tables["Ports"].ref) == ("A1:E3", "A1:E3")
    assert two.tables["Ports"].column_names == [cell.value for cell in two[1]]


def test_a_sheet_as_other_programs_write_it(extend):
    def change(part, text):
        if "worksheets/sheet" not in part:
            return text
        return re.sub(r"<(/?)(?=\w)", r"<\1x:", re.sub(r' r="\w+"', "", text)).replace("xmlns=", "xmlns:x=")

    rewrite(workbook("in.xlsx", one=PORTS), change)
    assert values(extend()["one"]) == LINKED


@pytest.mark.parametrize("name", ["in.xlsx", "in.xls", "in.ods"])
def test_hidden_sheets_merged_cells_and_formats_stay(extend, name):
    grid = [["port", "pier"], ["Brest", Shown(7, "000", "007")], [None, 8]]
    old, one = extend(workbook(name, old=Tab(PORTS, hidden=True), one=Tab(grid, ("A2:A3",))))
    assert (old.sheet_state, values(old)) == ("hidden", list(map(tuple, PORTS)))
    assert values(one)[1:] == [("Brest", 7, "b", "Brest"), (None, 8, "b", "Brest")]
    assert (str(one.merged_cells), one["B2"].number_format) == ("A2:A3", "000")


def test_a_result_can_be_linked_again(extend):
    extend(workbook("in.xlsx", one=PORTS))
    Path("out.xlsx").rename("in.xlsx")
    assert values(extend()["one"], 6)[0][2::3] == ("port_entity_id", "port_entity_id_2")


@given(st.lists(st.text("a <>&'\"=_x0\n\r\t\x01é", min_size=1) | st.just("_x0041_"), min_size=1, max_size=5))
def test_any_text_reads_back(texts):
    row = [*texts, 1.5, True, datetime.date(2024, 5, 1)]
    write_workbook(Path("out.xlsx"), [NewSheet("a/b", [row]), NewSheet("A b", [])])
    book = CalamineWorkbook.from_path("out.xlsx")
    assert book.sheet_names == ["a b", "A b 2"]
    assert book.get_sheet_by_index(0, load_merged_cells=False).to_python() == [row]
