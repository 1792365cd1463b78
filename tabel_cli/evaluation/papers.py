"""S2abEL's metrics. A link earns credit only if the cell's type was also predicted well enough."""

from collections import Counter
from typing import Any

import numpy as np
import polars as pl

from tabel_cli.evaluation.links import Counts, outcomes, percent, precision_recall_f1
from tabel_cli.models.labelled import LabelledShard
from tabel_cli.papers.article import paper_cells
from tabel_cli.tables.shard import CELL
from tabel_cli.tables.table import CELL_TYPES, FAMILIES, NO_SOURCE

THRESHOLDS = [round(float(threshold), 2) for threshold in np.arange(0, 1.01, 0.05)]


def count_papers(labelled: LabelledShard, links: pl.DataFrame) -> Counts:
    shard, counts = labelled.shard, Counter[Any]()
    predicted = shard.mentions.select(
        *CELL, predicted="cell_type", source=shard["match-sources"]["sources"].list.first()
    )
    cells = labelled.gold.join(predicted, on=CELL, how="left").with_columns(pl.col("predicted").fill_null("other"))
    for actual, guess, count in cells.drop_nulls("cell_type").group_by("cell_type", "predicted").len().iter_rows():
        counts["typed"] += count
        counts.update({("actual", actual): count, ("predicted", guess): count})
        counts["hits", actual] += count * (actual == guess)

    uncited = shard.derive(paper_cells).filter(pl.col("cited").list.len() == 0)
    sourced = cells.drop_nulls("sources").join(uncited, on=CELL, how="semi")
    counts["sourced"] = len(sourced)
    counts["right_source"] = sourced.select(
        pl.col("sources").list.contains(pl.col("source").fill_null(NO_SOURCE)).sum()
    ).item()

    family, guess = (pl.col(name).replace_strict(FAMILIES, default=None) for name in ("cell_type", "predicted_type"))
    linked = outcomes(labelled, links).with_columns(
        is_entity=pl.col("predicted_type").fill_null("other") != "other",
        fits=(family.fill_null(guess) == guess).fill_null(False),
    )
    could_link = pl.col("status").is_in(["linked", "nil"]).fill_null(False)
    for threshold in (None, *THRESHOLDS):
        is_linked = pl.col("linked") if threshold is None else could_link & (pl.col("score") >= threshold)
        sums = linked.select(
            nil=(~is_linked).sum(),
            hits_out=(~is_linked & ~pl.col("in_kb") & pl.col("is_entity")).sum(),
            hits_in=(is_linked & pl.col("top") & pl.col("fits")).sum(),
        )
        counts.update({(name, threshold): value for name, value in sums.row(0, named=True).items()})
    return counts


def _at(counts: Counts, threshold: float | None) -> dict[str, float]:
    hits_in, hits_out = counts["hits_in", threshold], counts["hits_out", threshold]
    return precision_recall_f1(hits_out, counts["nil", threshold], counts["cells"] - counts["in_kb"], "outkb_") | {
        "inkb_hit_at_1": percent(hits_in, counts["in_kb"]),
        "overall_accuracy": percent(hits_in + hits_out, counts["cells"]),
    }


def paper_metrics(counts: Counts) -> dict[str, Any]:
    tallies = {name: (counts["hits", name], counts["predicted", name], counts["actual", name]) for name in CELL_TYPES}
    return {
        "typing_micro_f1": percent(sum(hits for hits, _, _ in tallies.values()), counts["typed"]),
        "source_accuracy": percent(counts["right_source"], counts["sourced"]),
        **_at(counts, None),
        "types": {name: precision_recall_f1(*tally) | {"cells": tally[2]} for name, tally in tallies.items()},
        "sweep": {f"{threshold:.2f}": _at(counts, threshold) for threshold in THRESHOLDS},
    }
