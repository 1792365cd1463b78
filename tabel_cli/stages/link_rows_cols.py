"""The final answer for each mention, given its row and the other mentions of its column."""

import polars as pl

from tabel_cli.kb.index import Index
from tabel_cli.models.slots import Linker, Scored
from tabel_cli.tables.decisions import decisions_for
from tabel_cli.tables.shard import Shard
from tabel_cli.tables.table import ENTITY, FAMILIES, NO_SOURCE

LINKED, NIL, AMBIGUOUS, DECIDED, NO_MENTION = "linked", "nil", "ambiguous", "decided", "no mention"
RUNNERS_UP = 5
_TIE = 0.9  # a second candidate with this share of the first one's score is as good


def link_rows_cols(
    shard: Shard, index: Index, model: Linker, threshold: float | None, decisions: pl.DataFrame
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
    best = index.take(links["candidates"].list.first().fill_null(-1).to_numpy(), ["id", "name"])
    score, scores = pl.col("score"), pl.col("scores")
    second = scores.list.get(1, null_on_oob=True).fill_null(0)
    tied_sum = scores.list.eval(pl.element().filter(pl.element() >= _TIE * pl.element().first())).list.sum()
    status = (
        pl.when(~pl.col("cell_type").is_in([ENTITY, *FAMILIES]))
        .then(pl.lit(NO_MENTION))
        .when((second > 0) & (second >= _TIE * score) & (tied_sum >= threshold))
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
