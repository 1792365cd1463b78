"""`--one-to-one`: the likeliest assignment of a whole column in which no entity is linked twice.

It needs only finished scores, so it is a part of deciding.
"""

from collections.abc import Iterable

import numpy as np
import polars as pl
from scipy.sparse import coo_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from tabel_cli.clustering import components
from tabel_cli.kb.index import Index
from tabel_cli.kernels import Array
from tabel_cli.models.protocols import Scored
from tabel_cli.stages import decide
from tabel_cli.tables.decisions import NO_ENTITY, UNDECIDED, Decisions
from tabel_cli.tables.shard import CELL, Shard

_MENTION = [*CELL, "part"]
_ENTITY = ["table_id", "col", "entity"]
# Added to NIL's probability. A sure mention's tiny scores say little, and must not make a link if its entity is taken.
_DOUBT = 0.05
_CLEARLY = np.log(3)  # an assignment is in doubt if two of its mentions can swap at a smaller loss than this


def _pairs(shard: Shard, scored: Scored) -> pl.DataFrame:
    lists = scored.candidates
    mentions = shard.mentions.select(*CELL, part=pl.int_range(pl.len()).over(CELL))
    nil = (1 - lists.reduce(np.add, scored.scores)).clip(0) + _DOUBT
    return mentions[lists.owners].with_columns(entity=lists.items, score=scored.scores, nil=nil[lists.owners])


class Assignment:
    """Which candidates each mention has lost to another one."""

    def __init__(self, shards: Iterable[tuple[Shard, Scored, float]], decisions: Decisions) -> None:
        """Each shard comes with its scores and its threshold."""
        open_pairs, decided = [], []
        for shard, scored, threshold in shards:
            scored, settled = decide.runners_up(scored), decisions.of(shard)
            scored = scored.where(((settled == UNDECIDED) & shard.is_linkable())[scored.candidates.owners])
            best_case = pl.max_horizontal("score", pl.col("score") / (pl.col("score") + pl.col("nil")))
            open_pairs.append(_pairs(shard, scored).with_columns(is_option=best_case >= threshold - 1e-4))
            decided.append(
                shard.mentions.select("table_id", "col", entity=settled.astype(np.int32)).filter(settled >= 0)
            )
        pairs, taken = pl.concat(open_pairs), pl.concat(decided)
        pairs = pairs.with_columns(mention=pl.struct(_MENTION).rle_id())
        no_link = pl.col("nil") + (pl.col("score") * ~pl.col("is_option")).sum().over("mention")
        pairs = pairs.with_columns(weight=(pl.col("score") / no_link).log1p().cast(pl.Float64))
        free = pairs.join(taken, on=_ENTITY, how="anti", maintain_order="left")
        lost = _lost(free, _best_assignment(free.filter("is_option")))
        to_decisions = pairs.join(taken, on=_ENTITY, how="semi").with_columns(is_clear=True)
        self._lost = pl.concat(frame.select(*_MENTION, "entity", "is_clear") for frame in (lost, to_decisions))

    def answers(
        self, shard: Shard, index: Index, scored: Scored, threshold: float, decisions: Decisions
    ) -> decide.Answers:
        """A mention's other candidates share the probability of those that it has clearly lost."""
        scored = decide.runners_up(scored)
        lists, pairs = scored.candidates, _pairs(shard, scored)
        pairs = pairs.join(self._lost, on=[*_MENTION, "entity"], how="left", maintain_order="left")
        is_gone, is_disputed = ((pairs["is_clear"] == value).fill_null(False).to_numpy() for value in (True, False))
        gone = lists.reduce(np.add, scored.scores * is_gone)[lists.owners]
        scores = np.maximum(scored.scores, scored.scores / (1 - gone + _DOUBT))
        answers = decide.decide(shard, index, Scored(lists, scores).where(~is_gone), threshold, decisions)
        is_doubtful = lists.reduce(np.logical_or, is_disputed & (lists.items == answers.entity[lists.owners]))
        is_doubtful &= answers.status == decide.STATUSES.index(decide.LINKED)
        answers.status[is_doubtful], answers.entity[is_doubtful] = decide.STATUSES.index(decide.AMBIGUOUS), NO_ENTITY
        return answers


def _best_assignment(options: pl.DataFrame) -> pl.DataFrame:
    """The pairs with the greatest sum of weights. Of equal mentions that want one entity, the first gets it."""
    if options.is_empty():
        return options
    mentions = options["mention"].to_numpy().astype(np.int64)
    entities = options.select(pl.struct(_ENTITY).rank("dense")).to_series().to_numpy() + mentions.max()
    options = options.with_columns(group=components(mentions, entities, entities.max() + 1)[mentions])
    is_simple = (pl.col("mention").n_unique().over("group") == 1) | (pl.col("entity").n_unique().over("group") == 1)
    simple = (
        options.filter(is_simple).sort("weight", descending=True, maintain_order=True).unique("group", keep="first")
    )
    tangled = options.filter(~is_simple).sort("group", maintain_order=True)
    starts = np.flatnonzero(np.diff(tangled["group"].to_numpy(), prepend=-1))
    groups = zip(
        *(np.split(tangled[name].to_numpy(), starts)[1:] for name in ("mention", "entity", "weight")), strict=True
    )
    return pl.concat([simple, tangled.filter(np.concatenate([np.zeros(0, bool), *(_matched(*one) for one in groups)]))])


def _matched(mentions: Array, entities: Array, weights: Array) -> Array:
    """Each mention also gets an entity of its own, which stands for NIL."""
    rows, columns = (np.unique(one, return_inverse=True)[1] for one in (mentions, entities))
    own = np.arange(rows.max() + 1)
    values = np.append(np.rint(1000 * weights) + 2, np.ones(len(own)))
    graph = coo_array((values, (np.append(rows, own), np.append(columns, columns.max() + 1 + own))))
    return min_weight_full_bipartite_matching(graph.tocsr(), maximize=True)[1][rows] == columns


def _lost(pairs: pl.DataFrame, assigned: pl.DataFrame) -> pl.DataFrame:
    """The pairs whose entity went to another mention. That `is_clear`, unless the two could as well swap."""
    holders = assigned.select(*_ENTITY, holder="mention", held="weight")
    lost = pairs.join(holders, on=_ENTITY).filter(pl.col("holder") != pl.col("mention"))
    lost = lost.join(assigned.select("mention", own_entity="entity", own="weight"), on="mention", how="left")
    swaps = pairs.select(holder="mention", own_entity="entity", swapped="weight")
    loss = pl.col("held") + pl.col("own") - pl.col("weight") - pl.col("swapped")
    lost = lost.join(swaps, on=["holder", "own_entity"], how="left")
    return lost.with_columns(is_clear=(loss >= _CLEARLY).fill_null(True))
