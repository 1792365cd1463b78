"""`tabel link`: every stage in one command."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from tabel_cli.cli import options as shared
from tabel_cli.cli import reading

app = typer.Typer()


@shared.command(app, "link", given=reading.tables, source=reading.kb, execution=shared.execution_options)
def link(
    given: Any,
    source: Any,
    execution: Any,
    out: Annotated[Path, Option("--out", "-o", help="The result: .csv, .parquet or .xlsx.")] = Path("links.csv"),
    layout: shared.Layout = None,
    report: Annotated[Path | None, Option(help="Also write an HTML page for checking the links.")] = None,
    decisions: shared.Decisions = None,
    threshold: shared.Threshold = None,
    k: shared.K = None,
    backend: shared.Backend = None,
    model: shared.Models = None,
    workspace: shared.Workspace = shared.WORKSPACE,
) -> None:
    """Link tables to a KB, from start to finish."""
    from tabel_cli.api.exports import check_output, export, summarise
    from tabel_cli.api.runs import Changes, running

    read = [*given.files, *(source.paths if source else ()), *(decisions or ())]
    check_output(out, read, layout)
    if report:
        check_output(report, read, endings=(".html", ".htm"))
    changes = Changes(given, source, k, backend, model or (), threshold=threshold, decisions=decisions or ())
    with running(workspace, "link-rows-cols", changes, execution) as pipeline:
        if execution.shard:
            print(f"part {execution.shard} is done; when all are, run `tabel export {out}`")
            return
        export(pipeline, out, layout)
        counts = summarise(pipeline)
        outcomes = "".join(f", {count:,} {status}" for status, count in counts.most_common())
        print(f"{out}: {counts.total():,} mentions{outcomes}")
        if report:
            from tabel_cli.api.review import write_report

            write_report(pipeline, report)
            print(f"{report}: open it in a browser to check the links")
