"""Files as people save them give the clean file's result, or an error that names the cause."""

import csv
import datetime
import io
from pathlib import Path

import openpyxl
import polars as pl
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from saved_files import read

from tabel_cli import TabelError

HEADERS, ROWS = ["town", "zip"], [["Neustadt", "00982"], ["Bad Ems, Lahn", "56130"], ["Ulm", "89073"]]
CLEAN = 'town,zip\nNeustadt,00982\n"Bad Ems, Lahn",56130\nUlm,89073\n'


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n,\n"),
        "Towns of 2024\n\n" + CLEAN,
        "Towns of 2024,\n,\n" + CLEAN,
        CLEAN.replace("Ulm", "town,zip\nUlm"),
        "sep=;\ntown;zip\nNeustadt;00982\nBad Ems, Lahn;56130\nUlm;89073",
        *(f"town{mark}zip\n" + "".join(mark.join(row) + "\n" for row in ROWS) for mark in ";\t|"),
    ],
)
def test_csv_as_it_is_saved(text):
    (table,) = read("towns.csv", text)
    assert (table.id, table.headers, table.rows) == ("towns", HEADERS, ROWS)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b;c\nd,e;f\n", "could be the separator; name it with --separator"),
        ("name\nHopper, Grace\nTuring, Alan\n", "--separator none"),
        ('town,zip\n"Neustadt,1\nUlm,2\n', "line 2: a quote is opened"),
        ("by,me\n" + "a,b,c,d,e\n" * 5, "--header-row"),
        ("town,zip\n" + "x" * 100_001 + ",1\n", "row 2: a cell has more than 100,000"),
        ("x," * 5001, "more than 5,000 columns"),
    ],
    ids=range(6),
)
def test_an_ambiguous_or_oversized_csv(text, message):
    with pytest.raises(TabelError, match=message):
        read("t.csv", text)


@given(
    rows=st.lists(
        st.lists(st.text('ab ,;"\n|\té=1', min_size=1).map("x{}x".format), min_size=3, max_size=3), min_size=1
    ),
    separator=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_any_written_csv_reads_back(rows, separator, quoting):
    # In TSV, such a cell may be written just as rows with stray quotes are, and is then read as those, with a warning.
    assume(separator != "\t" or not any("\t" in cell and "\n" in cell for row in rows for cell in row))
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator, quoting=quoting).writerows([["one", "two", "three"], *rows])
    assert read("t.csv", stream.getvalue())[0].rows == rows


def test_every_sheet_of_a_workbook():
    book = openpyxl.Workbook()
    for row in (["Towns"], [], HEADERS, *ROWS):
        book.active.append(row)
    book.create_sheet("empty")
    other = book.create_sheet("Orders")
    for row in (["item", "count", "day"], ["Tea", 3, datetime.datetime(2024, 5, 1)]):
        other.append(row)
    book.save("book.xlsx")
    first, second = read("book.xlsx")
    assert (first.headers, first.rows) == (HEADERS, ROWS)
    assert (second.id, second.rows) == ("book/Orders", [["Tea", "3", "2024-05-01"]])


def test_html_with_spans():
    (table,) = read(
        "page.html",
        """<title>Cup</title><table><tr><th rowspan=2>Team<th colspan=2>Goals<tr><th>for<th>against
        <tr><td rowspan=2>Ulm<br>II<td>1<td>2<tr><td colspan=2>n/a<script>x()</script></table>""",
    )
    assert (table.caption, table.headers) == ("Cup", ["Team", "for", "against"])
    assert table.rows == [["Ulm II", "1", "2"], ["Ulm II", "n/a", "n/a"]]


def test_a_folder_of_markdown_and_parquet():
    Path("in").mkdir()
    Path("in/a.md").write_text("| town | zip |\n|---|---|\n" + "".join(f"| **{a}** | {b} |\n" for a, b in ROWS))
    pl.DataFrame(ROWS, HEADERS, orient="row").write_parquet("in/b.parquet")
    Path("in/photo.png").write_bytes(b"\x89PNG")
    assert [(table.id, table.headers, table.rows) for table in read("in")] == [(name, HEADERS, ROWS) for name in "ab"]


@pytest.mark.parametrize("name", ["t.tsv", "t.txt"])
@pytest.mark.parametrize(
    "titles",
    [['"Tusk', "Rumours"], ['"Tusk', "Rumours", 'Mix 12"', "Mirage"], ['"Tusk', 'Mix 7"'], ['"Big" Joe', 'a "b" c']],
)
def test_stray_quotes_in_tsv_are_text(name, titles):
    rows = [[title, str(1970 + at)] for at, title in enumerate(titles)]
    assert read(name, "title\tyear\n" + "".join("\t".join(row) + "\n" for row in rows))[0].rows == rows


def test_tsv_as_a_spreadsheet_quotes_it():
    assert read("t.tsv", 'title\tyear\n"Mix 12""\nside B"\t1980\n')[0].rows == [['Mix 12"\nside B', "1980"]]


def test_csv_quotes_that_may_swallow_rows_are_reported(caplog):
    read("t.csv", 'title,year\n"Tusk,1979\nRumours,1977\nMix 12",1980\n')
    assert "line 2: quotes make one cell of 3 lines" in caplog.text


def test_a_long_table_comes_in_parts():
    parts = read("t.csv", "town,zip\n" + "Ulm,1\n" * 20_001)
    assert [(part.first_row, len(part.rows)) for part in parts] == [(0, 10_000), (10_000, 10_000), (20_000, 1)]
