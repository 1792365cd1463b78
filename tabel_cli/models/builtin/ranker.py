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

from tabel_cli.errors import TabelError
from tabel_cli.kb.index import Index
from tabel_cli.kernels import Array, Lists, spread
from tabel_cli.models.builtin.ceilings import CEILING, is_in_doubt
from tabel_cli.models.builtin.features import CELL_FEATURES, FEATURES, TABLE_FEATURES, of_cells, of_tables
from tabel_cli.models.builtin.network import Network, probabilities
from tabel_cli.models.builtin.second_search import widened
from tabel_cli.models.builtin.versions import check_embedding, provenance, renames
from tabel_cli.models.builtin.wider_search import by_letters, by_row
from tabel_cli.models.protocols import Scored
from tabel_cli.models.saved import save_model
from tabel_cli.retrieval.queries import queries_of
from tabel_cli.tables.shard import Shard

KIND = "builtin"
ROUNDS = ("first", "second")
_WEIGHTS = "networks.safetensors"
_KEPT, _UNLIKELY = 12, 3e-4  # a round takes this many candidates, and none less likely than this
Inputs = tuple[Lists, Callable[[int, int], Array]]  # candidates, and the features of a span of mentions
_CHUNK = 128  # mentions whose features are in memory at once, on each thread


def in_chunks(count: int, work: Callable[[int, int], None]) -> None:
    def chunks(first: int, last: int) -> None:
        for start in range(first, last, _CHUNK):
            work(start, min(start + _CHUNK, last))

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
        if name == ROUNDS[0]:
            scored = by_row(shard, index, by_letters(shard, index, scored))
        else:
            scored = widened(shard.derive(queries_of, index), index, scored)
        if shard.has_rules:
            scored = scored.where(shard.allows(scored.candidates))
        self.candidates = scored.candidates
        self._table_features = of_tables(shard, index, scored)

    def named(self, feature: str) -> Array:
        """One of the features that are not the cell's."""
        return self._table_features[:, TABLE_FEATURES.index(feature) - len(CELL_FEATURES)]

    def features(self, first: int, last: int) -> Array:
        starts = self.candidates.starts
        own = of_cells(self.shard, self.index, self.candidates, first, last)
        return np.concatenate([own, self._table_features[starts[first] : starts[last]]], axis=1)


def cell_inputs(shard: Shard, index: Index, candidates: Lists) -> Inputs:
    shard.derive(queries_of, index)  # once, before the threads need it
    return candidates, partial(of_cells, shard, index, candidates)


def score(network: Network, candidates: Lists, features: Callable[[int, int], Array]) -> Scored:
    logits, columns = np.empty(len(candidates.items), np.float32), columns_for(network)

    def work(first: int, last: int) -> None:
        logits[candidates.starts[first] : candidates.starts[last]] = network.logits(features(first, last), columns)

    in_chunks(len(candidates.lengths), work)
    return Scored(candidates, probabilities(logits, candidates))


def columns_for(network: Network) -> Array:
    """Where its features are in `TABLE_FEATURES`. A model from an earlier release may know only some."""
    return _columns(tuple(network.features))


@cache
def _columns(names: tuple[str, ...]) -> Array:
    return np.array([TABLE_FEATURES.index(name) for name in names], np.uint32)


class Ranker:
    def __init__(self, networks: dict[str, Network], threshold: float, embedding: str) -> None:
        self.networks = networks
        self.threshold = threshold
        self.embedding = embedding  # the digest of the one that it was trained with

    def disambiguate(self, shard: Shard, index: Index) -> Scored:
        check_embedding(self.embedding, index)
        return score(self.networks["cell"], *cell_inputs(shard, index, shard.output("retrieve")))

    def last_round(self, shard: Shard, index: Index, scored: Scored) -> Round:
        """From the scores for each cell alone, the last round's inputs."""
        check_embedding(self.embedding, index)
        for name in ROUNDS[:-1]:
            inputs = Round(name, shard, index, scored)
            scored = score(self.networks[name], inputs.candidates, inputs.features)
        return Round(ROUNDS[-1], shard, index, scored)

    def rounds(self, shard: Shard, index: Index, scored: Scored) -> tuple[Round, Scored]:
        """From the scores for each cell alone: the last round's inputs, and its scores."""
        inputs = self.last_round(shard, index, scored)
        return inputs, score(self.networks[ROUNDS[-1]], inputs.candidates, inputs.features)

    def link(self, shard: Shard, index: Index) -> Scored:
        inputs, (candidates, scores) = self.rounds(shard, index, shard.output("disambiguate"))
        return Scored(candidates, np.where(is_in_doubt(inputs.named), scores.clip(None, CEILING), scores))

    def explain(self, shard: Shard, index: Index, mentions: Array) -> pl.DataFrame:
        inputs = self.last_round(shard, index, shard.output("disambiguate"))
        network, lists = self.networks[ROUNDS[-1]], inputs.candidates
        pairs = lists.places(mentions)
        features = inputs.features(0, len(lists.lengths))[pairs.items][:, columns_for(network)]
        keys = pl.DataFrame({"mention_id": mentions[pairs.owners], "entity": lists.items[pairs.items]})
        return keys.hstack(
            by_group(network.contributions(features), [FEATURES[name].group for name in network.features])
        )

    def save(self, folder: Path, **notes: Any) -> None:
        tensors = {
            f"{name}.{key}": tensor for name, one in self.networks.items() for key, tensor in one.tensors.items()
        }
        features = {name: network.features for name, network in self.networks.items()}
        description = {"threshold": self.threshold, "features": features} | provenance(self.embedding) | notes
        save_model(folder, KIND, description, {_WEIGHTS: save(tensors)})


def by_group(contributions: Array, groups: list[str]) -> pl.DataFrame:
    return pl.DataFrame(
        {group: contributions[:, np.array(groups) == group].sum(axis=1) for group in dict.fromkeys(groups)}
    )


def load(folder: Path, manifest: dict[str, Any], device: str) -> Ranker:
    tensors = load_file(folder / _WEIGHTS)
    networks, renamed = {}, renames(folder, manifest)
    for name, saved in manifest["features"].items():
        features = [renamed.get(feature, feature) for feature in saved]
        if unknown := set(features) - set(TABLE_FEATURES):
            raise TabelError(f"{folder} uses a feature that this tabel lacks ({min(unknown)}); upgrade tabel")
        own = {key.removeprefix(f"{name}."): tensor for key, tensor in tensors.items() if key.startswith(f"{name}.")}
        networks[name] = Network(features, own)
    return Ranker(networks, manifest["threshold"], manifest["embedding"])
