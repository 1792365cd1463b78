"""In-process BM25F over plain words."""

import numpy as np
import polars as pl

from tabel_cli import text
from tabel_cli.kb.index import Index
from tabel_cli.kb.postings import Postings
from tabel_cli.kernels import Array, Lists, flattened, frozen, kernel, prefetch, spread, starts_of, step
from tabel_cli.retrieval.queries import number_words


def search(index: Index, texts: pl.Series, k: int) -> tuple[Lists, Array]:
    """The best entities for each text, and their scores. A repeated word counts again."""
    words = text.split(texts)
    numbers = Lists(starts_of(words.list.len()), frozen(number_words(flattened(words), index), np.int32))
    best, scores = np.full((len(texts), k), -1, np.int32), np.zeros((len(texts), k), np.float32)
    known = numbers.where(numbers.items < index.manifest["words"])
    spread(_search, len(texts), known, index.postings, index.arrays["idf.values"], len(index), best, scores)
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


@kernel
def _search(
    first: int, last: int, texts: Lists, postings: Postings, idf: Array, size: int, best: Array, best_scores: Array
) -> None:
    scores, found = np.zeros(size, np.float32), np.empty(size + 1, np.int32)
    for query in range(first, last):
        count = np.int64(0)
        for word in texts.items[texts.starts[query] : texts.starts[query + 1]]:
            for which in range(2 * word, 2 * word + 2):
                count = accumulate(postings, which, np.float64(idf[word]), size > 0, scores, found, count)
        for entity in found[:count]:
            offer(entity, scores[entity], best[query], best_scores[query])
            scores[entity] = 0
