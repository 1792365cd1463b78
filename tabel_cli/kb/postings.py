"""The inverted index, with BM25F as Lucene's `combined_fields` computes it."""

from typing import NamedTuple

import numpy as np

from tabel_cli.kb.forms import ALIAS, NAME
from tabel_cli.kernels import Array, Lists, Texts, frozen, kernel, starts_of

FIELD_WEIGHTS = {"name": 8, "aliases": 3, "description": 1}
K1, B = 3.0, 0.2
_WEIGHTS = tuple(FIELD_WEIGHTS.values())


class Postings(NamedTuple):
    """List 2w has the entities with word w in a name or alias; list 2w + 1, those with it only in the description."""

    starts: Array
    items: Array
    values: Array  # T / (T + k1 · (1 − b + b · L / avgL)), with T the weighted count and L the weighted length


def invert(
    form_starts: Array, kinds: Array, forms: Texts, descriptions: Lists, word_count: int
) -> tuple[Postings, Array]:
    """The postings, and each word's idf."""
    sizes = np.zeros(2 * word_count, np.int64)
    field_counts = np.zeros((word_count, 3), np.int32)
    lengths = np.zeros((len(form_starts) - 1, 3), np.int32)
    items, values = np.zeros(0, np.int32), np.zeros(0, np.float32)
    _visit(form_starts, kinds, forms, descriptions, 0.0, sizes, field_counts, lengths, items, values)
    documents = max(int((lengths > 0).sum(axis=0).max()), 1)
    mean_length = max(float(lengths.sum(axis=0) @ _WEIGHTS) / documents, 1e-9)
    holders = field_counts.max(axis=1)
    starts = starts_of(sizes)
    items, values = np.zeros(starts[-1], np.int32), np.zeros(starts[-1], np.float32)
    _visit(
        form_starts, kinds, forms, descriptions, mean_length, starts[:-1].copy(), field_counts, lengths, items, values
    )
    idf = np.log1p((documents - holders + 0.5) / (holders + 0.5))
    return Postings(starts, frozen(items, np.int32), frozen(values, np.float32)), idf


@kernel
def _visit(
    form_starts: Array,
    kinds: Array,
    forms: Texts,
    descriptions: Lists,
    mean_length: float,
    cursors: Array,
    field_counts: Array,
    lengths: Array,
    items: Array,
    values: Array,
) -> None:
    """Go through each entity's words: to count them while `mean_length` is 0, and then to file them."""
    counts = np.zeros((len(field_counts), 3), np.int32)
    seen = np.empty(len(field_counts), np.int32)
    for entity in range(len(form_starts) - 1):
        distinct = length = 0
        for form in range(form_starts[entity], form_starts[entity + 1] + 1):
            if form == form_starts[entity + 1]:
                field, words = 2, descriptions.items[descriptions.starts[entity] : descriptions.starts[entity + 1]]
            elif kinds[form] == NAME or kinds[form] == ALIAS:
                field, words = int(kinds[form] == ALIAS), forms.items[forms.starts[form] : forms.starts[form + 1]]
            else:
                continue
            length += _WEIGHTS[field] * len(words)
            lengths[entity, field] += len(words)
            for word in words:
                if counts[word, 0] + counts[word, 1] + counts[word, 2] == 0:
                    seen[distinct] = word
                    distinct += 1
                counts[word, field] += 1
        for word in seen[:distinct]:
            which = 2 * word + int(counts[word, 0] + counts[word, 1] == 0)
            weighted = 0
            for field in range(3):
                weighted += _WEIGHTS[field] * counts[word, field]
                field_counts[word, field] += counts[word, field] > 0 and mean_length == 0
                counts[word, field] = 0
            if mean_length:
                items[cursors[which]] = entity
                values[cursors[which]] = weighted / (weighted + K1 * (1 - B + B * length / mean_length))
            cursors[which] += 1
