"""Score a workspace's links against its gold labels."""

from pathlib import Path
from typing import Any

from tabel_cli.errors import TabelError
from tabel_cli.evaluation import scoring
from tabel_cli.progress import log
from tabel_cli.runner.decisions import DecisionStore
from tabel_cli.runner.executors import Execution
from tabel_cli.runner.runs import Request, running
from tabel_cli.training.folds import Experiment, evaluate_folds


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
