"""`tabel link`: every stage in one command."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from tabel_cli.cli import options as shared
from tabel_cli.cli import reading

app = typer.Typer()


@shared.command(
    app,
    "link",
    given=reading.tables,
    source=reading.kb,
    layout=shared.layout_options,
    rules=shared.rule_options,
    execution=shared.execution_options,
)
def link(
    given: Any,
    source: Any,
    layout: Any,
    rules: Any,
    execution: Any,
    out: Annotated[Path, Option("--out", "-o", help="The result: .csv, .parquet or .xlsx.")] = Path("links.csv"),
    report: Annotated[Path | None, Option(help="Also write an HTML page for checking the links.")] = None,
    decisions: shared.Decisions = None,
    threshold: shared.Threshold = None,
    k: shared.K = None,
    backend: shared.Backend = None,
    model: shared.Models = None,
    workspace: shared.Workspace = shared.WORKSPACE,
) -> None:
    """Link tables to a KB, from start to finish. No setting of an earlier command counts."""
    from tabel_cli.runner.exports import check_name, export
    from tabel_cli.runner.runs import Request, running
    from tabel_cli.stages.decide import summarise
    from tabel_cli.stages.settings import Choices

    check_name(out, layout.name)
    if report:
        check_name(report, endings=shared.PAGE_ENDINGS)
    choices, outputs = Choices(k, backend, model or (), threshold, rules=rules), [out, *([report] if report else [])]
    request = Request(given, source, choices, decisions or (), outputs=outputs, from_defaults=True)
    with running(workspace, layout.stage, layout.asked_with(request), execution) as pipeline:
        if execution.shard:
            print(f"part {execution.shard} is done; when all are, run `tabel export {out}`")
            return
        export(pipeline, out, layout)
        counts = summarise(pipeline.links())
        outcomes = "".join(f", {count:,} {status}" for status, count in counts.most_common())
        print(f"{out}: {counts.total():,} mentions{outcomes}")
        if report:
            from tabel_cli.runner.review import write_report

            write_report(pipeline, report)
            print(f"{report}: open it in a browser to check the links")
