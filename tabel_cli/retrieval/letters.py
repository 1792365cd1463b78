"""Names compared and found below the word, by the TF-IDF cosine of their runs of two and three Latin letters."""

from typing import NamedTuple

import numpy as np

from tabel_cli.kb.names import KBNames, Letters
from tabel_cli.kernels import Array, Lists, frozen, kernel, spread, step
from tabel_cli.retrieval.bm25f import offer
from tabel_cli.tables.shard import Shard
from tabel_cli.text.letters import GRAMS, TRIGRAMS, consonant_keys, gram_at, spans_of
from tabel_cli.text.names import Names, name_keys, read_names

_POSTINGS = 6000  # that one search reads, from the rarest trigram on
_GRAMS_READ, _RESCORED = 64, 24


class Spelt(NamedTuple):
    """What the kernels know of the mentions' letters."""

    spans: Array
    chars: Array
    keys: Array


class Closest(NamedTuple):
    """For each pair of a mention and an entity: the entity's form that is most like the mention."""

    forms: Array
    cosines: Array
    of_mention: Array  # the share of the mention's runs of letters, by weight, that the form has


class Mentions(NamedTuple):
    texts: Array  # by mention: the position of its text among the distinct ones, which the others go by
    names: Names
    spelt: Spelt


def read_mentions(texts: list[str]) -> Mentions:
    positions = {text: at for at, text in enumerate(dict.fromkeys(texts))}
    names = read_names(positions)
    keys = frozen(np.stack([name_keys(names), consonant_keys(names)], axis=1), np.uint64)
    return Mentions(
        np.array([positions[text] for text in texts], np.int64), names, Spelt(spans_of(names), names.chars, keys)
    )


def mention_names(shard: Shard) -> Mentions:
    return read_mentions(shard.mention_texts().to_list())


def _marks() -> Array:
    return np.zeros((2, GRAMS), np.int32)


@step
def _shared(chars: Array, first: int, last: int, weights: Array, marks: Array, mention: int, stamp: int) -> float:
    """The weight of the span's distinct runs that `marks[0]` gives to the mention. A stamp of 0 marks them first."""
    total = 0.0
    for at in range(2 * first, 2 * last):
        gram = gram_at(chars, at >> 1, at & 1)
        if gram >= 0 and (marks[0, gram] == mention) == (stamp > 0) and (not stamp or marks[1, gram] != stamp):
            marks[0, gram], marks[1, gram] = mention, stamp
            total += weights[gram]
    return total


@step
def _mark(mentions: Spelt, mention: int, weights: Array, marks: Array) -> float:
    spans = mentions.spans
    return _shared(mentions.chars, spans[mention], spans[mention + 1], weights, marks, mention + 1, np.int64(0)) + 1e-6


def closest(mentions: Spelt, kb: KBNames, candidates: Lists) -> Closest:
    forms, figures = np.zeros(len(candidates.items), np.int64), np.zeros((2, len(candidates.items)), np.float32)
    spread(
        lambda *span: _closest(*span, mentions, kb.letters, candidates, forms, figures, _marks()),
        len(candidates.starts) - 1,
    )
    return Closest(forms, *figures)


@kernel
def _closest(
    first: int, last: int, mentions: Spelt, kb: Letters, candidates: Lists, forms: Array, out: Array, marks: Array
) -> None:
    stamp = np.int64(0)
    for mention in range(first, last):
        if candidates.starts[mention] == candidates.starts[mention + 1]:
            continue
        total = _mark(mentions, mention, kb.weights, marks)
        for pair in range(candidates.starts[mention], candidates.starts[mention + 1]):
            best = -1.0
            for form in range(kb.owned[candidates.items[pair]], kb.owned[candidates.items[pair] + 1]):
                stamp += 1
                shared = _shared(kb.chars, kb.spans[form], kb.spans[form + 1], kb.weights, marks, mention + 1, stamp)
                cosine = shared / (np.sqrt(total) * kb.norms[form])
                fit = cosine + (kb.keys[form, 0] == mentions.keys[mention, 0])
                fit += 0.2 * (kb.keys[form, 1] == mentions.keys[mention, 1])
                if fit > best + 1e-6:
                    best, forms[pair], out[0, pair], out[1, pair] = fit, form, cosine, shared / total


def closest_by_mention(mentions: Mentions, kb: KBNames, candidates: Lists) -> Closest:
    """`candidates` has a list for each mention, where `closest` takes one for each distinct text."""
    keys, places = np.unique((mentions.texts[candidates.owners] << 32) + candidates.items, return_inverse=True)
    found = closest(mentions.spelt, kb, Lists.grouped(keys >> 32, keys & 0xFFFFFFFF, len(mentions.spelt.keys)))
    return Closest(*(one[places] for one in found))


def search(mentions: Spelt, kb: KBNames, wanted: Array, k: int) -> tuple[Lists, Array]:
    """For each text that is `wanted`, the entities of the k most similar forms, and their cosines."""
    asked = frozen(np.flatnonzero(wanted), np.int64)
    forms, cosines = np.full((len(wanted), k), -1, np.int32), np.zeros((len(wanted), k), np.float32)

    def fill(first: int, last: int) -> None:
        sizes = (len(kb.kinds) + 1, _GRAMS_READ, _RESCORED)
        scratch = [np.zeros(size, dtype) for size in sizes for dtype in (np.int32, np.float32)]
        _search(asked[first:last], mentions, kb.letters, kb.postings, forms, cosines, _marks(), *scratch)

    spread(fill, len(asked))
    found = Lists.padded(forms)
    return Lists(found.starts, frozen(kb.letters.owners[found.items], np.int32)), cosines[forms >= 0]


@kernel
def _search(
    asked: Array, mentions: Spelt, kb: Letters, postings: Lists, best: Array, cosines: Array, marks: Array,
    found: Array, scores: Array, grams: Array, sizes: Array, pool: Array, pool_scores: Array,
) -> None:  # fmt: skip
    """From `marks` on, the arrays are scratch space."""
    stamp = np.int64(0)
    for mention in asked:
        total, count, read = _mark(mentions, mention, kb.weights, marks), 0, 0
        for at in range(len(grams)):
            sizes[at] = pool_scores[at % _RESCORED] = 0
        stamp += 1
        for at in range(mentions.spans[mention], mentions.spans[mention + 1]):
            gram = gram_at(mentions.chars, at, np.int64(0))
            if 0 <= gram < TRIGRAMS and marks[1, gram] != stamp:
                marks[1, gram] = stamp
                offer(gram, kb.weights[gram], grams, sizes)
        for turn in range(len(grams)):
            start, end = postings.starts[grams[turn]], postings.starts[grams[turn] + 1]
            if not sizes[turn] or (read > 0 and read + end - start > _POSTINGS):
                break
            read += end - start
            for at in range(start, end):
                form = postings.items[at]
                found[count] = form
                count += scores[form] == 0
                scores[form] += sizes[turn]
        for at in range(count):
            form = found[at]
            offer(form, scores[form] / kb.norms[form], pool, pool_scores)
            scores[form] = 0
        for at in range(min(count, _RESCORED)):
            form, stamp = pool[at], stamp + 1
            shared = _shared(kb.chars, kb.spans[form], kb.spans[form + 1], kb.weights, marks, mention + 1, stamp)
            offer(form, shared / (np.sqrt(total) * kb.norms[form]), best[mention], cosines[mention])
