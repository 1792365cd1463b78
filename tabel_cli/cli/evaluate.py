"""`tabel evaluate`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from tabel_cli.cli import options as shared
from tabel_cli.errors import TabelError

app = typer.Typer()


@shared.command(app, "evaluate", execution=shared.execution_options)
def evaluate(
    execution: Any,
    as_json: shared.Json = False,
    stage: Annotated[
        str, Option(help="The stage whose answers count: link-rows-cols or disambiguate.")
    ] = "link-rows-cols",
    fold: Annotated[
        str | None, Option(help='Papers: train on the other topics and test on this one, or on "all".')
    ] = None,
    model: Annotated[list[Path] | None, Option(help="With --fold: a model trained without it. Repeatable.")] = None,
    gold_types: Annotated[bool, Option("--gold-types", help="With --fold: use the gold cell types.")] = False,
    gold_candidates: Annotated[
        bool, Option("--gold-candidates", help="With --fold: add the gold entity to the candidates.")
    ] = False,
    without: Annotated[
        list[str] | None, Option(help="With --fold: train without position, row, column, text or source. Repeatable.")
    ] = None,
    plot: Annotated[Path | None, Option(help="Papers: draw the threshold sweep, as .png, .svg or .pdf.")] = None,
    cta: Annotated[Path | None, Option(help="Score column types in place of links, against this gold file.")] = None,
    cpa: Annotated[Path | None, Option(help="Score column relations in place of links, likewise.")] = None,
    kb: shared.KB = None,
    workspace: shared.Workspace = shared.WORKSPACE,
) -> None:
    """Score the links against the tables' gold labels."""
    from tabel_cli.cli.terminal import print_json
    from tabel_cli.runner import evaluation
    from tabel_cli.runner.exports import check_name
    from tabel_cli.runner.runs import Request
    from tabel_cli.training.folds import Experiment

    if plot:
        check_name(plot, endings=(".png", ".svg", ".pdf"))
    request = Request(kb=shared.kb_input(kb), outputs=[plot] if plot else [], needs_kb=True)
    experiment = Experiment(stage, tuple(model or ()), gold_types, gold_candidates, tuple(without or ()))
    if not (cta or cpa):
        metrics = evaluation.evaluate(workspace, request, execution, experiment, fold)
    elif fold or plot or experiment != Experiment():
        raise TabelError("--cta and --cpa take none of the options for scoring links")
    else:
        metrics = evaluation.evaluate_columns(workspace, request, execution, cta, cpa)
    if plot:
        from tabel_cli.evaluation.plots import plot_sweep

        plot_sweep(metrics, plot)
    (print_json if as_json else _print)(metrics)


def _leaves(metrics: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in metrics.items():
        if isinstance(value, dict):
            yield from _leaves(value, f"{prefix}{name} ".replace("recall_at ", "recall@"))
        else:
            yield prefix + name, value


def _print(metrics: dict[str, Any]) -> None:
    from tabel_cli.cli.terminal import print_table

    tables = ("types", "backends", "folds", "sweep")
    print_table(
        "", ["metric", "value"], _leaves({name: value for name, value in metrics.items() if name not in tables})
    )
    for name in filter(metrics.get, tables):
        rows = metrics[name] | ({"pooled": metrics} if name == "folds" else {})
        if name == "folds":
            columns = [
                "cells",
                "typing_micro_f1",
                "source_accuracy",
                "inkb_accuracy",
                "outkb_f1",
                "inkb_hit_at_1",
                "overall_accuracy",
            ]
        else:
            columns = list(next(iter(rows.values())))
        label = {"types": "cell type", "backends": "recall@K", "folds": "fold", "sweep": "threshold"}[name]
        print_table("", [label, *columns], ([key, *(row[column] for column in columns)] for key, row in rows.items()))
