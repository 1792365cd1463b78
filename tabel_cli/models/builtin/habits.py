"""How a pair's differences compare with those of its rivals, and with those of the rest of its column.

A difference that recurs down the column is the table's habit. Each distinct text counts once, and never for itself.
"""

import numpy as np

from tabel_cli.kb.index import Index
from tabel_cli.kernels import Array, Lists
from tabel_cli.models.builtin.definitions import Family
from tabel_cli.models.builtin.difference_definitions import DIFFERENCES, HABITS, MARKS, RIVALS
from tabel_cli.models.builtin.differences import Compared, Differences, Features
from tabel_cli.models.builtin.set_features import CERTAIN
from tabel_cli.models.protocols import Scored
from tabel_cli.retrieval.queries import queries_of
from tabel_cli.tables.shard import Shard
from tabel_cli.text.names import mixed


def _fits(found: Features) -> Array:
    """How well the names alone agree, from 0 to 1, whether by their letters or by their words."""
    by_words = 1 - (found["mention_extra_letters"] + found["form_extra_letters"]) / 2
    return (found["letters_cosine"] + found["sounds_in_order"] + by_words) / 3


def _best_of_others(lists: Lists, values: Array) -> Array:
    owners = lists.owners
    top = lists.reduce(np.maximum, values)[owners]
    is_top = values == top
    second = lists.reduce(np.maximum, np.where(is_top, 0, values))[owners]
    return np.where(is_top & (lists.reduce(np.add, is_top.astype(int)) == 1)[owners], second, top)


def _rivals(found: Features, lists: Lists) -> Features:
    fit, owners = _fits(found), lists.owners

    def others(is_one: Array) -> Array:
        return np.log1p((lists.reduce(np.add, is_one.astype(int))[owners] - is_one).clip(0, 8))

    return {
        "letters_lead": found["letters_cosine"] - _best_of_others(lists, found["letters_cosine"]),
        "fit_lead": fit - _best_of_others(lists, fit),
        "close_rivals": others(fit > lists.reduce(np.maximum, fit)[owners] - 0.08),
        "rivals_read_the_same": others(found["same_reading"]),
        "rivals_all_matched": others(found["all_matched"]),
        "rivals_with_all_words": others(found["mention_extra_words"] == 0),
    }


def _tally(keys: Array, weights: Array, asked: Array) -> Array:
    distinct, which = np.unique(keys, return_inverse=True)
    places = np.searchsorted(distinct, asked)
    is_known = np.append(distinct, np.uint64(0))[places] == asked
    return np.append(np.bincount(which, weights), 0)[places] * is_known


def _habits(found: Differences, scored: Scored, columns: Array, texts: Array) -> Features:
    """`columns` numbers each mention's column, and `texts` has a hash of its text."""
    lists, own, shares = scored.candidates, found.named(), np.floor(scored.scores * CERTAIN)
    owners, count = lists.owners, len(lists.items)
    salts = mixed(columns)
    units = salts + texts
    _, first, unit_of = np.unique(units, return_index=True, return_inverse=True)
    # Each text's likeliest pair speaks for it. A candidate that has no score yet goes by its name.
    likelihood = scored.scores + 0.4 * _fits(own)
    order = np.lexsort((-likelihood, owners))
    speaking = order[lists.starts[first[lists.lengths[first] > 0]]]
    speaks = np.zeros(count, bool)
    speaks[speaking] = True
    pair_salts, pair_units = salts[owners], mixed(units)[owners]

    def of_others(pairs: Array, keys: Array, weights: Array, asking: Array, asked: Array) -> Array:
        kept = speaks[pairs]
        pairs, keys, weights = pairs[kept], keys[kept], weights[kept]
        every, mine = (_tally(salt[pairs] + keys, weights, salt[asking] + asked) for salt in (pair_salts, pair_units))
        return (every - mine).clip(0)

    holders, marks = found.marks.owners, found.marks.items
    differing = np.flatnonzero(marks["difference"])
    differing = differing[marks["kind"][differing].argsort(kind="stable")]
    pairs, keys = holders[differing], marks["difference"][differing]
    recurs = of_others(pairs, keys, np.ones(len(pairs)), pairs, keys)
    linked = of_others(pairs, keys, shares[pairs], pairs, keys) / CERTAIN
    present = of_others(holders, marks["token"], np.ones(len(marks)), pairs, marks["token"][differing])
    traits = np.stack([np.log1p(recurs.clip(0, 50)), recurs / (present + 1), linked / (present + 1)], axis=1)
    groups = marks["kind"][differing].astype(np.int64) * count + pairs
    least = Lists.grouped(groups, groups, len(MARKS) * count).reduce(np.minimum, traits).reshape(len(MARKS), count, 3)
    features = {
        f"{kind}_{trait}": least[at, :, place]
        for at, kind in enumerate(MARKS)
        for place, trait in enumerate(("recurs", "habit", "linked_habit"))
    }

    shortened = own["prefixes"] + own["squeezed_words"] + own["initial_words"] + own["acronym_words"]
    kinds = {
        "exact": own["same_reading"],
        "misspelt": own["typo_words"] + own["alike_words"] + own["respelt_words"] > 0,
        "shortened": shortened > 0,
        "longer": own["mention_extra_words"] > 0,
        "shorter": own["form_extra_words"] > 0,
        "swapped": own["words_swapped"] > 0,
        "renumbered": own["mention_extra_number"] + own["form_extra_number"] > 0,
    }
    shapes = sum(values.astype(np.uint64) << np.uint64(at) for at, values in enumerate(kinds.values()))
    pairs, shapes = np.arange(count), mixed(mixed(shapes))  # mixed once, shape 2 of column 3 would be shape 3 of 2
    averaged = kinds | {
        "fit": _fits(own),
        "cosine": own["letters_cosine"],
        "score": scored.scores,
        "size": np.ones(count),
    }
    sums = {}
    for name, values in averaged.items():
        every = np.bincount(columns[owners[speaking]], values[speaking], columns.max() + 1)[columns]
        mine = np.bincount(unit_of[owners[speaking]], values[speaking], len(first))[unit_of]
        sums[name] = (every - mine)[owners]
    others = sums.pop("size") + 1
    features |= {f"column_{name}_share": values / others for name, values in sums.items()}
    alike = of_others(pairs, shapes, np.ones(count), pairs, shapes)
    linked = of_others(pairs, shapes, shares, pairs, shapes) / CERTAIN
    return features | {"same_kind_share": alike / others, "same_kind_linked": linked / (alike + 1)}


def difference_features(shard: Shard, index: Index, scored: Scored) -> Array:
    queries, lists = shard.derive(queries_of, index), scored.candidates
    found = shard.derive(Compared, index).of(lists)
    features = _rivals(found.named(), lists)
    if len(queries.column) > len(queries.pages):  # otherwise no mention has another in its column
        features |= _habits(found, scored, queries.column, queries.spellings[:, 1])
    zeros = np.zeros(len(lists.items))
    return np.hstack(
        [found.features, np.array([features.get(one.name, zeros) for one in RIVALS + HABITS], np.float32).T]
    )


FAMILY = Family(DIFFERENCES + RIVALS + HABITS, difference_features)
