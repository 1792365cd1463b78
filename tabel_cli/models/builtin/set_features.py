"""How well a candidate fits the likely entities of the other mentions in a set: a column, a row or a table.

This is RoCEL's column encoder without a transformer. The set is pooled, in no order, into word counts and mean
vectors, and each mention is compared with the pool less its own share. Shares are whole numbers, so that adding and
removing them is exact.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from tabel_cli.kb.embedding import UNIT
from tabel_cli.kb.index import Entities, Index
from tabel_cli.kb.prefetching import prefetch_facts, prefetch_names
from tabel_cli.kernels import Array, Lists, frozen, kernel, spread, starts_of, step
from tabel_cli.models.builtin.features import SET, S
from tabel_cli.models.protocols import Scored
from tabel_cli.retrieval.queries import Queries

CERTAIN = 4096  # the share of a certain link
_FACT_WORDS = 48
_BUCKETS = 1 << 14
_MASS, _TYPED, _POPULARITY, _REST, _NAME_FIT = range(5)


class _Pool(NamedTuple):
    rests: Array  # by word: the share of the entities that have it in the part of their name beyond the mention
    facts: Array
    patterns: Array  # by the hash of that whole part
    types: Array
    entities: Array
    vectors: Array  # (2, width): facts and names
    totals: Array
    in_mention: Array
    seen: Array
    clock: Array


def set_features(queries: Queries, index: Index, scored: Scored, sets: Array, units: Array) -> Array:
    """(pairs, features). Each mention has a set, and a unit within it; a unit never supports its own members."""
    members = pl.DataFrame({"set": sets, "unit": units, "text": queries.spellings[:, 0]}).with_row_index()
    repeats = members.select(pl.len().over("set", "unit", "text")).to_series().to_numpy()
    grouped = members.group_by("set", "unit").agg("index").sort("set", "unit")
    set_starts = starts_of(grouped["set"].rle().struct.field("len"))
    shares = np.where(scored.scores > 0.03, CERTAIN * scored.scores / repeats[scored.candidates.owners], 0)
    out = np.zeros((len(shares), len(SET)), np.float32)
    arrays = frozen(shares, np.int64), frozen(1 / repeats, np.float64), set_starts, Lists.of(grouped["index"])
    spread(_fill, len(set_starts) - 1, queries, index.entities, scored.candidates, *arrays, out, grain=16)
    return out


@step
def _load(q: Queries, mention: int, pool: _Pool) -> None:
    for at in range(q.mentions.starts[mention], q.mentions.starts[mention + 1]):
        pool.in_mention[q.mentions.items[at]] = mention + 1


@step
def _pattern(q: Queries, mention: int, kb: Entities, entity: int, pool: _Pool) -> int:
    """Any year stands for all years, so that `2009 Cubs season` and `2010 Cubs season` share a pattern."""
    pattern = 0
    for at in range(kb.forms.starts[kb.owned[entity]], kb.forms.starts[kb.owned[entity] + 1]):
        word = kb.forms.items[at]
        if pool.in_mention[word] != mention + 1:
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
    pool.clock[0] += 1
    for at in range(kb.facts.starts[entity], min(kb.facts.starts[entity + 1], kb.facts.starts[entity] + _FACT_WORDS)):
        word = kb.facts.items[at]
        if pool.seen[word] != pool.clock[0]:
            pool.seen[word] = pool.clock[0]
            pool.facts[word] += share
    matched = words = 0
    for at in range(kb.forms.starts[kb.owned[entity]], kb.forms.starts[kb.owned[entity] + 1]):
        word = kb.forms.items[at]
        words += 1
        if pool.in_mention[word] == mention + 1:
            matched += 1
        else:
            pool.totals[_REST] += share * (2 * pool.rests[word] + share)  # the sum of their squares
            pool.rests[word] += share
    pool.patterns[_pattern(q, mention, kb, entity, pool)] += share
    for at in range(kb.types.starts[entity], kb.types.starts[entity + 1]):
        pool.types[kb.types.items[at] % _BUCKETS] += share
    pool.entities[entity] += share
    _add_vector(pool.vectors[0], kb.fact_vectors[entity], share)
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
        _load(q, mention, pool)
        for at in range(candidates.starts[mention], candidates.starts[mention + 1]):
            if shares[at]:
                _add(q, mention, kb, np.int64(candidates.items[at]), sign * shares[at], pool)


@step
def _compare(q: Queries, mention: int, kb: Entities, entity: int, pool: _Pool, x: Array) -> None:
    mass = pool.totals[_MASS] + CERTAIN / 4  # so that a few doubtful links say little
    rest = name = 1e-6
    least, squares = 1.0, 0.0
    for at in range(kb.forms.starts[kb.owned[entity]], kb.forms.starts[kb.owned[entity] + 1]):
        word = kb.forms.items[at]
        rarity, share = q.rarity[word], min(pool.rests[word] / mass, 1.0)
        name += rarity
        x[S.name_in_facts] += rarity * np.sqrt(pool.facts[word] / mass)
        squares += share * share
        if pool.in_mention[word] != mention + 1:
            rest += rarity
            least = min(least, share)
            x[S.rest_shared] += rarity * np.sqrt(share)
            x[S.rest_in_facts] += rarity * np.sqrt(pool.facts[word] / mass)
    x[S.rest_shared] /= rest
    x[S.rest_in_facts] /= rest
    x[S.name_in_facts] /= name
    x[S.rest_least_shared] = np.sqrt(least) * (rest > 1e-5)
    x[S.pattern_missed] = np.sqrt(max(pool.totals[_REST] / mass**2 - squares, 0.0))
    x[S.same_pattern] = np.sqrt(pool.patterns[_pattern(q, mention, kb, entity, pool)] / mass)
    pool.clock[0] += 1
    for at in range(kb.facts.starts[entity], min(kb.facts.starts[entity + 1], kb.facts.starts[entity] + _FACT_WORDS)):
        word = kb.facts.items[at]
        if pool.seen[word] != pool.clock[0] and pool.in_mention[word] != mention + 1:
            pool.seen[word] = pool.clock[0]
            weight = q.rarity[word] ** 2 / mass
            x[S.facts_shared] += weight * pool.facts[word]
            x[S.facts_in_names] += weight * pool.rests[word]
            x[S.best_fact] = max(x[S.best_fact], weight * pool.facts[word])
    for feature in (S.facts_shared, S.facts_in_names, S.best_fact):
        x[feature] = np.sqrt(x[feature])
    for at in range(kb.types.starts[entity], kb.types.starts[entity + 1]):
        x[S.type_shared] = max(x[S.type_shared], np.sqrt(pool.types[kb.types.items[at] % _BUCKETS] / mass))
    facts = _product(pool.vectors[0], kb.fact_vectors[entity])
    names = _product(pool.vectors[1], kb.name_vectors[entity])
    x[S.fact_likeness], x[S.name_likeness] = facts / mass / UNIT**2, names / mass / UNIT**2
    x[S.typed], x[S.name_fit] = pool.totals[_TYPED] / mass, pool.totals[_NAME_FIT] / mass / 100
    x[S.popularity_gap] = (kb.popularity[entity] * pool.totals[_MASS] - pool.totals[_POPULARITY] / 100) / mass
    x[S.same_entity] = min(pool.entities[entity] / CERTAIN, 1.0)


@kernel
def _fill(
    first: int,
    last: int,
    q: Queries,
    kb: Entities,
    candidates: Lists,
    shares: Array,
    weights: Array,
    sets: Array,
    units: Lists,
    out: Array,
) -> None:
    words = len(q.rarity)
    pool = _Pool(
        np.zeros(words, np.int32),
        np.zeros(words, np.int32),
        np.zeros(_BUCKETS, np.int32),
        np.zeros(_BUCKETS, np.int32),
        np.zeros(len(kb.popularity), np.int32),
        np.zeros((2, kb.fact_vectors.shape[1]), np.int64),
        np.zeros(5, np.int64),
        np.zeros(words, np.int32),
        np.zeros(words, np.int32),
        np.zeros(1, np.int32),
    )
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
                _load(q, mention, pool)
                low, high = candidates.starts[mention], candidates.starts[mention + 1]
                prefetch_names(kb, candidates.items, low, high, np.bool_(False))
                prefetch_facts(kb, candidates.items, low, high, np.bool_(True))
                for at in range(low, high):
                    x = out[at]
                    _compare(q, mention, kb, np.int64(candidates.items[at]), pool, x)
                    x[S.size] = np.log1p(min(others, 100.0))
                    x[S.confidence] = (pool.totals[_MASS] / CERTAIN + 0.5) / (others + 1)
                    x[S.tightness] = np.sqrt(length) / (pool.totals[_MASS] + CERTAIN / 4) / UNIT
            _add_units(q, kb, candidates, shares, units, unit, unit + 1, np.int64(1), pool)
        _add_units(q, kb, candidates, shares, units, start, end, np.int64(-1), pool)
