"""The features that depend on the other mentions' likely entities, or on the KB's attributes."""

from typing import Any

import numpy as np
import polars as pl

from tabel_cli.kb.embedding import UNIT
from tabel_cli.kb.index import Index
from tabel_cli.kb.profiles import LOGIT
from tabel_cli.kernels import Array, frozen, kernel
from tabel_cli.models.builtin.features import ATTRIBUTES, CLAIMS, RIVALS
from tabel_cli.models.builtin.set_features import CERTAIN, set_features
from tabel_cli.models.protocols import Scored
from tabel_cli.retrieval.queries import Queries, mean_directions, queries_of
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
    parts = [
        *sets,
        *(claims[name][:, None] for name in CLAIMS),
        attributes,
        *(claims[name][:, None] for name in RIVALS),
    ]
    return np.hstack([*parts, _profiles(queries, index, scored)], dtype=np.float32)


def _profiles(queries: Queries, index: Index, scored: Scored) -> Array:
    """How well each candidate's profile fits what the cell's surroundings call for, and the column's likely links."""
    lists, profiles = scored.candidates, index.entities.profiles[scored.candidates.items]
    fit = np.einsum("ij,ij->i", profiles, queries.expected[lists.owners], dtype=np.int32) / LOGIT
    shares = np.where(scored.scores > 0.03, 64 * scored.scores, 0).astype(np.int32)
    likely = np.flatnonzero(shares)
    columns = queries.column[lists.owners]
    mean = mean_directions(columns[likely], profiles[likely] * shares[likely, None], len(queries.pages))
    with_column = np.einsum("ij,ij->i", profiles, mean[columns], dtype=np.int32) / UNIT
    lengths = np.sqrt(np.einsum("ij,ij->i", profiles, profiles, dtype=np.int32)) + 1e-6
    return np.column_stack([fit, lists.reduce(np.maximum, fit)[lists.owners] - fit, with_column / lengths])


@kernel
def _fill_best_other(values: Array, groups: Array, members: Array, out: Array) -> None:
    leaders = np.full(groups.max() + 1, -1)
    bests = np.full((2, len(leaders)), out[0])  # the leader's, and the others'
    for turn in range(2):
        for at, group in enumerate(groups):
            if values[at] > bests[turn, group] and not (turn and members[at] == leaders[group]):
                bests[turn, group] = values[at]
                leaders[group] = leaders[group] if turn else members[at]
    for at, group in enumerate(groups):
        out[at] = bests[int(members[at] == leaders[group]), group]


def _best_other(values: Array, groups: Array, members: Array, least: float) -> Array:
    """The highest value that another member of the same group has."""
    out = np.full(len(values), least, np.float64)
    if len(values):
        _fill_best_other(frozen(values, np.float64), frozen(groups, np.int64), frozen(members, np.int64), out)
    return out


def _totals(groups: Array, values: Any) -> Array:
    """For each item, the sum over its group. Whole numbers add up the same in any order."""
    return np.bincount(groups, np.broadcast_to(values, groups.shape))[groups]


def _numbered(*keys: Array) -> Array:
    return (
        pl.DataFrame({str(at): key for at, key in enumerate(keys)})
        .select(pl.struct(pl.all()).rank("dense"))
        .to_series()
        .to_numpy()
        .astype(np.int64)
    )


def _claims(queries: Queries, scored: Scored, entities: int) -> dict[str, Array]:
    """Who else in the column wants the same entity. Repeats should agree; in many lists, different names should not."""
    lists, p = scored.candidates, scored.scores.astype(np.float64)
    owners, is_top = lists.owners, lists.ranks == 0
    units = _numbered(queries.column, queries.spellings[:, 1])
    column, unit, repeats = queries.column[owners], units[owners], _totals(units, 1)[owners]
    claim, own_claim = (_numbered((key.astype(np.int64) << 32) + lists.items) for key in (column, unit))
    share, odds = np.floor(p * CERTAIN), np.log((p + 1e-4) / (1 + 1e-4 - p))
    own = _totals(own_claim, share)
    others = ((_totals(claim, share) - own) / CERTAIN).clip(0, 1)
    lead = odds - _best_other(odds, claim, unit, -9)
    # Rows that the KB lacks fall on other rows' entities, so choices that never collide are mostly right.
    chosen, choosers = (_totals(column, is_top / np.maximum(_totals(key, is_top), 1)).round() for key in (claim, unit))
    clear = is_top & (p > 0.8 * lists.reduce(np.add, p)[owners])
    return {
        "claim_lead": lead.clip(0, 8),
        "distinct_choices": (chosen + 4) / (choosers + 5),
        "kb_chosen": chosen / (entities + 20),
        "clear_choices": (_totals(column, clear) + 4) / (_totals(column, is_top) + 5),
        "repeats": np.log(repeats.clip(1, 20)),
        "repeat_agreement": (own - share) / CERTAIN / (repeats - 0.999),
        "claim_margin": (-lead).clip(0, 8),
        "claimed_by_others": others,
        "shared_claims": _totals(column, np.floor(share * others)) / (_totals(column, share) + CERTAIN),
        "best_rival": _best_other(p, owners, lists.ranks, 0),
    }
