"""What a model must do to serve each stage."""

from typing import NamedTuple, Protocol

import numpy as np
import polars as pl

from tabel_cli.kb.index import Index
from tabel_cli.kernels import Array, Lists, frozen, starts_of
from tabel_cli.tables.shard import Shard
from tabel_cli.tables.table import NO_SOURCE


class Scored(NamedTuple):
    """For each mention some candidates (or sources), and for each of those the probability that it is right."""

    candidates: Lists
    scores: Array

    @staticmethod
    def of(frame: pl.DataFrame, candidates: str = "candidates", scores: str = "scores") -> "Scored":
        return Scored(Lists.of(frame[candidates]), Lists.of(frame[scores], np.float32).items)

    def ranked(self) -> "Scored":
        """Best first. Equal scores go by the order of the KB."""
        lists = self.candidates
        lengths = lists.lengths
        is_filled = np.arange(lengths.max(initial=0)) < lengths[:, None]
        keys = np.full((2, *is_filled.shape), np.nan)  # short rows sort faster than one long one; NaN comes last
        keys[0, is_filled], keys[1, is_filled] = lists.items, -self.scores
        order = (np.lexsort(keys) + lists.starts[:-1, None])[is_filled]
        return Scored(Lists(lists.starts, frozen(lists.items[order], np.int32)), self.scores[order])

    def where(self, keep: Array) -> "Scored":
        return Scored(self.candidates.where(keep), self.scores[keep])

    def take(self, mentions: Array) -> "Scored":
        return Scored(self.candidates.take(mentions), self.scores[self.candidates.places(mentions).items])

    def columns(self, candidates: str = "candidates", scores: str = "scores") -> list[pl.Series]:
        return [self.candidates.series(candidates), self.candidates.series(scores, self.scores)]


def with_no_source(scored: Scored) -> Scored:
    """Add "no source" to each list that is not empty, with the probability that the sources leave over."""
    lists = scored.candidates
    filled = lists.lengths > 0
    ends, left = lists.starts[1:][filled], (1 - lists.reduce(np.add, scored.scores))[filled].clip(0)
    sources = Lists(starts_of(lists.lengths + filled), np.insert(lists.items, ends, NO_SOURCE))
    return Scored(sources, np.insert(scored.scores, ends, left))


class CellClassifier(Protocol):
    def classify(self, shard: Shard, index: Index | None) -> pl.DataFrame:
        """`table`, `row`, `col` and a probability for each cell type, for the cells that are not empty."""


class SourceMatcher(Protocol):
    def match(self, shard: Shard, index: Index | None) -> Scored: ...


class Retriever(Protocol):
    def retrieve(self, shard: Shard, index: Index, k: int) -> Lists: ...


class Disambiguator(Protocol):
    def disambiguate(self, shard: Shard, index: Index) -> Scored: ...


class TableScorer(Protocol):
    threshold: float

    def link(self, shard: Shard, index: Index) -> Scored: ...
