"""The `bm25f` back end.

It takes the entities that BM25F finds for the mention, its typos and its acronym, and ranks them by how far the mention
and its row, header and page title account for a name.
"""

from typing import NamedTuple

import numpy as np

from tabel_cli.kb.embedding import UNIT
from tabel_cli.kb.forms import (
    ALIAS,
    ID,
    MAX_WORDS,
    Keys,
    word_code,
)
from tabel_cli.kb.index import Entities, Index
from tabel_cli.kb.postings import Postings
from tabel_cli.kb.prefetching import prefetch_descriptions, prefetch_names
from tabel_cli.kb.profiles import LOGIT
from tabel_cli.kernels import (
    Array,
    Lists,
    dot,
    frozen,
    group_ids,
    kernel,
    prefetch,
    spread,
    step,
)
from tabel_cli.retrieval.bm25f import bucket_reached, offer
from tabel_cli.retrieval.gathering import (
    ACRONYM,
    MAX_TERMS,
    NEAR_NAME,
    SAME_NAME,
    Scratch,
    add_coded,
    gather,
    look_up,
    set_terms,
)
from tabel_cli.retrieval.queries import Queries
from tabel_cli.scratch import borrowed

_ROW, _COLUMN = 1, 2
_ROUGH_ROWS = 12  # of a mention that is repeated in its column


class Weights(NamedTuple):
    """Of the evidence that ranks candidates, beside 1 for the whole mention in a name. Tuned for recall."""

    typo: float = 0.75
    bm25f: float = 0.21
    same_name: float = 0.03
    acronym: float = 0.8
    unexplained: float = 0.27
    explained: float = 0.32
    alias: float = 0.02
    popularity: float = 0.03
    row_in_name: float = 0.22
    context_in_description: float = 0.13
    title_similarity: float = 0.32
    header_similarity: float = 0.15
    row_similarity: float = 0.24
    profile: float = 0.06
    code: float = 0.7
    # The first cut goes by a rough score, beside 1 for the best BM25F score.
    rough_keyed: float = 1.2
    rough_unexplained: float = 0.08
    rough_context: float = 0.25
    rough_popularity: float = 0.04
    rough_profile: float = 0.06
    floor: float = 0.22  # of the best BM25F score, below which an entity is dropped
    fitted: float = 350  # entities whose names are compared with the mention
    pooled: float = 130  # entities that are compared with its row


def candidates(
    queries: Queries,
    index: Index,
    k: int,
    wanted: Array,
    weights: Weights = Weights(),  # noqa: B008
    types: Lists | None = None,
) -> Lists:
    """A list for every mention; it is empty for those not `wanted`.

    `types` has other codes for each entity than those of its types, for the mentions' `families` to choose among.
    """
    chosen = np.flatnonzero(wanted)
    alike = Lists.members(group_ids(queries.column[chosen], queries.spellings[chosen, 0], queries.families[chosen]))
    alike = Lists(alike.starts, frozen(chosen[alike.items], np.int32))
    best = np.full((len(wanted), k), -1, np.int32)
    entities = index.entities if types is None else index.entities._replace(types=types)
    arrays = entities, index.postings, index.arrays["idf.values"], index.keys("names")
    size, words = len(index), len(queries.rarity)

    def search(first: int, last: int) -> None:
        with borrowed((size, "f4"), (size, "u1"), (words, "u1"), (1 << 16, "f4"), (words, "u1")) as zeros:
            lists = (np.empty(size + 1, dtype) for dtype in ("i4", "i4", "f4"))
            terms = (np.zeros(MAX_TERMS + 1, dtype) for dtype in ("i4", "i4", "f4"))
            scratch = Scratch._make(
                [*zeros, *lists, np.zeros(512, "i4"), np.zeros(k, "f4"), *terms, np.zeros(MAX_WORDS, "f4")]
            )
            _candidates(first, last, alike, queries, *arrays, Weights(*map(float, weights)), scratch, best)

    spread(search, len(alike.lengths))
    return Lists.padded(best)


@step
def _mark(context: Array, words: Lists, first: int, last: int, flag: int) -> None:
    """Set a flag on the words of some lists, or with a negative flag, clear it."""
    for at in range(words.starts[first], words.starts[last]):
        word = words.items[at]
        context[word] = context[word] | flag if flag > 0 else context[word] & ~-flag


@step
def _gain(queries: Queries, words: Lists, first: int, last: int, base: float, per_rarity: float, s: Scratch) -> None:
    for at in range(words.starts[first], words.starts[last]):
        if words.items[at] < queries.known_words:  # the others are in no name, and their codes depend on the shard
            s.gains[word_code(np.int64(words.items[at]))] = base + per_rarity * queries.rarity[words.items[at]]


@step
def _set_gains(queries: Queries, members: Array, terms: int, base: float, per_rarity: float, s: Scratch) -> None:
    """A word of a name gains if the mention has it, and more if only its surroundings do. Zeros clear the gains."""
    column = np.int64(queries.column[members[0]])
    _gain(queries, queries.titles, column, column + 1, base, per_rarity, s)
    _gain(queries, queries.headers, column, column + 1, base, per_rarity, s)
    for member in members[:_ROUGH_ROWS]:
        row = np.int64(queries.row[member])
        _gain(queries, queries.row_words, row, row + 1, base, per_rarity, s)
    for term in range(1, terms + 1):
        if s.term_words[term] < queries.known_words:
            s.gains[word_code(np.int64(s.term_words[term]))] = base
    s.gains[0] = base


@step
def _rough_score(expected: Array, kb: Entities, entity: int, w: Weights, s: Scratch) -> float:
    """A quick guess at `_fit` and `_support`, from a few bytes of the entity."""
    gains = np.float32(0)
    for at in range(kb.name_codes.shape[1]):
        gains += s.gains[kb.name_codes[entity, at]]
    profile = dot(kb.profiles[entity], expected) / LOGIT
    return gains + w.rough_popularity * kb.popularity[entity] + w.rough_profile * profile


@step
def _is_allowed(kb: Entities, entity: int, family: int) -> bool:
    allowed = family < 0
    for at in range(0 if allowed else kb.types.starts[entity], 0 if allowed else kb.types.starts[entity + 1]):
        allowed |= kb.types.items[at] == family
    return allowed


@step
def _fit(queries: Queries, mention: int, kb: Entities, entity: int, w: Weights, s: Scratch) -> float:
    """How well the entity's best form fits the mention, in a column whose words are marked."""
    words, forms = queries.mentions, kb.forms
    first, count = words.starts[mention], words.starts[mention + 1] - words.starts[mention]
    total, has_initial, is_odd = 1e-6, False, False
    for at in range(first, first + count):
        total += queries.rarity[words.items[at]]
        is_odd |= queries.rarity[words.items[at]] > 0.8
        has_initial |= words.edges[at + 1] - words.edges[at] == 1
    best, explained = -1.0, 0.0
    for form in range(kb.form_starts[entity], kb.form_starts[entity + 1]):
        if kb.kinds[form] == ID:
            continue
        for place in range(count):
            s.covered[place] = 0
        omitted = in_context = 0.0
        for at in range(forms.starts[form], forms.starts[form + 1]):
            word = forms.items[at]
            term = s.term_of[word]
            if term:
                s.covered[s.term_places[term]] = max(s.covered[s.term_places[term]], s.term_weights[term])
                continue
            weight: float = np.float64(queries.rarity[word])
            for place in range(count if has_initial else 0):
                edge = words.edges[first + place]
                is_initial = words.edges[first + place + 1] == edge + 1 and not s.covered[place]
                if is_initial and words.chars[edge] == forms.chars[forms.edges[at]]:
                    s.covered[place], weight = 0.9, 0.0
                    break
            if s.context[word]:
                in_context += weight
            else:
                omitted += weight
        covered = 0.0
        for place in range(count):
            covered += s.covered[place] * queries.rarity[words.items[first + place]]
        explained = max(explained, in_context if form == kb.form_starts[entity] else 0.0)
        best = max(best, covered / total - w.unexplained * np.sqrt(omitted) - w.alias * (kb.kinds[form] == ALIAS))
    if s.keyed[entity] & SAME_NAME:
        best = max(best, 0.95) + w.same_name
    elif s.keyed[entity] & NEAR_NAME:
        best = max(best, w.typo * (1.2 if is_odd else 0.7))
    elif s.keyed[entity] & ACRONYM:
        best = max(best, w.acronym - 0.3 * (not queries.capitals[mention]))
    elif s.keyed[entity]:
        best = max(best, w.code)
    best += w.profile * dot(kb.profiles[entity], queries.expected[mention]) / LOGIT
    return best + w.explained * min(explained, 1.5) + w.popularity * kb.popularity[entity]


@step
def _support(queries: Queries, mention: int, kb: Entities, entity: int, w: Weights, s: Scratch) -> float:
    """What the row adds to the fit, and the entity's description."""
    in_name = in_description = 0.0
    for at in range(kb.forms.starts[kb.form_starts[entity]], kb.forms.starts[kb.form_starts[entity] + 1]):
        word = kb.forms.items[at]
        if s.context[word] == _ROW and not s.term_of[word]:
            in_name += queries.rarity[word]
    for at in range(
        kb.descriptions.starts[entity], min(kb.descriptions.starts[entity + 1], kb.descriptions.starts[entity] + 40)
    ):
        word = kb.descriptions.items[at]
        if s.context[word] and not s.term_of[word]:
            in_description += queries.rarity[word] ** 2
    description, column = kb.description_vectors[entity], queries.column[mention]
    similarity = w.title_similarity * dot(description, queries.title_vectors[column])
    similarity += w.header_similarity * dot(description, queries.header_vectors[column])
    similarity += w.row_similarity * dot(description, queries.row_vectors[queries.row[mention]])
    return (
        w.row_in_name * min(in_name, 1.5) + w.context_in_description * min(in_description, 3.0) + similarity / UNIT**2
    )


@step
def _cut(values: Array, count: int, low: float, high: float, room: float, histogram: Array) -> float:
    """A value that about `room` of the first `count` values reach. Ties are kept together, so more may."""
    if count <= room:
        return low
    scale = (len(histogram) - 1) / max(high - low, 1e-9)
    for at in range(count):
        histogram[int(max(values[at] - low, 0.0) * scale)] += 1
    return max(low + bucket_reached(histogram, room) / scale - 1e-6, low)


@step
def _keep(pool: Array, values: Array, count: int, floor: float) -> int:
    """Move the entities whose values reach the floor to the front. Returns how many they are."""
    kept: int = np.int64(0)  # type: ignore[assignment]
    for at in range(count):
        pool[kept], values[kept] = pool[at], values[at]
        kept += values[at] >= floor
    return kept


@kernel
def _candidates(
    first: int,
    last: int,
    alike: Lists,
    queries: Queries,
    kb: Entities,
    postings: Postings,
    idf: Array,
    names: Keys,
    w: Weights,
    s: Scratch,
    best: Array,
) -> None:
    """Mentions that are `alike` have the same column and text, and share all the work but that on their rows."""
    pool, values, histogram, best_scores = s.pool, s.values, s.histogram, s.best_scores
    for group in range(first, last):
        members = alike.items[alike.starts[group] : alike.starts[group + 1]]
        mention = np.int64(members[0])
        column = np.int64(queries.column[mention])
        terms = set_terms(queries, mention, postings, w.typo, s)
        count = look_up(queries, mention, names, gather(queries, mention, postings, idf, terms, s), s)
        _mark(s.context, queries.titles, column, column + 1, np.int64(_COLUMN))
        _mark(s.context, queries.headers, column, column + 1, np.int64(_COLUMN))
        count, top = add_coded(queries, mention, kb, names, count, s), 1e-3
        for entity in s.found[:count]:
            top = max(top, s.scores[entity])
        floor, admitted, high = w.floor * top * (count > 4 * best.shape[1]), np.int64(0), 0.0
        for entity in s.found[:count]:
            if (s.scores[entity] >= floor or s.keyed[entity]) and _is_allowed(kb, entity, queries.families[mention]):
                lexical = max(s.scores[entity] / top, w.rough_keyed * (s.keyed[entity] > 0))
                pool[admitted], values[admitted] = entity, lexical + 0.5 * (s.keyed[entity] & SAME_NAME)
                admitted += 1
        _set_gains(queries, members, terms, w.rough_unexplained, w.rough_context, s)
        for at in range(admitted):
            ahead = pool[at + 12 if at + 12 < admitted else at]
            prefetch(kb.name_codes, ahead)
            prefetch(kb.profiles, ahead)
            prefetch(kb.popularity, ahead)
            values[at] += _rough_score(queries.expected[mention], kb, pool[at], w, s)
            high = max(high, values[at])
        _set_gains(queries, members, terms, 0.0, 0.0, s)
        floor = _cut(values, admitted, -2.0, high, max(w.fitted, 3.0 * best.shape[1]), histogram)
        pooled, high = _keep(pool, values, admitted, floor), 0.0
        prefetch_names(kb, pool, np.int64(0), pooled, np.bool_(False))
        for at in range(pooled):
            values[at] = _fit(queries, mention, kb, pool[at], w, s) + w.bm25f * s.scores[pool[at]] / top
            high = max(high, values[at])
        for entity in s.found[:count]:
            s.scores[entity], s.keyed[entity] = 0, 0
        floor = _cut(values, pooled, -2.0, high, max(w.pooled, 1.5 * best.shape[1]), histogram)
        pooled = _keep(pool, values, pooled, floor)
        prefetch_descriptions(kb, pool, np.int64(0), pooled, np.bool_(False))
        for member in members:
            row = np.int64(queries.row[member])
            _mark(s.context, queries.row_words, row, row + 1, np.int64(_ROW))
            for at in range(len(best_scores)):
                best_scores[at] = -9
            for at in range(pooled):
                score = np.float32(values[at] + _support(queries, member, kb, pool[at], w, s))
                offer(pool[at], score, best[member], best_scores)
            _mark(s.context, queries.row_words, row, row + 1, np.int64(-_ROW))
        _mark(s.context, queries.titles, column, column + 1, np.int64(-_COLUMN))
        _mark(s.context, queries.headers, column, column + 1, np.int64(-_COLUMN))
        for term in range(1, terms + 1):
            s.term_of[s.term_words[term]] = 0
