"""`tabel decisions`."""

from typing import Annotated

import typer
from typer import Option

from tabel_cli.cli import options as shared
from tabel_cli.errors import TabelError

app = typer.Typer()


@shared.command(app, "decisions")
def decisions(
    withdraw: Annotated[
        list[str] | None, Option(metavar="TEXT", help="Withdraw the decisions for this text. Repeatable.")
    ] = None,
    withdraw_number: Annotated[
        list[int] | None, Option(metavar="N", help="Withdraw the decision with this number in the list. Repeatable.")
    ] = None,
    withdraw_all: Annotated[bool, Option("--withdraw-all", help="Withdraw all decisions for this KB.")] = False,
    undo: Annotated[bool, Option("--undo", help="Undo the last change to the decisions.")] = False,
    redo: Annotated[bool, Option("--redo", help="Redo the last undone change.")] = False,
    all_kbs: Annotated[bool, Option("--all-kbs", help="List those for other KBs too.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print a decisions file.")] = False,
    workspace: shared.Workspace = shared.WORKSPACE,
) -> None:
    """List or withdraw the decisions for the workspace's KB."""
    from tabel_cli.cli.terminal import print_json, print_table
    from tabel_cli.kb.store import open_index
    from tabel_cli.progress import log
    from tabel_cli.runner.decisions import listed, selected
    from tabel_cli.runner.runs import decisions_of
    from tabel_cli.runner.workspace import Workspace
    from tabel_cli.stages.stage import NO_KB

    withdraws = bool(withdraw or withdraw_number or withdraw_all)
    if withdraws + undo + redo + all_kbs > 1:
        raise TabelError("withdrawing, --undo, --redo and --all-kbs each need a command of their own")
    opened = Workspace.existing(workspace)
    store = decisions_of(opened)
    if all_kbs:
        lines = [line | {"kb": kb} for kb, history in store.histories() for line in listed(history.current())]
    elif not opened.index:
        raise TabelError(NO_KB)
    else:
        index = open_index(opened.index)
        history = store.history(index)
        if withdraws:
            current = history.current()
            gone = current if withdraw_all else selected(current, withdraw or [], withdraw_number or [])
            history.withdraw(gone)
            log.info(f"withdrew {len(gone):,} decision(s); `tabel decisions --undo` brings them back")
        elif (undo and not history.undo()) or (redo and not history.redo()):
            raise TabelError(f"there is no change to {'undo' if undo else 'redo'}")
        lines = listed(history.current(), index)
    if as_json:
        print_json(lines)
    elif lines:
        rows = ([at, *(line | {"entity_id": line["entity_id"] or "NIL"}).values()] for at, line in enumerate(lines, 1))
        print_table("", ["number", *lines[0]], rows, texts=len(lines[0]) + 1)
    else:
        print("no decisions")
