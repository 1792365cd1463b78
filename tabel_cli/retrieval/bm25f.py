"""In-process BM25F over plain words."""

import numpy as np
import polars as pl

from tabel_cli import text
from tabel_cli.kb.index import Index
from tabel_cli.kb.postings import Postings
from tabel_cli.kernels import Array, Lists, flattened, frozen, kernel, prefetch, spread, starts_of, step
from tabel_cli.retrieval.queries import word_ids


def search(index: Index, texts: pl.Series, k: int) -> tuple[Lists, Array]:
    """The best entities for each text, and their scores. A repeated word counts again."""
    words = text.split(texts)
    numbers = Lists(starts_of(words.list.len()), frozen(word_ids(flattened(words), index), np.int32))
    best, scores = np.full((len(texts), k), -1, np.int32), np.zeros((len(texts), k), np.float32)
    known = numbers.where(numbers.items < index.manifest["words"])
    spread(
        _search, len(texts), known, index.postings, index.peaks, index.arrays["idf.values"], len(index), best, scores
    )
    return Lists.padded(best), scores[best >= 0]


@step
def accumulate(
    postings: Postings, which: int, weight: float, admit: bool, scores: Array, found: Array, count: int
) -> int:
    end = postings.starts[which + 1]
    for at in range(postings.starts[which], end):
        prefetch(scores, postings.items[min(at + 24, end - 1)])
        entity = postings.items[at]
        if admit:
            found[count] = entity
            count += scores[entity] == 0
        elif scores[entity] == 0:
            continue
        scores[entity] += weight * postings.values[at]
    return count


@step
def offer(entity: int, score: float, entities: Array, scores: Array) -> None:
    """Keep the best in order. Of equals, the earlier in the KB wins."""
    at = len(scores)
    while at and (score > scores[at - 1] or (score == scores[at - 1] and entity < entities[at - 1])):
        if at < len(scores):
            scores[at], entities[at] = scores[at - 1], entities[at - 1]
        at -= 1
    if at < len(scores):
        scores[at], entities[at] = score, entity


@step
def _find(postings: Postings, which: int, entity: int) -> float:
    """The entity's value in a list, or 0."""
    low, size = postings.starts[which], postings.starts[which + 1] - postings.starts[which]
    while size > 1:
        low += (size >> 1) * (postings.items[low + (size >> 1)] <= entity)
        size -= size >> 1
    return postings.values[low] if size and postings.items[low] == entity else 0.0


@step
def bucket_reached(histogram: Array, room: float) -> int:
    """The highest bucket that `room` of the counted values reach, or 0. The histogram is left empty."""
    reached, above = 0, 0
    for bucket in range(len(histogram) - 1, -1, -1):
        reached = bucket if above < room else reached
        above += histogram[bucket]
        histogram[bucket] = 0
    return reached


@step
def _kth(scores: Array, found: Array, count: int, high: float, k: int, histogram: Array) -> float:
    """A score that at least k of the found entities reach, or 0."""
    scale = (len(histogram) - 1) / high
    for at in range(count):
        histogram[int(scores[found[at]] * scale)] += 1
    return max(bucket_reached(histogram, np.float64(k)) - 0.01, 0.0) / scale


@step
def _drop(scores: Array, found: Array, count: int, floor: float) -> int:
    """Forget the entities below the floor. Returns how many are left."""
    kept: int = np.int64(0)  # type: ignore[assignment]
    for at in range(count):
        entity = found[kept] = found[at]
        kept += scores[entity] >= floor
        scores[entity] *= scores[entity] >= floor
    return kept


@kernel
def _search(
    first: int,
    last: int,
    texts: Lists,
    postings: Postings,
    peaks: Array,
    idf: Array,
    size: int,
    best: Array,
    tops: Array,
) -> None:
    """MaxScore: once the lists that are left cannot lift a new entity to the top, they only add to the leaders."""
    scores, found, histogram = np.zeros(size, np.float32), np.empty(size + 1, np.int32), np.zeros(128, np.int32)
    for query in range(first, last):
        words = texts.items[texts.starts[query] : texts.starts[query + 1]]
        lists = np.concatenate((2 * words, 2 * words + 1))
        gains = peaks[lists] * idf[lists >> 1]
        count, floor, high = np.int64(0), 0.0, gains.sum() + 1e-6
        for turn in np.argsort(-gains, kind="mergesort"):
            which, weight = np.int64(lists[turn]), np.float64(idf[lists[turn] >> 1])
            length = postings.starts[which + 1] - postings.starts[which]
            # No entity is in both of a word's lists.
            left = 1.001 * np.maximum(gains[: len(words)], gains[len(words) :]).sum()
            gains[turn] = 0
            if count >= best.shape[1] and 2 * length > count:
                floor = _kth(scores, found, count, high, best.shape[1], histogram)
                count = _drop(scores, found, count, floor - left)
            if left < floor and 12 * count < length:
                for entity in found[:count]:
                    scores[entity] += weight * _find(postings, which, entity)
            else:
                count = accumulate(postings, which, weight, left >= floor, scores, found, count)
        count = _drop(scores, found, count, _kth(scores, found, count, high, best.shape[1], histogram))
        for entity in found[:count]:
            offer(entity, scores[entity], best[query], tops[query])
            scores[entity] = 0
