"""Who else in the column wants the same entity. Repeats should agree; in many lists, different names should not.

Mentions that are equal but for case are *repeats* of one *name*. A mention's *choice* is its best candidate.
"""

import numpy as np

from tabel_cli.kb.index import Index
from tabel_cli.kernels import Array, group_ids
from tabel_cli.models.builtin.definitions import Family, defined
from tabel_cli.models.builtin.set_features import CERTAIN
from tabel_cli.models.protocols import Scored
from tabel_cli.retrieval.queries import queries_of
from tabel_cli.tables.shard import Shard

FEATURES = defined(
    "column",
    repeats=("Repeats in the column", "log of how often the column has the name, up to 20."),
    repeat_agreement=("Repeats agree", "The mean probability that the other repeats give the entity."),
    behind_other_mentions=("Another name fits it better", "Its log-odds below another name's best for it; 0 to 8."),
    ahead_of_other_mentions=("No other name fits it as well", "Its log-odds above another name's best; 0 to 8."),
    chosen_by_others=("Taken by another name", "The sum of the probabilities that other names give it, up to 1."),
    shared_choices=(
        "Names share entities",
        "The column's sum of probability times that, over 1 + its sum of probability.",
    ),
    distinct_choices=("Names choose apart", "(the column's distinct choices + 4) / (its names + 5)."),
    kb_chosen=("Share of the KB chosen", "The column's distinct choices / (the KB's entities + 20)."),
) + defined(
    "rivals",
    best_rival=("Best other candidate", "The highest probability of another candidate of the mention."),
    clear_choices=("Column's choices are clear", "(choices with over 0.8 of their mention's sum + 4) / (choices + 5)."),
)


def _best_other(values: Array, groups: Array, members: Array, least: float) -> Array:
    """The highest value that another member of the same group has."""
    best, second, leaders = (np.full(groups.max(initial=0) + 1, start) for start in (least, least, -1))
    np.maximum.at(best, groups, values)
    is_best = values == best[groups]
    leaders[groups[is_best]] = members[is_best]
    leads = members == leaders[groups]
    np.maximum.at(second, groups[~leads], values[~leads])
    return np.where(leads, second[groups], best[groups])


def _totals(groups: Array, values: Array | None = None) -> Array:
    """For each item, the sum over its group. Whole numbers add up the same in any order."""
    return np.bincount(groups, values)[groups]


def choice_features(shard: Shard, index: Index, scored: Scored) -> Array:
    queries = shard.derive(queries_of, index)
    lists, p = scored.candidates, scored.scores.astype(np.float64)
    owners, is_top = lists.owners, lists.ranks == 0
    units = group_ids(queries.column, queries.spellings[:, 1])
    column, unit, repeats = queries.column[owners], units[owners], _totals(units)[owners]
    choice, own_choice = (group_ids((key.astype(np.int64) << 32) + lists.items) for key in (column, unit))
    share, odds = np.floor(p * CERTAIN), np.log((p + 1e-4) / (1 + 1e-4 - p))
    own = _totals(own_choice, share)
    others = ((_totals(choice, share) - own) / CERTAIN).clip(0, 1)
    lead = odds - _best_other(odds, choice, unit, -9.0)
    # Rows that the KB lacks fall on other rows' entities, so choices that never collide are mostly right.
    chosen, choosers = (_totals(column, is_top / np.maximum(_totals(key, is_top), 1)).round() for key in (choice, unit))
    clear = is_top & (p > 0.8 * lists.reduce(np.add, p)[owners])
    found = {
        "ahead_of_other_mentions": lead.clip(0, 8),
        "distinct_choices": (chosen + 4) / (choosers + 5),
        "kb_chosen": chosen / (len(index) + 20),
        "clear_choices": (_totals(column, clear) + 4) / (_totals(column, is_top) + 5),
        "repeats": np.log(repeats.clip(1, 20)),
        "repeat_agreement": (own - share) / CERTAIN / (repeats - 0.999),
        "behind_other_mentions": (-lead).clip(0, 8),
        "chosen_by_others": others,
        "shared_choices": _totals(column, np.floor(share * others)) / (_totals(column, share) + CERTAIN),
        "best_rival": _best_other(p, owners, lists.ranks, 0.0),
    }
    return np.array([found[feature.name] for feature in FEATURES], np.float32).T


FAMILY = Family(FEATURES, choice_features)
