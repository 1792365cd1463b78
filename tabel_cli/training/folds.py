"""S2abEL's protocol: train on the other topics, validate on `img_class`, and test on one topic."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tabel_cli.errors import TabelError
from tabel_cli.evaluation.links import Counts, count_recall, link_metrics, recall_at
from tabel_cli.evaluation.papers import THRESHOLDS, count_papers, paper_metrics
from tabel_cli.evaluation.scoring import NO_LABELS, count
from tabel_cli.evaluation.seen import refuse_seen_papers
from tabel_cli.models.labelled import LabelledShard
from tabel_cli.progress import track
from tabel_cli.retrieval.interleave import interleave
from tabel_cli.stages.kinds import KINDS, kind_of, load_model
from tabel_cli.stages.retrieve import backends, search
from tabel_cli.training.corpus import VALIDATION_FOLD, Corpus, GoldTypes

_USUAL = 0.3  # for labelled cells, which are all methods or datasets; whole papers need a higher threshold


@dataclass(frozen=True)
class Experiment:
    stage: str = "link-rows-cols"
    models: tuple[Path, ...] = ()  # in place of built-in ones trained for the fold
    gold_types: bool = False
    gold_candidates: bool = False
    without: tuple[str, ...] = ()


def evaluate_folds(corpus: Corpus, fold: str, experiment: Experiment) -> dict[str, Any]:
    from tabel_cli.papers.builtin.training import ABLATIONS

    for name in set(experiment.without) - set(ABLATIONS):
        raise TabelError(f'--without: "{name}" is unknown; choose from {", ".join(ABLATIONS)}')
    if corpus.gold.is_empty():
        raise TabelError(NO_LABELS)
    folds = corpus.training_folds(None) if fold == "all" else [fold]
    for name in folds:
        corpus.check_fold(name)
    for folder in experiment.models:
        refuse_seen_papers(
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
    searched = sorted({key[1] for key in pooled if key[0] == "recall" and key[1]})
    by_backend = {name: recall_at(pooled, name) for name in searched} | {"together": recall_at(pooled)}
    return link_metrics(pooled) | paper_metrics(pooled) | {"backends": by_backend, "folds": by_fold}


def _test(corpus: Corpus, fold: str, experiment: Experiment) -> tuple[Counts, float]:
    models = {
        stage: load_model(folder, corpus.device) for folder in experiment.models for stage in kind_of(folder).stages
    }
    stages = KINDS["builtin-papers"].stages
    if not {*stages[:-1], experiment.stage} <= models.keys():
        models = dict.fromkeys(stages, corpus.fit_builtin(corpus.training_folds(fold), experiment.without)) | models
    if experiment.gold_types:
        models["classify-cells"] = GoldTypes(corpus.gold)
    k = corpus.settings.k

    def labelled_of(name: str) -> LabelledShard:
        labelled = corpus.labelled([name], models)
        if experiment.gold_candidates:
            gold = labelled.answers.where(labelled.answers.items >= 0)
            labelled.shard.replace("retrieve", interleave([labelled.shard.output("retrieve"), gold], k))
        return labelled

    threshold = corpus.settings.threshold
    if threshold is None:
        threshold = models[experiment.stage].threshold
        if VALIDATION_FOLD in corpus.folds and not experiment.models:
            validation = labelled_of(VALIDATION_FOLD)
            links = corpus.linker(models).links(validation.shard, experiment.stage)
            threshold = _validated(count_papers(validation, links))
    labelled, linker = labelled_of(fold), corpus.linker(models, threshold)
    counts = count(labelled, linker, experiment.stage)
    for name in dict.fromkeys([*backends(linker.setup(papers=True)), "sources", "bm25f", "dense"]):
        counts.update(
            count_recall(labelled, search(name, labelled.shard, corpus.index, k, models.get("retrieve")), k, name)
        )
    return counts, threshold


def _validated(counts: Counts) -> float:
    """The validation fold is small, so a threshold must win three cells for each tenth that it moves."""
    return max(THRESHOLDS, key=lambda one: counts["hits_in", one] + counts["hits_out", one] - 30 * abs(one - _USUAL))
