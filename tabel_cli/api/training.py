"""Train a model on a workspace's labels or decisions, and encode a KB's entities."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import polars as pl

from tabel_cli.api.corpus import VALIDATION_FOLD, Corpus
from tabel_cli.api.evaluation import shards
from tabel_cli.api.pipeline import Pipeline
from tabel_cli.api.runs import Changes, running, with_index
from tabel_cli.errors import TabelError
from tabel_cli.fingerprints import fingerprint
from tabel_cli.kb.index import Index
from tabel_cli.kb.inputs import KBInput
from tabel_cli.models.labelled import LabelledShard
from tabel_cli.models.options import Training
from tabel_cli.models.saved import TRAINING, claim, describe, load_model, model_module, shipped
from tabel_cli.progress import track
from tabel_cli.runner.executors import Execution, execute, run_once
from tabel_cli.runner.workspace import Workspace
from tabel_cli.tables.decisions import decisions_for
from tabel_cli.tables.shard import CELL

TRAINABLE = ("builtin", "rocel", "llm", "s2abel-ctc", "s2abel-asm", "s2abel-dr", "s2abel-ed")


def train(
    root: Path, kind: str, out: Path, options: Training, fold: str | None, changes: Changes, execution: Execution
) -> None:
    if kind not in TRAINABLE:
        raise TabelError(f'"{kind}" is no model; choose from {", ".join(TRAINABLE)}')
    if execution.shard:
        raise TabelError("training cannot be split; run it without --shard")
    with running(root, "ingest", replace(changes, needs_kb=True)) as pipeline:
        on_papers = kind.startswith("s2abel") or (kind == "builtin" and any(info.papers for info in pipeline.shards))
    if fold and not on_papers:
        raise TabelError("--fold is for models of papers")
    claim(out)
    last = "ingest" if on_papers else "disambiguate" if options.cell_scores else "retrieve"
    with running(root, last, execution=execution) as pipeline:
        work = partial(_fit_papers, fold=fold) if on_papers else _fit_tables
        run_once(partial(work, pipeline.root, kind, out.resolve(), options, execution.device), execution, pipeline.root)


def _checkpoints(pipeline: Pipeline, out: Path, *settings: Any) -> Any:
    data = [(info.digest, info.gold_digest) for info in pipeline.shards], pipeline.chain.recipe("retrieve", False)
    return model_module("models.neural.loop").Checkpoints(out / TRAINING, fingerprint(data, settings))


def _fit_papers(root: Path, kind: str, out: Path, options: Training, device: str, fold: str | None) -> None:
    pipeline = Pipeline(Workspace(root), device)
    corpus = Corpus(pipeline)
    if fold:
        corpus.check_fold(fold)
    if kind == "builtin":
        options.check_without(model_module("papers.builtin.training").ABLATIONS)
        corpus.fit_builtin(corpus.training_folds(fold) if fold else corpus.folds, options.without).save(out)
        return
    validation = corpus.with_gold_types([VALIDATION_FOLD]) if VALIDATION_FOLD in corpus.folds else None
    checkpoints = _checkpoints(pipeline, out, kind, options.to_json(), fold)
    model_module("papers.s2abel.training").fit(
        kind, corpus.with_gold_types(corpus.training_folds(fold)), validation, options, device, checkpoints, out
    )


def _with_decisions(pipeline: Pipeline) -> Iterator[LabelledShard]:
    """The user's decisions count as labels, and go before the gold ones."""
    decisions = pipeline.chain.decisions
    for labelled in shards(pipeline):
        if len(decisions):
            decided = labelled.shard.mentions.select(CELL).hstack(decisions_for(labelled.shard, decisions)).drop_nulls()
            decided = decided.select(*CELL, numbers=pl.concat_list("number").list.filter(pl.element() >= 0))
            labelled.gold = pl.concat(
                [labelled.gold.join(decided, on=CELL, how="anti"), decided], how="diagonal_relaxed"
            )
        yield labelled


def _fit_tables(root: Path, kind: str, out: Path, options: Training, device: str) -> None:
    pipeline = Pipeline(Workspace(root), device)
    labelled = _with_decisions(pipeline)
    if kind == "builtin":
        options.check_without(())
        model_module("models.builtin.training").fit(list(labelled), load_model(shipped(papers=False))).save(out)
    elif kind == "llm":
        model_module("models.rocel.llm").fit(labelled, options, out)
    else:
        scorer = options.cell_scores and pipeline.chain.recipe("disambiguate", False)  # it picks the negatives
        checkpoints = _checkpoints(pipeline, out, kind, options.to_json(), pipeline.chain.decisions.rows(), scorer)
        model_module("models.rocel.training").fit(labelled, pipeline.chain.index, options, device, checkpoints, out)


@lru_cache(maxsize=1)
def _vectors(index: Path, model: Path, digest: str, device: str) -> Any:
    return model_module("models.rocel.dense").OnVectors(model, describe(model), device).vectors(Index.open(index))


@dataclass(frozen=True)
class _Encoding:
    """One shard of entities, for any executor."""

    index: Path
    model: Path
    device: str

    def vectors(self, device: str) -> Any:
        return _vectors(self.index, self.model, describe(self.model)["digest"], device)

    def __call__(self, number: int) -> None:
        self.vectors(self.device).ensure(self.vectors(self.device).shard(number))

    def is_done(self, number: int) -> bool:
        return not len(self.vectors("cpu").missing(self.vectors("cpu").shard(number)))

    def failed(self, number: int, reason: str, log: Path) -> str:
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
    numbers = [number for number in execution.share(every) if not task.is_done(number)]
    with track("encode", len(numbers), "shards") as advance:
        for _ in execute(task, numbers, execution, root.resolve()):
            advance(1)
    return sum(not task.is_done(number) for number in every)
