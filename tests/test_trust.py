"""Almost the same is not the same, and the same may be written in many ways. All under default settings."""

from random import Random

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from worlds import names

import tabel_cli

OTHERS = ["Alder Lane", "Grace Hopper", "Lake Orm", "Marten Foods", "Portugal", "Paracetamol", "Blue Velvet", "Haskell"]


def linked(kb, table):
    """Names stand for their own ids."""
    kb = pl.DataFrame(kb if isinstance(kb, dict) else {"name": [*kb, *OTHERS]})
    kb = kb if "id" in kb.columns else kb.with_columns(id="name")
    table = pl.DataFrame(table if isinstance(table, dict) else {"item": [*table, *OTHERS[:4]]})
    return tabel_cli.link(table, kb, columns=table.columns[0])


@pytest.mark.parametrize(
    ("listed", "sibling"),
    [
        ("Slovakia", "Slovenia"),
        ("Gambia", "Zambia"),
        ("Louis XIV", "Louis XV"),
        ("Apollo 11", "Apollo 12"),
        ("Shrek", "Shrek 2"),
        ("Digoxin 0.25 mg tablets", "Digoxin 2.5 mg tablets"),
        ("Harbour Fun Run 5 km", "Harbour Fun Run 5 m"),
        ("Ionising radiation", "Non-ionising radiation"),
        ("Objective-C", "Objective-C++"),
        ("North Dakota", "South Dakota"),
        ("Virginia", "West Virginia"),
        ("Cal Ripken Sr.", "Cal Ripken Jr."),
    ],
)
def test_a_sibling_that_the_list_lacks_is_not_linked(listed, sibling):
    assert linked([listed], [sibling])["entity_id"][0] is None
    assert linked([listed, sibling], [sibling])["entity_id"][0] == sibling


@pytest.mark.parametrize(
    ("name", "mention"),
    [
        ("Louis XIV", "Louis the 14th"),
        ("Fenwick Cola 330 ml", "Fenwick Cola 0,33 l"),
        ("Tarnwick Logistics Limited", "TARNWICK LOGISTICS LTD."),
        ("Journal of Applied Glaciology", "J. Appl. Glaciol."),
        ("Ostrava Precision Engineering", "OSTRAVA PRCSN ENGRG"),
        ("Mary Ellen Quarrie", "Quarrie ME"),
        ("Göttingen", "Goettingen"),
        ("Novosibirsk", "Новосибирск"),
        ("Samarkand", "سمرقند"),
        ("Fahrrad Mechaniker", "Fahrradmechaniker"),
    ],
)
def test_the_same_name_written_otherwise_is_linked(name, mention):
    assert linked([name], [mention])["entity_id"][0] == name


@settings(max_examples=10)
@given(seed=st.integers(0, 999), endings=st.sampled_from([range(1, 9), ["I", "II", "III", "IV", "V", "VI"], "ABCDE"]))
def test_a_name_left_out_of_a_list_is_not_surely_linked_to_its_sibling(seed, endings):
    random = Random(seed)
    family = [f"{stem} {ending}" for stem in names(random, 6) for ending in endings]
    left_out = random.sample(family, len(family) // 3)
    links = linked([name for name in family if name not in left_out], family).head(len(family))
    assert links.filter(pl.col("mention").is_in(left_out))["score"].max() < 0.9
    assert links["entity_id"].to_list() == [None if name in left_out else name for name in family]


def test_an_ending_that_recurs_down_the_column_is_its_habit():
    towns = names(Random(0), 40)
    assert linked(towns, [f"{town} Branch" for town in towns])["entity_id"].head(40).to_list() == towns


@pytest.mark.parametrize("rows", [1, 5, 400])
def test_the_row_finds_one_among_a_thousand_namesakes(rows):
    codes = [f"{code:05}" for code in Random(0).sample(range(100_000), 1500)]
    links = linked(
        {"id": codes, "name": ["Daily Bread"] * 1500, "zip": codes},
        {"shop": ["Daily Bread"] * rows, "at": codes[-rows:]},
    )
    assert links["entity_id"].to_list() == codes[-rows:]


def test_a_count_that_some_namesake_has_as_its_number_does_not_make_it_sure():
    numbers = list(map(str, range(1500)))
    kb = {"id": [f"s{at}" for at in numbers], "name": ["Daily Bread"] * 1500, "branch": numbers}
    assert linked(kb, {"shop": ["Daily Bread"] * 3, "sold": ["17", "230", "88"]})["score"].max() < 0.9


def test_values_that_correspond_are_learnt_from_the_run():
    regions, towns = {"Upland": "7", "Marsh": "3", "Shore": "9"}, names(Random(0), 30)
    rows = [(town, list(regions)[at % 3]) for at, town in enumerate(towns)] + [("Newtown", one) for one in regions]
    kb = {
        "id": list(map(str, range(33))),
        "name": [town for town, _ in rows],
        "area": [regions[one] for _, one in rows],
    }
    links = linked(kb, {"town": kb["name"], "region": [one for _, one in rows]})
    assert links["entity_id"].to_list() == kb["id"]


@pytest.mark.parametrize("joined", [False, True])
def test_coordinates_tell_namesakes_apart(joined):
    random = Random(0)
    places = [(random.uniform(40, 50), random.uniform(-5, 5)) for _ in range(40)]
    kb = {"id": list(map(str, range(40))), "name": names(random, 20) * 2}
    kb |= {"lat": [f"{lat:.5f}" for lat, _ in places], "lon": [f"{lon:.5f}" for _, lon in places]}
    north, east = ([f"{place[at] + random.gauss(0, 0.002):.3f}" for place in places] for at in range(2))
    position = {"position": list(map(", ".join, zip(north, east, strict=True)))} if joined else {"y": north, "x": east}
    assert linked(kb, {"town": kb["name"]} | position)["entity_id"].to_list() == kb["id"]


def test_attributes_are_read_with_their_units():
    kb = {"id": list("abcd"), "name": ["Orm Trail"] * 2 + ["Tay"] * 2, "length": ["5 m", "5000 m", "1.2", "1200000"]}
    assert linked(kb, {"path": ["Orm Trail", "Tay"], "length": ["5 km", "1.2 million"]})["entity_id"].to_list() == [
        "b",
        "d",
    ]


def test_neither_a_contradicted_candidate_nor_a_twin_is_sure():
    random = Random(0)
    people = [
        f"{first} {last}"
        for first, last in zip(["Anna", "Peter", "Maria", "David"] * 3, names(random, 12), strict=True)
    ]
    kb = {
        "name": people,
        "born": [f"19{60 + at}-03-{10 + at}" for at in range(12)],
        "zip": [str(random.randrange(10**5)) for _ in people],
    }
    table = {key: list(values) for key, values in kb.items()}
    table["name"][0] = people[0].replace("Anna", "Lucy")
    table["born"][1], table["zip"][1] = "2004-11-30", "55555"
    scores = linked(kb, table)["score"]
    assert scores[:2].max() < 0.9 < scores[2:].min()


def test_evidence_counts_in_any_column_and_any_alias():
    filler = {f"c{at}": ["1", "1"] for at in range(80)}
    kb = {"id": ["a", "b"], "name": ["Neustadt"] * 2} | filler | {"zip": ["00417", "00982"]}
    assert linked(kb, {"town": ["Neustadt"] * 2} | filler | {"code": ["00982", "00417"]})["entity_id"].to_list() == [
        "b",
        "a",
    ]
    aliases = names(Random(0), 300)
    assert (
        linked({"name": ["Orm", "Tay"], "aliases": ["|".join(aliases), ""]}, {"a": aliases[-1:]})["entity_id"][0]
        == "Orm"
    )


def test_long_names_that_differ_only_at_their_end():
    start = " ".join(names(Random(0), 60))
    assert linked([f"{start} part 1", f"{start} part 2"], [f"{start} part 2"])["entity_id"][0] == f"{start} part 2"
