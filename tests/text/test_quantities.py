import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabel_cli.text.quantities import read_quantity


@pytest.mark.parametrize(
    ("text", "amount"),
    [
        ("1.2 million", 1.2e6),
        ("5 km", 5000),
        ("5 m", 5),
        ("12 km²", 12e6),
        ("2 hr. 8 min.", 7680),
        ("$1,234.50", 1234.5),
        ("1.234,5 EUR", 1234.5),
        ("1 234 567", 1234567),
        ("1234.5 km", 1234500),
        ("1500.25 EUR", 1500.25),
        ("-3 °C", -3),
        ("98.6° F", 98.6),
        ("(20)", -20),
        ("2.3E1", 23),
        ("4.5 %", 4.5),
        ("33°30′S", -33.5),
    ],
)
def test_amounts_in_si_units(text, amount):
    read = read_quantity(text)
    assert read.amount * read.size == pytest.approx(amount)


@pytest.mark.parametrize(
    "text",
    [
        "1902-03-14",
        "14/03/1902",
        "March 14, 1902",
        "Fri, 14 Mar 1902 (UK)",
        "19020314",
        "１９０２-０３-１４",
        "١٩٠٢/٠٣/١٤",
    ],
)
def test_dates(text):
    assert read_quantity(text)[4:] == (1902, 3, 14)


@pytest.mark.parametrize("text", ["12 Main Street", "LS6 2QT", "5 apples", ""])
def test_neither(text):
    assert read_quantity(text)[3:5] == (0, 0)


@given(st.text("0123456789 .,-/e°'(km٣２", max_size=12))
def test_any_text_gives_a_finite_amount_or_none(text):
    read = read_quantity(text)
    assert bool(read.dimension) == (abs(read.amount) < float("inf"))
