import re
from pathlib import Path

import pytest
from saved_files import Shown, Tab, read, rewrite, workbook

from tabel_cli import TabelError
from tabel_cli.tables.sheets.number_formats import shown

PORTS = [["port", "berths"], ["Brest", 14], ["Cork", 9]]
TEXTS = [["Brest", "14"], ["Cork", "9"]]


@pytest.fixture(params=["xlsx", "xls", "ods"])
def name(request):
    return f"book.{request.param}"


def test_a_merged_cell_stands_in_all_its_places(name):
    grid = [
        ["Ports"],
        ["country", "port", "sea"],
        ["France", "Brest", "Atlantic"],
        [None, "Sète", "Med"],
        ["Monaco", None, "Med"],
    ]
    (table,) = read(workbook(name, one=Tab(grid, ("A1:C1", "A3:A4", "A5:B5"))))
    assert table.headers == grid[1]
    assert table.rows == [grid[2], ["France", "Sète", "Med"], ["Monaco", "Monaco", "Med"]]


def test_cells_that_are_merged_only_to_widen_a_column(name):
    grid = [["port", None, "berths"], ["Brest", None, 14]]
    (table,) = read(workbook(name, one=Tab(grid, ("A1:B1", "A2:B2"))), columns=("port",))
    assert table.rows == [["Brest", "", "14"]]


def test_numbers_as_they_are_shown(name):
    cells = [
        Shown(31, "0000", "0031"),
        Shown(8, '"P-"000', "P-008"),
        Shown(1.1, "0.00", "1.10"),
        Shown(0.15, "0%", "15%"),
    ]
    cells += [Shown(123456, "000-00-0000", "000-12-3456")]
    (table,) = read(workbook(name, one=[list("abcdef"), [*cells, Shown(1234, "#,##0", "1,234")]]), header_row=1)
    assert table.rows == [[*(cell.text for cell in cells), "1234"]]


@pytest.mark.parametrize(
    ("number", "code", "text"),
    [
        (123456, "000", "123456"),
        (1.2345, "0.00", "1.2345"),
        (-7, "000", "-007"),
        (0.125, "0.0%", "12.5%"),
        (7, "[Red]000_);(000)", "007"),
        (5551234, r"###\-####", "555-1234"),
        (12, "0.00E+00", "12"),
    ],
)
def test_no_format_loses_a_digit(number, code, text):
    assert shown(float(number), code) == text


def test_hidden_sheets_and_notes_are_skipped_unless_named(name, caplog):
    remark = [["All figures were counted on the first of May."]]
    workbook(name, Ports=PORTS, Old=Tab(PORTS, hidden=True), Notes=[["by", "Kerr"], ["for", "Cork"]], More=remark)
    assert [(table.id, table.rows) for table in read(name)] == [("book/Ports", TEXTS)]
    assert re.findall(r"sheet (\w+): skipped", caplog.text) == ["More", "Notes", "Old"]
    assert [table.id for table in read(name, sheets=("old", "Notes"))] == ["book/Old", "book/Notes"]
    with pytest.raises(TabelError, match='no sheet "Prots"; the sheets are "Ports", "Old"'):
        read(name, sheets=("Ports", "Prots"))


def test_a_lone_sheet_is_read_whatever_its_name(name):
    assert read(workbook(name, Notes=PORTS))[0].rows == TEXTS


def test_the_kbs_sheets(tabel, name):
    old, now = [["id", "name"], ["x", "Cork"]], [["Key", "About"], ["id", "name"], [Shown(5, "000", "005"), "Brest"]]
    workbook(name, Now=now, Old=Tab(old, hidden=True))
    Path("t.csv").write_text("port\nBrest\nCork\n")
    assert tabel.link("t.csv", "--kb", name)["entity_id"].to_list() == ["005", None]
    assert tabel.link("t.csv", "--kb", name, "--kb-sheet", "Old")["entity_id"].to_list() == [None, "x"]
    assert "--sheet chooses among" in tabel.error("link", "t.csv", "--kb", name, "--sheet", "Old")


def test_formulas_without_values_are_reported(caplog):
    read(workbook("t.xlsx", one=[["port"], ["Cork"], ["=UPPER(A2)"]]))
    assert "1 formula(s), from A3, were saved without values" in caplog.text


def test_a_stray_cell_far_away_is_refused():
    rewrite(workbook("t.xlsx", one=PORTS), lambda _, text: text.replace('r="B3"', 'r="XFD1048576"'))
    with pytest.raises(TabelError, match="reaches to XFD1048576"):
        read("t.xlsx")


def test_a_web_page_saved_as_xls():
    with pytest.raises(TabelError, match="not a workbook; if it is a web page"):
        read("t.xls", "<table><tr><td>Cork</table>")
