"""The features that depend on the other mentions' likely entities, or on the KB's attributes."""

import numpy as np
import polars as pl

from tabel_cli.kb.index import Index
from tabel_cli.kernels import Array
from tabel_cli.models.builtin.features import ATTRIBUTES, CLAIMS, RIVALS
from tabel_cli.models.builtin.set_features import set_features
from tabel_cli.models.slots import Scored
from tabel_cli.retrieval.queries import Queries, queries_of
from tabel_cli.tables.shard import Shard


def table_features(shard: Shard, index: Index, scored: Scored) -> Array:
    """(pairs, features): those that follow the cell features in `TABLE_FEATURES`."""
    queries = shard.derive(queries_of, index)
    texts, tables = queries.spellings[:, 1], shard.mentions["table"].to_numpy()
    scopes = [(queries.column, texts), (queries.row, queries.column), (tables, queries.column)]
    sets = [set_features(queries, index, scored, *scope) for scope in scopes]
    attributes = np.zeros((len(scored.scores), len(ATTRIBUTES)), np.float32)
    if index.attributes:
        from tabel_cli.models.builtin.attributes import attribute_features

        attributes = attribute_features(shard, index, scored)
    claims = _claims(queries, scored, len(index))
    return np.hstack([*sets, claims.select(CLAIMS).to_numpy(), attributes, claims.select(RIVALS).to_numpy()])


def _best_other(value: pl.Expr, *group: str, default: float) -> pl.Expr:
    """The highest value among the group's other members."""
    best = value.max().over(group)
    second = pl.when(value < best).then(value).max().over(group)
    is_alone = (value == best) & ((value == best).sum().over(group) == 1)
    return pl.when(is_alone).then(second).otherwise(best).fill_null(default)


def _claims(queries: Queries, scored: Scored, entities: int) -> pl.DataFrame:
    """Who else in the column wants the same entity. Repeats should agree; in many lists, different names should not."""
    owners = scored.candidates.owners
    mentions = pl.DataFrame({"column": queries.column, "text": queries.spellings[:, 1]})
    mentions = mentions.with_columns(
        count=pl.len().over("column", "text"), unit=pl.struct("column", "text").rank("dense")
    )
    share, odds, count = pl.col("share"), pl.col("odds"), pl.col("count")
    pairs = (
        mentions[owners]
        .with_columns(mention=owners, rank=scored.candidates.ranks, entity=scored.candidates.items, p=scored.scores)
        .with_columns(
            share=(pl.col("p") * 4096).cast(pl.Int64),  # whole numbers, whose sums do not depend on their order
            odds=((pl.col("p") + 1e-4) / (1 + 1e-4 - pl.col("p"))).log(),
            claim=pl.col("column").cast(pl.Int64) * 2**32 + scored.candidates.items,
            own_claim=pl.col("unit").cast(pl.Int64) * 2**32 + scored.candidates.items,
        )
        .with_columns(own=share.sum().over("own_claim"), every=share.sum().over("claim"))
        .with_columns(others=((pl.col("every") - pl.col("own")) / 4096).clip(0, 1))
    )
    contested = (share * pl.col("others")).cast(pl.Int64)
    lead = odds - _best_other(odds, "claim", default=-9)
    # Rows that the KB lacks fall on other rows' entities, so choices that never collide are mostly right.
    is_top = pl.col("rank") == 0
    chosen, choosers = (pl.col(name).filter(is_top).n_unique().over("column") for name in ("entity", "unit"))
    clear = is_top & (pl.col("p") > 0.8 * pl.col("p").sum().over("mention"))
    return pairs.select(
        claim_lead=lead.clip(0, 8),
        distinct_choices=(chosen + 4) / (choosers + 5),
        kb_chosen=chosen / (entities + 20),
        clear_choices=(clear.sum().over("column") + 4) / (is_top.sum().over("column") + 5),
        repeats=count.clip(1, 20).log(),
        repeat_agreement=(pl.col("own") - share) / 4096 / (count - 0.999),
        claim_margin=(-lead).clip(0, 8),
        claimed_by_others="others",
        shared_claims=contested.sum().over("column") / (share.sum().over("column") + 4096),
        best_rival=_best_other(pl.col("p"), "mention", default=0),
    ).cast(pl.Float32)
