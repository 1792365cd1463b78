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

from tabel_cli.errors import TabelError
from tabel_cli.runner.executors import THREAD_LIMITS, Execution, Task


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
