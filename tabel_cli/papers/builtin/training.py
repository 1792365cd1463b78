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
from tabel_cli.papers import wording
from tabel_cli.papers.article import mention_cells
from tabel_cli.papers.builtin.cell_types import fit_typer
from tabel_cli.papers.builtin.link_features import link_features
from tabel_cli.papers.builtin.model import PaperModel, corrected, table_inputs
from tabel_cli.papers.builtin.source_features import source_features
from tabel_cli.papers.builtin.trees import Trees
from tabel_cli.papers.builtin.variants import COPY, originals
from tabel_cli.papers.spotting import left_out

ABLATIONS = ("position", "row", "column", "text", "source")
_PARTS = 3
_CANDIDATES = 20  # of each mention; the later ones teach little, and would double the time
# The typer stops most decoys. And a cell such as `Test` cannot show that its dataset is missing, so if many of those
# were NIL, all of them would score low.
_COPY_WEIGHT, _DECOY_WEIGHT, _UNNAMED_WEIGHT = 0.6, 0.5, 0.4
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
        cells = cells.hstack(originals(labelled.shard)[cells["paper"]]).with_columns(labelled.labels["decoy"])
        papers = cells["original"].to_numpy()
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
        is_unnamed = (
            (pl.col("answer") < 0) & (pl.col("family") == "dataset") & ~pl.col("content").str.contains(wording.COINED)
        )
        weight = pl.coalesce(
            pl.when("is_copy").then(pl.when(is_unnamed).then(_UNNAMED_WEIGHT).otherwise(_COPY_WEIGHT)),
            pl.when(pl.col("decoy").is_null()).then(1).otherwise(_DECOY_WEIGHT),
        )
        self.weights = cells.select(weight * same.pow(-0.5))[:, 0].to_numpy()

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


def _examples(labelled: LabelledShard, candidates: Lists) -> Lists:
    """The first candidates and the right ones, in the tables that have labels, and not those left out of the KB."""
    mentions = labelled.shard.derive(mention_cells)
    is_wanted = mentions["table_id"].is_in(labelled.gold["table_id"].unique().implode()).to_numpy()
    gone = mentions.select("mention_id", "paper").join(left_out(labelled.shard), on="paper").sort("mention_id")
    is_gone = candidates.among(Lists.grouped(gone["mention_id"], gone["entity"], len(mentions)))
    candidates = candidates.where(is_wanted[candidates.owners] & ~is_gone)
    return candidates.where((candidates.ranks < _CANDIDATES) | labelled.is_right(candidates))


def fit(labelled: LabelledShard, retrieve: Callable[[Scored], Lists], without: Sequence[str] = ()) -> PaperModel:
    """The papers have variants and gold types. `retrieve` files the given sources, and finds candidates."""
    shard, index, labels = labelled.shard, labelled.index, labelled.labels
    papers = originals(shard)["original"][shard.derive(mention_cells)["paper"]]
    is_decoy = labels["decoy"].is_not_null().to_numpy()
    has_source = labels["sources"].is_not_null() & (shard.derive(mention_cells)["cited"].list.len() == 0)
    has_link = labelled.has_label & ~is_decoy
    if min(papers.filter(has_source).n_unique(), papers.filter(has_link).n_unique()) < _FEWEST_PAPERS:
        raise TabelError(f"training needs at least {_FEWEST_PAPERS} papers with cell types, sources and links")
    typer, verdicts = fit_typer(shard, index, labelled.gold, list(without))

    sources, features = shard.derive(source_features, index)
    choice = _Choice(labelled, sources, features, labelled.is_source(sources), has_source.to_numpy(), without, 150)
    trees = {"types": typer.trees, "sources": choice.fit(extra_trees=True)}

    candidates = _examples(labelled, retrieve(with_no_source(choice.held_out())))
    features = link_features(shard, index, candidates, verdicts)
    # A backbone or a source of data is often typed as `other`, though it names an entity.
    is_named = candidates.reduce(np.maximum, features["name_spot_share"].to_numpy()) >= 0.5
    known = labelled.has_label & ~(is_decoy & is_named & (labels["cell_type"] == "other").fill_null(False).to_numpy())
    choice = _Choice(labelled, candidates, features, labelled.is_right(candidates), known, without, 180)
    trees["cell"] = choice.fit()

    candidates, features = table_inputs(shard, index, corrected(shard, index, features, choice.held_out()), verdicts)
    choice = _Choice(labelled, candidates, features, labelled.is_right(candidates), known, without, 250)
    trees["table"] = choice.fit(learning_rate=0.05, extra_trees=True)
    seen = shard.tables.join(labelled.gold, on="table_id", how="semi")["paper_id"].str.strip_suffix(COPY)
    return PaperModel(typer.linear, trees, index.embedding_digest, trained_on=seen.unique().sort().to_list())
