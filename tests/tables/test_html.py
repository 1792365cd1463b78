import time

import pytest
from saved_files import read

HEAD = "<tr><th>port<th>country"
PLAIN = f"<table>{HEAD}<tr><td>Brest<td>France<tr><td>Cork<td>Ireland</table>"
ROWS = [["Brest", "France"], ["Cork", "Ireland"]]


@pytest.mark.parametrize(
    "page",
    [
        PLAIN.replace("Ireland", "<table><tr><td><img src=flag.png><td>Ireland</table>"),
        f"<table><tr><td>Menu<td>{PLAIN}<tr><td colspan=2>Imprint</table>",
        PLAIN.replace("Brest", "\x1bBrest&#1;&#x1F;"),
        "<style>i.k, .j {display: none} @media print {.p {display: none}}</style>"
        + PLAIN.replace("Brest", '<i class="k">1</i><b class="p">Brest</b><a href="#n">[1]</a>'),
        PLAIN.replace("Cork", "Cork<sup>2,3</sup>"),
        PLAIN.replace("th>", "td>")
        .replace("Brest", "<table><tr><td>Brest</table>")
        .replace("Cork", "<table><tr><td>Cork</table>"),
        f"<table><tr><th colspan=2>Ports{PLAIN.removeprefix('<table>').replace('th>', 'td>')}",
        f"<div hidden>{PLAIN}</div>",
        PLAIN.replace("Brest", '<span style="DISPLAY: none">001</span>Brest<sup><a href="#n1">a</a></sup>'),
        PLAIN.replace("Cork", '<span class="sortkey">zz</span><b hidden>x</b>Cork<sup>[2]</sup><sup>†</sup>'),
        PLAIN.replace("<tr><td>Cork", "<tr hidden><td>Kiel<td>Germany<tr><td>Cork"),
        PLAIN.replace(HEAD, "<thead><tr><th rowspan=3>port<th>country<tbody>"),
        f"<table><tfoot><tr><td>Cork<td>Ireland<thead>{HEAD}<tbody><tr><td rowspan=0>Brest<td>France</table>",
    ],
)
def test_a_table_as_a_browser_shows_it(page):
    assert [(table.headers, table.rows) for table in read("t.html", page)] == [(["port", "country"], ROWS)]


def test_a_table_within_a_table_of_data_is_its_own():
    outer, inner = read("t.html", f"<table><tr><th>sea<th>ports<tr><td>Atlantic<td>two{PLAIN}</table>")
    assert (outer.rows, inner.rows) == ([["Atlantic", "two"]], ROWS)


def test_spans_blocks_and_exponents():
    page = f'<table>{HEAD}<tr><td rowspan="2px">Saint<div>Malo</div><td>km<sup>2</sup><tr><td>x</table>'
    assert read("t.html", page)[0].rows == [["Saint Malo", "km2"], ["Saint Malo", "x"]]


def test_time_grows_as_the_tables_do():
    def seconds(count):
        start = time.process_time()
        tables = read("t.html", "".join(f"<h2>Coast {at}</h2>{PLAIN}" for at in range(count)))
        assert tables[-1].caption == f"Coast {count - 1}"
        return time.process_time() - start

    assert seconds(2400) < 24 * max(seconds(200), 0.02)
