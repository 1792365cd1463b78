"""The four models: cell typing (CTC), source matching (ASM), dense retrieval (DR) and disambiguation (ED)."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import torch
from torch import Tensor, nn

from tabel_cli.kb.index import Index
from tabel_cli.kernels import Array, Lists
from tabel_cli.models.neural.encoder import Encoder, Tokens
from tabel_cli.models.neural.storage import restore
from tabel_cli.models.options import Training
from tabel_cli.models.protocols import Scored
from tabel_cli.papers.article import mention_cells, paper_cells, source_lists
from tabel_cli.papers.s2abel.inputs import LAYOUTS, Inputs
from tabel_cli.retrieval.dense import of_family
from tabel_cli.tables.shard import Shard, is_searched
from tabel_cli.tables.table import CELL_TYPES

_AT_ONCE = 8192  # sequences in memory


def grid_rows(shard: Shard, frame: pl.DataFrame) -> pl.Series:
    """Where each cell of `frame` is in `paper_cells`."""
    cell = ["table_id", "row", "col"]
    return frame.join(
        shard.derive(paper_cells).select(cell).with_row_index(), on=cell, how="left", maintain_order="left"
    )["index"]


class Model(nn.Module):
    """An encoder with segment embeddings and mean pooling, and a linear head."""

    layout: str
    outputs = 1

    def __init__(self, options: Training, saved: Path | None = None) -> None:
        super().__init__()
        self.options = options
        self.encoder = self._encoder(self.layout, saved)
        self.head = nn.Sequential(nn.Dropout(0.1), nn.Linear(self.encoder.width, self.outputs))

    def _encoder(self, layout: str, saved: Path | None) -> Encoder:
        return Encoder(saved or self.options.encoder or "", "mean", len(LAYOUTS[layout]), weights=not saved)

    def inputs(self, shard: Shard | None) -> Inputs:
        return Inputs(self.encoder, shard, self.options.max_tokens or 0, self.options.without)

    @torch.no_grad()
    def predict(self, sequences: Iterable[Tokens]) -> Tensor:
        sequences, found = iter(sequences), [torch.zeros(0, self.outputs)]
        while batch := list(islice(sequences, _AT_ONCE)):
            found.append(self.head(self.encoder.encode(batch).to(self.encoder.device)).cpu())
        return torch.cat(found)


class CellTypes(Model):
    layout, outputs = "ctc", len(CELL_TYPES)

    def classify(self, shard: Shard, index: Index | None) -> pl.DataFrame:
        inputs = self.inputs(shard)
        filled = inputs.grid.with_row_index().filter(pl.col("text").str.strip_chars() != "")
        found = self.predict(inputs.sequence(self.layout, inputs.cell(cell)) for cell in filled["index"]).softmax(1)
        return filled.select("table", "row", "col").hstack(pl.DataFrame(found.numpy(), list(CELL_TYPES), orient="row"))


class Sources(Model):
    layout = "asm"

    def match(self, shard: Shard, index: Index | None) -> Scored:
        """The paper's model ranks the references and the paper itself, and has no "none"."""
        inputs, mentions = self.inputs(shard), shard.derive(mention_cells)
        sources = source_lists(shard, is_searched(shard) & (mentions["cited"].list.len() == 0).to_numpy())
        cells = (inputs.cell(cell) for cell in grid_rows(shard, mentions))
        sequences = (
            inputs.sequence(self.layout, cell | inputs.source(paper, source))
            for cell, paper, own in zip(cells, mentions["paper"], sources.series("sources"), strict=True)
            for source in own
        )
        return Scored(sources, self.predict(sequences).sigmoid()[:, 0].numpy())


class Disambiguation(Model):
    layout, threshold = "ed", 0.5

    def disambiguate(self, shard: Shard, index: Index) -> Scored:
        inputs, candidates = self.inputs(shard), Lists.of(shard["retrieve"]["candidates"])
        cells, entities = (
            [inputs.cell(cell) for cell in grid_rows(shard, shard.mentions)],
            inputs.entities(index, candidates.items),
        )
        sequences = (
            inputs.sequence(self.layout, cells[at] | entity)
            for at, entity in zip(candidates.owners, entities, strict=True)
        )
        return Scored(candidates, self.predict(sequences).sigmoid()[:, 0].numpy())


class DenseRetrieval(Model):
    """Two encoders with separate weights; the search is exact, by Euclidean distance."""

    layout = "dr"

    def __init__(self, options: Training, saved: Path | None = None) -> None:
        super().__init__(options, saved)
        self.head = nn.Sequential()
        self.entity_encoder = self._encoder("entity", saved)
        self._vectors: dict[str, Array] = {}

    def retrieve(self, shard: Shard, index: Index, k: int) -> Lists:
        import faiss

        inputs = self.inputs(shard)
        if index.digest not in self._vectors:
            entities = inputs.entities(index, np.arange(len(index)))
            self._vectors = {
                index.digest: self.entity_encoder.encode([inputs.sequence("entity", one) for one in entities]).numpy()
            }
        cells = self.encoder.encode(
            [inputs.sequence(self.layout, inputs.cell(cell)) for cell in grid_rows(shard, shard.mentions)]
        )
        found = of_family(
            shard,
            index,
            Lists.padded(faiss.knn(cells.numpy(), self._vectors[index.digest], min(40 * k, len(index)))[1]),
        )
        return found.where(found.ranks < k)


MODELS: dict[str, type[Model]] = {
    "s2abel-ctc": CellTypes,
    "s2abel-asm": Sources,
    "s2abel-dr": DenseRetrieval,
    "s2abel-ed": Disambiguation,
}


def load(folder: Path, manifest: dict[str, Any], device: str) -> Model:
    return restore(MODELS[manifest["kind"]](Training.from_json(manifest["options"]), folder), folder, device)
