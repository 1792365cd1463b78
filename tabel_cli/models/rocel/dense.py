"""The `dense` back end on a transformer's entity vectors. The same transformer encodes the mention."""

from pathlib import Path
from typing import Any

from tabel_cli.errors import TabelError
from tabel_cli.kb.index import Index
from tabel_cli.kernels import Lists
from tabel_cli.models.options import Training
from tabel_cli.models.rocel.entity_vectors import EntityVectors
from tabel_cli.models.saved import save_model
from tabel_cli.retrieval import dense
from tabel_cli.tables.shard import Shard

KIND = "entity-vectors"


class OnVectors:
    """A saved model that works in the space of some entity vectors."""

    def __init__(self, folder: Path, manifest: dict[str, Any], device: str) -> None:
        self.options: Training = Training.from_json(manifest["options"])
        self._folder, self._identity, self._device = folder, manifest["vectors"], device
        self._vectors: dict[Path, EntityVectors] = {}

    def vectors(self, index: Index) -> EntityVectors:
        if index.folder not in self._vectors:
            vectors = EntityVectors(index, self.options, self._device)
            vectors.check(self._identity, self._folder)
            self._vectors = {index.folder: vectors}
        return self._vectors[index.folder]


class DenseModel(OnVectors):
    def retrieve(self, shard: Shard, index: Index, k: int) -> Lists:
        vectors = self.vectors(index)
        encoder, texts = vectors.encoder, shard.mentions["mention"].to_list()
        ids = encoder.tokenize(texts)
        queries = encoder.encode([encoder.wrap(ids[text], min(64, encoder.max_tokens)) for text in texts]).numpy()
        return dense.candidates(shard, index, queries, vectors.searchable, k)


def save(folder: Path, index: Index, options: Training) -> None:
    vectors = EntityVectors(index, options, "cpu")
    if vectors.shape[1] != vectors.encoder.width:
        raise TabelError(
            f"the vectors have {vectors.shape[1]} dimensions and the encoder {vectors.encoder.width}; they must match"
        )
    save_model(folder, KIND, {"options": options.to_json(), "vectors": vectors.identity}, {})


load = DenseModel
