"""The built-in model for tables without a paper.

One network scores each candidate for its cell. Two more rounds score the likely ones again, each in the light of the
last round's links in the same row, column and table. Between them, unsettled cells get a second search.
"""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from safetensors.numpy import load_file, save
from threadpoolctl import ThreadpoolController

from tabel_cli.errors import TabelError
from tabel_cli.kb.index import Index
from tabel_cli.kernels import Array, Lists, spread
from tabel_cli.models.builtin.cell_features import cell_features
from tabel_cli.models.builtin.features import CELL_FEATURES, GROUPS, TABLE_FEATURES
from tabel_cli.models.builtin.network import Network, probabilities
from tabel_cli.models.builtin.second_search import widened
from tabel_cli.models.builtin.table_features import table_features
from tabel_cli.models.protocols import Scored
from tabel_cli.models.saved import save_model
from tabel_cli.retrieval.queries import queries_of
from tabel_cli.tables.shard import Shard

KIND = "builtin"
ROUNDS = ("first", "second")
_WEIGHTS = "networks.safetensors"
_KEPT, _UNLIKELY = 12, 3e-4  # a round takes this many candidates, and none less likely than this
_CHUNK = 1024  # mentions whose features are in memory at once, on each thread
_libraries = cache(ThreadpoolController)


def in_chunks(count: int, work: Callable[[int, int], None]) -> None:
    def chunks(first: int, last: int) -> None:
        for start in range(first, last, _CHUNK):
            work(start, min(start + _CHUNK, last))

    with _libraries().limit(limits=1, user_api="blas"):
        spread(chunks, count)


def shortlist(scored: Scored) -> Scored:
    scored = scored.ranked()
    ranks = scored.candidates.ranks
    cut = scored.candidates.reduce(np.maximum, np.where(ranks == _KEPT, scored.scores, 0))[scored.candidates.owners]
    return scored.where((ranks < 2) | (scored.scores > np.maximum(cut, _UNLIKELY)))


class Round:
    """The inputs of one round of `link-rows-cols`."""

    def __init__(self, name: str, shard: Shard, index: Index, earlier: Scored) -> None:
        self.shard, self.index = shard, index
        scored = shortlist(earlier)
        if name == ROUNDS[-1]:
            scored = widened(shard.derive(queries_of, index), index, scored)
        self.candidates = scored.candidates
        self._table_features = table_features(shard, index, scored)

    def features(self, first: int, last: int) -> Array:
        queries, starts = self.shard.derive(queries_of, self.index), self.candidates.starts
        features = cell_features(queries, self.index, self.candidates, first, last, len(TABLE_FEATURES))
        features[:, len(CELL_FEATURES) :] = self._table_features[starts[first] : starts[last]]
        return features


def score(network: Network, candidates: Lists, features: Callable[[int, int], Array]) -> Scored:
    logits = np.empty(len(candidates.items), np.float32)

    def work(first: int, last: int) -> None:
        logits[candidates.starts[first] : candidates.starts[last]] = network.logits(
            _used(network, features(first, last))
        )

    in_chunks(len(candidates.lengths), work)
    return Scored(candidates, probabilities(logits, candidates))


def _used(network: Network, features: Array) -> Array:
    """A model from an earlier release may know only some of the features."""
    if network.features == TABLE_FEATURES[: features.shape[1]]:
        return features
    return features[:, [TABLE_FEATURES.index(name) for name in network.features]]


class Ranker:
    def __init__(self, networks: dict[str, Network], threshold: float) -> None:
        self.networks = networks
        self.threshold = threshold

    def disambiguate(self, shard: Shard, index: Index) -> Scored:
        queries, candidates = shard.derive(queries_of, index), Lists.of(shard["retrieve"]["candidates"])
        return score(self.networks["cell"], candidates, partial(cell_features, queries, index, candidates))

    def _rounds(self, shard: Shard, index: Index) -> tuple[Round, Scored]:
        scored = Scored.of(shard["disambiguate"])
        for name in ROUNDS:
            inputs = Round(name, shard, index, scored)
            scored = score(self.networks[name], inputs.candidates, inputs.features)
        return inputs, scored

    def link(self, shard: Shard, index: Index) -> Scored:
        return self._rounds(shard, index)[1]

    def explain(self, shard: Shard, index: Index, mentions: Array) -> pl.DataFrame:
        inputs, _ = self._rounds(shard, index)
        network, lists = self.networks[ROUNDS[-1]], inputs.candidates
        pairs = lists.places(mentions)
        features = _used(network, inputs.features(0, len(lists.lengths))[pairs.items])
        keys = pl.DataFrame({"number": mentions[pairs.owners], "entity": lists.items[pairs.items]})
        return keys.hstack(by_group(network.contributions(features), [GROUPS[name] for name in network.features]))

    def save(self, folder: Path) -> None:
        tensors = {
            f"{name}.{key}": tensor for name, one in self.networks.items() for key, tensor in one.tensors.items()
        }
        features = {name: network.features for name, network in self.networks.items()}
        save_model(folder, KIND, {"threshold": self.threshold, "features": features}, {_WEIGHTS: save(tensors)})


def by_group(contributions: Array, groups: list[str]) -> pl.DataFrame:
    return pl.DataFrame(
        {group: contributions[:, np.array(groups) == group].sum(axis=1) for group in dict.fromkeys(groups)}
    )


def load(folder: Path, manifest: dict[str, Any], device: str) -> Ranker:
    tensors = load_file(folder / _WEIGHTS)
    networks = {}
    for name, features in manifest["features"].items():
        if unknown := set(features) - set(TABLE_FEATURES):
            raise TabelError(f"{folder} uses a feature that this tabel lacks ({min(unknown)}); upgrade tabel")
        own = {key.removeprefix(f"{name}."): tensor for key, tensor in tensors.items() if key.startswith(f"{name}.")}
        networks[name] = Network(features, own)
    return Ranker(networks, manifest["threshold"])
