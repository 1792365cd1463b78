"""The stages over a workspace's shards: what is current, and the work on one shard."""

import traceback
from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import orjson
import polars as pl

from tabel_cli import __version__
from tabel_cli.errors import TabelError
from tabel_cli.evaluation.gold import entity_numbers, resolved
from tabel_cli.files import write_json
from tabel_cli.fingerprints import fingerprint
from tabel_cli.kb.index import Index
from tabel_cli.kb.store import open_index
from tabel_cli.linker import Linker
from tabel_cli.locks import is_locked, locked
from tabel_cli.models.labelled import LabelledShard
from tabel_cli.progress import log
from tabel_cli.runner.decisions import DecisionStore
from tabel_cli.runner.shards import ShardFolder
from tabel_cli.runner.workspace import ShardInfo, Workspace
from tabel_cli.stages.decide import mentions_only
from tabel_cli.stages.order import STAGES, up_to
from tabel_cli.tables.shard import SCHEMAS, Shard
from tabel_cli.training.corpus import Corpus

FOLDERS = SCHEMAS | {name: stage.schema for name, stage in STAGES.items()}


class Pipeline:
    """Fixed to the workspace's settings as they are when it is made."""

    def __init__(self, workspace: Workspace, device: str = "auto", index: Index | None = None) -> None:
        self.root, self.tables, self.settings = workspace.root, workspace.tables, workspace.settings
        self.device, self._index, self._index_path = device, index, workspace.index
        self.shards: list[ShardInfo] = workspace.ingested.shards if workspace.ingested else []
        self.shard_ids = range(len(self.shards))
        self.has_papers = any(info.papers for info in self.shards)

    @cached_property
    def linker(self) -> Linker:
        """Without the user's decisions: it predicts."""
        index = self._index or (open_index(self._index_path) if self._index_path else None)
        return Linker.of(index, self.settings, self.device).assigned(self.all_shards)

    @cached_property
    def decider(self) -> Linker:
        """With the user's decisions."""
        index = self.linker.index
        linker = Linker.of(index, self.settings, self.device, DecisionStore(self.root).in_force(index))
        return linker.assigned(self.all_shards)

    def folder(self, name: str) -> ShardFolder:
        return ShardFolder(self.root / name, FOLDERS[name])

    def fingerprint(self, name: str, shard_id: int) -> str:
        info = self.shards[shard_id]
        if name not in STAGES:
            return info.gold_digest if name == "gold" else info.digest
        stages = [self.linker.fingerprint(stage, info.papers) for stage in up_to(name)]
        return fingerprint(__version__, info.digest, stages)

    def is_current(self, name: str, shard_id: int) -> bool:
        return self.folder(name).fingerprint(shard_id) == self.fingerprint(name, shard_id)

    def missing(self, last: str, shard_id: int) -> list[str]:
        return [stage for stage in up_to(last) if not self.is_current(stage, shard_id)]

    def read(self, name: str, shard_id: int) -> pl.DataFrame:
        return self.folder(name).read(shard_id, self.fingerprint(name, shard_id))

    def shard(self, shard_id: int) -> Shard:
        return self.linker.shard({}, self.shards[shard_id].papers, lambda name: self.read(name, shard_id))

    def all_shards(self) -> Iterator[Shard]:
        return map(self.shard, self.shard_ids)

    def frames(self, name: str) -> Iterator[pl.DataFrame]:
        return (self.read(name, shard_id) for shard_id in self.shard_ids)

    def links(self, added: Mapping[str, str] | None = None) -> Iterator[pl.DataFrame]:
        """Each shard's answers, decided now from its stored scores."""
        return (mentions_only(self.decider.links(shard, added=added)) for shard in self.all_shards())

    def labelled_shards(self) -> Iterator[LabelledShard]:
        index = self.linker.index
        entities = entity_numbers(self.frames("gold"), index)
        for shard_id in self.shard_ids:
            yield LabelledShard(self.shard(shard_id), index, resolved(self.read("gold", shard_id), entities))

    def corpus(self) -> Corpus:
        """All the papers, in memory."""
        if not self.has_papers:
            raise TabelError("this needs labelled papers; run `tabel ingest` on S2abEL's release or data in its format")
        shard_ids = [shard_id for shard_id in self.shard_ids if self.shards[shard_id].papers]
        frames = {name: pl.concat(self.read(name, shard_id) for shard_id in shard_ids) for name in SCHEMAS}
        return Corpus(frames, self.linker)

    def prepare(self) -> None:
        """Do the work that shards share, if any of them has yet to be searched for."""
        for papers in {self.shards[at].papers for at in self.shard_ids if not self.is_current("retrieve", at)}:
            self.linker.prepare(papers)

    def run_shard(self, last: str, shard_id: int) -> None:
        """Run each stage up to `last` that is not current."""
        lock, note = self._lock(shard_id), self._note(shard_id)
        with locked(lock, f"waiting for another run to finish shard {shard_id}", wait=True):
            note.unlink(missing_ok=True)
            shard = self.shard(shard_id)
            for stage in self.missing(last, shard_id):
                try:
                    shard.replace(stage, self.linker.run(stage, shard))
                    self.folder(stage).write(shard_id, shard[stage], self.fingerprint(stage, shard_id))
                except Exception as error:
                    self._log_failure(stage, shard_id, error)
                    raise

    def _lock(self, shard_id: int) -> Path:
        return self.root / "runs" / f"{shard_id:05}.lock"

    def _note(self, shard_id: int) -> Path:
        return self.root / "runs" / f"{shard_id:05}.failed.json"

    def _log_failure(self, stage: str, shard_id: int, error: Exception) -> None:
        path = self.root / "runs" / f"{shard_id:05}.log"
        try:
            path.write_text("".join(traceback.format_exception(error)), encoding="utf-8")
            self.note_failure(stage, shard_id, str(error) or type(error).__name__, path)
        except (OSError, TabelError):
            log.debug("the disk has no room even for a note of the failure")

    def note_failure(self, stage: str, shard_id: int, error: str, log_path: Path) -> None:
        where = str(log_path.relative_to(self.root))
        note = {"shard": shard_id, "fingerprint": self.fingerprint(stage, shard_id), "error": error, "log": where}
        write_json(self._note(shard_id), note)

    def failure(self, stage: str, shard_id: int) -> dict[str, Any] | None:
        """How this very work failed when it was last tried."""
        note = orjson.loads(self._note(shard_id).read_bytes()) if self._note(shard_id).exists() else {}
        return note if note.get("fingerprint") == self.fingerprint(stage, shard_id) else None

    def is_running(self, shard_id: int) -> bool:
        return is_locked(self._lock(shard_id))


class ShardTask:
    """`Pipeline.run_shard`, for any executor. Another process opens the workspace itself, once."""

    def __init__(self, pipeline: Pipeline, last: str) -> None:
        self._pipeline, self._last = pipeline, last

    def __reduce__(self) -> tuple[Any, ...]:
        return _task_elsewhere, (self._pipeline.root, self._pipeline.device, self._last)

    def __call__(self, shard_id: int) -> None:
        self._pipeline.run_shard(self._last, shard_id)

    def is_done(self, shard_id: int) -> bool:
        return not self._pipeline.missing(self._last, shard_id)

    def failed(self, shard_id: int, reason: str, log: Path) -> str:
        stage = self._pipeline.missing(self._last, shard_id)[0]
        reason = (self._pipeline.failure(stage, shard_id) or {"error": reason})["error"]
        self._pipeline.note_failure(stage, shard_id, reason, log)
        return reason


@lru_cache(maxsize=1)
def _task_elsewhere(root: Path, device: str, last: str) -> ShardTask:
    return ShardTask(Pipeline(Workspace(root), device), last)
