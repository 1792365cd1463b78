"""`tabel export`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument

from tabel_cli.cli import options as shared

app = typer.Typer()


@shared.command(app, "export", layout=shared.layout_options)
def export(
    out: Annotated[Path, Argument(help="A .csv, .parquet or .xlsx file.")],
    layout: Any,
    workspace: shared.Workspace = shared.WORKSPACE,
) -> None:
    """Write the results to a file."""
    from tabel_cli.runner import exports
    from tabel_cli.runner.runs import Request, running
    from tabel_cli.stages.decide import summarise

    exports.check_name(out, layout.name)
    with running(workspace, layout.stage, layout.asked_with(Request(outputs=[out]))) as pipeline:
        exports.export(pipeline, out, layout)
        print(f"{out}: {summarise(pipeline.links()).total():,} mentions")
