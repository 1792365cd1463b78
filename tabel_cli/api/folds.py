"""S2abEL's protocol: train on the other topics, validate on `img_class`, and test on one topic."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from tabel_cli.api.corpus import VALIDATION_FOLD, Corpus, GoldTypes
from tabel_cli.api.evaluation import NO_LABELS, count, links_after
from tabel_cli.api.pipeline import Pipeline
from tabel_cli.errors import TabelError
from tabel_cli.evaluation.links import Counts, count_recall, link_metrics, recall_at
from tabel_cli.evaluation.papers import THRESHOLDS, count_papers, paper_metrics
from tabel_cli.kernels import Lists
from tabel_cli.models.labelled import LabelledShard
from tabel_cli.models.saved import KINDS, describe, load_model, stages_of
from tabel_cli.papers.builtin.training import ABLATIONS
from tabel_cli.progress import track
from tabel_cli.retrieval import backend_names
from tabel_cli.retrieval.interleave import interleave
from tabel_cli.stages.chain import CHAIN, Chain
from tabel_cli.stages.retrieve import search


@dataclass(frozen=True)
class Experiment:
    stage: str = "link-rows-cols"
    models: tuple[Path, ...] = ()  # in place of built-in ones trained for the fold
    gold_types: bool = False
    gold_candidates: bool = False
    without: tuple[str, ...] = ()


def _refuse_if_seen(folder: Path, paper_ids: pl.Series, remedy: str) -> None:
    seen, tested = (
        {re.sub(r"v\d+$", "", one) for one in ids} for ids in (describe(folder).get("trained_on", []), paper_ids)
    )
    if both := seen & tested:
        raise TabelError(
            f"the model {folder} was trained on {len(both)} of these papers, so its score would mislead; {remedy}"
        )


def refuse_seen(chain: Chain, paper_ids: pl.Series) -> None:
    for folder in filter(None, (chain.model_folder(stage, True) for stage in CHAIN)):
        _refuse_if_seen(folder, paper_ids, "use `tabel evaluate --fold NAME` or `--fold all`")


def evaluate_folds(pipeline: Pipeline, fold: str, experiment: Experiment) -> dict[str, Any]:
    corpus = Corpus(pipeline)
    for name in set(experiment.without) - set(ABLATIONS):
        raise TabelError(f'--without: "{name}" is unknown; choose from {", ".join(ABLATIONS)}')
    if corpus.gold.is_empty():
        raise TabelError(NO_LABELS)
    folds = corpus.training_folds(None) if fold == "all" else [fold]
    for name in folds:
        corpus.check_fold(name)
    for folder in experiment.models:
        _refuse_if_seen(
            folder, corpus.frames(folds)["papers"]["paper_id"], "train one with `tabel train … --fold NAME`"
        )
    pooled: Counts = Counter()
    by_fold = {}
    with track("folds", len(folds), "folds") as advance:
        for name in folds:
            counts, threshold = _test(corpus, name, experiment)
            pooled.update(counts)
            metrics = link_metrics(counts) | paper_metrics(counts) | {"threshold": threshold}
            by_fold[name] = {key: value for key, value in metrics.items() if key not in ("sweep", "types")}
            advance(1)
    backends = sorted({key[1] for key in pooled if key[0] == "recall" and key[1]})
    by_backend = {name: recall_at(pooled, name) for name in backends} | {"together": recall_at(pooled)}
    return link_metrics(pooled) | paper_metrics(pooled) | {"backends": by_backend, "folds": by_fold}


def _test(corpus: Corpus, fold: str, experiment: Experiment) -> tuple[Counts, float]:
    models = {
        stage: load_model(folder, corpus.chain.device) for folder in experiment.models for stage in stages_of(folder)
    }
    stages = KINDS["builtin-papers"][1]
    if not {*stages[:-1], experiment.stage} <= models.keys():
        models = dict.fromkeys(stages, corpus.fit_builtin(corpus.training_folds(fold), experiment.without)) | models
    if experiment.gold_types:
        models["classify-cells"] = GoldTypes(corpus.gold)
    chain = replace(corpus.chain, models=models)

    def labelled_of(name: str) -> LabelledShard:
        frames = corpus.frames([name])
        labelled = LabelledShard(chain.lazy(frames), corpus.index, corpus.gold_of([name]))
        if experiment.gold_candidates:
            found, k = labelled.shard["retrieve"], chain.settings.k
            both = interleave([Lists.of(found["candidates"]), labelled.answers.where(labelled.answers.items >= 0)], k)
            labelled.shard.frames["retrieve"] = found.with_columns(both.series("candidates"))
        return labelled

    threshold = chain.settings.threshold
    if threshold is None:
        threshold = models[experiment.stage].threshold
        if VALIDATION_FOLD in corpus.folds and not experiment.models:
            validation = labelled_of(VALIDATION_FOLD)
            threshold = _validated(
                count_papers(validation, links_after(experiment.stage, validation.shard, chain)), threshold
            )
    chain.settings = replace(chain.settings, threshold=threshold)
    labelled, k = labelled_of(fold), chain.settings.k
    counts = count(labelled, chain, experiment.stage)
    for name in dict.fromkeys([*backend_names(chain.backend(True)), "sources", "bm25f", "dense"]):
        counts.update(
            count_recall(labelled, search(name, labelled.shard, corpus.index, k, models.get("retrieve")), k, name)
        )
    return counts, threshold


def _validated(counts: Counts, usual: float) -> float:
    """The validation fold is small, so a threshold must win three cells for each tenth that it moves."""
    return max(THRESHOLDS, key=lambda one: counts["hits_in", one] + counts["hits_out", one] - 30 * abs(one - usual))
