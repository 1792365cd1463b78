"""A folder of raw arrays, which are appended to while an index is built and memory-mapped afterwards."""

from pathlib import Path
from typing import Any

import numpy as np

from tabel_cli.kernels import Array, Lists, frozen

DTYPES = {
    "starts": np.int64,
    "edges": np.int64,
    "chars": np.uint8,
    "records": np.uint8,  # of a type that their reader knows
    "kinds": np.uint8,
    "codes": np.uint16,
    "hashes": np.uint64,
    "items": np.int32,
    "values": np.float32,
    "vectors": np.int8,
}
_MAPPED_FROM = 1 << 18  # bytes; each map holds a file open, so smaller files are read


class ArrayFolder:
    """A file's suffix gives its type, as `DTYPES` lists them; all are little-endian."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._ends: dict[str, int] = {}
        self._mapped: dict[str, Array] = {}

    def __getitem__(self, name: str) -> Array:
        if name not in self._mapped:
            path, dtype = self.folder / name, DTYPES[name.rpartition(".")[2]]
            self._mapped[name] = frozen(
                np.memmap(path, dtype, "r") if path.stat().st_size > _MAPPED_FROM else np.fromfile(path, dtype), dtype
            )
        return self._mapped[name]

    def lists(self, name: str) -> Lists:
        return Lists(self[f"{name}.starts"], self[f"{name}.items"])

    def append(self, name: str, values: Any) -> None:
        """The first call replaces what an interrupted build left."""
        with (self.folder / name).open("ab" if name in self._ends else "wb") as stream:
            stream.write(np.ascontiguousarray(values, DTYPES[name.rpartition(".")[2]]).reshape(-1).view(np.uint8).data)
        self._ends.setdefault(name, 0)
        self._mapped.pop(name, None)

    def append_offsets(self, name: str, offsets: Array) -> None:
        """Continue a file of offsets with some that start from 0."""
        self.append(name, offsets[1:] + self._ends[name] if name in self._ends else offsets)
        self._ends[name] += int(offsets[-1])

    def append_lists(self, name: str, lists: Lists) -> None:
        self.append_offsets(f"{name}.starts", lists.starts)
        self.append(f"{name}.items", lists.items)
