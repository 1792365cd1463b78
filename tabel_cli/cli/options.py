"""Options that several commands share, alone or in groups."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from tabel_cli.cli import reading

if TYPE_CHECKING:
    from tabel_cli.runner.executors import Execution
    from tabel_cli.runner.exports import Layout

WORKSPACE = Path("tabel-work")
PAGE_ENDINGS = (".html", ".htm")
Workspace = Annotated[
    Path, Option("--workspace", "-w", envvar="TABEL_WORKSPACE", help="The folder for shards and settings.")
]
KB = reading.KB
K = Annotated[int | None, Option("--k", help="Candidates for each mention.  [default: 50]")]
Backend = Annotated[
    str | None, Option(help="bm25f, dense, sources, context or elasticsearch, joined by + to take turns; or default.")
]
Model = Annotated[str | None, Option(help='A folder from `tabel train`, or "builtin".')]
Models = Annotated[list[str] | None, Option("--model", help='A folder from `tabel train`, or "builtin". Repeatable.')]
Threshold = Annotated[float | None, Option(help="The least score that links.  [default: the model's own]")]
Decisions = Annotated[
    list[Path] | None, Option(help="A file of your own answers, kept for later runs on this KB. Repeatable.")
]
_LAYOUTS = (
    "links, table (yours, with links added), candidates, new-entities (the NIL mentions, as KB rows), column-types, "
    "column-relations, results (a paper's numbers), semtab, semtab-cta or semtab-cpa."
    "  [default: table for .xlsx, else links]"
)
Json = Annotated[bool, Option("--json", help="Print JSON.")]


def command(
    app: typer.Typer, name: str, **groups: Callable[..., Any]
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Register a command. Each group's options replace the parameter of its name, which gets the group's result."""

    def register(function: Callable[..., None]) -> Callable[..., None]:
        members = {group: inspect.signature(make).parameters for group, make in groups.items()}
        own = [one for one in inspect.signature(function).parameters.values() if one.name not in groups]

        @wraps(function)
        def run(**values: Any) -> None:
            from tabel_cli.cli.terminal import attached

            with attached():
                made = {
                    group: groups[group](**{key: values.pop(key) for key in keys}) for group, keys in members.items()
                }
                function(**values, **made)

        parameters = [*own, *(one for keys in members.values() for one in keys.values())]
        run.__signature__ = inspect.Signature([one.replace(kind=one.KEYWORD_ONLY) for one in parameters])  # type: ignore[attr-defined]
        run.__annotations__ = {one.name: one.annotation for one in parameters}
        return app.command(name)(run)

    return register


def execution_options(
    workers: Annotated[int, Option(help="Local processes, which share the cores.")] = 1,
    shard: Annotated[str | None, Option(metavar="I/N", help="Do only part I of N, counted from 0.")] = None,
    device: Annotated[str, Option(help="For transformer models: auto, cpu or cuda.")] = "auto",
    executor: Annotated[str, Option(help="local or slurm.")] = "local",
    partition: Annotated[str | None, Option(help="Slurm: the partition.")] = None,
    account: Annotated[str | None, Option(help="Slurm: the account.")] = None,
    cpus: Annotated[int, Option(help="Slurm: cores for each task.")] = 2,
    gpus: Annotated[int, Option(help="Slurm: GPUs for each task.")] = 0,
    memory_gb: Annotated[float | None, Option(help="Slurm: memory for each task.")] = None,
    minutes: Annotated[int, Option(help="Slurm: the time limit of each task.")] = 120,
    parallelism: Annotated[int, Option(help="Slurm: the most tasks running at once.")] = 64,
) -> "Execution":
    given = dict(locals())
    from tabel_cli.runner.executors import Execution

    return Execution(**given)


def layout_options(
    layout: Annotated[str | None, Option(help=_LAYOUTS)] = None,
    add: Annotated[list[str] | None, Option(metavar="COLUMN", help="A KB column to bring along. Repeatable.")] = None,
    evidence: Annotated[bool, Option("--evidence", help="With candidates: add what `explain` shows.")] = False,
    column_targets: Annotated[Path | None, Option(help="A SemTab file of the columns or pairs to answer for.")] = None,
) -> "Layout":
    from tabel_cli.runner.exports import Layout

    return Layout(layout, tuple(add or ()), evidence, column_targets)


def rule_options(
    must_match: Annotated[
        list[str] | None, Option(metavar="COLUMN[=KB_COLUMN]", help="No link where the two disagree. Repeatable.")
    ] = None,
    column_type: Annotated[
        list[str] | None, Option(metavar="COLUMN=TYPE", help="Link a column only to this type. Repeatable.")
    ] = None,
    one_to_one: Annotated[bool, Option("--one-to-one", help="Link no entity twice in a column.")] = False,
    split: Annotated[str | None, Option(metavar="TEXT", help='Link each part of a cell, between ";", say.')] = None,
) -> dict[str, Any]:
    from tabel_cli.arguments import rules

    return rules(must_match, column_type, one_to_one, split)


def kb_input(paths: list[Path] | None) -> Any:
    from tabel_cli.kb.inputs import KBInput

    return KBInput(tuple(paths)) if paths else None
