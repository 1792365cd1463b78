import numpy as np
import polars as pl
import pytest

from tabel_cli import Linker
from tabel_cli.kb.attributes import read_values
from tabel_cli.models.builtin.agreement import DIFFERENT, NEAR, PARTLY, SAME, SLIGHT, levels_of

# A cell, the KB's value, and their level.
DATES = [
    ("5 March 1980", "1980-03-05", SAME),
    ("03/05/80", "1980-03-05", SAME),
    ("19800305", "1980-03-05", SAME),
    ("1980", "1980-03-05", SAME),
    ("March 1980", "1980-03-05", SAME),
    ("1 January 1980", "1980-03-05", NEAR),
    ("17 June 1980", "1980-03-05", PARTLY),
    ("5 March 1950", "1980-03-05", PARTLY),
    ("17 June 1981", "1980-03-05", SLIGHT),
    ("17 June 1950", "1980-03-05", DIFFERENT),
]
# The KB's lengths are 1 to 1000 m, so a metre is a thousandth of them.
LENGTHS = [
    ("0.5 km", "500 m", SAME),
    ("500", "500 m", SAME),
    ("0.5 km", "512 m", NEAR),
    ("302 m", "301 m", NEAR),
    ("511 m", "501 m", PARTLY),
    ("551 m", "501 m", SLIGHT),
    ("901 m", "501 m", DIFFERENT),
    ("5 km", "5 m", DIFFERENT),
    ("5 kg", "5 m", DIFFERENT),
]
# Among the numbers from 1001 to 2000, which may or may not be years.
YEARS = [("1503", "1500", PARTLY), ("1550", "1500", SLIGHT), ("1900", "1500", DIFFERENT)]
TEXTS = [
    ("SÃO PAULO", "Sao Paulo", SAME),
    ("Paulo, Sao", "Sao Paulo", SAME),
    ("Saopaulo", "Sao Paulo", SAME),
    ("Sao Paolo", "Sao Paulo", NEAR),
    ("Sao Tome", "Sao Paulo", PARTLY),
    ("AL", "Alabama", PARTLY),
    ("Lisbon", "Sao Paulo", DIFFERENT),
    ("17", "Sao Paulo", DIFFERENT),
]


@pytest.mark.parametrize(
    ("cases", "others"),
    [
        (DATES, []),
        (LENGTHS, [f"{metres} m" for metres in range(1, 1001)]),
        (YEARS, list(map(str, range(1001, 2001)))),
        (TEXTS, []),
    ],
)
def test_the_levels(cases, others):
    cells, values, _ = zip(*cases, strict=True)
    entities = pl.DataFrame({"value": [*values, *others]}).with_row_index("id").with_columns(name=pl.lit("thing"))
    kb, places = Linker(entities).index.attribute_values, np.arange(len(cases))
    row = read_values(pl.DataFrame({"owner": places, "column": 0, "text": cells}), len(cases))
    levels = levels_of(row, row.held.items, kb, kb.values.held.items[places])
    assert list(zip(cells, values, levels.tolist(), strict=True)) == cases
