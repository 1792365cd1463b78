"""Linking metrics. Counts are taken shard by shard, added up, and only then divided."""

from collections import Counter
from typing import Any

import numpy as np
import polars as pl

from tabel_cli.kernels import Array, Lists
from tabel_cli.models.labelled import LabelledShard

RECALL_AT = (1, 5, 10, 20, 50)
Counts = Counter[Any]


def percent(part: float, whole: float) -> float:
    return round(100 * (part / max(whole, 1)), 1)


def precision_recall_f1(hits: int, predicted: int, actual: int, prefix: str = "") -> dict[str, float]:
    shares = {"precision": (hits, predicted), "recall": (hits, actual), "f1": (2 * hits, predicted + actual)}
    return {prefix + name: percent(*share) for name, share in shares.items()}


def gold_ranks(labelled: LabelledShard, candidates: Lists) -> Array:
    """For each mention, the place of its first right candidate, from 0; infinite if there is none."""
    return candidates.reduce(np.minimum, np.where(labelled.is_right(candidates), candidates.ranks, np.inf), np.inf)


def outcomes(labelled: LabelledShard, links: pl.DataFrame) -> pl.DataFrame:
    """A row for each labelled cell: `in_kb`, `linked`, `top` (its best candidate is right), `score` and `status`."""
    best = links["candidates"].list.first()
    predicted = links.select(
        "table_id", "row", "col", "score", "status", "entity_id", best=best, predicted_type="cell_type"
    )
    return (
        labelled.gold.filter(pl.col("answers").is_not_null())
        .join(predicted, on=["table_id", "row", "col"], how="left")
        .with_columns(
            in_kb=pl.col("answers").list.len() > 0,
            linked=pl.col("entity_id").is_not_null(),
            top=pl.col("answers").list.contains(pl.col("best")).fill_null(False),
            score=pl.col("score").fill_null(0),
        )
    )


def count_links(labelled: LabelledShard, links: pl.DataFrame) -> Counts:
    in_kb, linked, top = pl.col("in_kb"), pl.col("linked"), pl.col("top")
    sums = outcomes(labelled, links).select(
        in_kb.sum(),
        linked.sum(),
        top.sum(),
        cells=pl.len(),
        right=(linked & top).sum(),
        right_nil=(~linked & ~in_kb).sum(),
    )
    return Counter(sums.row(0, named=True))


def count_recall(labelled: LabelledShard, candidates: Lists, k: int, name: str = "") -> Counts:
    ranks = gold_ranks(labelled, candidates)
    return Counter({("recall", name, at): int((ranks < at).sum()) for at in {k, *(at for at in RECALL_AT if at < k)}})


def recall_at(counts: Counts, name: str = "") -> dict[str, float]:
    keys = sorted(key for key in counts if key[:2] == ("recall", name))
    return {str(key[2]): percent(counts[key], counts["in_kb"]) for key in keys}


def link_metrics(counts: Counts) -> dict[str, Any]:
    cells, in_kb, linked = counts["cells"], counts["in_kb"], counts["linked"]
    return {
        "cells": cells,
        "inkb": in_kb,
        "inkb_accuracy": percent(counts["top"], in_kb),
        "accuracy": percent(counts["right"] + counts["right_nil"], cells),
        **precision_recall_f1(counts["right"], linked, in_kb, "link_"),
        **precision_recall_f1(counts["right_nil"], cells - linked, cells - in_kb, "nil_"),
        "recall_at": recall_at(counts),
    }
