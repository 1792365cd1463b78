"""Where work may run, and what a task must offer to run anywhere."""

from collections.abc import Sequence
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
