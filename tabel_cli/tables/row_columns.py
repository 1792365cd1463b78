"""Columns that are about a row, such as its key or the day of a sale, and say nothing of the entity that it names."""

import re
from collections.abc import Sequence

import polars as pl

from tabel_cli.tables.sheets.sheet import plain_header

_KEY = re.compile(r"(.* )?(id|uuid|guid|key|index|row|record|order|invoice)( ?(no\.?|number))?|unnamed.*")
_FEWEST_PAIRS = 30
_MOSTLY, _TELLING = 0.9, 0.2  # agreement among namesakes, and by chance


def entity_columns(names: pl.Series, columns: Sequence[pl.Series]) -> list[pl.Series]:
    """Without keys. Where one column shows that rows of one name are one entity, also without those that vary."""
    columns = [column for column in columns if not _is_key(column)]
    rows = pl.DataFrame({"name": names.str.to_lowercase()} | {str(at): one for at, one in enumerate(columns)})
    rows = rows.drop_nulls("name").unique().sort(pl.col("name"), pl.struct(pl.all()).hash())
    counts = [_agreement(rows.select("name", value=str(at)).drop_nulls()) for at in range(len(columns))]
    if not any(
        pairs >= _FEWEST_PAIRS and same >= _MOSTLY * pairs and chance < _TELLING for pairs, same, chance in counts
    ):
        return columns
    varies = (
        pairs >= _FEWEST_PAIRS and same <= min(2 * chance * pairs + 2, pairs / 2) for pairs, same, chance in counts
    )
    return [column for column, is_dropped in zip(columns, varies, strict=True) if not is_dropped]


def _agreement(rows: pl.DataFrame) -> tuple[int, int, float]:
    """Of neighbours with one name: how many, and how many have one value. Then the chance that any two rows do."""
    is_pair, is_same = (pl.col(name) == pl.col(name).shift() for name in ("name", "value"))
    counts = pl.col("value").unique_counts().cast(pl.Float64)
    chance = (counts * (counts - 1)).sum() / (pl.len().cast(pl.Float64) ** 2 + 1)
    return rows.select(pairs=is_pair.sum(), same=(is_pair & is_same).sum(), chance=chance).row(0)


def _is_key(column: pl.Series) -> bool:
    """It differs in every row, and either counts up or has the header of a key."""
    if column.null_count() or column.n_unique() < len(column):
        return False
    numbers = column.cast(pl.Int64, strict=False)
    counts_up = len(column) > 3 and not numbers.null_count() and (numbers.sort().diff()[1:] == 1).all()
    return counts_up or bool(_KEY.fullmatch(plain_header(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column.name))))
