"""RoCEL in the stages: it reranks candidates in `link-rows-cols`, and searches the whole KB in `retrieve`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from tabel_cli.kb.index import Index
from tabel_cli.kernels import Array, Lists
from tabel_cli.models.neural.storage import restore
from tabel_cli.models.options import Training
from tabel_cli.models.protocols import Scored
from tabel_cli.models.rocel.calibration import Calibration, Evidence
from tabel_cli.models.rocel.dense import OnVectors
from tabel_cli.models.rocel.entity_vectors import EntityVectors
from tabel_cli.models.rocel.model import RoCEL
from tabel_cli.models.rocel.serialise import Serialiser, mentions_of
from tabel_cli.retrieval import dense
from tabel_cli.tables.shard import Shard

KIND = "rocel"
_PAIRS_AT_ONCE = 20_000


def columns_of(shard: Shard) -> list[list[int]]:
    """The mentions of each column."""
    return shard.mentions.with_row_index().group_by("table", "col", maintain_order=True).agg("index")["index"].to_list()


def shortlist(shard: Shard, options: Training) -> Scored:
    """The candidates to rerank: the first that were retrieved or, with `cell_scores`, the best by `disambiguate`."""
    if options.cell_scores:
        scored = Scored.of(shard["disambiguate"])
    else:
        candidates = Lists.of(shard["retrieve"]["candidates"])
        scored = Scored(candidates, np.ones(len(candidates.items), np.float32))
    return scored.where(scored.candidates.ranks < options.rerank)


@torch.no_grad()
def mention_vectors(shard: Shard, model: RoCEL, columns: Sequence[list[int]] | None = None) -> Array:
    """A row for each mention; zeros for those outside `columns`."""
    mentions, columns = mentions_of(shard), columns_of(shard) if columns is None else columns
    vectors = np.zeros((len(mentions), model.direct.out_features), np.float32)
    found = model(
        Serialiser(model.encoder, model.options, mentions), [[mentions[at] for at in column] for column in columns]
    )
    vectors[np.concatenate(columns)] = found.cpu().numpy()
    return vectors


def evidence(queries: Array, scored: Scored, vectors: EntityVectors) -> Evidence:
    lists = scored.candidates
    vectors.ensure(lists.items)
    dots, cosines, owners = np.zeros(len(lists.items), np.float32), np.zeros(len(lists.items), np.float32), lists.owners
    for first in range(0, len(dots), _PAIRS_AT_ONCE):
        span = slice(first, first + _PAIRS_AT_ONCE)
        ours, theirs = queries[owners[span]], vectors[lists.items[span]]
        dots[span] = np.einsum("ij,ij->i", ours, theirs)
        cosines[span] = dots[span] / (np.linalg.norm(ours, axis=1) * np.linalg.norm(theirs, axis=1) + 1e-9)
    return Evidence(lists, dots, cosines, scored.scores)


class Reranker(OnVectors):
    def __init__(self, folder: Path, manifest: dict[str, Any], device: str) -> None:
        super().__init__(folder, manifest, device)
        self.model = restore(RoCEL(self.options, manifest["width"], folder), folder, device)
        self.calibration = Calibration(manifest["calibration"])
        self.threshold: float = manifest["threshold"]

    def link(self, shard: Shard, index: Index) -> Scored:
        vectors = self.vectors(index)
        found = evidence(shard.derive(mention_vectors, self.model), shortlist(shard, self.options), vectors)
        return Scored(found.candidates, self.calibration.scores(found))

    def retrieve(self, shard: Shard, index: Index, k: int) -> Lists:
        searchable = self.vectors(index).searchable
        return dense.candidates(shard, index, shard.derive(mention_vectors, self.model), searchable, k)


load = Reranker
