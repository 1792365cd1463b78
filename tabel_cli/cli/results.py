"""The commands that show a workspace's results: `explain`, `report` and `status`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from tabel_cli.cli import options as shared

app = typer.Typer()
_LAST = "link-rows-cols"


@shared.command(app, "explain")
def explain(
    table: Annotated[str, Argument(help="The table's id.")],
    row: Annotated[int, Argument(help="The row, as in the links file.")],
    col: Annotated[str, Argument(help="The column's number from 0, or its header.")],
    as_json: shared.Json = False,
    workspace: shared.Workspace = shared.WORKSPACE,
) -> None:
    """Show one cell's candidates, and the evidence for each."""
    from tabel_cli.cli.terminal import print_json, print_table
    from tabel_cli.runner.explain import explain_cell
    from tabel_cli.runner.runs import running

    with running(workspace, _LAST) as pipeline:
        cell = explain_cell(pipeline, table, row, col)
    if as_json:
        print_json(cell)
        return
    groups = list(dict.fromkeys(group for one in cell["candidates"] for group in one["evidence"]))
    rows = (
        [one["id"], one["name"], f"{one['score']:.3f}", *(f"{one['evidence'][group]:+.1f}" for group in groups)]
        for one in cell["candidates"]
    )
    place = f" in row {cell['sheet_row']} of the spreadsheet" if cell["sheet_row"] else ""
    print_table(f"{cell['mention']!r}{place}: {cell['status']}", ["id", "entity", "score", *groups], rows, texts=2)
    print(
        "Evidence is in log-odds, against an average candidate."
        if groups
        else "This model does not explain its scores."
    )


@shared.command(app, "report")
def report(
    out: Annotated[Path, Argument(help="The HTML file.")] = Path("review.html"),
    most: Annotated[int, Option(min=1, help="The most mentions on the page.")] = 3000,
    kb_names: Annotated[
        bool, Option(help="Put the names and ids of a KB of up to 20,000 entities into the page, for searching.")
    ] = True,
    workspace: shared.Workspace = shared.WORKSPACE,
) -> None:
    """Write one HTML page on which to check and correct the links."""
    from tabel_cli.runner.exports import check_name
    from tabel_cli.runner.review import write_report
    from tabel_cli.runner.runs import Request, running

    check_name(out, endings=shared.PAGE_ENDINGS)
    with running(workspace, _LAST, Request(outputs=[out])) as pipeline:
        write_report(pipeline, out, most, kb_names)
    print(f"{out}: open it in a browser to check the links")


@shared.command(app, "status")
def show_status(as_json: shared.Json = False, workspace: shared.Workspace = shared.WORKSPACE) -> None:
    """Show each stage's done, stale, running and failed shards."""
    from tabel_cli.cli.terminal import print_json, print_table
    from tabel_cli.runner.status import STATES, status

    found = status(workspace)
    if as_json:
        print_json(found)
        return
    print(f"{found['tables']:,} table(s); KB index: {found['index'] or 'none yet'}")
    print(f"settings: {', '.join(found['settings']) or 'the defaults'}")
    print_table("", ["stage", *STATES], ([stage, *counts.values()] for stage, counts in found["stages"].items()))
    for failure in found["failures"]:
        print("{stage}, shard {shard}: {error} (log: {log})".format_map(failure))
    for note in found["notes"]:
        print(note)
