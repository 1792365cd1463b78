"""Adapt a model to a user's labels, and keep the result only if it does better on labels that it has not seen."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tabel_cli.errors import TabelError
from tabel_cli.kernels import Array, Lists
from tabel_cli.models.builtin.features import TABLE_FEATURES
from tabel_cli.models.builtin.network import Examples, Network, probabilities
from tabel_cli.models.builtin.ranker import ROUNDS, Ranker, columns_for
from tabel_cli.models.builtin.training import examples_of, mention_weights, noise_of
from tabel_cli.models.labelled import LabelledShard, best_threshold
from tabel_cli.models.options import Training
from tabel_cli.models.protocols import Scored
from tabel_cli.retrieval.queries import queries_of

_FOLDS = 4
_ANCHORS = 2000  # of each shard
_RATE, _NOISE = 0.0008, 0.2


class Check(NamedTuple):
    """Of the labelled cells that have candidates, each judged by a model that was adapted without its text."""

    cells: int
    right_before: int
    right_after: int
    is_adapted: bool


def _anchors(labelled: LabelledShard, scored: Scored, features: Array) -> Examples:
    """Users label the doubtful cells. Plain ones, with the model's own answers, keep it from forgetting the rest."""
    lists = scored.candidates
    cosine, same = (features[:, TABLE_FEATURES.index(name)] for name in ("letters_cosine", "same_reading"))
    is_link = (scored.scores > 0.9) & (same > 0)
    is_nil = (lists.reduce(np.add, scored.scores) < 0.1) & (lists.reduce(np.maximum, cosine) < 0.5)
    chosen = np.flatnonzero((lists.reduce(np.logical_or, is_link) | is_nil) & ~labelled.has_label)
    pairs = lists.places(chosen[:: len(chosen) // _ANCHORS + 1])
    weights = np.ones(len(pairs.lengths), np.float32)
    return Examples(features[pairs.items].astype(np.float16), Lists(pairs.starts, is_link[pairs.items]), weights)


def _adapted(network: Network, labels: Examples, anchors: Examples, options: Training) -> Network:
    """The anchors together weigh half as much as the labels. Few labels get few steps."""
    count = max(len(labels.weights), 1)
    anchors = anchors.take(np.arange(0, len(anchors.weights), len(anchors.weights) // (4 * count) + 1))
    anchors = anchors._replace(weights=anchors.weights * min(count / (2 * len(anchors.weights) + 1), 1))
    both = Examples.joined([labels._replace(weights=labels.weights * count / (labels.weights.sum() + 1e-9)), anchors])
    epochs = options.epochs or int(np.clip(20_000 // count, 4, 40))
    used = both._replace(features=both.features[:, columns_for(network)])
    return network.fitted(used, epochs, noise_of(network.features, _NOISE), options.rate or _RATE, options.seed)


def _scores(network: Network, examples: Examples) -> Array:
    return probabilities(network.logits(examples.features, columns_for(network)), examples.right)


def _is_right(examples: Examples, is_nil: Array, scores: Array, threshold: float) -> Array:
    lists = examples.right
    top, of_right = (lists.reduce(np.maximum, values) for values in (scores, scores * lists.items))
    return np.where(top >= threshold, of_right == top, is_nil)


def adapt(shards: Sequence[LabelledShard], start: Ranker, options: Training) -> tuple[Ranker, Check]:
    """Only the last network changes, so that the features stay those on which it is checked."""
    parts, anchors, texts, nils = [], [], [], []
    for labelled in (one for one in shards if one.has_label.any()):
        shard, index = labelled.shard, labelled.index
        inputs, scored = start.rounds(shard, index, start.disambiguate(shard, index))
        chosen = np.flatnonzero(labelled.has_label & (inputs.candidates.lengths > 0))
        features = inputs.features(0, len(labelled.has_label))
        parts.append(examples_of(labelled, inputs.candidates, features, mention_weights(labelled)).take(chosen))
        anchors.append(_anchors(labelled, scored, features))
        texts.append(shard.derive(queries_of, index).spellings[chosen, 1])
        nils.append(labelled.is_nil[chosen])
    if not sum(map(len, texts)):
        raise TabelError("there is nothing to learn from: no mention that has a candidate has a label or a decision")
    labels, plain, network = Examples.joined(parts), Examples.joined(anchors), start.networks[ROUNDS[-1]]
    distinct, which = np.unique(np.concatenate(texts), return_inverse=True)
    folds = np.random.default_rng(options.seed).permutation(len(distinct))[which] % _FOLDS
    before, after, is_nil = _scores(network, labels), np.zeros(len(labels.features), np.float32), np.concatenate(nils)
    for fold in range(_FOLDS):
        seen, unseen = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        tried = _adapted(network, labels.take(seen), plain, options)
        after[labels.right.places(unseen).items] = _scores(tried, labels.take(unseen))
    was_right, is_right = (_is_right(labels, is_nil, scores, start.threshold) for scores in (before, after))
    # By distinct text, the gain must stand clear of what chance would give.
    changes = np.sign(np.bincount(which, is_right.astype(int) - was_right))
    is_better = changes.sum() > np.sqrt(np.abs(changes).sum()) and is_right.sum() > was_right.sum()
    check = Check(len(is_right), int(was_right.sum()), int(is_right.sum()), bool(is_better))
    if not is_better:
        return start, check
    ranks = Lists(labels.right.starts, labels.right.ranks.astype(np.int32))
    answers = ranks.where(labels.right.items)
    threshold = best_threshold([(Scored(ranks, after), answers, is_nil | (answers.lengths > 0))], start.threshold)
    networks = start.networks | {ROUNDS[-1]: _adapted(network, labels, plain, options)}
    return Ranker(networks, threshold, start.embedding), check
