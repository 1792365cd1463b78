"""Frozen entity vectors: from a file, or from a transformer and cached beside the index."""

import hashlib
import os
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from tabel_cli.cache import cache_folder
from tabel_cli.errors import TabelError
from tabel_cli.files import atomic
from tabel_cli.fingerprints import fingerprint
from tabel_cli.kb.index import Index
from tabel_cli.kb.vectors import VectorIndex, write_vector_index
from tabel_cli.kernels import Array
from tabel_cli.locks import locked
from tabel_cli.models.neural.encoder import Encoder, on_device
from tabel_cli.models.options import Training
from tabel_cli.progress import track

SHARD_ENTITIES = 20_000
_TITLE_END = 2  # BLINK's [unused2]


class EntityVectors:
    """Slices like an array of (entities, width), and encodes what it is asked for and does not have."""

    def __init__(self, index: Index, options: Training, device: str = "auto") -> None:
        self._index, self._options, self._device = index, options, device
        self._given = _read(options.entity_vectors, index) if options.entity_vectors else None
        self._parts: dict[str, Array] = {}
        self._part = np.full(len(index), -1, np.int32)
        self._row = np.zeros(len(index), np.int32)

    @cached_property
    def _loaded(self) -> tuple[Encoder, str]:
        """The encoder, and a digest of its weights as they were before any rounding."""
        encoder = Encoder(self._options.entity_encoder or "", self._options.entity_pooling)  # type: ignore[arg-type]
        weights = hashlib.sha256()
        for name, tensor in sorted(encoder.state_dict().items()):
            if "pooler" not in name:  # unused, and random where the checkpoint has none
                weights.update(tensor.flatten()[:4096].numpy().tobytes())
        return on_device(encoder, self._device).for_prediction(), weights.hexdigest()

    @property
    def encoder(self) -> Encoder:
        return self._loaded[0]

    @cached_property
    def identity(self) -> str:
        """Of the space that the vectors are in. Those from a file belong to one KB."""
        if self._given is not None:
            sample = np.ascontiguousarray(self._given[:: len(self._given) // 1000 + 1], np.float32)
            return fingerprint(self._index.digest, hashlib.sha256(sample.data).hexdigest())
        return fingerprint(self._loaded[1], self._options.entity_pooling, self._options.entity_tokens)

    def check(self, identity: str, model: Path) -> None:
        if identity != self.identity and self._given is not None:
            raise TabelError(
                f"{model} was made with the vectors in {self._options.entity_vectors} for one KB, and this KB or "
                "that file is another; use the same KB, or train again"
            )
        if identity != self.identity:
            raise TabelError(
                f'the entity encoder "{self._options.entity_encoder}" has changed since {model} was made; train again'
            )

    @cached_property
    def _folders(self) -> list[Path]:
        """Those to read from. The last takes new vectors: beside a read-only index, that is in the user's cache."""
        usual = Path(os.environ.get("TABEL_VECTOR_CACHE") or self._index.folder.parent / "vectors")
        is_writable = os.access(next(filter(Path.exists, [usual, *usual.absolute().parents])), os.W_OK)
        parents = [usual] if is_writable else [usual, cache_folder() / "vectors"]
        return [parent / fingerprint(self._index.digest, self.identity) for parent in parents]

    @property
    def folder(self) -> Path:
        return self._folders[-1]

    def _stored(self, pattern: str) -> list[Path]:
        return [path for folder in self._folders for path in sorted(folder.glob(pattern))]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.encoder.width if self._given is None else self._given.shape[1]

    def __len__(self) -> int:
        return len(self._index)

    def __getitem__(self, which: Array | slice) -> Array:
        if self._given is not None:
            return np.asarray(self._given[which], np.float32)
        entities = np.arange(len(self))[which] if isinstance(which, slice) else which
        self.ensure(entities)
        vectors, parts, files = (
            np.empty((len(entities), self.shape[1]), np.float32),
            self._part[entities],
            list(self._parts.values()),
        )
        for part in np.unique(parts):
            vectors[parts == part] = files[part]["vector"][self._row[entities[parts == part]]]
        return vectors

    def missing(self, entities: Array) -> Array:
        """Those not yet cached, by this or any other process."""
        if self._given is not None:
            return entities[:0]
        for path in self._stored("*.npy") if (self._part[entities] < 0).any() else ():
            if path.name not in self._parts:
                try:
                    part = np.load(path, mmap_mode="r")
                except (ValueError, EOFError):
                    continue  # cut off, so its entities are encoded again
                self._part[part["number"]], self._row[part["number"]] = len(self._parts), np.arange(len(part))
                self._parts[path.name] = part
        return np.unique(entities[self._part[entities] < 0])

    def ensure(self, entities: Array) -> None:
        missing = self.missing(entities)
        if not len(missing):
            return
        with track("encode entities", len(missing), "entities") as advance:
            for first in range(0, len(missing), SHARD_ENTITIES):
                planned = missing[first : first + SHARD_ENTITIES]
                if len(chunk := self.missing(planned)):
                    part = np.empty(len(chunk), [("number", "<i4"), ("vector", "<f2", self.shape[1:])])
                    part["number"], part["vector"] = chunk, self._encode(chunk)
                    with (
                        atomic(self.folder / f"{fingerprint(chunk.tolist())}.npy") as partial,
                        partial.open("wb") as stream,
                    ):
                        np.save(stream, part)
                advance(len(planned))
        self.missing(entities)

    def _encode(self, entities: Array) -> Array:
        """BLINK's input: the title, a marker and the description."""
        encoder, texts = self.encoder, self._index.take(entities, ["name", "description"]).fill_null("")
        ids, marker = encoder.tokenize([*texts["name"], *texts["description"]]), encoder.marker(_TITLE_END)
        limit = min(self._options.entity_tokens, encoder.max_tokens)
        return self.scaled(
            encoder.encode(
                [encoder.wrap([*ids[name], marker, *ids[text]], limit) for name, text in texts.iter_rows()]
            ).numpy()
        )

    def scaled(self, vectors: Array) -> Array:
        """Mean-pooled vectors are made for cosines, so they all get one length. [CLS] vectors stay as they are."""
        if self._options.entity_pooling == "cls":
            return vectors
        return 4 * vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)

    @property
    def shard_count(self) -> int:
        return -(-len(self) // SHARD_ENTITIES)

    def shard(self, shard_id: int) -> Array:
        return np.arange(shard_id * SHARD_ENTITIES, min((shard_id + 1) * SHARD_ENTITIES, len(self)))

    @cached_property
    def searchable(self) -> VectorIndex:
        """Over the whole KB."""
        for path in self._stored("all.faiss"):
            return VectorIndex(self, path)
        path = self.folder / "all.faiss"
        with locked(self.folder / "all.lock", "waiting for another run to index the entity vectors", wait=True):
            if not path.exists():
                self.ensure(np.arange(len(self)))
                write_vector_index(self, path)
        return VectorIndex(self, path)


def _read(path: Path, index: Index) -> Any:
    try:
        arrays = [np.load(path, mmap_mode="r")] if path.suffix == ".npy" else list(load_file(path).values())
    except (OSError, ValueError, TypeError, EOFError, SafetensorError) as error:
        raise TabelError(f"{path}: cannot be read as .npy or safetensors ({error})") from error
    if len(arrays) != 1 or arrays[0].ndim != 2:
        raise TabelError(f"{path}: must hold one matrix, with a row for each entity")
    if len(arrays[0]) != len(index):
        raise TabelError(
            f"{path} has {len(arrays[0]):,} vectors and the KB {len(index):,} entities, so they do not belong together"
        )
    return arrays[0]
