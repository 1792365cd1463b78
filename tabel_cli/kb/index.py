"""A built index. Opening it maps its files and reads none of them."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa

from tabel_cli.cache import cache_folder
from tabel_cli.errors import TabelError
from tabel_cli.kb.arrays import ArrayFolder
from tabel_cli.kb.attributes import KBAttributes, open_attributes, write_attributes
from tabel_cli.kb.embedding import Embedding, embedding_in
from tabel_cli.kb.forms import Keys, look_up
from tabel_cli.kb.names import KBNames, open_names, write_names
from tabel_cli.kb.postings import Postings
from tabel_cli.kb.profiles import Profiler
from tabel_cli.kb.vectors import VectorIndex
from tabel_cli.kernels import Array, Lists, Texts, frozen, hashes, starts_of
from tabel_cli.locks import locked
from tabel_cli.migrations import FIRST_EMBEDDING, newest_format, read_manifest
from tabel_cli.progress import log
from tabel_cli.scratch import Extensible

FORMAT = newest_format("index")
MANIFEST = "tabel-index.json"
ENTITIES = "entities.arrow"
READINGS = "readings"  # the step of a build that format 2 added
VECTOR_INDEX = "names.faiss"
_LOW = np.uint64(0xFFFFFFFF)
_YEARS = pl.int_range(1500, 2100, eager=True).cast(pl.String)
_PRIOR_ENTITIES = 300  # how much English at large counts, beside the KB, towards a word's rarity


class Entities(NamedTuple):
    """What the kernels know of the entities."""

    form_starts: Array  # entity e has the forms form_starts[e] to form_starts[e + 1]
    kinds: Array
    spellings: Array
    forms: Texts
    descriptions: Lists  # the words of the attributes, the description and the types
    types: Lists
    popularity: Array
    name_codes: Array
    name_vectors: Array
    description_vectors: Array
    profiles: Array


def type_codes(types: pl.Series) -> Array:
    return frozen(hashes(types.str.to_lowercase()) >> np.uint64(33), np.int32)


def is_index(path: Path) -> bool:
    return (path / MANIFEST).is_file()


class Index:
    """Entities are known by their position in the KB's files."""

    def __init__(self, folder: Path, manifest: dict[str, Any]) -> None:
        self.folder = folder
        self.manifest = manifest
        self.arrays = ArrayFolder(folder)

    @staticmethod
    def open(path: Path) -> "Index":
        if not is_index(path):
            raise TabelError(f"{path}: no index is there; give the KB again with --kb, or run `tabel index`")
        manifest = read_manifest(path / MANIFEST, "index")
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
    def embedding_digest(self) -> str:
        return self.manifest.get("embedding", FIRST_EMBEDDING)

    @property
    def attributes(self) -> list[str]:
        return self.manifest["attributes"]

    @cached_property
    def _batches(self) -> list[pa.RecordBatch]:
        reader = pa.ipc.open_file(pa.memory_map(str(self.folder / ENTITIES)))
        return [reader.get_batch(at) for at in range(reader.num_record_batches)]

    def batches(self, columns: Sequence[str] | None = None) -> Iterator[pl.DataFrame]:
        return (pl.DataFrame(batch.select(columns) if columns else batch) for batch in self._batches if len(batch))

    @cached_property
    def _firsts(self) -> Array:
        return starts_of([len(batch) for batch in self._batches])

    def take(self, positions: Array, columns: Sequence[str]) -> pl.DataFrame:
        """The rows of these entities, in this order. A negative position gives nulls."""
        distinct, order = np.unique(positions, return_inverse=True)
        bounds = distinct.searchsorted(self._firsts)
        rows = [self._batches[0].select(columns).take(pa.nulls(bounds[0], pa.int64()))]
        for at in np.flatnonzero(bounds[1:] > bounds[:-1]):
            rows.append(
                self._batches[at].select(columns).take(distinct[bounds[at] : bounds[at + 1]] - self._firsts[at])
            )
        return pl.DataFrame(pa.concat_batches(rows).take(order))

    @cached_property
    def _id_keys(self) -> Array:
        """Sorted: the top half of each id's hash, with the entity's position below it."""
        keys = np.concatenate([batch["id"].hash().to_numpy() for batch in self.batches(["id"])]) & ~_LOW
        keys |= np.arange(len(keys), dtype=np.uint64)
        keys.sort()
        return keys

    def positions_of(self, ids: pl.Series) -> pl.Series:
        """The position of each id, or null. Only the first call reads all the ids."""
        ids = ids.cast(pl.String)
        wanted = ids.hash().to_numpy()
        bounds = self._id_keys.searchsorted(wanted & ~_LOW), self._id_keys.searchsorted(wanted | _LOW, "right")
        found = Lists(np.column_stack(bounds).ravel(), self._id_keys).take(2 * np.arange(len(ids)))
        positions = (found.items & _LOW).astype(np.int32)
        is_same = self.take(positions, ["id"])["id"].eq_missing(ids.gather(found.owners)).to_numpy()
        positions = found.reduce(np.maximum, np.where(is_same, positions, -1), -1)
        return pl.Series("position", pa.array(positions, mask=positions < 0))

    def rarity_of(self, holders: Array, english_share: Array) -> Array:
        """From 0 for a word that all entities have to about 1 for a unique one, in a KB of any size."""
        total = len(self) + _PRIOR_ENTITIES
        return np.log((total + 1) / (np.maximum(holders, 1) + _PRIOR_ENTITIES * english_share)) / np.log(total + 1)

    @cached_property
    def rarity(self) -> Extensible:
        return Extensible(self.arrays["rarity.values"])

    @cached_property
    def year_hashes(self) -> Array:
        return np.sort(hashes(_YEARS))

    @cached_property
    def is_year(self) -> Extensible:
        is_year = np.zeros(self.manifest["words"], bool)
        is_year[look_up(self.keys("words"), self.year_hashes).items] = True
        return Extensible(is_year)

    @cached_property
    def peaks(self) -> Array:
        """The highest value in each list of postings."""
        return frozen(Lists(*self.postings[:2]).reduce(np.maximum, self.postings.values), np.float32)

    def keys(self, name: str) -> Keys:
        return Keys(self.arrays[f"{name}.hashes"], self.arrays[f"{name}.items"])

    @cached_property
    def form_starts(self) -> Array:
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
        """Each word's spelling, by its id."""
        buffers = (pa.py_buffer(self.arrays[name]) for name in ("words.edges", "words.chars"))
        return pl.Series("word", pa.LargeStringArray.from_buffers(self.manifest["words"], *buffers))

    @cached_property
    def descriptions(self) -> Lists:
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
        return Entities(
            self.form_starts, self.kinds, self.spellings, self.forms, self.descriptions, types, popularity, *matrices
        )

    @cached_property
    def _readings(self) -> ArrayFolder:
        """An index of format 1 lacks these arrays, and is never changed, so they go into the user's cache."""
        if READINGS in self.manifest["steps"]:
            return self.arrays
        folder = cache_folder() / "indexes" / self.digest
        with locked(folder / "lock", f"waiting for another run to fill {folder}", wait=True):
            if not (folder / "done").exists():
                log.info(f"index: {self.folder.parent} is of format 1; adding what it lacks in {folder}, once")
                self.write_readings(ArrayFolder(folder))
                (folder / "done").touch()
        return ArrayFolder(folder)

    def write_readings(self, arrays: ArrayFolder) -> dict[str, Any]:
        write_names(arrays, self.batches(["name", "aliases"]), len(self))
        if self.attributes:
            write_attributes(arrays, self._batches, len(self), len(self.attributes))
        return {}

    @cached_property
    def names(self) -> KBNames:
        return open_names(self._readings)

    @cached_property
    def attribute_values(self) -> KBAttributes:
        return open_attributes(self._readings)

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

    def has_type(self, positions: Array, type_name: str) -> Array:
        types = self.entities.types.take(positions)
        return types.reduce(np.logical_or, types.items == type_codes(pl.Series([type_name]))[0])
