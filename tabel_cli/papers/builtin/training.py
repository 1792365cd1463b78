"""Fit the built-in model for papers, one stage after the other.

A later stage must learn from the kind of mistakes that an earlier one makes on new papers. So what it is given for a
training paper comes from trees that were fitted on the other half of the papers.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import polars as pl

from tabel_cli.errors import TabelError
from tabel_cli.kernels import Array, Lists
from tabel_cli.models.labelled import LabelledShard
from tabel_cli.models.protocols import Scored, with_no_source
from tabel_cli.papers.article import mention_cells
from tabel_cli.papers.builtin.cell_types import fit_typer
from tabel_cli.papers.builtin.editions import to_editions
from tabel_cli.papers.builtin.link_features import link_features
from tabel_cli.papers.builtin.model import PaperModel, table_inputs
from tabel_cli.papers.builtin.source_features import source_features
from tabel_cli.papers.builtin.trees import Trees

ABLATIONS = ("position", "row", "column", "text", "source")
_PARTS = 3
_FEWEST_PAPERS = 2 * _PARTS


class _Choice:
    """One of the three choices: of a source, of an entity for the cell, and of an entity within the table."""

    def __init__(
        self,
        labelled: LabelledShard,
        lists: Lists,
        features: pl.DataFrame,
        right: Array,
        known: Array,
        without: Sequence[str],
        rounds: int,
    ) -> None:
        cells = labelled.shard.derive(mention_cells)
        self.lists, self.right, self.known, self.rounds = lists, right, known & (lists.lengths > 0), rounds
        self.features = features.drop(name for name in features.columns if name.partition("_")[0] in without)
        papers = cells["paper"].to_numpy()
        self.parts = np.searchsorted(np.unique(papers[self.known]), papers) % _PARTS
        # Twenty classes of one dataset, or one method in five tables, are far fewer than twenty examples.
        cells = cells.with_columns(
            answer=Lists(lists.starts, right).reduce(np.maximum, np.where(right, lists.items, -1), -1)
        )
        same = (
            pl.when(pl.col("answer") > 0)
            .then(pl.len().over("paper", "answer"))
            .otherwise(pl.len().over("paper", "content"))
        )
        self.weights = cells.select(same.pow(-0.5))[:, 0].to_numpy()

    def fit(self, among: Array | bool = True, **settings: Any) -> Trees:
        chosen = np.flatnonzero(self.known & among)
        pairs = self.lists.places(chosen)
        right = Lists(pairs.starts, self.right[pairs.items])
        return Trees.fit_choice(
            self.features[pairs.items], right, self.weights[chosen], settings.pop("rounds", self.rounds), **settings
        )

    def held_out(self) -> Scored:
        scores = np.zeros(len(self.right), np.float32)
        for part in range(_PARTS):
            own = (self.parts == part)[self.lists.owners]
            trees = self.fit(self.parts != part, rounds=self.rounds // 3, learning_rate=0.25)
            scores[own] = trees.choose(self.features.filter(own), self.lists.where(own))
        return Scored(self.lists, scores)


def fit(labelled: LabelledShard, retrieve: Callable[[Scored], Lists], without: Sequence[str] = ()) -> PaperModel:
    """The mentions have their gold types. `retrieve` files the given sources in the shard, and finds candidates."""
    shard, index, labels = labelled.shard, labelled.index, labelled.labels
    papers = shard.derive(mention_cells)["paper"]
    has_source = labels["sources"].is_not_null() & (shard.derive(mention_cells)["cited"].list.len() == 0)
    if min(papers.filter(has_source).n_unique(), papers.filter(labelled.has_label).n_unique()) < _FEWEST_PAPERS:
        raise TabelError(f"training needs at least {_FEWEST_PAPERS} papers with cell types, sources and links")
    typer = fit_typer(shard, index, labelled.gold, list(without))

    sources, features = shard.derive(source_features, index)
    choice = _Choice(labelled, sources, features, labelled.is_source(sources), has_source.to_numpy(), without, 150)
    trees = {"types": typer.trees, "sources": choice.fit(extra_trees=True)}

    candidates = retrieve(with_no_source(choice.held_out()))
    features = link_features(shard, index, candidates)
    choice = _Choice(labelled, candidates, features, labelled.is_right(candidates), labelled.has_label, without, 180)
    trees["cell"] = choice.fit()

    candidates, features = table_inputs(shard, index, to_editions(shard, index, choice.held_out()))
    choice = _Choice(labelled, candidates, features, labelled.is_right(candidates), labelled.has_label, without, 250)
    trees["table"] = choice.fit(learning_rate=0.05, extra_trees=True)
    seen = shard.tables.join(labelled.gold, on="table_id", how="semi")["paper_id"].unique().sort()
    return PaperModel(typer.linear, trees, index.embedding_digest, trained_on=seen.to_list())
