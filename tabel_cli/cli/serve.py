"""`tabel serve`."""

import sys
from typing import Annotated, Any

import typer
from typer import Option

from tabel_cli.cli import options as shared
from tabel_cli.cli import reading

app = typer.Typer()


@shared.command(app, "serve", source=reading.kb)
def serve(
    source: Any,
    port: Annotated[int | None, Option(min=0, max=65535, help="[default: the first free one from 8765]")] = None,
    host: Annotated[str, Option(help="The address to listen on. Any but loopback gets a token.")] = "127.0.0.1",
    token: Annotated[
        str | None, Option(envvar="TABEL_TOKEN", help="The secret that every path must start with.")
    ] = None,
    allow_origin: Annotated[
        list[str] | None, Option(help="A site that may call /reconcile, besides those on loopback. Repeatable.")
    ] = None,
    browser: Annotated[bool, Option(help="Open the page, if this runs in a terminal.")] = True,
    device: Annotated[str, Option(help="For transformer models: auto, cpu or cuda.")] = "auto",
    workspace: shared.Workspace = shared.WORKSPACE,
) -> None:
    """Review the links in a browser, and let OpenRefine reconcile against the KB."""
    import logging
    from contextlib import suppress

    from tabel_cli.progress import log
    from tabel_cli.service.app import address, listen, server_of
    from tabel_cli.service.guard import Access
    from tabel_cli.service.served import Served

    access = Access.of(host, token, allow_origin or ())
    with listen(host, port) as listener:
        served, url = Served(workspace, source, device), address(listener, access)
        lines = [f"review: {url}"] if served.review else []
        print(*lines, f"reconcile: {url}reconcile", "Ctrl+C stops the server.", sep="\n", flush=True)
        if browser and served.review and sys.stdout.isatty():
            typer.launch(url)
        served.warm_up()
        log.setLevel(logging.WARNING)  # or each request would print a run's notes
        with suppress(KeyboardInterrupt):
            server_of(served, access).run([listener])
