"""Compiled kernels on disk, each under a digest of all that went into it.

Numba's own cache watches only a kernel's file, and so misses an edit of a step or a constant in another. The digest
follows the names that the code uses, wherever they are defined. Other edits, and moving the package, leave it alone.
"""

import hashlib
import inspect
import os
import pickle
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import caching, compiler, serialize

from tabel_cli.cache import cache_folder, prune, usual_folder
from tabel_cli.jit import pipelines, references
from tabel_cli.jit.references import Reference

_FOLDER = "kernels"
_FOLDERS = usual_folder, cache_folder  # the usual one may be read-only, and yet filled
_LIMIT = 100 << 20  # bytes; one release on one kind of processor takes about 3 MB
_LIBRARIES = ("numba", "numpy", "llvmlite", "math")  # known by their versions


def _code_objects(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _code_objects(constant)


def _ingredients(value: Any, seen: set[Any], names: tuple[str, ...] = ()) -> Iterator[Any]:
    """All that numba reads when it compiles a use of `value`, in code that uses `names`."""
    yield getattr(value, "targetoptions", None) if callable(value) else None
    value = getattr(value, "__wrapped__", value) if callable(value) else value
    if isinstance(value, ModuleType):
        yield value.__name__
        if value.__name__.partition(".")[0] not in _LIBRARIES and (value, names) not in seen:
            seen.add((value, names))
            yield from _ingredients([vars(value).get(name) for name in names], seen, names)
    elif isinstance(value, FunctionType):
        yield value.__module__, value.__qualname__
        if value.__module__.partition(".")[0] not in _LIBRARIES and value not in seen:
            seen.add(value)
            for code in _code_objects(value.__code__):
                yield code.co_code, code.co_names, code.co_argcount
                used = [value.__globals__.get(name) for name in code.co_names]
                yield from _ingredients([*code.co_consts, *used], seen, code.co_names)
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            yield from _ingredients([value.__defaults__, *cells], seen, value.__code__.co_names)
    elif isinstance(value, tuple | list | numba.types.BaseTuple):
        yield from _ingredients(getattr(value, "instance_class", type(value)), seen)
        yield len(value)
        for item in value:  # type: ignore[union-attr]
            yield from _ingredients(item, seen, names)
    elif isinstance(value, Reference):
        yield from _ingredients(value.target, seen)
    elif isinstance(value, type):
        yield value.__module__, value.__qualname__, getattr(value, "_fields", 0), getattr(value, "_field_defaults", 0)
    elif isinstance(value, np.ndarray):
        yield value.dtype.str, value.shape, value.tobytes()
    elif not isinstance(value, CodeType):
        yield sorted(map(repr, value)) if isinstance(value, frozenset) else value


def code_size(kernel: Any) -> int:
    """The bytes of code in a kernel and its steps."""
    used: set[Any] = set()
    list(_ingredients(kernel, used))
    return sum(len(function.__code__.co_code) for function in used if isinstance(function, FunctionType))


@cache
def _compiler_source() -> list[str]:
    return [inspect.getsource(module) for module in (pipelines, references)]


class KernelCache(caching.NullCache):
    """What a numba dispatcher asks before and after it compiles. A file appears whole, so processes can share it."""

    def __init__(self, dispatcher: Any) -> None:
        self._dispatcher = dispatcher

    def _name(self, signature: Any) -> str:
        versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__, _compiler_source()
        options = [getattr(numba.config, name) for name in ("BOUNDSCHECK", "OPT")]
        machine = self._dispatcher.targetctx.codegen().magic_tuple(), options
        parts = versions, machine, list(_ingredients([self._dispatcher, *signature], set()))
        return f"{self._dispatcher.__name__}-{hashlib.sha256(repr(parts).encode()).hexdigest()[:32]}"

    def holds(self, signature: Any) -> bool:
        name = self._name(signature)
        return any(os.path.isfile(folder() / _FOLDER / name) for folder in _FOLDERS)  # noqa: PTH113 (it never raises)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        name = self._name(sig)
        for folder in _FOLDERS:
            file = folder() / _FOLDER / name
            with suppress(OSError, EOFError, pickle.UnpicklingError):
                payload = pickle.loads(file.read_bytes())
                with suppress(OSError):
                    file.touch()
                return compiler.CompileResult._rebuild(target_context, *payload)
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        folder = cache_folder() / _FOLDER
        with suppress(OSError):  # a full disk costs only the time to compile again
            folder.mkdir(exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=folder, delete=False) as stream:
                stream.write(serialize.dumps(data._reduce()))
            Path(stream.name).replace(folder / self._name(sig))
        prune(folder, _LIMIT)
