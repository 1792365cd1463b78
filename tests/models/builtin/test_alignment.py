import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabel_cli.kernels import frozen
from tabel_cli.models.builtin import alignment
from tabel_cli.text.names import key_of, read_names

SYNONYMS = frozen([(key_of("bill") + key_of("william")) % 2**64], np.uint64)
WORDS = [*"north of the Water waterfilter filter NW univ. 5 0.5 l 500 ml V + ( 漢 дом".split(), "x" * 80]  # noqa: SIM905
NAMES = st.lists(st.sampled_from(WORDS), max_size=6).map(" ".join)


def aligned(lefts, rights):
    return alignment.align(read_names(lefts), read_names(rights), SYNONYMS)


@pytest.mark.parametrize(
    ("left", "right", "ours", "theirs"),
    [
        ("Henry 8th", "Henry VIII", "EQUAL EQUAL", "EQUAL EQUAL"),
        ("Henry VII", "Henry VIII", "EQUAL EXTRA", "EQUAL EXTRA"),
        ("Route 1234", "Route 1235", "EQUAL EXTRA", "EQUAL EXTRA"),
        ("0.5 l", "500 ml", "EQUAL EQUAL", "EQUAL EQUAL"),
        ("1 lb", "450 g", "EQUAL EQUAL", "EQUAL EQUAL"),
        ("1 kg", "990 g", "EXTRA EXTRA", "EXTRA EXTRA"),
        ("5 km", "5 m", "EQUAL EXTRA", "EQUAL EXTRA"),
        ("1.2 million", "1,200,000", "EQUAL EQUAL", "EQUAL"),
        ("1.2 million", "1,200,001", "EXTRA EXTRA", "EXTRA"),
        ("555 1234", "5551234", "JOINED JOINED", "JOINED"),
        ("1/2", "12", "EXTRA EXTRA", "EXTRA"),
        ("1:12", "11:2", "EXTRA EXTRA", "EXTRA EXTRA"),
        ("East", "West", "EXTRA", "EXTRA"),
        ("New New York", "New York", "EQUAL EXTRA EQUAL", "EQUAL EQUAL"),
        ("water filter", "waterfilter", "JOINED JOINED", "JOINED"),
        ("Москва", "Moskva", "JOINED", "JOINED"),
        ("BoE", "Bank of England", "ACRONYM", "ACRONYM ACRONYM ACRONYM"),
        ("USA", "United States of America", "ACRONYM", "ACRONYM ACRONYM ACRONYM ACRONYM"),
        ("Joerg", "Jörg", "RESPELT", "RESPELT"),
        ("Bill", "William", "SYNONYM", "SYNONYM"),
        ("Lodnon", "London", "TYPO", "TYPO"),
        ("cat", "car", "EXTRA", "EXTRA"),
        ("Univ", "University", "PREFIX", "PREFIX"),
        ("J Jon", "Jonathan", "EXTRA PREFIX", "PREFIX"),
        ("J", "Jonathan", "INITIAL", "INITIAL"),
        ("Mgmt", "Management", "SQUEEZED", "SQUEEZED"),
        ("Economics", "Economy", "ALIKE", "ALIKE"),
        ("Filter", "Waterfilter", "PART", "PART"),
        ("C++", "C#", "EQUAL EXTRA", "EQUAL EXTRA"),
        ("", "Paris", "", "EXTRA"),
    ],
)
def test_how_each_token_is_matched(left, right, ours, theirs):
    expected = [[getattr(alignment, how) for how in side.split()] for side in (ours, theirs)]
    assert [side.how.tolist() for side in aligned([left], [right])[:2]] == expected
    assert [side.how.tolist() for side in aligned([right], [left])[:2]] == expected[::-1]


def test_partners_are_places_among_all_tokens_and_likeness_is_the_share_of_letters():
    ours, theirs, wholes = aligned(["Berta", "Smyth Jon"], ["Perla", "Jon Smythe"])
    assert ours.partner[1:].tolist() == theirs.partner[1:].tolist() == [2, 1]
    assert ours.likeness[1] == pytest.approx(5 / 6)
    assert wholes[0].tolist() == pytest.approx([3 / 5, 3 / 5, 2 / 3])


@given(NAMES)
def test_a_name_equals_itself(name):
    assert all((side.how == alignment.EQUAL).all() for side in aligned([name], [name])[:2])


@given(st.lists(st.tuples(NAMES, NAMES), min_size=2, max_size=4))
def test_no_pair_depends_on_its_neighbours(pairs):
    together, alone = aligned(*zip(*pairs, strict=True)), [aligned([left], [right]) for left, right in pairs]
    for side in (0, 1):
        assert together[side].how.tolist() == [how for one in alone for how in one[side].how]
    assert together[2].tolist() == [one[2][0].tolist() for one in alone]
