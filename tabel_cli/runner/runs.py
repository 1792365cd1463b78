"""Bring a workspace up to date, as far as one stage."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from tabel_cli.arguments import decisions_by_origin, is_path, tables_in
from tabel_cli.errors import TabelError
from tabel_cli.kb.columns import added_columns
from tabel_cli.kb.index import Index
from tabel_cli.kb.inputs import KBInput
from tabel_cli.kb.store import current_index, whole_index
from tabel_cli.locks import locked
from tabel_cli.progress import log, track
from tabel_cli.runner import inputs
from tabel_cli.runner.decisions import DecisionStore
from tabel_cli.runner.dispatch import execute, run_once
from tabel_cli.runner.executors import LOCAL, Execution
from tabel_cli.runner.guard import files_read, refuse_inputs
from tabel_cli.runner.pipeline import FOLDERS, Pipeline, ShardTask
from tabel_cli.runner.workspace import LOCK, MANIFEST, Workspace
from tabel_cli.stages.order import up_to
from tabel_cli.stages.settings import Choices, Settings
from tabel_cli.tables.inputs import TableInput


@dataclass(frozen=True)
class Request:
    """What a command was given. All else stays as the workspace has it."""

    tables: TableInput | None = None
    kb: KBInput | None = None
    choices: Choices = field(default_factory=Choices)
    decisions: Sequence[Any] = ()  # paths, or data frames
    frames: Mapping[str, pl.DataFrame] = field(default_factory=dict)  # tables in memory, which follow the files
    outputs: Sequence[Path] = ()  # the files that the command will write
    add: Sequence[str] = ()  # the KB's columns that they will hold
    also_read: Sequence[Path] = ()  # files that no output may replace, besides the workspace's
    from_defaults: bool = False  # no setting of an earlier command counts
    needs_kb: bool = False  # even if the stages asked for do not
    wait: bool = False  # for another run on the workspace to end, in place of an error


NOTHING_NEW = Request()


@contextmanager
def holding(root: Path, *, shared: bool = False, wait: bool = False) -> Iterator[Workspace]:
    """One run at a time has a workspace, except that `--shard` runs share it."""
    workspace = Workspace(root)
    workspace.create()
    busy = f"another tabel run is using {root}" + (
        "" if wait else "; wait for it, or give this one its own --workspace"
    )
    with locked(workspace.root / LOCK, busy, shared=shared, wait=wait):
        workspace.reload()
        decisions_of(workspace)
        yield workspace


def decisions_of(workspace: Workspace) -> DecisionStore:
    """Those of format 1 are given to their KB here, before any command can choose another."""
    store = DecisionStore(workspace.root)
    if store.format_1.exists():
        index = workspace.index and whole_index(workspace.index)
        with suppress(TabelError):
            index = index or inputs.refresh_index(workspace)
        store.adopt_format_1(index or None)
    return store


@contextmanager
def _reading_inputs(workspace: Workspace) -> Iterator[None]:
    """Runs that share a workspace take turns at this."""
    with locked(workspace.root / "tabel-inputs.lock", "waiting for another run to read the inputs", wait=True):
        workspace.reload()
        yield


def build_index(root: Path, source: KBInput, out: Path | None = None, execution: Execution = LOCAL) -> Index:
    with holding(root) as workspace:
        inputs.choose_kb(workspace, source, out=out)
        if workspace.kb.paths and workspace.index in (workspace.own_index, out and out.resolve()):
            run_once(partial(current_index, workspace.kb, workspace.index), execution, workspace.root)  # type: ignore[arg-type]
        index = inputs.refresh_index(workspace)
        workspace.save()
        return index


def with_index(root: Path, source: KBInput | None, *, shared: bool) -> Index:
    """The workspace's index, brought up to date."""
    with holding(root, shared=shared) as workspace, _reading_inputs(workspace):
        if source:
            inputs.choose_kb(workspace, source, keep_options=True)
        index = inputs.refresh_index(workspace)
        workspace.save()
        return index


@contextmanager
def running(root: Path, last: str, request: Request = NOTHING_NEW, execution: Execution = LOCAL) -> Iterator[Pipeline]:
    """Run whatever is missing or stale up to the stage `last`, and hold the workspace while its results are read."""
    if not request.tables and not (root / MANIFEST).exists():
        raise TabelError(f"{root} holds no tables yet; run `tabel ingest TABLES`")
    with holding(root, shared=execution.shard is not None, wait=request.wait) as workspace:
        with _reading_inputs(workspace):
            index = _apply(workspace, last, request)
            _ingest(workspace, last, request, execution)
            pipeline = Pipeline(workspace, execution.device, index)
            if "retrieve" in up_to(last):
                added_columns(request.add, pipeline.linker.index)
                pipeline.linker.check_rules(pipeline.all_shards())
                pipeline.prepare()
        if execution.shard is None:
            inputs.forget_pipes(workspace)
            for name in FOLDERS:
                pipeline.folder(name).trim(len(pipeline.shards))
        run_stages(pipeline, last, execution)
        yield pipeline


def _apply(workspace: Workspace, last: str, request: Request) -> Index | None:
    """All is checked before anything is saved, so that a mistyped option is never remembered."""
    workspace.settings = (Settings() if request.from_defaults else workspace.settings).changed(request.choices)
    if request.kb:
        inputs.choose_kb(workspace, request.kb, keep_options=not request.from_defaults)
    elif request.from_defaults and workspace.index:
        last_kb = ", ".join(map(str, workspace.kb.paths or [workspace.index]))
        log.info(f"no --kb is given, so the last KB is used: {last_kb}")
    if request.tables:
        inputs.choose_tables(workspace, request.tables)
    if request.outputs:
        given = map(Path, filter(is_path, (*request.decisions, *request.also_read)))
        refuse_inputs(request.outputs, [*files_read(workspace), *given])
    if unusual := workspace.settings.unusual():
        log.info(f"settings: {', '.join(unusual)}")
    decisions, index = decisions_by_origin(request.decisions), None
    if request.needs_kb or request.kb or "retrieve" in up_to(last) or (workspace.index and last != "ingest"):
        index = inputs.refresh_index(workspace)
        if decisions:
            DecisionStore(workspace.root).add(decisions, index)
    workspace.save()
    return index


def _ingest(workspace: Workspace, last: str, request: Request, execution: Execution) -> None:
    if request.frames:
        inputs.ingest_tables(workspace, tables_in(request.frames))
        workspace.tables = replace(workspace.tables, paths=())  # the files alone would not give these shards again
        workspace.save()
        return
    if last == "ingest" and request.tables and execution.executor != "local":
        run_once(partial(_refresh_tables, workspace.root), execution, workspace.root)
        workspace.reload()
    inputs.refresh_tables(workspace)


def _refresh_tables(root: Path) -> None:
    inputs.refresh_tables(Workspace(root))


def run_stages(pipeline: Pipeline, last: str, execution: Execution) -> None:
    missing = {shard_id: pipeline.missing(last, shard_id) for shard_id in execution.share(pipeline.shard_ids)}
    for stage in up_to(last):
        if count := sum(stage in stages for stages in missing.values()):
            log.info(f"{stage}: {count} of {len(missing)} shard(s) to run")
    if due := [shard_id for shard_id, stages in missing.items() if stages]:
        with track(last, sum(pipeline.shards[shard_id].cells for shard_id in due), "cells") as advance:
            for shard_id in execute(ShardTask(pipeline, last), due, execution, pipeline.root):
                advance(pipeline.shards[shard_id].cells)
        if last == "link-rows-cols" and not execution.shard:
            from tabel_cli.output.columns import columns_used

            for line in columns_used(pipeline.all_shards(), pipeline.linker.index):
                log.info(line)
