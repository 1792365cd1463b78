"""Fit the built-in model for tables without a paper, from nothing or from where another stands."""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from tabel_cli.errors import TabelError
from tabel_cli.kernels import Array, Lists
from tabel_cli.models.builtin.features import CELL_FEATURES, TABLE_FEATURES
from tabel_cli.models.builtin.network import Examples, Network
from tabel_cli.models.builtin.ranker import ROUNDS, Inputs, Ranker, Round, cell_inputs, columns_for, in_chunks, score
from tabel_cli.models.builtin.versions import check_embedding
from tabel_cli.models.labelled import LabelledShard, best_threshold
from tabel_cli.models.protocols import Scored

THRESHOLD = 0.4  # below a half, since a link at 0.45 is more often right than NIL is when rivals share the rest
# Hidden layers, epochs and noise. Without much noise, the later networks learn their training columns by heart.
_SHAPES = {"cell": ((48, 24), 4, 0.15), "first": ((96, 48), 6, 0.45), "second": ((256, 64), 8, 0.45)}
_NEGATIVES = 24  # the first network sees this many of the top candidates, and a quarter of the others


def mention_weights(labelled: LabelledShard) -> Array:
    """A name that fills a column, or a column of a thousand names, is not a thousand examples."""
    mentions = labelled.shard.mentions.with_columns(labelled=labelled.has_label).with_columns(
        weight=pl.col("labelled") / pl.len().over("table", "col", "mention").pow(0.7)
    )
    column = pl.col("weight").sum().over("table", "col")
    return labelled.weight * mentions.select(pl.col("weight") * (30 / (30 + column)).sqrt()).to_series().to_numpy()


def _examples(
    labelled: LabelledShard, candidates: Lists, features: Callable[[int, int], Array], thin: bool
) -> Examples:
    random = np.random.default_rng(len(candidates.items))
    right, weights = labelled.is_right(candidates), mention_weights(labelled)
    light = 0.3 * labelled.weight  # lighter mentions are sampled, and the chosen ones stand for the rest
    chosen = random.random(len(weights)) * light < weights
    kept = chosen[candidates.owners]
    if thin:
        kept &= right | (candidates.ranks < _NEGATIVES) | (random.random(len(kept)) < 0.25)
    parts = {}

    def work(first: int, last: int) -> None:
        parts[first] = features(first, last)[kept[candidates.starts[first] : candidates.starts[last]]].astype(
            np.float16
        )

    in_chunks(len(weights), work)
    rows = np.concatenate([parts[first] for first in sorted(parts)])
    return Examples(rows, Lists(candidates.starts, right).where(kept), np.maximum(weights, light).astype(np.float32))


def fit_network(
    name: str, shards: Sequence[LabelledShard], inputs: Sequence[Inputs], start: Ranker | None = None
) -> Network:
    examples = Examples.joined(
        [_examples(labelled, *one, name == "cell") for labelled, one in zip(shards, inputs, strict=True)]
    )
    if start:
        return _adapted(start.networks[name], examples)
    features, (hidden, epochs, noise) = CELL_FEATURES if name == "cell" else TABLE_FEATURES, _SHAPES[name]
    return Network.untrained(features, examples.features, hidden).fitted(examples, epochs, noise)


def fit(shards: Sequence[LabelledShard], start: Ranker | None = None) -> Ranker:
    shards = [labelled for labelled in shards if labelled.has_label.any()]
    if not shards:
        raise TabelError("there is nothing to learn from: no mention has a label or a decision")
    embedding = start.embedding if start else shards[0].index.embedding_digest
    for labelled in shards:
        check_embedding(embedding, labelled.index)
    networks: dict[str, Network] = {}
    scored: list[Scored] = []
    for name in ("cell", *ROUNDS):
        if name == "cell":
            inputs = [
                cell_inputs(labelled.shard, labelled.index, Lists.of(labelled.shard["retrieve"]["candidates"]))
                for labelled in shards
            ]
        else:
            rounds = (
                Round(name, labelled.shard, labelled.index, one) for labelled, one in zip(shards, scored, strict=True)
            )
            inputs = [(one.candidates, one.features) for one in rounds]
        networks[name] = fit_network(name, shards, inputs, start)
        scored = [score(networks[name], *one) for one in inputs]
    results = [(one, labelled.answers, labelled.has_label) for labelled, one in zip(shards, scored, strict=True)]
    return Ranker(networks, best_threshold(results, start.threshold) if start else THRESHOLD, embedding)


def _adapted(network: Network, examples: Examples) -> Network:
    """Small steps, and fewer of them for few labels, so that a handful of decisions cannot undo the rest."""
    mentions = int((examples.right.lengths > 0).sum())
    used = examples.features[:, columns_for(network)]
    weights = examples.weights / examples.weights[examples.right.lengths > 0].mean() if mentions else examples.weights
    epochs = int(np.clip(20_000 // max(mentions, 1), 4, 40))
    return network.fitted(Examples(used, examples.right, weights), epochs, 0.2, rate=0.0008)
