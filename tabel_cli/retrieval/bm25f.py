"""In-process BM25F.

`search` scores plain words. `candidates` is the back end: it takes the entities that BM25F finds for the mention, its
typos and its acronym, and ranks them by how far the mention and its row, header and page title account for a name.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from tabel_cli import text
from tabel_cli.kb.embedding import UNIT
from tabel_cli.kb.forms import (
    ALIAS,
    ID,
    MAX_WORDS,
    MINOR,
    Keys,
    acronym_key,
    first_at_least,
    letter_key,
    name_key,
    spelling_key,
    word_code,
)
from tabel_cli.kb.index import Entities, Index
from tabel_cli.kb.postings import Postings
from tabel_cli.kb.profiles import LOGIT
from tabel_cli.kernels import (
    Array,
    Lists,
    dot,
    flattened,
    frozen,
    hash_more,
    hash_span,
    kernel,
    spread,
    starts_of,
    step,
)
from tabel_cli.retrieval.queries import Queries, number_words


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
    context_in_facts: float = 0.13
    title_likeness: float = 0.32
    header_likeness: float = 0.15
    row_likeness: float = 0.24
    profile: float = 0.06
    code: float = 0.7
    # The first cut goes by an entity's sketch, beside 1 for the best BM25F score.
    sketch_keyed: float = 1.2
    sketch_unexplained: float = 0.08
    sketch_context: float = 0.25
    sketch_popularity: float = 0.04
    sketch_profile: float = 0.06
    floor: float = 0.22  # of the best BM25F score, below which an entity is dropped
    fitted: float = 350  # entities whose names are compared with the mention
    pooled: float = 130  # entities that are compared with its row


_OPEN_POSTINGS = 8000  # once this many entities are found, commoner words only add to their scores
_DESCRIBED = 1500  # a word in more descriptions than this is looked for in names only
_ROW, _COLUMN = 1, 2
_SAME_NAME, _ACRONYM, _NEAR_NAME, _CODE = 1, 2, 4, 8
_SKETCHED_ROWS = 12  # of a mention that is repeated in its column
_SEARCHED_VARIANTS = 3  # of a word; the others only count where they make a whole name
_SLOTS = 250


class _Scratch(NamedTuple):
    scores: Array  # by entity
    keyed: Array
    found: Array  # the entities with a score
    context: Array  # by word
    gains: Array  # by word code: what it adds to a sketch
    slots: Array  # by word: which of the query's terms it is, from 1
    term_words: Array  # by term
    term_places: Array  # the mention's word that it stands for
    term_weights: Array
    covered: Array  # by word of the mention


def search(index: Index, texts: pl.Series, k: int) -> tuple[Lists, Array]:
    """The best entities for each text, and their scores. A repeated word counts again."""
    words = text.split(texts)
    numbers = Lists(starts_of(words.list.len()), frozen(number_words(flattened(words), index), np.int32))
    best, scores = np.full((len(texts), k), -1, np.int32), np.zeros((len(texts), k), np.float32)
    known = numbers.where(numbers.items < index.manifest["words"])
    spread(_search, len(texts), known, index.postings, index.arrays["idf.values"], len(index), best, scores)
    return Lists.padded(best), scores[best >= 0]


def candidates(queries: Queries, index: Index, k: int, wanted: Array, weights: Weights = Weights()) -> Lists:  # noqa: B008
    """A list for every mention; it is empty for those not `wanted`."""
    keys = {"column": queries.column, "spelling": queries.spellings[:, 0], "family": queries.families}
    alike = pl.DataFrame(keys).with_row_index().filter(wanted).group_by(*keys, maintain_order=True).agg("index")
    best = np.full((len(wanted), k), -1, np.int32)
    arrays = index.entities, index.postings, index.arrays["idf.values"], index.keys("names")
    spread(_candidates, len(alike), Lists.of(alike["index"]), queries, *arrays, Weights(*map(float, weights)), best)
    return Lists.padded(best)


@step
def _accumulate(
    postings: Postings, which: int, weight: float, admit: bool, scores: Array, found: Array, count: int
) -> int:
    for at in range(postings.starts[which], postings.starts[which + 1]):
        entity = postings.items[at]
        if scores[entity] == 0:
            if not admit:
                continue
            found[count] = entity
            count += 1
        scores[entity] += weight * postings.values[at]
    return count


@step
def _offer(entity: int, score: float, entities: Array, scores: Array) -> None:
    """Keep the best in order. Of equals, the earlier in the KB wins."""
    at = len(scores)
    while at and (score > scores[at - 1] or (score == scores[at - 1] and entity < entities[at - 1])):
        if at < len(scores):
            scores[at], entities[at] = scores[at - 1], entities[at - 1]
        at -= 1
    if at < len(scores):
        scores[at], entities[at] = score, entity


@kernel
def _search(
    first: int, last: int, texts: Lists, postings: Postings, idf: Array, size: int, best: Array, best_scores: Array
) -> None:
    scores, found = np.zeros(size, np.float32), np.empty(size, np.int32)
    for query in range(first, last):
        count = np.int64(0)
        for word in texts.items[texts.starts[query] : texts.starts[query + 1]]:
            for which in range(2 * word, 2 * word + 2):
                count = _accumulate(postings, which, np.float64(idf[word]), size > 0, scores, found, count)
        for entity in found[:count]:
            _offer(entity, scores[entity], best[query], best_scores[query])
            scores[entity] = 0


@step
def _mark(context: Array, words: Lists, first: int, last: int, flag: int) -> None:
    """Set a flag on the words of some lists, or with a negative flag, clear it."""
    for at in range(words.starts[first], words.starts[last]):
        word = words.items[at]
        context[word] = context[word] | flag if flag > 0 else context[word] & ~-flag


@step
def _set_terms(queries: Queries, mention: int, postings: Postings, typo: float, s: _Scratch) -> int:
    """File the mention's words and their variants as terms."""
    words, count = queries.mentions, 0
    for is_variant in range(2):
        for at in range(words.starts[mention], words.starts[mention + 1]):
            own = words.items[at]
            first = queries.variants.starts[at] if is_variant else at
            last = min(queries.variants.starts[at + 1], first + _SEARCHED_VARIANTS) if is_variant else at + 1
            in_names = 2 * own < len(postings.starts) - 1 and postings.starts[2 * own + 1] > postings.starts[2 * own]
            # A word that many names have is hardly a typo.
            weight = typo * (queries.rarity[own] if in_names else 1.2) if is_variant else 1.0
            for place in range(first, last):
                word = queries.variants.items[place] if is_variant else own
                if not s.slots[word] and count < _SLOTS and weight > 0.4:
                    count += 1
                    s.slots[word] = count
                    s.term_words[count], s.term_weights[count] = word, weight
                    s.term_places[count] = at - words.starts[mention]
    return count


@step
def _gather(queries: Queries, mention: int, postings: Postings, idf: Array, terms: int, s: _Scratch) -> int:
    """Score the entities that have a term. Returns how many were found."""
    count: int = np.int64(0)  # type: ignore[assignment]
    done = (np.float32(2.0), 0)
    for _ in range(terms):
        turn = (np.float32(-1.0), 0)  # the rarest term that is not done
        for term in range(1, terms + 1):
            if turn < (queries.rarity[s.term_words[term]], term) < done:
                turn = (queries.rarity[s.term_words[term]], term)
        done, term = turn, turn[1]
        word = s.term_words[term]
        if word >= len(idf):
            continue
        named, described, end = postings.starts[2 * word], postings.starts[2 * word + 1], postings.starts[2 * word + 2]
        exact = s.term_weights[term] == 1
        long = described - named > _OPEN_POSTINGS
        if count and long and (word < MINOR or not exact):
            continue
        place = queries.mentions.starts[mention] + s.term_places[term]
        weight = np.float64(idf[word])
        if not exact:  # a rare variant is no better a guess than the commonest, or than the word itself
            own, commonest = queries.mentions.items[place], queries.variants.items[queries.variants.starts[place]]
            weight = s.term_weights[term] * min(weight, idf[commonest], idf[own] if own < len(idf) else weight)
        admit = count + described - named < _OPEN_POSTINGS or count < 200
        count = _accumulate(postings, 2 * word, weight, admit, s.scores, s.found, count)
        if exact and end - described < _DESCRIBED:
            count = _accumulate(postings, 2 * word + 1, weight, admit, s.scores, s.found, count)
    return count


@step
def _add(entity: int, flag: int, count: int, s: _Scratch) -> int:
    s.keyed[entity] |= flag
    if s.scores[entity]:
        return count
    s.scores[entity], s.found[count] = 1e-6, entity
    return count + 1


@step
def _add_keyed(names: Keys, key: np.uint64, flag: int, count: int, s: _Scratch) -> int:
    at = first_at_least(names.hashes, key)
    while at < len(names.hashes) and names.hashes[at] == key:
        count = _add(np.int64(names.items[at]), flag, count, s)
        at += 1
    return count


@step
def _add_coded(queries: Queries, mention: int, kb: Entities, names: Keys, count: int, s: _Scratch) -> int:
    """Add the famous entities whose names have the letters of a code such as `TX` or `GER`, in order."""
    words, forms = queries.mentions, kb.forms
    first, last = words.edges[words.starts[mention]], words.edges[words.starts[mention + 1]]
    if not (queries.capitals[mention] and 0 < last - first <= 4):
        return count
    key = letter_key(np.int64(words.chars[first]))
    at = first_at_least(names.hashes, key)
    while at < len(names.hashes) and names.hashes[at] == key:
        name, found = kb.owned[names.items[at]], first
        for place in range(forms.edges[forms.starts[name]], forms.edges[forms.starts[name + 1]]):
            found += found < last and forms.chars[place] == words.chars[found]
        if found == last:
            count = _add(np.int64(names.items[at]), np.int64(_CODE), count, s)
        at += 1
    return count


@step
def _gain(queries: Queries, words: Lists, first: int, last: int, base: float, per_rarity: float, s: _Scratch) -> None:
    for at in range(words.starts[first], words.starts[last]):
        s.gains[word_code(np.int64(words.items[at]))] = base + per_rarity * queries.rarity[words.items[at]]


@step
def _set_gains(queries: Queries, members: Array, terms: int, base: float, per_rarity: float, s: _Scratch) -> None:
    """A word of a name gains if the mention has it, and more if only its surroundings do. Zeros clear the gains."""
    column = np.int64(queries.column[members[0]])
    _gain(queries, queries.titles, column, column + 1, base, per_rarity, s)
    _gain(queries, queries.headers, column, column + 1, base, per_rarity, s)
    for member in members[:_SKETCHED_ROWS]:
        row = queries.row[member]
        _gain(queries, queries.cells, queries.rows[row], queries.rows[row + 1], base, per_rarity, s)
    for term in range(1, terms + 1):
        s.gains[word_code(np.int64(s.term_words[term]))] = base
    s.gains[0] = base


@step
def _sketch(expected: Array, kb: Entities, entity: int, w: Weights, s: _Scratch) -> float:
    """A quick guess at `_fit` and `_support`, from a few bytes of the entity."""
    gains = np.float32(0)
    for at in range(kb.name_codes.shape[1]):
        gains += s.gains[kb.name_codes[entity, at]]
    profile = dot(kb.profiles[entity], expected) / LOGIT
    return gains + w.sketch_popularity * kb.popularity[entity] + w.sketch_profile * profile


@step
def _is_allowed(kb: Entities, entity: int, family: int) -> bool:
    allowed = family < 0
    for at in range(0 if allowed else kb.types.starts[entity], 0 if allowed else kb.types.starts[entity + 1]):
        allowed |= kb.types.items[at] == family
    return allowed


@step
def _look_up(queries: Queries, mention: int, names: Keys, count: int, s: _Scratch) -> int:
    """Add the entities that have the mention as a name, an id or an acronym, or as a name but for one typo."""
    words, variants, spelling = queries.mentions, queries.variants, queries.spellings[mention, 1]
    first, last = words.edges[words.starts[mention]], words.edges[words.starts[mention + 1]]
    count = _add_keyed(names, name_key(words, mention, spelling), np.int64(_SAME_NAME), count, s)
    if queries.names_id[mention]:
        count = _add_keyed(names, spelling_key(spelling), np.int64(_SAME_NAME), count, s)
    if last - first <= 8 and (queries.capitals[mention] or count < 200):
        key = acronym_key(hash_span(words.chars, first, last, -1))
        count = _add_keyed(names, key, np.int64(_ACRONYM), count, s)
    for word in range(words.starts[mention], words.starts[mention + 1]):
        if queries.rarity[words.items[word]] < 0.45 or words.starts[mention + 1] - words.starts[mention] > 6:
            continue
        start = hash_span(words.chars, first, words.edges[word], -1)
        for variant in range(variants.starts[word], variants.starts[word + 1]):
            key = start
            for at in range(variants.edges[variant], variants.edges[variant + 1]):
                key = hash_more(key, variants.chars[at])
            for at in range(words.edges[word + 1], last):
                key = hash_more(key, words.chars[at])
            count = _add_keyed(names, key, np.int64(_NEAR_NAME), count, s)
    return count


@step
def _fit(queries: Queries, mention: int, kb: Entities, entity: int, w: Weights, s: _Scratch) -> float:
    """How well the entity's best form fits the mention, in a column whose words are marked."""
    words, forms = queries.mentions, kb.forms
    first, count = words.starts[mention], words.starts[mention + 1] - words.starts[mention]
    total, has_initial, is_odd = 1e-6, False, False
    for at in range(first, first + count):
        total += queries.rarity[words.items[at]]
        is_odd |= queries.rarity[words.items[at]] > 0.8
        has_initial |= words.edges[at + 1] - words.edges[at] == 1
    best, explained = -1.0, 0.0
    for form in range(kb.owned[entity], kb.owned[entity + 1]):
        if kb.kinds[form] == ID:
            continue
        for place in range(count):
            s.covered[place] = 0
        rest = in_context = 0.0
        for at in range(forms.starts[form], forms.starts[form + 1]):
            word = forms.items[at]
            term = s.slots[word]
            if term:
                s.covered[s.term_places[term]] = max(s.covered[s.term_places[term]], s.term_weights[term])
                continue
            weight = np.float64(queries.rarity[word])
            for place in range(count if has_initial else 0):
                edge = words.edges[first + place]
                is_initial = words.edges[first + place + 1] == edge + 1 and not s.covered[place]
                if is_initial and words.chars[edge] == forms.chars[forms.edges[at]]:
                    s.covered[place], weight = 0.9, 0.0
                    break
            if s.context[word]:
                in_context += weight
            else:
                rest += weight
        covered = 0.0
        for place in range(count):
            covered += s.covered[place] * queries.rarity[words.items[first + place]]
        explained = max(explained, in_context if form == kb.owned[entity] else 0.0)
        best = max(best, covered / total - w.unexplained * np.sqrt(rest) - w.alias * (kb.kinds[form] == ALIAS))
    if s.keyed[entity] & _SAME_NAME:
        best = max(best, 0.95) + w.same_name
    elif s.keyed[entity] & _NEAR_NAME:
        best = max(best, w.typo * (1.2 if is_odd else 0.7))
    elif s.keyed[entity] & _ACRONYM:
        best = max(best, w.acronym - 0.3 * (not queries.capitals[mention]))
    elif s.keyed[entity]:
        best = max(best, w.code)
    best += w.profile * dot(kb.profiles[entity], queries.expected[mention]) / LOGIT
    return best + w.explained * min(explained, 1.5) + w.popularity * kb.popularity[entity]


@step
def _support(queries: Queries, mention: int, kb: Entities, entity: int, w: Weights, s: _Scratch) -> float:
    """What the row adds to the fit, and the entity's facts."""
    in_name = in_facts = 0.0
    for at in range(kb.forms.starts[kb.owned[entity]], kb.forms.starts[kb.owned[entity] + 1]):
        word = kb.forms.items[at]
        if s.context[word] == _ROW and not s.slots[word]:
            in_name += queries.rarity[word]
    for at in range(kb.facts.starts[entity], min(kb.facts.starts[entity + 1], kb.facts.starts[entity] + 40)):
        word = kb.facts.items[at]
        if s.context[word] and not s.slots[word]:
            in_facts += queries.rarity[word] ** 2
    facts, column = kb.fact_vectors[entity], queries.column[mention]
    likeness = w.title_likeness * dot(facts, queries.title_vectors[column])
    likeness += w.header_likeness * dot(facts, queries.header_vectors[column])
    likeness += w.row_likeness * dot(facts, queries.row_vectors[queries.row[mention]])
    return w.row_in_name * min(in_name, 1.5) + w.context_in_facts * min(in_facts, 3.0) + likeness / UNIT**2


@step
def _cut(values: Array, count: int, low: float, high: float, room: float, histogram: Array) -> float:
    """A value that about `room` of the first `count` values reach. Ties are kept together, so more may."""
    if count <= room:
        return low
    for bucket in range(len(histogram)):
        histogram[bucket] = 0
    scale = (len(histogram) - 1) / max(high - low, 1e-9)
    for at in range(count):
        histogram[int(max(values[at] - low, 0.0) * scale)] += 1
    above = 0
    for bucket in range(len(histogram) - 1, 0, -1):
        above += histogram[bucket]
        if above >= room:
            return low + bucket / scale - 1e-6
    return low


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
    best: Array,
) -> None:
    """Mentions that are `alike` have the same column and text, and share all the work but that on their rows."""
    size, words = len(kb.popularity), len(queries.rarity)
    s = _Scratch(
        np.zeros(size, np.float32),
        np.zeros(size, np.uint8),
        np.zeros(size, np.int32),
        np.zeros(words, np.uint8),
        np.zeros(1 << 16, np.float32),
        np.zeros(words, np.uint8),
        np.zeros(_SLOTS + 1, np.int32),
        np.zeros(_SLOTS + 1, np.int32),
        np.zeros(_SLOTS + 1, np.float32),
        np.zeros(MAX_WORDS, np.float32),
    )
    pool, values, histogram = np.zeros(size, np.int32), np.zeros(size, np.float32), np.zeros(512, np.int32)
    best_scores = np.zeros(best.shape[1], np.float32)
    for group in range(first, last):
        members = alike.items[alike.starts[group] : alike.starts[group + 1]]
        mention = np.int64(members[0])
        column = np.int64(queries.column[mention])
        terms = _set_terms(queries, mention, postings, w.typo, s)
        count = _look_up(queries, mention, names, _gather(queries, mention, postings, idf, terms, s), s)
        _mark(s.context, queries.titles, column, column + 1, np.int64(_COLUMN))
        _mark(s.context, queries.headers, column, column + 1, np.int64(_COLUMN))
        count, top = _add_coded(queries, mention, kb, names, count, s), 1e-3
        for entity in s.found[:count]:
            top = max(top, s.scores[entity])
        floor, sketched, high = w.floor * top * (count > 4 * best.shape[1]), np.int64(0), 0.0
        for entity in s.found[:count]:
            if (s.scores[entity] >= floor or s.keyed[entity]) and _is_allowed(kb, entity, queries.families[mention]):
                lexical = max(s.scores[entity] / top, w.sketch_keyed * (s.keyed[entity] > 0))
                pool[sketched], values[sketched] = entity, lexical + 0.5 * (s.keyed[entity] & _SAME_NAME)
                sketched += 1
        _set_gains(queries, members, terms, w.sketch_unexplained, w.sketch_context, s)
        for at in range(sketched):
            values[at] += _sketch(queries.expected[mention], kb, pool[at], w, s)
            high = max(high, values[at])
        _set_gains(queries, members, terms, 0.0, 0.0, s)
        floor = _cut(values, sketched, -2.0, high, max(w.fitted, 3.0 * best.shape[1]), histogram)
        pooled, high = np.int64(0), 0.0
        for at in range(sketched):
            if values[at] >= floor:
                pool[pooled] = entity = pool[at]
                values[pooled] = _fit(queries, mention, kb, entity, w, s) + w.bm25f * s.scores[entity] / top
                high = max(high, values[pooled])
                pooled += 1
        for entity in s.found[:count]:
            s.scores[entity], s.keyed[entity] = 0, 0
        floor = _cut(values, pooled, -2.0, high, max(w.pooled, 1.5 * best.shape[1]), histogram)
        for member in members:
            row = queries.row[member]
            _mark(s.context, queries.cells, queries.rows[row], queries.rows[row + 1], np.int64(_ROW))
            for at in range(len(best_scores)):
                best_scores[at] = -9
            for at in range(pooled):
                if values[at] >= floor:
                    score = np.float32(values[at] + _support(queries, member, kb, pool[at], w, s))
                    _offer(pool[at], score, best[member], best_scores)
            _mark(s.context, queries.cells, queries.rows[row], queries.rows[row + 1], np.int64(-_ROW))
        _mark(s.context, queries.titles, column, column + 1, np.int64(-_COLUMN))
        _mark(s.context, queries.headers, column, column + 1, np.int64(-_COLUMN))
        for term in range(1, terms + 1):
            s.slots[s.term_words[term]] = 0
