"""Nearest vectors by dot product, in FAISS. The index is exact for a small KB, and more compressed as the KB grows."""

from pathlib import Path
from typing import Any

import numpy as np

from tabel_cli.files import atomic
from tabel_cli.kernels import Array, Lists, threads
from tabel_cli.progress import track

EXACT_UP_TO = 50_000
_FOUR_BITS_UP_TO = 1 << 30  # bytes; beyond, one byte for every four dimensions
_PROBES = 12


def write_vector_index(vectors: Any, path: Path) -> None:
    """`vectors` is an array, or anything that slices like one. A small KB needs no file."""
    count, width = vectors.shape
    if count <= EXACT_UP_TO:
        return
    import faiss

    faiss.omp_set_num_threads(threads())
    lists = 1 << int(np.log2(2 * count**0.5))
    code = "SQ4" if count * width // 2 <= _FOUR_BITS_UP_TO // 4 or width % 4 else f"PQ{width // 4}np"
    index: Any = faiss.index_factory(width, f"IVF{lists},{code}", faiss.METRIC_INNER_PRODUCT)
    index.cp.niter = 6
    index.train(np.asarray(vectors[:: max(count // (40 * lists), 1)], np.float32))
    with track("vector index", count, "entities") as advance:
        for first in range(0, count, 50_000):
            batch = np.asarray(vectors[first : first + 50_000], np.float32)
            index.add(batch)
            advance(len(batch))
    with atomic(path) as partial, partial.open("wb") as stream:
        faiss.write_index(index, faiss.PyCallbackIOWriter(stream.write))  # type: ignore[attr-defined]


class VectorIndex:
    _index: Any

    def __init__(self, vectors: Any, path: Path) -> None:
        import faiss

        faiss.omp_set_num_threads(threads())
        if len(vectors) > EXACT_UP_TO:
            self._index = faiss.read_index(str(path), faiss.IO_FLAG_MMAP | faiss.IO_FLAG_READ_ONLY)
            self._index.nprobe = _PROBES
        else:
            self._index = faiss.IndexFlatIP(vectors.shape[1])
            self._index.add(np.asarray(vectors[:], np.float32))

    def search(self, queries: Array, k: int) -> Lists:
        """The nearest entities of each query, best first. A query of zeros has none."""
        # FAISS rounds differently for a few queries than for many, so always give it many.
        padded = np.zeros((len(queries) + 1024 - len(queries) % 1024, queries.shape[1]), np.float32)
        padded[: len(queries)] = queries
        found = np.concatenate([self._index.search(block, k)[1] for block in np.split(padded, len(padded) // 1024)])
        return Lists.padded(np.where(queries.any(axis=1, keepdims=True), found[: len(queries)], -1))
