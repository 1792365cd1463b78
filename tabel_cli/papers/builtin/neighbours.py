"""The features of a candidate that come from the other cells' likely links."""

import numpy as np
import polars as pl

from tabel_cli.models.protocols import Scored
from tabel_cli.papers import wording
from tabel_cli.papers.article import mention_cells
from tabel_cli.tables.shard import Shard
from tabel_cli.tables.table import FAMILIES


def _parents(shard: Shard, mentions: pl.DataFrame, pairs: pl.DataFrame) -> pl.DataFrame:
    """What the dataset above a header, or to the left of a row's label, is linked to, and how likely it is NIL."""
    datasets = mentions.with_columns(shard.derive(mention_cells)["region"], kind=shard.mentions["cell_type"])
    datasets = datasets.filter(pl.col("family") == "dataset")
    named = datasets.filter(pl.col("kind").is_in(list(FAMILIES)), pl.col("content").str.contains(wording.COINED))
    parents = pl.concat(
        datasets.filter(side)
        .join(named, on=["table", line], suffix="_parent")
        .filter(pl.col(f"{step}_parent") < pl.col(step), pl.col("content") != pl.col("content_parent"))
        .select("mention_id", parent="mention_id_parent", nil=1 - pl.col("linked_parent"))
        for side, line, step in ((pl.col("region") < 2, "col", "row"), (pl.col("region") >= 2, "row", "col"))
    )
    support = (
        parents.join(pairs, left_on="parent", right_on="mention_id").group_by("mention_id", "entity").agg(pl.max("p"))
    )
    found = pairs.select("mention_id", "entity").join(
        support, on=["mention_id", "entity"], how="left", maintain_order="left"
    )
    found = found.join(
        parents.group_by("mention_id").agg(pl.min("nil")), on="mention_id", how="left", maintain_order="left"
    ).fill_null(0)
    return found.select(column_parent_support="p", column_parent_clash="nil")


def shared_evidence(shard: Shard, scored: Scored) -> pl.DataFrame:
    """What the other cells of the same family think of each candidate: a header `dev` follows its table's dataset."""
    mentions = shard.derive(mention_cells).select(
        "mention_id",
        "paper",
        "table",
        "row",
        "col",
        "family",
        "content",
        start=pl.col("head").list.first().fill_null(""),
    )
    mentions = mentions.with_columns(linked=scored.candidates.reduce(np.add, scored.scores))
    pairs = mentions[scored.candidates.owners].with_columns(entity=scored.candidates.items, p=scored.scores)
    p, linked = pl.col("p"), pl.col("linked")
    scopes = {
        "row": ["table", "row"],
        "column": ["table", "col"],
        "column_table": ["table"],
        "text_paper": ["paper"],
        "text_same": ["paper", "content"],
        "text_start": ["paper", "start"],
    }
    found = {"rivals_own_score": p, "rivals_best_other": p.max().over("mention_id") - p, "rivals_linked": linked}
    for name, keys in scopes.items():
        sizes = mentions.select(
            size=pl.len().over(*keys, "family") - 1, all_linked=linked.sum().over(*keys, "family") - linked
        )
        others, all_linked = (sizes[column][scored.candidates.owners] for column in sizes.columns)
        support = p.sum().over(*keys, "family", "entity") - p
        found |= {
            f"{name}_support": support / (others + 0.5),
            f"{name}_linked": pl.lit(all_linked / (others + 0.5)),
            f"{name}_others": pl.lit(others),
        }
    return pairs.select(**found).hstack(_parents(shard, mentions, pairs)).cast(pl.Float32).select(pl.all().round(4))
