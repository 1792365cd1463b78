"""The header is found in the same way in every format."""

import csv
import io

import pytest
from saved_files import Tab, read, workbook

HEADERS = ["port", "country", "berths"]
ROWS = [["Brest", "France", "14"], ["Cork", "Ireland", "9"], ["Vigo", "Spain", "21"], ["Kiel", "Germany", "7"]]
WORDS = [
    ["Hafen", "Gewässer", "Reederei"],
    ["Kiel", "Ostsee", "Stena"],
    ["Emden", "Ems", "Frisia"],
    ["Ulm", "Donau", "DDSG"],
]


@pytest.fixture(params=["csv", "xlsx", "html"])
def table_of(request):
    def table_of(grid, **options):
        if request.param == "xlsx":
            return read(workbook("t.xlsx", one=grid), **options)[0]
        if request.param == "html":
            lines = ("<tr>" + "".join(f"<td>{cell}" for cell in row) for row in grid)
            return read("t.html", f"<table>{''.join(lines)}</table>", **options)[0]
        stream = io.StringIO()
        csv.writer(stream).writerows(grid)
        return read("t.csv", stream.getvalue(), **options)[0]

    return table_of


@pytest.mark.parametrize(
    "above",
    [
        [["Publisher", "Harbour Office"], ["Updated", "2025-01-09"], []],
        [["Publisher", "Harbour Office"], [], ["Updated", "2025-01-09"], []],
        [["Publisher", "Harbour Office"], ["Updated", "2025-01-09"]],
        [["Ports of the north"], ["Compiled by:", "A. Kerr"]],
        [["Source", "Harbour Office"], []],
        [["Source", "Harbour Office"], [], ["Report date", "2025-01-09"], []],
        [["Made by", "A. Kerr", "draft"], ["For", "Cork", ""], []],
        [["Where", "", "Size"]],
        [["Where", "Where", "Size"]],
        [["Survey"], [], ["Harbours", "", ""], ["Where", "", "Size"]],
    ],
)
def test_notes_and_groups_above_the_header(table_of, above):
    table = table_of([*above, HEADERS, *ROWS])
    assert (table.headers, table.rows) == (HEADERS, ROWS)
    assert table.lines == [len(above) + number for number in (2, 3, 4, 5)]


def test_notes_above_a_table_of_words_or_of_two_columns(table_of):
    notes = [["Quelle", "Hafenamt"], ["Stand", "Mai"], []]
    assert table_of(notes + WORDS).headers == WORDS[0]
    assert table_of([["Report date", "2025-01-09"], ["Department", "Sales"], [], *WORDS]).headers == WORDS[0]
    assert table_of([notes[0], ["Stand", "2025-01-09"], [], *(row[:2] for row in WORDS)]).headers == WORDS[0][:2]
    assert table_of([*notes, ["city"], ["Kiel"], ["Ulm"], ["Emden"]]).headers[0] == "city"
    assert table_of(notes + [row[::2] for row in [HEADERS, *ROWS]]).rows == [row[::2] for row in ROWS]


def test_a_named_column_finds_the_header(table_of):
    assert table_of([["Quelle", "Hafenamt"], *WORDS], columns=("reederei",)).headers == WORDS[0]


@pytest.mark.parametrize(
    "headers",
    [
        ["port", "country", "Jan 2024"],
        ["Hafen", "Staat", "2024-03-31"],
        ["Hafen", "Staat", "2024"],
        ["city", "country", "100m"],
        ["0", "1", "2"],
        ["Hafen", "Staat", "10%"],
        ["Hafen", "Staat", "2024.03"],
        ["", "country", "berths"],
    ],
)
def test_headers_that_look_like_values(table_of, headers):
    table = table_of([headers, *ROWS])
    assert (table.headers, table.rows) == (headers, ROWS)


@pytest.mark.parametrize(
    "rows",
    [
        ROWS,
        [["Brest", "2024-01-05"], ["Cork", "2024-02-11"]],
        [["Brest", "2100.5"], ["Cork", "17.25"]],
        [["Brest", "France"], ["Cork", "Ireland"], ["Sète", "France"]],
    ],
)
def test_no_header(table_of, rows):
    table = table_of(rows)
    assert (table.headers, table.rows) == ([], rows)


@pytest.mark.parametrize(
    "rows",
    [
        [["Brest", "France", "tbd"], *ROWS],
        [ROWS[0], [], *ROWS[1:]],
        [["Kansas City", "Mexico City", ""], *ROWS],
    ],
)
def test_no_data_is_taken_for_a_header(table_of, rows):
    assert table_of([HEADERS, *rows]).rows == list(filter(None, rows))


def test_a_header_that_a_section_repeats_under_its_own_name(table_of):
    assert table_of([*WORDS, ["Werft", *WORDS[0][1:]], WORDS[1]]).headers == WORDS[0]


@pytest.mark.parametrize(
    "rows",
    [
        [["Cork", "port"], [], ["Lee", "river"], ["Spike", "island"]],
        [["Cork", "9"], [], ["Kiel", "open"], ["Vigo", "21"]],
    ],
)
def test_an_empty_row_does_not_make_notes_of_the_rows_above_it(table_of, rows):
    assert table_of([["Ziel", "Art"], *rows]).rows == list(filter(None, rows))


def test_a_word_of_headers_in_a_single_column_is_data(table_of):
    assert table_of([["Reederei"], ["Total"], ["Stena"]]).rows == [["Total"], ["Stena"]]


def test_a_header_shorter_than_its_rows(table_of):
    assert len(table_of([HEADERS[:2], *ROWS]).rows) == len(ROWS)


def test_a_row_of_units(table_of):
    table = table_of([HEADERS, ["", "", "in all"], *ROWS])
    assert (table.headers, table.rows) == (HEADERS, ROWS)


def test_merged_groups_name_the_columns_that_need_it():
    grid = [
        ["Runde", "Heim", None, "Gast", None],
        [None, "Verein", "Tore", "Verein", "Bank"],
        ["A", "Ulm", "x", "Kiel", "y"],
    ]
    (table,) = read(workbook("t.xlsx", one=Tab(grid, ("A1:A2", "B1:C1", "D1:E1"))), columns=("Gast / Verein",))
    assert (table.headers, table.columns) == (["Runde", "Heim / Verein", "Tore", "Gast / Verein", "Bank"], [3])


def test_three_header_rows():
    grid = [
        ["port", "Ships"],
        [None, 2020, None, 2021],
        [None, "in", "out", "in", "out"],
        ["Cork", 1, 2, 3, 5],
        ["Vigo", 9, 6, 7, 8],
    ]
    (table,) = read(workbook("t.xlsx", one=Tab(grid, ("A1:A3", "B1:E1", "B2:C2", "D2:E2"))))
    assert (table.headers[:3], table.lines) == (["port", "Ships / 2020 / in", "Ships / 2020 / out"], [4, 5])


def test_a_group_over_part_of_a_header(table_of):
    assert table_of([["port", "Ships", ""], ["", "in", "out"], ["Cork", "1", "4"]]).headers == ["port", "in", "out"]


def test_rows_are_numbered_as_a_spreadsheet_shows_them():
    assert read("t.csv", 'name,note\nCork,"two\nlines"\n\nVigo,one\n')[0].lines == [2, 4]
