"""`--must-match`, `--column-type` and `--split`, and cells that list several entities."""

from pathlib import Path

import polars as pl
import pytest

from tabel_cli import Linker, TabelError

PLACES = pl.DataFrame(
    [
        ("paris", "Paris", "City", "France", "1902-03-14", "4006381333931"),
        ("lyon", "Lyon", "City", "France", None, None),
        ("leeds", "Leeds", "Town", None, None, None),
        ("river", "Jordan", "River", None, None, None),
        ("land", "Jordan", "Country", None, None, None),
        ("france", "France", "Country", None, None, None),
        ("tt", "Trinidad and Tobago", "Country", None, None, None),
        ("trinidad", "Trinidad", "Island", None, None, None),
        ("tobago", "Tobago", "Island", None, None, None),
        ("firm", "Marsh; Lane", "Firm", None, None, None),
    ],
    ["id", "name", "types", "country", "founded", "code"],
    orient="row",
)


@pytest.fixture(scope="module")
def places(tmp_path_factory):
    tree = tmp_path_factory.mktemp("kb") / "tree.csv"
    tree.write_text("type,parent\nCity,Settlement\nTown,Settlement\n")
    return Linker([PLACES, tree]).index


def ids(kb, table, **rules):
    return Linker(kb, threshold=0.01, **rules).link(pl.DataFrame(table), columns=0)["entity_id"].to_list()


def test_only_a_disagreement_forbids_a_link(places):
    table = {"place": ["Paris", "Paris", "Paris", "Leeds"], "land": ["FRANCE", "Frances", None, "Peru"]}
    assert ids(places, table, must_match={"land": "country"}) == ["paris", None, "paris", "leeds"]


@pytest.mark.parametrize(
    ("column", "same", "other"), [("founded", "1902", "1902-03-15"), ("code", "4006381333931", "4006381333932")]
)
def test_values_are_compared_as_what_they_are(places, column, same, other):
    assert ids(places, {"place": ["Paris"] * 2, column: [same, other]}, must_match=column) == ["paris", None]


def test_a_rule_finds_the_one_among_more_namesakes_than_are_retrieved(tabel):
    kb = "id,name,zone,side\n" + "".join(f"s{at},Springfield,z{at % 40},q{at // 40}\n" for at in range(1600))
    rules = ["--must-match", "zone", "--must-match", "part=side", "--k", 2, "--column", "town"]
    assert tabel.ids(kb, "town,zone,part\nSpringfield,z39,q38\nSpringfield,z7,q99\n", *rules) == ["s1559", None]
    assert pl.read_parquet("tabel-work/retrieve/00000.parquet")["candidates"].to_list() == [[1559], []]


def test_a_type_includes_those_below_it(places):
    assert ids(places, {"x": ["Jordan", "Paris"]}, column_types={"x": "river"}) == ["river", None]
    assert ids(places, {"x": ["Jordan", "Paris", "Leeds"]}, column_types="x=Settlement") == [None, "paris", "leeds"]
    assert Linker(places, column_types="x=Country").match("Jordan", header="x")["entity_id"].to_list() == ["land"]


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ({"must_match": "land"}, 'the KB: no column "land"'),
        ({"must_match": "nation=country"}, 'the table: no column "nation"'),
        ({"must_match": "land=country"}, 'no row satisfies it.*"FR".*"France"'),
        ({"column_types": "place=Lake"}, 'no entity of the KB has the type "lake"; it has types such as Country'),
        ({"column_types": "spot=City"}, 'no column "spot"'),
        ({"column_types": "City"}, "takes COLUMN=TYPE"),
        ({"split": ""}, "--split takes"),
    ],
)
def test_a_rule_that_cannot_hold_is_an_error(places, rule, message):
    with pytest.raises(TabelError, match=message):
        ids(places, {"place": ["Paris"], "land": ["FR"]}, **rule)


def test_a_list_is_not_linked_to_one_of_its_parts(places):
    lists = ["Paris; Lyon", "Paris, Lyon", "Lyon and Paris", "Paris/Lyon", "Leeds | Jordan | Atlantis"]
    names = {"Paris, France": "paris", "Trinidad & Tobago": "tt", "Marsh; Lane": "firm", "Paris;": "paris"}
    found = Linker(places, threshold=0.02).link(pl.DataFrame({"place": [*lists, *names]}))["entity_id"]
    assert found.to_list() == [None] * len(lists) + list(names.values())


def test_split_links_each_part_in_its_order(tabel):
    table = "place,n\nParis; Atlantis ;Lyon;,1\nMarsh; Lane,2\n"
    assert tabel.ids(PLACES.write_csv(), table, "--split", ";") == ["paris", None, "lyon", "firm"]
    assert tabel.links["row"].to_list() == [0, 0, 0, 1]
    tabel("export", "out.csv", "--layout", "table", "--add", "country")
    assert pl.read_csv("out.csv").select("place_entity_id", "place_entity_country").row(0) == (
        "paris;lyon",
        "France;France",
    )
    tabel("export", "out.csv", "--layout", "semtab")
    assert len(Path("out.csv").read_text().splitlines()) == 2
