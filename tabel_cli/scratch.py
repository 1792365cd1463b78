"""Arrays as long as the KB or its vocabulary. They are reused, as making one takes longer than linking a cell."""

import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import accumulate
from typing import Any

import numpy as np

from tabel_cli.kernels import Array

_spare: list[Array] = []


def _taken(spare: list[Array], size: int) -> Array | None:
    with suppress(IndexError):
        array = spare.pop()  # which is atomic, so no two threads get the same
        return array if len(array) >= size else None
    return None


@contextmanager
def borrowed(*arrays: tuple[int, Any]) -> Iterator[list[Array]]:
    """Zeros of each length and type. The borrower must set back to zero all that it changes."""
    starts = [0, *accumulate((length * np.dtype(dtype).itemsize // 64 + 1) * 64 for length, dtype in arrays)]
    memory = _taken(_spare, starts[-1])
    if memory is None:
        memory = np.zeros(starts[-1] + starts[-1] // 8, np.uint8)
    yield [np.frombuffer(memory, dtype, length, start) for (length, dtype), start in zip(arrays, starts, strict=False)]
    _spare.append(memory)  # not after an error, which may have left it dirty


class Extensible:
    """A long array, of which each shard needs a copy with a few more values."""

    def __init__(self, values: Array) -> None:
        self._values = values
        self._spare: list[Array] = []

    def followed_by(self, more: Array) -> Array:
        """Read-only. Once nothing refers to it, its memory serves the next call."""
        size = len(self._values) + len(more)
        memory = _taken(self._spare, size)
        if memory is None:
            memory = np.concatenate([self._values, np.zeros(2 * len(more) + 1024, self._values.dtype)])
        memory[len(self._values) : size] = more
        # Through a memoryview, so that views of the result keep the result alive, and not just the memory.
        extended = np.frombuffer(memory.data.toreadonly(), memory.dtype, size)
        weakref.finalize(extended, self._spare.append, memory)
        return extended
