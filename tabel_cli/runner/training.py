"""Train a model on a workspace's labels or decisions, and encode a KB's entities."""

from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from tabel_cli.errors import TabelError
from tabel_cli.fingerprints import fingerprint
from tabel_cli.kb.inputs import KBInput
from tabel_cli.kb.store import open_index
from tabel_cli.models.options import Training
from tabel_cli.models.saved import describe, make_model_folder
from tabel_cli.progress import track
from tabel_cli.runner.dispatch import execute, run_once
from tabel_cli.runner.executors import Execution
from tabel_cli.runner.pipeline import Pipeline
from tabel_cli.runner.runs import Request, run_stages, running, with_index
from tabel_cli.runner.workspace import Workspace
from tabel_cli.stages.kinds import model_module
from tabel_cli.training.fitting import TRAINABLE, fit_papers, fit_tables


def train(
    root: Path, kind: str, out: Path, options: Training, fold: str | None, request: Request, execution: Execution
) -> None:
    if kind not in TRAINABLE:
        raise TabelError(f'"{kind}" is no model; choose from {", ".join(TRAINABLE)}')
    if execution.shard:
        raise TabelError("training cannot be split; run it without --shard")
    with running(root, "ingest", replace(request, needs_kb=True)) as pipeline:
        on_papers = kind.startswith("s2abel") or (kind == "builtin" and pipeline.has_papers)
        if fold and not on_papers:
            raise TabelError("--fold is for models of papers")
        make_model_folder(out)
        if not on_papers:
            pipeline.prepare()
            run_stages(pipeline, "disambiguate" if options.cell_scores else "retrieve", execution)
        job = partial(_fit, pipeline.root, kind, on_papers, out.resolve(), options, fold, execution.device)
        run_once(job, execution, pipeline.root)


def _fit(root: Path, kind: str, on_papers: bool, out: Path, options: Training, fold: str | None, device: str) -> None:
    pipeline = Pipeline(Workspace(root), device)
    shards = [(info.digest, info.gold_digest) for info in pipeline.shards]
    data = fingerprint(shards, pipeline.linker.fingerprint("retrieve", pipeline.has_papers))
    if on_papers:
        fit_papers(kind, pipeline.corpus(), data, options, fold, out)
    else:
        fit_tables(kind, pipeline.labelled_shards(), pipeline.decider, data, options, out)


@lru_cache(maxsize=1)
def _vectors(index: Path, model: Path, digest: str, device: str) -> Any:
    return model_module("models.rocel.dense").OnVectors(model, describe(model), device).vectors(open_index(index))


@dataclass(frozen=True)
class _Encoding:
    """One shard of entities, for any executor."""

    index: Path
    model: Path
    device: str

    def vectors(self, device: str) -> Any:
        return _vectors(self.index, self.model, describe(self.model)["digest"], device)

    def __call__(self, shard_id: int) -> None:
        self.vectors(self.device).ensure(self.vectors(self.device).shard(shard_id))

    def is_done(self, shard_id: int) -> bool:
        return not len(self.vectors("cpu").missing(self.vectors("cpu").shard(shard_id)))

    def failed(self, shard_id: int, reason: str, log: Path) -> str:
        return reason


def encode(root: Path, model: Path, options: Training | None, kb: KBInput | None, execution: Execution) -> int:
    """Encode the KB for `model`, which `options` first makes. Returns how many shards are still to do."""
    index = with_index(root, kb, shared=execution.shard is not None)
    if options:
        model_module("models.rocel.dense").save(model, index, options)
    if "vectors" not in describe(model):
        raise TabelError(f"{model} is a {describe(model)['kind']} model, which uses no entity vectors")
    task = _Encoding(index.folder.parent, model.resolve(), execution.device)
    every = range(task.vectors("cpu").shard_count)
    due = [shard_id for shard_id in execution.share(every) if not task.is_done(shard_id)]
    with track("encode", len(due), "shards") as advance:
        for _ in execute(task, due, execution, root.resolve()):
            advance(1)
    return sum(not task.is_done(shard_id) for shard_id in every)
