"""What a server has open: a KB, and the review of a workspace. It holds the workspace only while it works on it."""

import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

import orjson
import pyarrow.parquet as pq

from tabel_cli.errors import TabelError
from tabel_cli.kb import store
from tabel_cli.kb.index import Index
from tabel_cli.kb.inputs import KBInput
from tabel_cli.linker import Linker
from tabel_cli.progress import log
from tabel_cli.runner.decisions import DecisionStore, listed
from tabel_cli.runner.executors import Execution
from tabel_cli.runner.pipeline import Pipeline
from tabel_cli.runner.runs import NOTHING_NEW, Request, running, with_index
from tabel_cli.runner.workspace import MANIFEST, Workspace
from tabel_cli.service.pooling import Pooled
from tabel_cli.service.queries import Query, answer
from tabel_cli.service.review import Review, results_id
from tabel_cli.service.search import Search
from tabel_cli.stages.decide import located
from tabel_cli.stages.order import LAST
from tabel_cli.stages.settings import Choices, Settings
from tabel_cli.tables.decisions import Decisions

DOWNLOADS = {"linked.xlsx": None, "links.csv": "links", "decisions.json": None}  # with their layouts
_LEARNT = "learnt-model"
_MOST_MENTIONS = 1_000_000


class ServedKB:
    def __init__(self, index: Index, settings: Settings, root: Path, device: str) -> None:
        self.index, self.search = index, Search(index)
        self.name = ", ".join(file.name for file in store.source_files(index)).encode(errors="replace").decode() or "KB"
        self.history = DecisionStore(root).history(index)
        self._settings, self._device = settings, device
        self._linker: tuple[int, Linker] | None = None
        self.answer: Pooled[Query, Any] = Pooled(lambda queries: answer(self._deciding(), queries))

    def _deciding(self) -> Linker:
        """With the decisions that are in force now."""
        version = self.history.size()
        if not self._linker or self._linker[0] != version:
            decisions = Decisions(located(self.history.current(), self.index))
            self._linker = version, Linker.of(self.index, self._settings, self._device, decisions)
        return self._linker[1]


def _is_own_kb(workspace: Workspace, source: KBInput) -> bool:
    paths = tuple(path.resolve() for path in source.paths)
    return paths in ((workspace.index,), tuple(path.resolve() for path in workspace.kb.paths))


class Served:
    def __init__(self, root: Path, source: KBInput | None, device: str = "auto") -> None:
        """A `source` that is not the KB of the workspace's results is served alone, and leaves those as they are."""
        self._root, self._device, self._lock = root, device, threading.Lock()
        self.review: Review | None = None
        workspace = Workspace(root)
        if not source and not (root / MANIFEST).exists():
            raise TabelError(f"{root} is no workspace yet; run `tabel link` first, or give --kb to serve just a KB")
        if not workspace.ingested or not workspace.ingested.shards:
            self.kb = ServedKB(with_index(root, source, shared=False), Settings(), root, device)
        elif source and workspace.index and not _is_own_kb(workspace, source):
            log.info(f"{root} has results for another KB; to review them, leave out --kb")
            self.kb = ServedKB(store.private_index(lambda _: source), Settings(), root, device)
        else:
            self._run(Request(kb=source))

    def _running(self, request: Request = NOTHING_NEW) -> Any:
        return running(self._root, LAST, request, Execution(device=self._device))

    def _run(self, request: Request) -> None:
        with self._lock, self._running(request) as pipeline:
            self._open(pipeline)

    def _open(self, pipeline: Pipeline) -> None:
        count = sum(pq.read_metadata(pipeline.folder(LAST).path(at)).num_rows for at in pipeline.shard_ids)
        if count > _MOST_MENTIONS:
            raise TabelError(
                f"{count:,} mentions are more than the {_MOST_MENTIONS:,} that can be served; use `tabel report`"
            )
        own = pipeline.settings  # without any rule for the columns of its tables
        settings = Settings() if pipeline.has_papers else Settings(own.k, own.backend, own.models, own.threshold)
        self.review, self.kb = Review(pipeline), ServedKB(pipeline.linker.index, settings, self._root, self._device)

    def warm_up(self) -> None:
        """Load what the first question needs while the browser starts."""
        if self.review and self.review.size:
            threading.Thread(target=self.review.detail, args=(0,), daemon=True).start()

    def refresh(self) -> None:
        """Take up the results of a run that has finished since."""
        if self.review and self._lock.acquire(blocking=False):
            try:
                with suppress(TabelError):  # a run is under way, and the old results stay until it is done
                    pipeline = Pipeline(Workspace(self._root), self._device)
                    is_new = pipeline.shards and results_id(pipeline) != self.review.id
                    if is_new and not any(pipeline.missing(LAST, at) for at in pipeline.shard_ids):
                        self._open(pipeline)
            finally:
                self._lock.release()

    def set_threshold(self, threshold: float) -> None:
        self._run(Request(choices=Choices(threshold=threshold)))

    def can_learn(self) -> bool:
        """Only the built-in model for tables learns from decisions quickly."""
        pipeline = self.review and self.review.pipeline
        return bool(pipeline and not pipeline.has_papers and set(pipeline.settings.models.values()) <= {self._learnt})

    @property
    def _learnt(self) -> Path:
        return (self._root / _LEARNT).resolve()

    def learn(self) -> dict[str, Any]:
        """Adapt the shipped model to the decisions, and use it if it does better on those that it has not seen."""
        from tabel_cli.runner.learning import learn_from_decisions

        if not self.can_learn():
            raise TabelError("only the built-in model for tables can learn here; use `tabel train`")
        with self._lock, self._running() as pipeline:
            check = learn_from_decisions(pipeline, self._learnt)
        if check["is_adapted"]:
            self._run(Request(choices=Choices(models=[self._learnt])))
        return check

    def download(self, name: str) -> bytes:
        from tabel_cli.runner.exports import export

        if name == "decisions.json":
            return orjson.dumps(listed(self.kb.history.current(), self.kb.index), option=orjson.OPT_INDENT_2)
        with self._lock, self._running() as pipeline, tempfile.TemporaryDirectory(prefix="tabel-") as folder:
            export(pipeline, Path(folder, name), DOWNLOADS[name])
            return Path(folder, name).read_bytes()
