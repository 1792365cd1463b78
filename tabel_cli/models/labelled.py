"""A shard with its labels: what every model is trained on."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from tabel_cli.kb.index import Index
from tabel_cli.kernels import Array, Lists
from tabel_cli.models.protocols import Scored
from tabel_cli.tables.shard import CELL, Shard


@dataclass
class LabelledShard:
    shard: Shard
    index: Index
    gold: pl.DataFrame  # the gold frame, with `answers`: the acceptable entities, empty for NIL and null if unlabelled
    weight: float = 1

    @cached_property
    def labels(self) -> pl.DataFrame:
        """The gold frame's row for each mention."""
        return self.shard.mentions.select(CELL).join(self.gold, on=CELL, how="left", maintain_order="left")

    @cached_property
    def answers(self) -> Lists:
        return Lists.of(self.labels["answers"])

    @property
    def has_label(self) -> Array:
        return self.labels["answers"].is_not_null().to_numpy()

    @property
    def is_nil(self) -> Array:
        return self.has_label & (self.answers.lengths == 0)

    def is_right(self, candidates: Lists) -> Array:
        return candidates.among(self.answers)

    def is_source(self, sources: Lists) -> Array:
        return sources.among(Lists.of(self.labels["sources"]))


def best_threshold(results: Iterable[tuple[Scored, Lists, Array]], usual: float) -> float:
    """The most accurate one, given scores, answers and which mentions are labelled.

    It must win two cells for each tenth that it moves from the usual one.
    """
    thresholds = np.round(np.arange(0.05, 0.96, 0.05), 2)
    correct = -20 * np.abs(thresholds - usual)
    for scored, answers, has_label in results:
        best = scored.ranked()
        best = best.where((best.candidates.ranks == 0) & has_label[best.candidates.owners])
        right, is_nil = best.candidates.among(answers), (answers.lengths == 0)[best.candidates.owners]
        correct += np.where(best.scores >= thresholds[:, None], right, is_nil).sum(axis=1)
    return float(thresholds[correct.argmax()])
