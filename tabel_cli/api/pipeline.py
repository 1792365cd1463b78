"""The stages over a workspace's shards: what is current, and the work on one shard."""

import traceback
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

import orjson
import polars as pl

from tabel_cli import __version__
from tabel_cli.errors import TabelError
from tabel_cli.files import write_json
from tabel_cli.fingerprints import fingerprint
from tabel_cli.kb.index import Index
from tabel_cli.locks import is_locked, locked
from tabel_cli.papers.shard import PaperShard
from tabel_cli.progress import log
from tabel_cli.runner.shards import ShardFolder
from tabel_cli.runner.workspace import ShardInfo, Workspace
from tabel_cli.stages.chain import CHAIN, Chain, up_to
from tabel_cli.tables.decisions import read_decisions
from tabel_cli.tables.shard import SCHEMAS, Shard

DECISIONS = Path("decisions", "decisions.json")


class Pipeline:
    """Fixed to the workspace's settings as they are when it is made."""

    def __init__(self, workspace: Workspace, device: str = "auto") -> None:
        self.root, self.settings, self.device = workspace.root, workspace.settings, device
        self.shards: list[ShardInfo] = workspace.ingested.shards if workspace.ingested else []
        self._recipe = cache(lambda stage, papers: self.chain.recipe(stage, papers))

    @cached_property
    def chain(self) -> Chain:
        index = Index.open(self.settings.index) if self.settings.index else None
        chain = Chain(self.settings, index, self.device)
        if index and (self.root / DECISIONS).exists():
            decisions = read_decisions(self.root / DECISIONS).drop("place")
            decisions = decisions.with_columns(number=index.numbers_of(decisions["entity_id"]))
            decisions = decisions.with_columns(
                number=pl.when(pl.col("entity_id").is_null()).then(-1).otherwise("number")
            )
            if lost := decisions["number"].null_count():
                log.warning(
                    f"{self.root / DECISIONS}: {lost} decision(s) name ids that this KB lacks, and are not used"
                )
            chain.decisions = decisions.drop_nulls("number")
        return chain

    @property
    def numbers(self) -> range:
        return range(len(self.shards))

    def folder(self, name: str) -> ShardFolder:
        return ShardFolder(self.root / name, SCHEMAS[name])

    def fingerprint(self, name: str, number: int) -> str:
        info = self.shards[number]
        if name not in CHAIN:
            return info.gold_digest if name == "gold" else info.digest
        return fingerprint(__version__, info.digest, [self._recipe(stage, info.papers) for stage in up_to(name)])

    def is_current(self, name: str, number: int) -> bool:
        return self.folder(name).fingerprint(number) == self.fingerprint(name, number)

    def missing(self, last: str, number: int) -> list[str]:
        return [stage for stage in up_to(last) if not self.is_current(stage, number)]

    def read(self, name: str, number: int) -> pl.DataFrame:
        return self.folder(name).read(number, self.fingerprint(name, number))

    def shard(self, number: int) -> Shard:
        return (PaperShard if self.shards[number].papers else Shard)({}, lambda name: self.read(name, number))

    def frames(self, name: str) -> Iterator[pl.DataFrame]:
        return (self.read(name, number) for number in self.numbers)

    def run_shard(self, last: str, number: int) -> None:
        """Run each stage up to `last` that is not current."""
        lock, note = self._lock(number), self._note(number)
        with locked(lock, f"waiting for another run to finish shard {number}", wait=True):
            note.unlink(missing_ok=True)
            shard = self.shard(number)
            for stage in self.missing(last, number):
                try:
                    shard.frames[stage] = self.chain.compute(stage, shard)
                    self.folder(stage).write(number, shard.frames[stage], self.fingerprint(stage, number))
                except Exception as error:
                    self._log_failure(stage, number, error)
                    raise

    def _lock(self, number: int) -> Path:
        return self.root / "runs" / f"{number:05}.lock"

    def _note(self, number: int) -> Path:
        return self.root / "runs" / f"{number:05}.failed.json"

    def _log_failure(self, stage: str, number: int, error: Exception) -> None:
        path = self.root / "runs" / f"{number:05}.log"
        try:
            path.write_text("".join(traceback.format_exception(error)), encoding="utf-8")
            self.note_failure(stage, number, str(error) or type(error).__name__, path)
        except (OSError, TabelError):
            log.debug("the disk has no room even for a note of the failure")

    def note_failure(self, stage: str, number: int, error: str, log_path: Path) -> None:
        where = str(log_path.relative_to(self.root))
        note = {"shard": number, "fingerprint": self.fingerprint(stage, number), "error": error, "log": where}
        write_json(self._note(number), note)

    def failure(self, stage: str, number: int) -> dict[str, Any] | None:
        """How this very work failed when it was last tried."""
        note = orjson.loads(self._note(number).read_bytes()) if self._note(number).exists() else {}
        return note if note.get("fingerprint") == self.fingerprint(stage, number) else None

    def is_running(self, number: int) -> bool:
        return is_locked(self._lock(number))


class ShardTask:
    """`Pipeline.run_shard`, for any executor. Another process opens the workspace itself, once."""

    def __init__(self, pipeline: Pipeline, last: str) -> None:
        self._pipeline, self._last = pipeline, last

    def __reduce__(self) -> tuple[Any, ...]:
        return _task_elsewhere, (self._pipeline.root, self._pipeline.device, self._last)

    def __call__(self, number: int) -> None:
        self._pipeline.run_shard(self._last, number)

    def is_done(self, number: int) -> bool:
        return not self._pipeline.missing(self._last, number)

    def failed(self, number: int, reason: str, log: Path) -> str:
        stage = self._pipeline.missing(self._last, number)[0]
        reason = (self._pipeline.failure(stage, number) or {"error": reason})["error"]
        self._pipeline.note_failure(stage, number, reason, log)
        return reason


@lru_cache(maxsize=1)
def _task_elsewhere(root: Path, device: str, last: str) -> ShardTask:
    return ShardTask(Pipeline(Workspace(root), device), last)
