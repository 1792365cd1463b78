"""How well a candidate fits the likely entities of the other mentions in a set: a column, a row or a table.

This is RoCEL's column encoder without a transformer. The set is pooled, in no order, into word counts and mean
vectors, and each mention is compared with the pool less its own share. Shares are whole numbers, so that adding and
removing them is exact.
"""

from typing import NamedTuple

import numpy as np

from tabel_cli.kb.embedding import UNIT
from tabel_cli.kb.index import Entities, Index
from tabel_cli.kb.prefetching import prefetch_descriptions, prefetch_names
from tabel_cli.kernels import Array, Lists, frozen, group_ids, kernel, spread, starts_of, step
from tabel_cli.models.builtin.definitions import Family
from tabel_cli.models.builtin.set_definitions import FEATURES, OF_A_SET, S
from tabel_cli.models.protocols import Scored
from tabel_cli.retrieval.queries import Queries, queries_of
from tabel_cli.scratch import borrowed
from tabel_cli.tables.shard import Shard

CERTAIN = 4096  # the share of a certain link
_DESCRIPTION_WORDS = 48
_BUCKETS = 1 << 14
_MASS, _TYPED, _POPULARITY, _OMITTED, _NAME_FIT = range(5)


class _Pool(NamedTuple):
    """Scratch space, which is left as zeros."""

    omitted: Array  # by word: the share of the entities that have it in the part of their name beyond the mention
    description: Array
    patterns: Array  # by the hash of that whole part
    types: Array
    entities: Array
    in_mention: Array
    seen: Array
    vectors: Array  # (2, width): descriptions and names
    totals: Array


def set_features(shard: Shard, index: Index, scored: Scored) -> Array:
    queries, tables = shard.derive(queries_of, index), shard.mentions["table"].to_numpy()
    scopes = [(queries.column, queries.spellings[:, 1]), (queries.row, queries.column), (tables, queries.column)]
    return np.concatenate([_within(queries, index, scored, *scope) for scope in scopes], axis=1)


FAMILY = Family(FEATURES, set_features)


def _within(queries: Queries, index: Index, scored: Scored, sets: Array, units: Array) -> Array:
    """Each mention has a set, and a unit within it; a unit never supports its own members."""
    out = np.zeros((len(scored.scores), len(OF_A_SET)), np.float32)
    if np.bincount(sets).max(initial=0) < 2:
        return out
    units = group_ids(sets, units)
    members, texts = Lists.members(units), group_ids(units, queries.spellings[:, 0])
    repeats = np.bincount(texts)[texts]
    set_starts = starts_of(np.bincount(sets[members.items[members.starts[:-1]]]))
    shares = np.where(scored.scores > 0.03, CERTAIN * scored.scores / repeats[scored.candidates.owners], 0)
    arrays = frozen(shares, np.int64), frozen(1 / repeats, np.float64), set_starts, members
    kb, words = index.entities, len(queries.rarity)
    counts = [(size, "i4") for size in (words, words, _BUCKETS, _BUCKETS, len(index))]

    def fill(first: int, last: int) -> None:
        with borrowed(*counts, (words, "?"), (words, "?")) as zeros:
            pool = _Pool._make([*zeros, np.zeros((2, kb.name_vectors.shape[1]), np.int64), np.zeros(5, np.int64)])
            _fill_sets(first, last, queries, kb, scored.candidates, *arrays, pool, out)

    spread(fill, len(set_starts) - 1, grain=16)
    return out


@step
def _mark(flags: Array, words: Array, first: int, last: int, value: bool) -> None:
    for at in range(first, last):
        flags[words[at]] = value


@step
def _load(q: Queries, mention: int, value: bool, pool: _Pool) -> None:
    _mark(pool.in_mention, q.mentions.items, q.mentions.starts[mention], q.mentions.starts[mention + 1], value)


@step
def _described(kb: Entities, entity: int) -> tuple[int, int]:
    first = kb.descriptions.starts[entity]
    return first, min(kb.descriptions.starts[entity + 1], first + _DESCRIPTION_WORDS)


@step
def _pattern(q: Queries, kb: Entities, entity: int, pool: _Pool) -> int:
    """Any year stands for all years, so that `2009 Cubs season` and `2010 Cubs season` share a pattern."""
    pattern = 0
    for at in range(kb.forms.starts[kb.form_starts[entity]], kb.forms.starts[kb.form_starts[entity] + 1]):
        word = kb.forms.items[at]
        if not pool.in_mention[word]:
            pattern = (pattern * 8191 + (1 if q.is_year[word] else word + 2)) % 1_000_003
    return pattern % _BUCKETS


@step
def _add_vector(total: Array, vector: Array, share: int) -> None:
    for axis in range(len(total)):
        total[axis] += share * vector[axis]


@step
def _product(total: Array, vector: Array) -> int:
    product = 0
    for axis in range(len(total)):
        product += total[axis] * vector[axis]
    return product


@step
def _add(q: Queries, mention: int, kb: Entities, entity: int, share: int, pool: _Pool) -> None:
    first, last = _described(kb, entity)
    for at in range(first, last):
        word = kb.descriptions.items[at]
        if not pool.seen[word]:
            pool.seen[word] = True
            pool.description[word] += share
    _mark(pool.seen, kb.descriptions.items, first, last, np.bool_(False))
    matched = words = 0
    for at in range(kb.forms.starts[kb.form_starts[entity]], kb.forms.starts[kb.form_starts[entity] + 1]):
        word = kb.forms.items[at]
        words += 1
        if pool.in_mention[word]:
            matched += 1
        else:
            pool.totals[_OMITTED] += share * (2 * pool.omitted[word] + share)  # the sum of their squares
            pool.omitted[word] += share
    pool.patterns[_pattern(q, kb, entity, pool)] += share
    for at in range(kb.types.starts[entity], kb.types.starts[entity + 1]):
        pool.types[kb.types.items[at] % _BUCKETS] += share
    pool.entities[entity] += share
    _add_vector(pool.vectors[0], kb.description_vectors[entity], share)
    _add_vector(pool.vectors[1], kb.name_vectors[entity], share)
    pool.totals[_MASS] += share
    pool.totals[_TYPED] += share * (kb.types.starts[entity + 1] > kb.types.starts[entity])
    pool.totals[_POPULARITY] += share * int(100 * kb.popularity[entity])
    pool.totals[_NAME_FIT] += share * (
        200 * matched // (words + q.mentions.starts[mention + 1] - q.mentions.starts[mention] + 1)
    )


@step
def _add_units(
    q: Queries,
    kb: Entities,
    candidates: Lists,
    shares: Array,
    units: Lists,
    first: int,
    last: int,
    sign: int,
    pool: _Pool,
) -> None:
    for place in range(units.starts[first], units.starts[last]):
        mention = np.int64(units.items[place])
        _load(q, mention, np.bool_(True), pool)
        for at in range(candidates.starts[mention], candidates.starts[mention + 1]):
            if shares[at]:
                _add(q, mention, kb, np.int64(candidates.items[at]), sign * shares[at], pool)
        _load(q, mention, np.bool_(False), pool)


@step
def _compare(q: Queries, kb: Entities, entity: int, pool: _Pool, x: Array) -> None:
    mass = pool.totals[_MASS] + CERTAIN / 4  # so that a few doubtful links say little
    omitted = name = 1e-6
    least, squares = 1.0, 0.0
    for at in range(kb.forms.starts[kb.form_starts[entity]], kb.forms.starts[kb.form_starts[entity] + 1]):
        word = kb.forms.items[at]
        rarity, share = q.rarity[word], min(pool.omitted[word] / mass, 1.0)
        name += rarity
        x[S.name_in_description] += rarity * np.sqrt(pool.description[word] / mass)
        squares += share * share
        if not pool.in_mention[word]:
            omitted += rarity
            least = min(least, share)
            x[S.omitted_shared] += rarity * np.sqrt(share)
            x[S.omitted_in_description] += rarity * np.sqrt(pool.description[word] / mass)
    x[S.omitted_shared] /= omitted
    x[S.omitted_in_description] /= omitted
    x[S.name_in_description] /= name
    x[S.omitted_least_shared] = np.sqrt(least) * (omitted > 1e-5)
    x[S.pattern_missed] = np.sqrt(max(pool.totals[_OMITTED] / mass**2 - squares, 0.0))
    x[S.same_pattern] = np.sqrt(pool.patterns[_pattern(q, kb, entity, pool)] / mass)
    first, last = _described(kb, entity)
    for at in range(first, last):
        word = kb.descriptions.items[at]
        if not (pool.seen[word] or pool.in_mention[word]):
            pool.seen[word] = True
            weight = q.rarity[word] ** 2 / mass
            x[S.description_shared] += weight * pool.description[word]
            x[S.description_in_names] += weight * pool.omitted[word]
            x[S.best_word] = max(x[S.best_word], weight * pool.description[word])
    _mark(pool.seen, kb.descriptions.items, first, last, np.bool_(False))
    for feature in (S.description_shared, S.description_in_names, S.best_word):
        x[feature] = np.sqrt(x[feature])
    for at in range(kb.types.starts[entity], kb.types.starts[entity + 1]):
        x[S.type_shared] = max(x[S.type_shared], np.sqrt(pool.types[kb.types.items[at] % _BUCKETS] / mass))
    description = _product(pool.vectors[0], kb.description_vectors[entity])
    names = _product(pool.vectors[1], kb.name_vectors[entity])
    x[S.description_similarity], x[S.name_similarity] = description / mass / UNIT**2, names / mass / UNIT**2
    x[S.typed], x[S.name_fit] = pool.totals[_TYPED] / mass, pool.totals[_NAME_FIT] / mass / 100
    x[S.popularity_gap] = (kb.popularity[entity] * pool.totals[_MASS] - pool.totals[_POPULARITY] / 100) / mass
    x[S.same_entity] = min(pool.entities[entity] / CERTAIN, 1.0)


@kernel
def _fill_sets(
    first: int,
    last: int,
    q: Queries,
    kb: Entities,
    candidates: Lists,
    shares: Array,
    weights: Array,
    sets: Array,
    units: Lists,
    pool: _Pool,
    out: Array,
) -> None:
    for group in range(first, last):
        start, end = sets[group], sets[group + 1]
        if end - start < 2:
            continue
        size = 0.0
        for place in range(units.starts[start], units.starts[end]):
            size += weights[units.items[place]]
        _add_units(q, kb, candidates, shares, units, start, end, np.int64(1), pool)
        for unit in range(start, end):
            _add_units(q, kb, candidates, shares, units, unit, unit + 1, np.int64(-1), pool)
            others, length = size, 0.0
            for place in range(units.starts[unit], units.starts[unit + 1]):
                others -= weights[units.items[place]]
            for axis in range(pool.vectors.shape[1]):
                length += float(pool.vectors[0, axis]) ** 2
            for place in range(units.starts[unit], units.starts[unit + 1]):
                mention = np.int64(units.items[place])
                _load(q, mention, np.bool_(True), pool)
                low, high = candidates.starts[mention], candidates.starts[mention + 1]
                prefetch_names(kb, candidates.items, low, high, np.bool_(False))
                prefetch_descriptions(kb, candidates.items, low, high, np.bool_(True))
                for at in range(low, high):
                    x = out[at]
                    _compare(q, kb, np.int64(candidates.items[at]), pool, x)
                    x[S.size] = np.log1p(min(others, 100.0))
                    x[S.confidence] = (pool.totals[_MASS] / CERTAIN + 0.5) / (others + 1)
                    x[S.tightness] = np.sqrt(length) / (pool.totals[_MASS] + CERTAIN / 4) / UNIT
                _load(q, mention, np.bool_(False), pool)
            _add_units(q, kb, candidates, shares, units, unit, unit + 1, np.int64(1), pool)
        _add_units(q, kb, candidates, shares, units, start, end, np.int64(-1), pool)
