"""Ragged arrays, and the way that compiled loops over them are declared and run."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any, NamedTuple

import numba
import numpy as np
import polars as pl
import pyarrow as pa
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from tabel_cli.jit.first_run import SharedCache
from tabel_cli.jit.pipelines import KernelCompiler, StepCompiler
from tabel_cli.jit.references import pass_by_reference

Array = np.ndarray
_OFFSET, _PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)  # FNV-1a


def threads() -> int:
    return int(os.environ.get("TABEL_THREADS") or pl.thread_pool_size())


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use, and keep the machine code on disk.

    A named tuple of over four fields arrives as a `Reference`, whose fields can be read only by name.
    """
    for kind in function.__annotations__.values():
        if len(getattr(kind, "_fields", ())) > 4:
            pass_by_reference(kind)
    options: Any = {"no_cfunc_wrapper": True, "pipeline_class": KernelCompiler}
    dispatcher: Any = numba.njit(nogil=True, error_model="numpy", **options)(function)
    dispatcher._cache = SharedCache(dispatcher, threads)
    return dispatcher


def step(function: Callable[..., Any]) -> Any:
    """A part of a kernel. It may not allocate, which spares it from counting references to its arrays."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return numba.njit(nogil=True, error_model="numpy", pipeline_class=StepCompiler, **options)(function)  # type: ignore[call-overload]


def _prefetch(typing_context: Any, array: Any, at: Any) -> Any:
    """Start to load `array[at]` into the cache. Many such loads overlap, where plain reads would wait in turn."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        view = context.make_array(array)(context, builder, arguments[0])
        row = context.cast(builder, arguments[1], at, numba.intp)
        offset = builder.mul(row, builder.extract_value(view.strides, 0))
        address = builder.gep(builder.bitcast(view.data, cgutils.voidptr_t), [offset])
        options = [cgutils.int32_t(one) for one in (0, 3, 1)]  # to read, to keep close, data
        kind = ir.FunctionType(ir.VoidType(), [address.type, *(one.type for one in options)])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), [address, *options])

    return numba.void(array, at), emit


prefetch: Callable[[Array, int], None] = intrinsic(_prefetch)  # type: ignore[assignment]


def spread(function: Callable[..., None], count: int, *arguments: Any, grain: int = 128) -> None:
    """Call `function(first, last, *arguments)` over `range(count)`, on all threads."""
    pieces = max(min(count // grain, 4 * threads()), 1)
    if pieces == 1:
        return function(0, count, *arguments)
    bounds = [count * piece // pieces for piece in range(pieces + 1)]
    with ThreadPoolExecutor(threads()) as pool:
        list(pool.map(lambda span: function(*span, *arguments), pairwise(bounds)))
    return None


def frozen(values: Any, dtype: Any) -> Array:
    """A read-only array. Kernels take all inputs so, or numba would compile them again for memory-mapped ones."""
    array = np.ascontiguousarray(values, dtype).view()
    array.setflags(write=False)
    return array


class Lists(NamedTuple):
    """List i is `items[starts[i]:starts[i + 1]]`."""

    starts: Array
    items: Array

    @staticmethod
    def of(series: pl.Series, dtype: Any = np.int32) -> "Lists":
        starts, items = unnested(series.to_arrow())
        return Lists(starts, frozen(items.to_numpy(zero_copy_only=False), dtype))

    @staticmethod
    def grouped(owners: Any, items: Any, count: int) -> "Lists":
        """`count` lists, from items in the order of their owners."""
        return Lists(starts_of(np.bincount(np.asarray(owners, np.int64), minlength=count)), frozen(items, np.int32))

    @staticmethod
    def members(groups: Array, count: int = 0) -> "Lists":
        """For each group, the positions that have it."""
        return Lists.grouped(groups, groups.argsort(kind="stable"), count)

    @staticmethod
    def padded(matrix: Array) -> "Lists":
        """From rows that are padded with -1."""
        return Lists(starts_of((matrix >= 0).sum(axis=1)), frozen(matrix[matrix >= 0], np.int32))

    @property
    def lengths(self) -> Array:
        return self.starts[1:] - self.starts[:-1]

    @property
    def owners(self) -> Array:
        """For each item, the list that holds it."""
        return np.arange(len(self.starts) - 1).repeat(self.lengths)

    def series(self, name: str, items: Any = None) -> pl.Series:
        """These lists, or `items` cut up in the same way."""
        values = pa.array(self.items if items is None else items)
        return pl.Series(name, pa.LargeListArray.from_arrays(pa.array(self.starts), values))

    def between(self, first: int, last: int) -> "Lists":
        starts = self.starts[first : last + 1]
        return Lists(frozen(starts - starts[0], np.int64), self.items[starts[0] : starts[-1]])

    def take(self, which: Array) -> "Lists":
        starts, places = self.places(which)
        return Lists(starts, frozen(self.items[places], self.items.dtype))

    @property
    def ranks(self) -> Array:
        """For each item, its position in its list."""
        return np.arange(len(self.items)) - self.starts[:-1].repeat(self.lengths)

    def where(self, keep: Array) -> "Lists":
        return Lists(frozen(starts_of(keep)[self.starts], np.int64), frozen(self.items[keep], self.items.dtype))

    def among(self, others: "Lists") -> Array:
        """For each item, whether the list at the same position in `others` has it."""
        return np.isin((self.owners << 32) + self.items, (others.owners << 32) + others.items)

    def places(self, which: Array) -> "Lists":
        """For some of the lists, where their items are."""
        first = self.starts[which]
        lengths = self.starts[which + 1] - first
        starts = starts_of(lengths)
        return Lists(starts, (first - starts[:-1]).repeat(lengths) + np.arange(starts[-1]))

    def reduce(self, operation: np.ufunc, values: Array, empty: float = 0) -> Array:
        """Reduce `values`, which has one row per item, over each list."""
        filled = self.lengths > 0
        if len(filled) and filled.all():
            return operation.reduceat(values, self.starts[:-1], dtype=values.dtype)
        reduced = np.full((len(filled), *values.shape[1:]), empty, values.dtype)
        if filled.any():
            reduced[filled] = operation.reduceat(values, self.starts[:-1][filled])
        return reduced


class Texts(NamedTuple):
    """Lists of words with their spelling: word j is `chars[edges[j]:edges[j + 1]]`, in UTF-8."""

    starts: Array
    items: Array
    edges: Array
    chars: Array


def starts_of(lengths: Any) -> Array:
    if isinstance(lengths, pl.Series):
        lengths = lengths.fill_null(0).to_numpy()
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, dtype=np.int64, out=starts[1:])
    starts.setflags(write=False)
    return starts


def group_ids(*keys: Array) -> Array:
    """Equal combinations of keys get the same id. Ids count from 0, in the order of the keys."""
    order = np.lexsort(keys[::-1])
    is_new = np.zeros(len(order), bool)
    for key in keys:
        is_new[1:] |= key[order[1:]] != key[order[:-1]]
    ids = np.empty(len(order), np.int64)
    ids[order] = is_new.cumsum()
    return ids


def unnested(lists: pa.Array) -> tuple[Array, pa.Array]:
    """Where each list starts, and all their items. A null list is empty."""
    if lists.null_count:
        return starts_of(lists.value_lengths().fill_null(0).to_numpy()), lists.flatten()
    starts = lists.offsets.to_numpy()
    return frozen(starts - starts[0], np.int64), lists.flatten()


def flattened(series: pl.Series) -> pl.Series:
    return series.explode(empty_as_null=False, keep_nulls=False)


def utf8(strings: pl.Series | pa.Array) -> Lists:
    """The bytes of each string."""
    array = strings.to_arrow() if isinstance(strings, pl.Series) else strings
    array = array if array.type == pa.large_string() else array.cast(pa.large_string())
    array = array.fill_null("") if array.null_count else array
    _, offsets, chars = array.buffers()
    starts = np.frombuffer(offsets, np.int64, len(array) + 1, 8 * array.offset)
    spelt = np.frombuffer(chars or b"", np.uint8)[starts[0] : starts[-1]]
    return Lists(frozen(starts - starts[0], np.int64), frozen(spelt, np.uint8))


@step
def hash_more(state: np.uint64, byte: int) -> np.uint64:
    return (state ^ np.uint64(byte)) * _PRIME


@step
def hash_span(chars: Array, first: int, last: int, skip: int) -> np.uint64:
    """Hash `chars[first:last]` without the byte at `skip`. Indexes store these values, so they can never change."""
    state = _OFFSET
    for at in range(first, last):
        if at != skip:
            state = hash_more(state, chars[at])
    return state


@kernel
def _hash_all(strings: Lists, out: Array) -> None:
    for at in range(len(out)):
        out[at] = hash_span(strings.items, strings.starts[at], strings.starts[at + 1], -1)


def hashes(strings: pl.Series | pa.Array) -> Array:
    out = np.empty(len(strings), np.uint64)
    _hash_all(utf8(strings), out)
    return out


@step
def dot(left: Array, right: Array) -> float:
    """Of two int8 vectors. Whole numbers add up exactly, in whatever order."""
    total = np.int32(0)
    for axis in range(len(left)):
        total = np.int32(total + np.int32(left[axis]) * np.int32(right[axis]))
    return float(total)
