"""Faults that users of other linkers report, each under default settings."""

import calendar
import unicodedata
from pathlib import Path

import pytest
from worlds import EXAMPLES

PEOPLE = "id,name\ng,Grace Hopper\nw,World Health Organization\nh,Harbor View Elementary School\na,Alan Turing\n"


def test_the_example_resolves_namesakes_by_row_and_by_column_and_has_a_nil(tabel):
    links = tabel.link(EXAMPLES / "trips.csv", "--kb", EXAMPLES / "places.csv")
    assert links.filter(col=0)["entity_id"].to_list() == ["p01", "p02", "p04", "p07", "p06", "p08", None]
    assert links.filter(col=2)["entity_id"].to_list() == ["r02", "r03", "r01", "r04", "r05", "r03", "r02"]
    assert set(links["col"]) == {0, 2}


@pytest.mark.parametrize("table", ["town,zip\nNeustadt,00982\n", "town,postcode\nNeustadt,00982\n", "Neustadt,00982\n"])
def test_a_second_column_breaks_a_tie(tabel, table):
    assert tabel.ids("id,name,zip\na,Neustadt,00417\nb,Neustadt,00982\n", table) == ["b"]


@pytest.mark.parametrize("count", [2, 3, 8])
def test_a_tie_that_nothing_breaks_is_ambiguous(tabel, count):
    kb = "id,name\n" + "".join(f"s{at},Springfield\n" for at in range(count))
    assert tabel.ids(kb, "town\nSpringfield\n") == [None]
    assert tabel.links["status"].to_list() == ["ambiguous"]
    assert [one["id"] for one in tabel("explain", "table", 0, 0, "--json").json["candidates"]][:2] == ["s0", "s1"]


def test_a_name_beats_an_alias(tabel):
    months = "".join(f"m{at},{calendar.month_name[at]},\n" for at in range(1, 13))
    assert tabel.ids(f"id,name,aliases\nt,Theresa May,May\n{months}", "month\nMarch\nApril\nMay\n") == [
        "m3",
        "m4",
        "m5",
    ]


@pytest.mark.parametrize("kb", ["id,name\na,Route 50\nb,Route 101\n", "id,name\na,Route 50\n"])
def test_a_near_miss_is_not_a_match(tabel, kb):
    assert tabel.ids(kb, "road\nRoute 77\n") == [None]


@pytest.mark.parametrize("mention", ["Lodz", "ŁÓDŹ", unicodedata.normalize("NFD", "Łódź")])
def test_accents_and_case(tabel, mention):
    assert tabel.ids("id,name\nl,Łódź\nk,Kraków\n", f"town\n{mention}\n") == ["l"]


def test_an_exact_spelling_beats_a_folded_one(tabel):
    kb = "id,name\na,Łódź\nb,Lodz\nc,Kraków\n"
    assert [tabel.ids(kb, f"town\n{name}\n") for name in ("Łódź", "Lodz")] == [["a"], ["b"]]


def test_other_scripts(tabel):
    names = ["กรุงเทพมหานคร", "เชียงใหม่", "北京", "南京", "Москва", "Київ"]
    kb = "id,name\n" + "".join(f"e{at},{name}\n" for at, name in enumerate(names))
    assert tabel.ids(kb, "town\n" + "\n".join(names)) == [f"e{at}" for at in range(6)]


@pytest.mark.parametrize(
    ("mention", "right"),
    [("harbor view elem", "h"), ("Grace Hoper", "g"), ('"Hopper, Grace"', "g"), ("G. Hopper", "g"), ("WHO", "w")],
)
def test_shortenings_typos_word_order_initials_and_acronyms(tabel, mention, right):
    assert tabel.ids(PEOPLE, f"name\n{mention}\n") == [right]


@pytest.mark.parametrize(
    ("mention", "right"),
    [("Muenchen", "p07"), ("Münchn", "p07"), ("Donua", "r02"), ("Rheinn", "r03"), ("Donegal", None)],
)
def test_a_typo_in_an_alias(tabel, mention, right):
    assert tabel.ids((EXAMPLES / "places.csv").read_text("utf-8"), f"place\n{mention}\n") == [right]


@pytest.mark.parametrize("born", ["1902", "14 March 1902", "14/03/1902", '"March 14, 1902"'])
def test_dates_at_another_precision_and_blanks(tabel, born):
    kb = "id,name,born\na,Ada Kerr,1902-03-14\nb,Ada Kerr,1951-08-02\n"
    assert tabel.ids(kb, f"name,born\nAda Kerr,{born}\nAda Kerr,\n") == ["a", None]


def test_a_contradiction_counts_against_a_candidate_and_a_blank_does_not(tabel):
    kb = "id,name,zip\na,Neustadt,00417\nb,Neustadt,\nc,Altdorf,55120\nd,Bergheim,71003\n"
    assert tabel.ids(kb, "town,zip\nAltdorf,55120\nBergheim,71003\nNeustadt,00982\n") == ["c", "d", "b"]


def test_ids_and_names_are_text(tabel):
    kb = "id,name\n007,Alder Lane\nNA,Birch Road\n1e3,Cedar Way\nx/1#b,Dune Park\nn,None\nm,NA\n"
    table = "place\nAlder Lane\nBirch Road\nCedar Way\nDune Park\nNone\n"
    assert tabel.ids(kb, table) == ["007", "NA", "1e3", "x/1#b", "n"]
    tabel("export", "links.csv")
    assert ",007," in Path("links.csv").read_text()
    assert tabel.ids("id,name\na,NA\nb,Birch Road\n", "place\nNA\nBirch Road\n") == ["a", "b"]


def test_an_id_in_the_cell(tabel):
    assert tabel.ids("id,name\nE12,Alder Lane\nE13,Birch Road\n", "place\nE12\nE999\n") == ["E12", None]


def test_a_new_entity_is_linked_on_the_next_run(tabel):
    kb, table = "id,name\nm1,Quill-3B\nm2,Marten XL\n", "model\nZorblax 7B\n"
    assert tabel.ids(kb, table) == [None]
    assert tabel.ids(kb + "m9,Zorblax-7B\n", table) == ["m9"]


def test_decisions_hold_for_next_months_file(tabel):
    kb = "id,name\nu1,Massachusetts Institute of Technology\nu2,Leeds University\nu3,Manukau Polytechnic\n"
    Path("mine.csv").write_text("mention,entity_id\nMIT,u3\nLeeds University,\n")
    assert tabel.ids(kb, "school\nMIT\n", "--decisions", "mine.csv") == ["u3"]
    assert tabel.ids(kb, "school\nLeeds University\nmit\n") == [None, "u3"]
    assert tabel.links["status"].to_list() == ["decided", "decided"]


def test_a_decision_must_name_an_entity_of_the_kb(tabel):
    tabel.ids(PEOPLE, "name\nWHO\n")
    Path("mine.csv").write_text("mention,entity_id\nWHO,zz\n")
    assert 'mine.csv line 2: the KB has no id "zz"' in tabel.error("link-rows-cols", "--decisions", "mine.csv")


@pytest.mark.parametrize(
    ("kb", "cause"),
    [
        (PEOPLE, "the KB is from another domain"),
        ("id,name\na,Banana\nb,Quince\nc,Banana\nd,Quince\n", "the KB has each"),
    ],
)
def test_a_run_that_links_nothing_says_why(tabel, kb, cause):
    tabel.ids(kb, "fruit\nBanana\nQuince\n")
    assert f"nothing was linked. Likely causes: {cause}" in tabel("export", "links.csv").err


def test_encodings(tabel):
    Path("kb.csv").write_text("id,name\np,Plzeň\nb,Brno\n", encoding="utf-8-sig")
    for encoding in ("utf-8", "utf-8-sig"):
        Path("t.csv").write_text("town\nPlzeň\n", encoding=encoding)
        assert tabel.link("t.csv", "--kb", "kb.csv")["entity_id"].to_list() == ["p"]
    Path("t.csv").write_text("town\nPlzeň\n", encoding="cp1250")
    assert "--encoding" in tabel.error("link", "t.csv")
    assert tabel.link("t.csv", "--encoding", "cp1250")["mention"].to_list() == ["Plzeň"]


def test_numbers_dates_and_prose_are_no_mentions(tabel):
    note = "She was seen in the office on the day after that."
    tabel.ids(
        PEOPLE, f"who,when,cost,remark\nGrace Hopper,3 May 1990,$12.50,{note}\nAlan Turing,1990-05-04,7 kg,{note}\n"
    )
    assert set(tabel.links["col"]) == {0}
