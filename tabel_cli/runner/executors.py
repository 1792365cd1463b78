"""Run a task for each of some shards: here, in worker processes, or on Slurm. A task knows nothing of which."""

import multiprocessing
import os
import secrets
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from tabel_cli.errors import TabelError

THREAD_LIMITS = ("TABEL_THREADS", "POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS")


class Task(Protocol):
    """It is pickled for other processes, and may be called again for a shard that it has begun or done."""

    def __call__(self, shard_id: int) -> None: ...

    def is_done(self, shard_id: int) -> bool: ...

    def failed(self, shard_id: int, reason: str, log: Path) -> str:
        """Note that a process elsewhere ended without finishing, and return the best account of why."""


@dataclass(frozen=True)
class Execution:
    executor: str = "local"
    workers: int = 1
    shard: str | None = None  # I/N: this process takes every Nth shard, from the Ith
    device: str = "auto"
    partition: str | None = None
    account: str | None = None
    cpus: int = 2
    gpus: int = 0
    memory_gb: float | None = None
    minutes: int = 120
    parallelism: int = 64

    def __post_init__(self) -> None:
        if self.executor not in ("local", "slurm"):
            raise TabelError(f'--executor: "{self.executor}" is unknown; choose local or slurm')
        if self.device.partition(":")[0] not in ("auto", "cpu", "cuda"):
            raise TabelError(f'--device: "{self.device}" is unknown; choose auto, cpu, cuda or cuda:N')
        if min(self.workers, self.cpus, self.minutes, self.parallelism) < 1:
            raise TabelError("--workers, --cpus, --minutes and --parallelism must be at least 1")
        self.share([])

    def share(self, shard_ids: Sequence[int]) -> list[int]:
        part, _, parts = (self.shard or "0/1").partition("/")
        if not (part.isdecimal() and parts.isdecimal() and int(part) < int(parts)):
            raise TabelError(f'--shard takes I/N, with I from 0 to N-1, such as 0/4; "{self.shard}" is not that')
        return [shard_id for shard_id in shard_ids if shard_id % int(parts) == int(part)]


LOCAL = Execution()


@dataclass(frozen=True)
class _Once:
    """A single piece of work as a task. It leaves a note of how it ended, as it has no shard to show."""

    work: Callable[[], object]
    note: Path

    def __call__(self, shard_id: int) -> None:
        try:
            self.work()
        except TabelError as error:
            self.note.write_text(str(error), encoding="utf-8")
            raise
        self.note.with_suffix(".done").touch()

    def is_done(self, shard_id: int) -> bool:
        return self.note.with_suffix(".done").exists()

    def failed(self, shard_id: int, reason: str, log: Path) -> str:
        return self.note.read_text(encoding="utf-8") if self.note.exists() else reason


def run_once(work: Callable[[], object], execution: Execution, root: Path) -> None:
    """Do work that cannot be split, such as training, here or as one job."""
    if execution.executor == "local":
        work()
    else:
        list(execute(_Once(work, root / "runs" / f"{secrets.token_hex(6)}.error"), [0], execution, root))


def execute(task: Task, shard_ids: Sequence[int], execution: Execution, root: Path) -> Iterator[int]:
    """Yield each shard's id when its task has finished."""
    if execution.executor == "slurm" and shard_ids:
        from tabel_cli.runner.slurm import run_array

        yield from run_array(task, shard_ids, execution, root / "runs" / "slurm")
    elif execution.workers > 1 and len(shard_ids) > 1:
        yield from _in_workers(task, shard_ids, min(execution.workers, len(shard_ids)))
    else:
        for shard_id in shard_ids:
            task(shard_id)
            yield shard_id


def _follow_parent() -> None:
    """A worker leaves Ctrl-C to its parent, and never outlives it."""

    def watch() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _in_workers(task: Task, shard_ids: Sequence[int], workers: int) -> Iterator[int]:
    from tabel_cli.kernels import threads

    # Libraries read these as they load, so the workers must start with them.
    before = dict(os.environ)
    os.environ.update(dict.fromkeys(THREAD_LIMITS, str(max(threads() // workers, 1))))
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _follow_parent)
    try:
        futures = {pool.submit(task, shard_id): shard_id for shard_id in shard_ids}
        for future in as_completed(futures):
            future.result()
            yield futures[future]
    except BrokenProcessPool as error:
        raise TabelError("a worker died, perhaps for lack of memory; run again, with fewer --workers") from error
    except KeyboardInterrupt:
        for worker in set(multiprocessing.active_children()) - others:
            worker.kill()
        raise
    finally:
        pool.shutdown(cancel_futures=True)
        os.environ.clear()
        os.environ.update(before)
