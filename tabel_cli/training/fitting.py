"""Fit each kind of model on labelled shards."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import polars as pl

from tabel_cli.evaluation.seen import labelled_cells, record_cells
from tabel_cli.fingerprints import fingerprint
from tabel_cli.linker import Linker
from tabel_cli.models.labelled import LabelledShard
from tabel_cli.models.options import Training
from tabel_cli.models.saved import TRAINING, shipped
from tabel_cli.stages.kinds import load_model, model_module
from tabel_cli.tables.decisions import UNDECIDED, Decisions
from tabel_cli.tables.shard import CELL
from tabel_cli.training.corpus import VALIDATION_FOLD, Corpus

TRAINABLE = ("builtin", "rocel", "llm", "s2abel-ctc", "s2abel-asm", "s2abel-dr", "s2abel-ed")


def _checkpoints(out: Path, *inputs: Any) -> Any:
    """Those of an earlier run count only if it had the same `inputs`."""
    return model_module("models.neural.loop").Checkpoints(out / TRAINING, fingerprint(*inputs))


def fit_papers(kind: str, corpus: Corpus, data: str, options: Training, fold: str | None, out: Path) -> None:
    """`data` is a fingerprint of the tables, their labels and their candidates."""
    if fold:
        corpus.check_fold(fold)
    if kind == "builtin":
        options.check_only("without")
        options.check_without(model_module("papers.builtin.training").ABLATIONS)
        corpus.fit_builtin(corpus.training_folds(fold) if fold else corpus.folds, options.without).save(out)
        return
    examples = corpus.with_gold_types(corpus.training_folds(fold))
    validation = corpus.with_gold_types([VALIDATION_FOLD]) if VALIDATION_FOLD in corpus.folds else None
    checkpoints = _checkpoints(out, data, kind, options.to_json(), fold)
    model_module("papers.s2abel.training").fit(kind, examples, validation, options, corpus.device, checkpoints, out)


def with_decisions(labelled: LabelledShard, decisions: Decisions) -> LabelledShard:
    """The user's decisions count as labels, and go before the gold ones."""
    if not decisions:
        return labelled
    entity = pl.col("entity")
    decided = (
        labelled.shard.mentions.select(*CELL, entity=pl.Series(decisions.of(labelled.shard), dtype=pl.Int32))
        .filter(entity != UNDECIDED)
        .select(*CELL, answers=pl.concat_list(entity).list.filter(pl.element() >= 0))
    )
    gold = pl.concat([labelled.gold.join(decided, on=CELL, how="anti"), decided], how="diagonal_relaxed")
    return LabelledShard(labelled.shard, labelled.index, gold, labelled.weight)


def fit_tables(
    kind: str, shards: Iterable[LabelledShard], linker: Linker, data: str, options: Training, out: Path
) -> None:
    cells = []

    def examples() -> Iterator[LabelledShard]:
        for labelled in (with_decisions(one, linker.decisions) for one in shards):
            cells.append(labelled_cells(labelled))
            yield labelled

    if kind == "builtin":
        options.check_only("epochs", "rate", "seed")
        model, check = model_module("models.builtin.adapting").adapt(
            list(examples()), load_model(shipped(False)), options
        )
        model.save(out, check=check._asdict())
        if not check.is_adapted:
            cells = [one[:0] for one in cells]
    elif kind == "llm":
        model_module("models.rocel.llm").fit(examples(), options, out)
    else:
        scorer = options.cell_scores and linker.fingerprint("disambiguate", papers=False)  # it picks the negatives
        decided = [(one.key, one.entity_id) for one in linker.decisions.all]
        checkpoints = _checkpoints(out, data, kind, options.to_json(), decided, scorer)
        model_module("models.rocel.training").fit(examples(), linker.index, options, linker.device, checkpoints, out)
    record_cells(out, cells)
