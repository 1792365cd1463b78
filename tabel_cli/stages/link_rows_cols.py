"""The final answer for each mention, given its row and the other mentions of its column."""

import numpy as np
import polars as pl

from tabel_cli.kb.index import Index
from tabel_cli.models.protocols import Scored, TableScorer
from tabel_cli.tables.decisions import decisions_for
from tabel_cli.tables.shard import Shard
from tabel_cli.tables.table import ENTITY, FAMILIES, NO_SOURCE

LINKED, NIL, AMBIGUOUS, DECIDED, NO_MENTION = "linked", "nil", "ambiguous", "decided", "no mention"
RUNNERS_UP = 5
# A second candidate with this share of the first one's score is as good. Between entities of the very same name,
# which a reader of the result could not tell apart, a slight lead is not enough.
_TIE, _NAMESAKES_TIE = 0.9, 0.3


def link_rows_cols(
    shard: Shard, index: Index, model: TableScorer, threshold: float | None, decisions: pl.DataFrame
) -> pl.DataFrame:
    links = answers(shard, index, model.link(shard, index), model.threshold if threshold is None else threshold)
    if decisions.is_empty():
        return links
    decided = decisions_for(shard, decisions)
    chosen = index.take(decided["number"].fill_null(-1).to_numpy(), ["id", "name"])
    is_decided, is_linked = decided["number"].is_not_null(), chosen["id"].is_not_null()
    return links.with_columns(
        entity_id=pl.when(is_decided).then(chosen["id"]).otherwise("entity_id"),
        entity_name=pl.when(is_decided).then(chosen["name"]).otherwise("entity_name"),
        best_id=pl.coalesce(chosen["id"], "best_id"),
        score=pl.when(is_decided).then(is_linked.cast(pl.Float64)).otherwise("score"),
        status=pl.when(is_decided).then(pl.lit(DECIDED)).otherwise("status"),
    )


def answers(shard: Shard, index: Index, scored: Scored, threshold: float) -> pl.DataFrame:
    """Link the best candidate, unless it is below the threshold or tied with the next."""
    scored = scored.ranked()
    scored = scored.where(scored.candidates.ranks < RUNNERS_UP)
    links = shard.mentions.with_columns(scored.columns())
    best, second = (
        index.take(links["candidates"].list.get(at, null_on_oob=True).fill_null(-1).to_numpy(), ["id", "name"])
        for at in range(2)
    )
    score, scores = pl.col("score"), pl.col("scores")
    tie = np.where((best["name"] == second["name"]).fill_null(False) & (not shard.has_papers), _NAMESAKES_TIE, _TIE)
    is_tied = scored.scores >= (tie * scored.candidates.reduce(np.maximum, scored.scores))[scored.candidates.owners]
    tied, tied_sum = (scored.candidates.reduce(np.add, is_tied * values) for values in (1, scored.scores))
    is_tie = (
        (tied > 1) & (tied_sum > 0) & (tied_sum * np.where(tied == RUNNERS_UP, 2, 1) >= threshold)
    )  # more may follow
    status = (
        pl.when(~pl.col("cell_type").is_in([ENTITY, *FAMILIES]))
        .then(pl.lit(NO_MENTION))
        .when(pl.Series(is_tie))
        .then(pl.lit(AMBIGUOUS))
        .when((score >= threshold) & best["id"].is_not_null())
        .then(pl.lit(LINKED))
        .otherwise(pl.lit(NIL))
    )
    is_linked = pl.col("status") == LINKED
    source = shard["match-sources"]["sources"].list.first().replace(NO_SOURCE, None) if shard.has_papers else None
    return (
        links.with_columns(
            score=scores.list.first().fill_null(0).cast(pl.Float64).round(4), best_id=best["id"], source=source
        )
        .with_columns(status=status)
        .with_columns(entity_id=pl.when(is_linked).then("best_id"), entity_name=pl.when(is_linked).then(best["name"]))
    )
