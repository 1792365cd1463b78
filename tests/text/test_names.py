import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabel_cli.text.letters import consonant_keys
from tabel_cli.text.names import BRACKETED, LEGAL, UNIT, name_keys, read_names


def same(one, other):
    first, second = name_keys(read_names([one, other]))
    return first == second


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Louis XIV", "Louis the Fourteenth"),
        ("Twenty-First Street", "21st street"),
        ("Aspirin 75.0 mg", "ASPIRIN 75mg"),
        ("Digoxin 0,25 mg", "Digoxin 250 µg"),
        ("Cola 1.5 litres", "Cola 1,500 ml"),
        ("Route ٦٦", "Route 66"),
        ("1.2 million", "1,200 thousand"),
        ("X-Ray F-16 - 2", "X Ray F16 2"),
        ("Season 1990 -1991", "Season 1990-1991"),
        ("Disney+", "Disney Plus"),
        ("Smith & Sons", "Smith and Sons"),
        ("J.K. Rowling", "Rowling, JK"),
        ("IL-1β", "IL 1 beta"),
        ("O’Neill™", "ONeill"),
        ("Caf&eacute; Øst", "cafe ost"),
        ("مُحَمَّد", "محمد"),
        ("יְרוּשָׁלַיִם", "ירושלים"),
        ("ＴＯＫＹＯ", "Tokyo"),
    ],
)
def test_names_that_read_the_same(one, other):
    assert same(one, other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Louis XIV", "Louis XVI"),
        ("Digoxin 2.5 mg", "Digoxin 25 mg"),
        ("Digoxin 0.5 mg", "Digoxin 5.0 mg"),
        ("Fun Run 5 km", "Fun Run 5 m"),
        ("Python 3.1", "Python 3.10"),
        ("F", "F#"),
        ("AB+", "AB-"),
        ("AB", "AB-"),
        ("A- blood", "A blood"),
        ("Freezer -20", "Freezer 20"),
        ("山西", "陕西"),
        ("कमल", "कमाल"),
        ("かき", "かぎ"),
    ],
)
def test_names_that_do_not(one, other):
    assert not same(one, other)


def test_a_tokens_place_decides_some_of_its_flags():
    flags = read_names(["M 5 m Ltd (old)"]).tokens["flags"]
    assert [(flags & flag).nonzero()[0].tolist() for flag in (UNIT, LEGAL, BRACKETED)] == [[2], [3], [4]]


def test_transliterations_share_their_consonants():
    assert len(set(consonant_keys(read_names(["Samarkand", "Самарканд", "سمرقند", "Samarqand"])))) == 1


@given(st.lists(st.text(max_size=12), max_size=4))
def test_any_text_is_read_whatever_its_neighbours_and_its_normal_form(texts):
    names = read_names(texts)
    assert names.chars.max(initial=0) < 128
    alone = [name_keys(read_names([unicodedata.normalize("NFD", text)]))[0] for text in texts]
    assert name_keys(names).tolist() == alone
