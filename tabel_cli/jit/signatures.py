"""The kernels that linking a table needs, with their arguments' types, so that they can be compiled before their turn.

`python tests/jit/test_first_run.py` writes the list. One that is out of date only makes the first run slower.
"""

from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import orjson
from numba import from_dtype
from numba.core import types

from tabel_cli.jit.references import Reference

LISTED = Path(__file__).with_suffix(".jsonl")


def name_of(thing: Any) -> str:
    return f"{thing.__module__}:{thing.__qualname__}"


def _named(name: str) -> Any:
    module, _, attribute = name.partition(":")
    return getattr(import_module(module), attribute)


def written(kind: Any) -> Any:
    """A numba type as JSON."""
    if isinstance(kind, Reference):
        return ["&", written(kind.target)]
    if isinstance(kind, types.BaseTuple):
        return [name_of(getattr(kind, "instance_class", tuple)), *map(written, kind)]  # type: ignore[call-overload]
    if isinstance(kind, types.Array) and isinstance(kind.dtype, types.Record):
        return ["records", kind.dtype.dtype.descr, kind.mutable]
    if isinstance(kind, types.Array):
        return f"{kind.dtype} {kind.ndim} {kind.layout} {'w' if kind.mutable else 'r'}"
    return str(kind)


def _read(kind: Any) -> Any:
    if isinstance(kind, list):
        name, *parts = kind
        if name == "records":
            return types.Array(from_dtype(np.dtype(list(map(tuple, parts[0])))), 1, "C", readonly=not parts[1])
        parts = list(map(_read, parts))
        return Reference(*parts) if name == "&" else types.BaseTuple.from_types(parts, _named(name))
    dtype, *shape = kind.split()
    scalar = getattr(types, "boolean" if dtype == "bool" else dtype)
    return types.Array(scalar, int(shape[0]), shape[1], readonly=shape[2] == "r") if shape else scalar


def listed() -> Iterator[tuple[Any, tuple[Any, ...]]]:
    for name, *arguments in map(orjson.loads, LISTED.read_bytes().splitlines()):
        with suppress(AttributeError, ImportError):
            yield _named(name), tuple(map(_read, arguments))
