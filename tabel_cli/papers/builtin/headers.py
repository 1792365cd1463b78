"""Headers whose wording decides their type. The labels disagree on these, so the trees cannot learn them."""

import polars as pl

from tabel_cli.kb.index import Index
from tabel_cli.papers import wording
from tabel_cli.papers.article import paper_cells
from tabel_cli.papers.spotting import spots_of
from tabel_cli.tables.shard import Shard

_PLACE = ["table", "row", "col"]
_LIKELY = 0.03
_BOTH = "dataset&metric"


def _moved(typed: pl.DataFrame, where: pl.Expr, sources: list[str], target: str) -> pl.DataFrame:
    return typed.with_columns(pl.col(target) + where * pl.sum_horizontal(sources), pl.col(sources) * ~where)


def by_wording(typed: pl.DataFrame, shard: Shard, index: Index | None) -> pl.DataFrame:
    """`Test` over scores is a dataset, and `Test Acc` is a metric too; `R@1`, `5-shot` and `T` are none."""
    content = pl.col("content")
    scores = shard.derive(paper_cells).filter("is_number", pl.col("region") == 3)
    scores = scores.group_by("table", "col").agg(
        has_scores=content.str.contains(r"^\W*\d{1,3}\.\d+\W*(\W\d|$)").mean() > 0.5
    )
    typed = typed.join(scores, on=["table", "col"], how="left", maintain_order="left")
    flags = ["is_named", "is_dataset", "is_method"]
    if index is None:
        typed = typed.with_columns(**dict.fromkeys(flags, False))
    else:
        spots = shard.derive(spots_of, index).cells.join(typed.select(*_PLACE, "content"), on=_PLACE)
        has_size = content.str.contains(r"^\p{L}{3,}-?\d\d+$")  # as in `ResNet-101`
        is_dataset, is_all = (
            pl.col("is_dataset"),
            (pl.col("start") == 0) & (pl.col("size") >= pl.col("length") - has_size),
        )
        named = spots.group_by(_PLACE).agg(
            is_named=is_dataset.any(), is_dataset=(is_dataset & is_all).any(), is_method=(~is_dataset & is_all).any()
        )
        typed = typed.join(named, on=_PLACE, how="left", maintain_order="left")
    typed = typed.with_columns(pl.col("has_scores", *flags).fill_null(False))
    # An entity's coined name is that entity, if the trees think it at all likely.
    is_coined = content.str.contains(wording.COINED) & content.str.contains(r"(\w\W*){4}")
    for family in ("dataset", "method"):
        typed = _moved(typed, is_coined & pl.col(f"is_{family}") & (pl.col(family) > _LIKELY), ["other"], family)

    has_metric, has_setting = (content.str.contains(pattern) for pattern in (wording.METRIC, wording.SETTING))
    rest = content.str.replace_all(wording.METRIC, " ").str.replace_all(wording.SETTING, " ")
    is_bare, is_split = ~rest.str.contains(r"\p{L}{2}"), rest.str.contains(wording.SPLIT)
    has_name = rest.str.contains(wording.COINED) | (pl.col("is_named") & rest.str.contains(r"\p{L}{4}"))
    is_scored_split = is_split & pl.col("has_scores") & (pl.col("region") == 1) & ~content.str.contains(wording.COUNT)
    typed = _moved(typed, is_scored_split, ["other", "metric"], "dataset")
    typed = _moved(typed, has_metric & ~is_bare & (is_split | has_name), ["dataset", "metric"], _BOTH)
    has_arrow = content.str.contains("[↑↓]") & ~pl.col("is_named") & ~is_split  # which says whether more is better
    typed = _moved(typed, (has_metric & is_bare) | has_arrow, ["dataset", _BOTH], "metric")
    return _moved(
        typed,
        (has_setting | content.str.contains(r"^\W*\p{L}\W*$")) & ~has_metric & is_bare,
        ["dataset", _BOTH],
        "other",
    )
