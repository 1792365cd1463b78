"""A built index. Opening it maps its files and reads none of them."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa

from tabel_cli.errors import TabelError
from tabel_cli.files import read_manifest
from tabel_cli.kb.arrays import ArrayFolder
from tabel_cli.kb.embedding import Embedding, embedding_in
from tabel_cli.kb.forms import Keys
from tabel_cli.kb.postings import Postings
from tabel_cli.kb.profiles import Profiler
from tabel_cli.kb.vectors import VectorIndex
from tabel_cli.kernels import Array, Lists, Texts, frozen, hashes, starts_of

FORMAT = 1
MANIFEST = "tabel-index.json"
ENTITIES = "entities.arrow"
VECTOR_INDEX = "names.faiss"
_PRIOR_ENTITIES = 300  # how much English at large counts, beside the KB, towards a word's rarity


class Entities(NamedTuple):
    """What the kernels know of the entities."""

    owned: Array  # entity e has the forms owned[e] to owned[e + 1]
    kinds: Array
    spellings: Array
    forms: Texts
    facts: Lists  # the words of the attributes, the description and the types
    types: Lists
    popularity: Array
    name_codes: Array
    name_vectors: Array
    fact_vectors: Array
    profiles: Array


def type_codes(types: pl.Series) -> Array:
    return frozen(hashes(types.str.to_lowercase()) >> np.uint64(33), np.int32)


def is_index(path: Path) -> bool:
    return (path / MANIFEST).is_file()


class Index:
    """Entities are known by their number: their position in the KB's files."""

    def __init__(self, folder: Path, manifest: dict[str, Any]) -> None:
        self.folder = folder
        self.manifest = manifest
        self.arrays = ArrayFolder(folder)

    @staticmethod
    def open(path: Path) -> "Index":
        if not is_index(path):
            raise TabelError(f"{path}: no index is there; give the KB again with --kb, or run `tabel index`")
        manifest = read_manifest(path / MANIFEST, FORMAT)
        index = Index(path / manifest["digest"], manifest)
        for name, size in manifest["files"].items():
            if not (index.folder / name).is_file() or (index.folder / name).stat().st_size != size:
                raise TabelError(f"{index.folder / name} is missing or cut off; run `tabel index` again")
        return index

    def __len__(self) -> int:
        return self.manifest["entities"]

    @property
    def digest(self) -> str:
        return self.manifest["digest"]

    @property
    def attributes(self) -> list[str]:
        return self.manifest["attributes"]

    @cached_property
    def _batches(self) -> list[pa.RecordBatch]:
        reader = pa.ipc.open_file(pa.memory_map(str(self.folder / ENTITIES)))
        return [reader.get_batch(at) for at in range(reader.num_record_batches)]

    def batches(self, columns: Sequence[str] | None = None) -> Iterator[pl.DataFrame]:
        return (pl.DataFrame(batch.select(columns) if columns else batch) for batch in self._batches if len(batch))

    def take(self, numbers: Array, columns: Sequence[str]) -> pl.DataFrame:
        """The rows of these entities, in this order. A negative number gives nulls."""
        distinct, order = np.unique(numbers, return_inverse=True)
        firsts = starts_of([len(batch) for batch in self._batches])
        missing, *shares, _ = np.split(distinct, np.searchsorted(distinct, firsts))
        rows = [self._batches[0].select(columns).take(pa.nulls(len(missing), pa.int64()))]
        for batch, share, first in zip(self._batches, shares, firsts, strict=False):
            rows.append(batch.select(columns).take(share - first))
        return pl.DataFrame(pa.Table.from_batches(rows))[order]

    def numbers_of(self, ids: pl.Series) -> pl.Series:
        """The number of each id, or null."""
        found, first = [], 0
        for batch in self.batches(["id"]):
            found.append(batch.with_row_index("number", first).filter(pl.col("id").is_in(ids.implode())))
            first += len(batch)
        joined = ids.to_frame("id").join(pl.concat(found), on="id", how="left", maintain_order="left")
        return joined["number"].cast(pl.Int32)

    def rarity_of(self, holders: Array, english_share: Array) -> Array:
        """From 0 for a word that all entities have to about 1 for a unique one, in a KB of any size."""
        total = len(self) + _PRIOR_ENTITIES
        return np.log((total + 1) / (np.maximum(holders, 1) + _PRIOR_ENTITIES * english_share)) / np.log(total + 1)

    @cached_property
    def peaks(self) -> Array:
        """The highest value in each list of postings."""
        return frozen(Lists(*self.postings[:2]).reduce(np.maximum, self.postings.values), np.float32)

    def keys(self, name: str) -> Keys:
        return Keys(self.arrays[f"{name}.hashes"], self.arrays[f"{name}.items"])

    @cached_property
    def owned(self) -> Array:
        return self.arrays["owned.starts"]

    @cached_property
    def kinds(self) -> Array:
        return self.arrays["forms.kinds"]

    @cached_property
    def spellings(self) -> Array:
        return self.arrays["forms.hashes"].reshape(-1, 2)

    @cached_property
    def forms(self) -> Texts:
        return Texts(*self.arrays.lists("forms"), self.arrays["forms.edges"], self.arrays["forms.chars"])

    @cached_property
    def words(self) -> pl.Series:
        """Each word's spelling, by its number."""
        buffers = (pa.py_buffer(self.arrays[name]) for name in ("words.edges", "words.chars"))
        return pl.Series("word", pa.LargeStringArray.from_buffers(self.manifest["words"], *buffers))

    @cached_property
    def facts(self) -> Lists:
        return self.arrays.lists("facts")

    @cached_property
    def postings(self) -> Postings:
        return Postings(*self.arrays.lists("postings"), self.arrays["postings.values"])

    @cached_property
    def name_vectors(self) -> Array:
        return self.arrays["name.vectors"].reshape(len(self), -1)

    @cached_property
    def entities(self) -> Entities:
        types, popularity = self.arrays.lists("types"), self.arrays["popularity.values"]
        names = ("name.codes", "name.vectors", "fact.vectors", "profile.vectors")
        matrices = (self.arrays[name].reshape(len(self), -1) for name in names)
        return Entities(self.owned, self.kinds, self.spellings, self.forms, self.facts, types, popularity, *matrices)

    @cached_property
    def profiler(self) -> Profiler:
        return Profiler.load(self.folder)

    @cached_property
    def embedding(self) -> Embedding:
        return embedding_in(self.folder)

    @cached_property
    def vector_index(self) -> VectorIndex:
        return VectorIndex(self.name_vectors, self.folder / VECTOR_INDEX)

    @cached_property
    def _type_codes(self) -> Array:
        return np.unique(self.entities.types.items)

    def knows_type(self, type_name: str) -> bool:
        return type_codes(pl.Series([type_name]))[0] in self._type_codes

    def has_type(self, numbers: Array, type_name: str) -> Array:
        types = self.entities.types.take(numbers)
        return types.reduce(np.logical_or, types.items == type_codes(pl.Series([type_name]))[0])
