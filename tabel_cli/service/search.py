"""Find entities while someone types: by id, by the start of a name, by words and by letters."""

from functools import cached_property

import numpy as np
import polars as pl

from tabel_cli.kb.index import Index
from tabel_cli.kernels import Array, flattened
from tabel_cli.retrieval import bm25f, letters
from tabel_cli.text.names import folded

_SCANNED = 5_000_000  # entities of the largest KB whose names are all looked at for their start
_SCANNED_WITHIN = 200_000  # and for the start of any word, aliases included
_POOL = 40  # entities from each way of searching
_LONGEST = 200


class Search:
    def __init__(self, index: Index) -> None:
        self._index = index

    @cached_property
    def _names(self) -> pl.Series:
        """In lower case, with a space before each word."""
        names = pl.col("name")
        if len(self._index) <= _SCANNED_WITHIN:
            names = pl.concat_str(names, pl.col("aliases").list.join(" "), separator=" ", ignore_nulls=True)
        batches = self._index.batches(["name", "aliases"] if len(self._index) <= _SCANNED_WITHIN else ["name"])
        return pl.concat(batch.select(" " + names.str.to_lowercase()).to_series() for batch in batches)

    @cached_property
    def types(self) -> list[str]:
        """The commonest first."""
        counts = (flattened(batch["types"]).drop_nulls().value_counts() for batch in self._index.batches(["types"]))
        total = pl.concat(counts).group_by("types").sum()
        return total.sort("count", "types", descending=[True, False])["types"].to_list()

    def _starting(self, typed: str) -> Array:
        if len(self._index) > _SCANNED:
            return np.zeros(0, np.int64)
        start, names = f" {typed.lower()}", self._names.str
        is_found = (
            names.contains(start, literal=True) if len(self._index) <= _SCANNED_WITHIN else names.starts_with(start)
        )
        found = is_found.arg_true().to_numpy()
        rank = self._names.gather(found).str.len_bytes().to_numpy() / 100 - self._index.entities.popularity[found]
        return found[np.argpartition(rank, _POOL)[:_POOL]] if len(found) > _POOL else found

    def find(self, typed: str, count: int, skip: int = 0) -> Array:
        """The id or whole name first, then names that start so, that have all the words, and that are spelt alike."""
        index, typed = self._index, " ".join(typed.split())
        by_id = index.positions_of(pl.Series([typed])).drop_nulls().to_numpy()
        if not (typed := typed[:_LONGEST]):
            return by_id
        alike, cosines = letters.search(letters.read_mentions([typed]).spelt, index.names, np.ones(1, bool), _POOL)
        by_words = bm25f.search(index, pl.Series([typed]), _POOL)[0].items
        pool = np.unique(np.concatenate([by_id, self._starting(typed), by_words, alike.items]).astype(np.int64))
        likeness = dict(zip(alike.items[::-1].tolist(), cosines[::-1].tolist(), strict=True))
        wanted, ranks = folded(typed), {}
        for entity, (name, aliases) in zip(pool.tolist(), index.take(pool, ["name", "aliases"]).rows(), strict=True):
            fit = max(_fit(wanted, form) - 0.5 * (at > 0) for at, form in enumerate([name, *(aliases or [])[:50]]))
            fit = 9 if entity in by_id else fit
            if fit > 0:
                ranks[entity] = (-fit, -float(index.entities.popularity[entity]), len(name))
            elif likeness.get(entity, 0) > 0.3 or entity in by_words:
                ranks[entity] = (0, -likeness.get(entity, 0), len(name))
        return np.array(sorted(ranks, key=ranks.__getitem__)[skip : skip + count], np.int64)


def _fit(typed: str, name: str) -> int:
    name = folded(name)
    if name.startswith(typed):
        return 4 if name == typed else 3 if name[len(typed) :].startswith((" (", ", ")) else 2
    words = " " + name.replace("(", " ").replace("-", " ")
    return int(all(f" {word}" in words for word in typed.split()))
