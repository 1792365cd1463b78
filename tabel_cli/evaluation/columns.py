"""SemTab's metrics for column types (CTA) and relations (CPA). Only the gold file's columns count."""

from typing import Any

import polars as pl

from tabel_cli.errors import TabelError
from tabel_cli.evaluation.links import precision_recall_f1
from tabel_cli.kb.classes import ClassTree
from tabel_cli.tables import uris

_ABOVE, _BELOW = (0.8, 5), (0.7, 3)  # the credit for each step from the gold type, and the most steps


def _plain(column: str) -> pl.Expr:
    return uris.bare(pl.col(column)).str.to_lowercase()


def _compared(found: pl.DataFrame, gold: pl.DataFrame, answer: str) -> pl.DataFrame:
    """A row for each acceptable answer of each `target`, with what was `found`."""
    key = gold.drop("answers").columns
    targets = gold.with_row_index("target").join(found.rename({answer: "found"}), on=key, how="left")
    return targets.explode("answers", empty_as_null=False).with_columns(is_right=_plain("answers") == _plain("found"))


def _metrics(compared: pl.DataFrame, credit: str, prefix: str = "") -> dict[str, Any]:
    targets = compared.group_by("target").agg(pl.col("found").first(), pl.col(credit).cast(pl.Float64).max())
    return precision_recall_f1(targets[credit].sum(), targets["found"].count(), len(targets), prefix)  # type: ignore[arg-type]


def check_tables(gold: pl.DataFrame, table_ids: set[str], place: object) -> None:
    if table_ids.isdisjoint(gold["table_id"]):
        raise TabelError(f'{place}: none of its tables, such as "{gold["table_id"][0]}", is among the inputs')


def relation_metrics(found: pl.DataFrame, gold: pl.DataFrame) -> dict[str, Any]:
    return {"targets": len(gold), **_metrics(_compared(found, gold, "property"), "is_right")}


def type_metrics(found: pl.DataFrame, gold: pl.DataFrame, tree: ClassTree) -> dict[str, Any]:
    """The approximate ones give a part of the credit to a type near the gold one in the class tree."""
    compared = _compared(found, gold, "type").with_columns(ours=_plain("found"), theirs=_plain("answers"))
    for name, (credit, most), pair in (("above", _ABOVE, ["theirs", "ours"]), ("below", _BELOW, ["ours", "theirs"])):
        near = tree.ancestors(compared["ours"].drop_nulls().append(compared["theirs"]), in_any_case=True)
        near = near.filter(pl.col("steps") <= most).select("type", "reached", (credit ** pl.col("steps")).alias(name))
        compared = compared.join(near, left_on=pair, right_on=["type", "reached"], how="left")
    compared = compared.with_columns(credit=pl.max_horizontal("above", "below"))
    return {"targets": len(gold), **_metrics(compared, "is_right"), **_metrics(compared, "credit", "approximate_")}
