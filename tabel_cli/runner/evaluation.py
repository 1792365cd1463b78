"""Score a workspace's links against its gold labels."""

from pathlib import Path
from typing import Any

from tabel_cli.errors import TabelError
from tabel_cli.evaluation import columns, scoring
from tabel_cli.kb.classes import ClassTree
from tabel_cli.progress import log
from tabel_cli.runner.decisions import DecisionStore
from tabel_cli.runner.executors import Execution
from tabel_cli.runner.runs import Request, running
from tabel_cli.stages.annotate_columns import column_relations, column_types
from tabel_cli.stages.order import COLUMNS
from tabel_cli.tables.readers.column_files import COLUMN, PAIR, read_column_file
from tabel_cli.training.folds import Experiment, evaluate_folds


def evaluate_columns(
    root: Path, request: Request, execution: Execution, cta: Path | None, cpa: Path | None
) -> dict[str, Any]:
    """Against gold files of column types and relations."""
    gold = {path: read_column_file(path, key, is_gold=True) for path, key in ((cta, COLUMN), (cpa, PAIR)) if path}
    if execution.shard:
        raise TabelError("evaluate needs every shard; run it without --shard")
    with running(root, COLUMNS, request, execution) as pipeline:
        table_ids = {table_id for tables in pipeline.frames("ingest") for table_id in tables["table_id"]}
        for path, targets in gold.items():
            columns.check_tables(targets, table_ids, path)
        index, votes, metrics = pipeline.linker.index, list(pipeline.frames(COLUMNS)), {}
        if cta:
            metrics["cta"] = columns.type_metrics(column_types(votes, index), gold[cta], ClassTree(index))
        if cpa:
            metrics["cpa"] = columns.relation_metrics(column_relations(votes), gold[cpa])
        return metrics


def evaluate(
    root: Path, request: Request, execution: Execution, experiment: Experiment, fold: str | None = None
) -> dict[str, Any]:
    if experiment.stage not in ("link-rows-cols", "disambiguate"):
        raise TabelError("--stage takes link-rows-cols or disambiguate")
    if not fold and experiment != Experiment(experiment.stage):
        raise TabelError("--model, --gold-types, --gold-candidates and --without need --fold")
    if execution.shard:
        raise TabelError("evaluate needs every shard; run it without --shard")
    with running(root, "ingest" if fold else experiment.stage, request, execution) as pipeline:
        if fold:
            return evaluate_folds(pipeline.corpus(), fold, experiment)
        if decisions := DecisionStore(pipeline.root).history(pipeline.linker.index).current():
            log.info(f"evaluate: {len(decisions):,} decision(s) are left out, as they are not predictions")
        return scoring.evaluate(pipeline.labelled_shards(), pipeline.linker, experiment.stage)
