"""Fit the built-in model for tables without a paper, one network after the other."""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from tabel_cli.kernels import Array, Lists
from tabel_cli.models.builtin.features import CELL_FEATURES, FEATURES, TABLE_FEATURES
from tabel_cli.models.builtin.network import Examples, Network
from tabel_cli.models.builtin.ranker import ROUNDS, Inputs, Ranker, Round, cell_inputs, in_chunks, score
from tabel_cli.models.labelled import LabelledShard

THRESHOLD = 0.4  # below a half, since a link at 0.45 is more often right than NIL is when rivals share the rest
# Hidden layers, epochs and noise. Without much noise, the later networks learn their training columns by heart.
_SHAPES = {"cell": ((48, 24), 5, 0.15), "first": ((96, 48), 6, 0.45), "second": ((256, 64), 8, 0.45)}
_NAME_NOISE = 0.12  # how two names differ says nothing of their table, and must stay sharp
_TEMPERATURE = 1.2  # on lists that they have not seen, the networks are too sure by this factor
_NEGATIVES = 24  # the first network sees this many of the top candidates, and a quarter of the others


def mention_weights(labelled: LabelledShard) -> Array:
    """A name that fills a column, or a column of a thousand names, is not a thousand examples."""
    mentions = labelled.shard.mentions.with_columns(labelled=labelled.has_label).with_columns(
        weight=pl.col("labelled") / pl.len().over("table", "col", "mention").pow(0.7)
    )
    column = pl.col("weight").sum().over("table", "col")
    return labelled.weight * mentions.select(pl.col("weight") * (30 / (30 + column)).sqrt()).to_series().to_numpy()


def examples_of(labelled: LabelledShard, candidates: Lists, features: Array, weights: Array) -> Examples:
    right = Lists(candidates.starts, labelled.is_right(candidates))
    return Examples(features.astype(np.float16, copy=False), right, weights.astype(np.float32))


def _sampled(labelled: LabelledShard, candidates: Lists, features: Callable[[int, int], Array], thin: bool) -> Examples:
    random, weights = np.random.default_rng(len(candidates.items)), mention_weights(labelled)
    light = 0.3 * labelled.weight  # lighter mentions are sampled, and the chosen ones stand for the rest
    kept = (random.random(len(weights)) * light < weights)[candidates.owners]
    if thin:
        kept &= labelled.is_right(candidates) | (candidates.ranks < _NEGATIVES) | (random.random(len(kept)) < 0.25)
    parts = {}

    def work(first: int, last: int) -> None:
        own = kept[candidates.starts[first] : candidates.starts[last]]
        parts[first] = features(first, last)[own].astype(np.float16)

    in_chunks(len(weights), work)
    rows = np.concatenate([parts[first] for first in sorted(parts)])
    return examples_of(labelled, candidates.where(kept), rows, np.maximum(weights, light))


def noise_of(features: list[str], usual: float) -> Array:
    return np.array([min(usual, _NAME_NOISE) if FEATURES[name].group == "name" else usual for name in features])


def fit_network(name: str, shards: Sequence[LabelledShard], inputs: Sequence[Inputs]) -> Network:
    pairs = zip(shards, inputs, strict=True)
    examples = Examples.joined([_sampled(labelled, *one, name == "cell") for labelled, one in pairs])
    features, (hidden, epochs, noise) = CELL_FEATURES if name == "cell" else TABLE_FEATURES, _SHAPES[name]
    return Network.untrained(features, examples.features, hidden).fitted(examples, epochs, noise_of(features, noise))


def fit(shards: Sequence[LabelledShard]) -> Ranker:
    shards = [labelled for labelled in shards if labelled.has_label.any()]
    inputs = [cell_inputs(one.shard, one.index, one.shard.output("retrieve")) for one in shards]
    networks = {"cell": fit_network("cell", shards, inputs)}
    for earlier, name in zip(("cell", *ROUNDS), ROUNDS, strict=False):
        scored = [score(networks[earlier], *one) for one in inputs]
        inputs.clear()
        for labelled, one in zip(shards, scored, strict=True):
            found = Round(name, labelled.shard, labelled.index, one)
            inputs.append((found.candidates, found.features))
        networks[name] = fit_network(name, shards, inputs)
    networks[ROUNDS[-1]] = networks[ROUNDS[-1]].tempered(_TEMPERATURE)
    return Ranker(networks, THRESHOLD, shards[0].index.embedding_digest)
