"""Bring a workspace up to date, as far as one stage."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from tabel_cli.api.inputs import add_decisions, refresh_index, refresh_tables, with_kb
from tabel_cli.api.pipeline import Pipeline, ShardTask
from tabel_cli.errors import TabelError
from tabel_cli.files import visible_files
from tabel_cli.kb.index import Index
from tabel_cli.kb.inputs import KBInput
from tabel_cli.kb.store import current_index
from tabel_cli.locks import locked
from tabel_cli.models.saved import describe, stages_of
from tabel_cli.progress import log, track
from tabel_cli.retrieval import backend_names
from tabel_cli.runner.executors import LOCAL, Execution, execute, run_once
from tabel_cli.runner.workspace import LOCK, MANIFEST, Workspace
from tabel_cli.stages.chain import CHAIN, up_to
from tabel_cli.tables.inputs import TableInput
from tabel_cli.tables.shard import SCHEMAS

BUILTIN = "builtin"


@dataclass(frozen=True)
class Changes:
    """What a command sets. The rest stays as the workspace has it."""

    tables: TableInput | None = None
    kb: KBInput | None = None
    k: int | None = None
    backend: str | None = None
    models: Sequence[str | Path] = ()
    model_stages: Sequence[str] = CHAIN  # the stages that `models` are meant for
    threshold: float | None = None
    decisions: Sequence[Path] = ()
    needs_kb: bool = False  # even if the stages asked for do not


UNCHANGED = Changes()


def _apply(workspace: Workspace, changes: Changes) -> None:
    """Check the changes, so that a mistyped one is never remembered."""
    settings = with_kb(workspace, changes.kb) if changes.kb else workspace.settings
    if changes.tables:
        visible_files(changes.tables.files)
        tables = changes.tables.resolved()
        if tables != settings.tables:
            settings, workspace.ingested = replace(settings, tables=tables), None
    if changes.backend is not None:
        backend = None if changes.backend == "default" else "+".join(backend_names(changes.backend))
        settings = replace(settings, backend=backend)
    models = dict(settings.models)
    for model in changes.models:
        if str(model) == BUILTIN:
            models = {stage: folder for stage, folder in models.items() if stage not in changes.model_stages}
            continue
        stages = [stage for stage in stages_of(Path(model)) if stage in changes.model_stages]
        if not stages:
            kind, fits = describe(Path(model))["kind"], " or ".join(stages_of(Path(model)))
            raise TabelError(f"{model} is a {kind} model, which serves {fits} and not {changes.model_stages[0]}")
        models |= dict.fromkeys(stages, Path(model).resolve())
    if models.get(CHAIN[-1]) != settings.models.get(CHAIN[-1]):
        settings = replace(settings, threshold=None)  # it was chosen for the other model's scores
    given = {name: value for name, value in (("k", changes.k), ("threshold", changes.threshold)) if value is not None}
    workspace.settings = replace(settings, models=models, **given)  # type: ignore[arg-type]


@contextmanager
def _holding(root: Path, *, shared: bool = False) -> Iterator[Workspace]:
    """One run at a time has a workspace, except that `--shard` runs share it."""
    workspace = Workspace(root)
    workspace.create()
    busy = f"another tabel run is using {root}; wait for it, or give this one its own --workspace"
    with locked(workspace.root / LOCK, busy, shared=shared):
        workspace.reload()
        yield workspace


def build_index(root: Path, source: KBInput, out: Path | None = None, execution: Execution = LOCAL) -> Index:
    with _holding(root) as workspace:
        workspace.settings = settings = with_kb(workspace, source, out)
        if execution.executor != "local" and settings.kb.paths:
            run_once(partial(current_index, settings.kb, settings.index), execution, workspace.root)  # type: ignore[arg-type]
        index = refresh_index(workspace)
        workspace.save()
        return index


def with_index(root: Path, source: KBInput | None, *, shared: bool) -> Index:
    """The workspace's index, brought up to date."""
    with _holding(root, shared=shared) as workspace, _reading_inputs(workspace):
        workspace.settings = with_kb(workspace, source) if source else workspace.settings
        index = refresh_index(workspace)
        workspace.save()
        return index


@contextmanager
def _reading_inputs(workspace: Workspace) -> Iterator[None]:
    """Runs that share a workspace take turns at this."""
    with locked(workspace.root / "tabel-inputs.lock", "waiting for another run to read the inputs", wait=True):
        workspace.reload()
        yield


def _ingest(root: Path) -> None:
    refresh_tables(Workspace(root))


@contextmanager
def running(root: Path, last: str, changes: Changes = UNCHANGED, execution: Execution = LOCAL) -> Iterator[Pipeline]:
    """Run whatever is missing or stale up to the stage `last`, and hold the workspace while its results are read."""
    if not changes.tables and not (root / MANIFEST).exists():
        raise TabelError(f"{root} holds no tables yet; run `tabel ingest TABLES`")
    with _holding(root, shared=execution.shard is not None) as workspace:
        with _reading_inputs(workspace):
            _apply(workspace, changes)
            needs_kb = changes.needs_kb or changes.kb or "retrieve" in up_to(last)
            if needs_kb or (workspace.settings.index and last != "ingest"):
                index = refresh_index(workspace)
                if changes.decisions:
                    add_decisions(workspace, list(changes.decisions), index)
            workspace.save()
            if last == "ingest" and changes.tables and execution.executor != "local":
                run_once(partial(_ingest, workspace.root), execution, workspace.root)
                workspace.reload()
            refresh_tables(workspace)
            pipeline = Pipeline(workspace, execution.device)
            if "retrieve" in up_to(last) and "elasticsearch" in (workspace.settings.backend or ""):
                _prepare_server(pipeline)
        if execution.shard is None:
            for name in SCHEMAS:
                pipeline.folder(name).trim(len(pipeline.shards))
        _run_stages(pipeline, last, execution)
        yield pipeline


def _prepare_server(pipeline: Pipeline) -> None:
    from tabel_cli.retrieval.elasticsearch import ensure_indexed

    if not all(pipeline.is_current("retrieve", number) for number in pipeline.numbers):
        ensure_indexed(pipeline.chain.index)


def _run_stages(pipeline: Pipeline, last: str, execution: Execution) -> None:
    missing = {number: pipeline.missing(last, number) for number in execution.share(pipeline.numbers)}
    for stage in up_to(last):
        count = sum(stage in stages for stages in missing.values())
        if count:
            log.info(f"{stage}: {count} of {len(missing)} shard(s) to run")
    numbers = [number for number, stages in missing.items() if stages]
    if numbers:
        with track(last, sum(pipeline.shards[number].cells for number in numbers), "cells") as advance:
            for number in execute(ShardTask(pipeline, last), numbers, execution, pipeline.root):
                advance(pipeline.shards[number].cells)
