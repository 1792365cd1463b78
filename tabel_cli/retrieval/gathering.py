"""Gather the entities that a mention may name: by BM25F over its words and their variants, and by whole-name keys."""

from typing import NamedTuple

import numpy as np

from tabel_cli.kb.forms import (
    MINOR,
    Keys,
    acronym_key,
    first_at_least,
    letter_key,
    name_key,
    spelling_key,
)
from tabel_cli.kb.index import Entities
from tabel_cli.kb.postings import Postings
from tabel_cli.kernels import (
    Array,
    hash_more,
    hash_span,
    step,
)
from tabel_cli.retrieval.bm25f import accumulate
from tabel_cli.retrieval.queries import Queries

_OPEN_POSTINGS = 8000  # once this many entities are found, commoner words only add to their scores
_DESCRIBED = 1500  # a word in more descriptions than this is looked for in names only
SAME_NAME, ACRONYM, NEAR_NAME, _CODE = 1, 2, 4, 8
_SEARCHED_VARIANTS = 3  # of a word; the others only count where they make a whole name
MAX_TERMS = 250


class Scratch(NamedTuple):
    """Each mention leaves those that are by entity, word or word code as zeros."""

    scores: Array  # by entity
    keyed: Array
    context: Array  # by word
    gains: Array  # by word code: what it adds to a rough score
    term_of: Array  # by word: which of the query's terms it is, from 1
    found: Array  # the entities with a score
    pool: Array  # those of them that are still in the running
    values: Array  # and their scores so far
    histogram: Array
    best_scores: Array
    term_words: Array  # by term
    term_places: Array  # the mention's word that it stands for
    term_weights: Array
    covered: Array  # by word of the mention


@step
def set_terms(queries: Queries, mention: int, postings: Postings, typo: float, s: Scratch) -> int:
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
                if not s.term_of[word] and count < MAX_TERMS and weight > 0.4:
                    count += 1
                    s.term_of[word] = count
                    s.term_words[count], s.term_weights[count] = word, weight
                    s.term_places[count] = at - words.starts[mention]
    return count


@step
def gather(queries: Queries, mention: int, postings: Postings, idf: Array, terms: int, s: Scratch) -> int:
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
        count = accumulate(postings, 2 * word, weight, admit, s.scores, s.found, count)
        if exact and end - described < _DESCRIBED:
            count = accumulate(postings, 2 * word + 1, weight, admit, s.scores, s.found, count)
    return count


@step
def _add(entity: int, flag: int, count: int, s: Scratch) -> int:
    s.keyed[entity] |= flag
    if s.scores[entity]:
        return count
    s.scores[entity], s.found[count] = 1e-6, entity
    return count + 1


@step
def _add_keyed(names: Keys, key: np.uint64, flag: int, count: int, s: Scratch) -> int:
    at = first_at_least(names.hashes, key)
    while at < len(names.hashes) and names.hashes[at] == key:
        count = _add(np.int64(names.items[at]), flag, count, s)
        at += 1
    return count


@step
def add_coded(queries: Queries, mention: int, kb: Entities, names: Keys, count: int, s: Scratch) -> int:
    """Add the famous entities whose names have the letters of a code such as `TX` or `GER`, in order."""
    words, forms = queries.mentions, kb.forms
    first, last = words.edges[words.starts[mention]], words.edges[words.starts[mention + 1]]
    if not (queries.capitals[mention] and 0 < last - first <= 4):
        return count
    key = letter_key(np.int64(words.chars[first]))
    at = first_at_least(names.hashes, key)
    while at < len(names.hashes) and names.hashes[at] == key:
        name, found = kb.form_starts[names.items[at]], first
        for place in range(forms.edges[forms.starts[name]], forms.edges[forms.starts[name + 1]]):
            found += found < last and forms.chars[place] == words.chars[found]
        if found == last:
            count = _add(np.int64(names.items[at]), np.int64(_CODE), count, s)
        at += 1
    return count


@step
def look_up(queries: Queries, mention: int, names: Keys, count: int, s: Scratch) -> int:
    """Add the entities that have the mention as a name, an id or an acronym, or as a name but for one typo."""
    words, variants, spelling = queries.mentions, queries.variants, queries.spellings[mention, 1]
    first, last = words.edges[words.starts[mention]], words.edges[words.starts[mention + 1]]
    count = _add_keyed(names, name_key(words, mention, spelling), np.int64(SAME_NAME), count, s)
    if queries.names_id[mention]:
        count = _add_keyed(names, spelling_key(spelling), np.int64(SAME_NAME), count, s)
    if last - first <= 8 and (queries.capitals[mention] or count < 200):
        key = acronym_key(hash_span(words.chars, first, last, -1))
        count = _add_keyed(names, key, np.int64(ACRONYM), count, s)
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
            count = _add_keyed(names, key, np.int64(NEAR_NAME), count, s)
    return count
