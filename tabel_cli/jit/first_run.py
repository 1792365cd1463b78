"""When one of the usual kernels is missing, compile all that are, in several processes."""

import gc
import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from tabel_cli.cache import cache_folder
from tabel_cli.jit.signatures import listed
from tabel_cli.jit.stored import KernelCache, code_size
from tabel_cli.progress import log

_PROCESSES = 4  # more would wait for the largest kernel
_OVERHEAD = 500  # of a kernel, in bytes of code that take as long to compile
_HANDICAP = 4000  # of the first process, which takes the largest kernel and collects its garbage
_started = False


class SharedCache(KernelCache):
    def __init__(self, dispatcher: Any, threads: Callable[[], int]) -> None:
        super().__init__(dispatcher)
        self._threads = threads

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        global _started
        found = super().load_overload(sig, target_context)
        if found is None and not _started:  # numba holds its one lock here
            _announce()
            if (self._dispatcher, tuple(sig)) in listed():
                _started = True
                _compile_missing(self._threads())
                found = super().load_overload(sig, target_context)
        return found


@cache
def _announce() -> None:
    log.info(f"compiling tabel's loops for this machine, once; they are kept in {cache_folder()}")


def _compile_missing(processes: int) -> None:
    jobs = [
        (code_size(kernel) + _OVERHEAD, at)
        for at, (kernel, signature) in enumerate(listed())
        if not kernel._cache.holds(signature)
    ]
    shares: list[list[tuple[int, int]]] = [[] for _ in range(max(min(processes, _PROCESSES, len(jobs)), 1))]
    for turn, (size, at) in enumerate(sorted(jobs, reverse=True)):
        min(shares, key=lambda share: sum(size for size, _ in share)).append((size + _HANDICAP * (turn == 0), at))
    own, *others = ([at for _, at in share] for share in shares)
    paths = os.pathsep.join([str(Path(__file__).parents[2]), *filter(None, sys.path)])
    environment = os.environ | {"PYTHONPATH": paths, "TABEL_CACHE": str(cache_folder())}
    quiet: Any = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    helpers = []
    try:
        for share in others:
            with suppress(OSError):
                command = [sys.executable, "-P", "-c", f"import {__name__} as it; it.help_with({share})"]
                helpers.append(subprocess.Popen(command, env=environment, **quiet))
        _compile_listed(own)
        for helper in helpers:
            helper.wait()
    finally:
        for helper in helpers:
            helper.kill()


def help_with(positions: list[int]) -> None:
    """A helper's whole life. It frees nothing, as that would take a second while the first process waits."""
    gc.disable()
    _compile_listed(positions)
    os._exit(0)


def _compile_listed(positions: list[int]) -> None:
    """A kernel that fails here is compiled when it is called, and fails there with its reason."""
    global _started
    _started = True
    kernels = list(listed())
    for kernel, signature in (kernels[at] for at in positions):
        with suppress(Exception):
            kernel._cache.save_overload(signature, kernel._compiler.compile(signature, None))
