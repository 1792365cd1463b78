"""The `tabel` command. Each command imports what it needs only when it runs, so that `--help` is quick."""

import atexit
import gc
import sys
from typing import Annotated

import typer

from tabel_cli import __version__
from tabel_cli.cli import decisions, dedupe, evaluate, export, fetch, link, results, serve, stages, train
from tabel_cli.errors import TabelError

app = typer.Typer(
    help="Link the cells of tables to the entities of a knowledge base (KB).",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in (link, dedupe, stages, evaluate, export, results, serve, decisions, train, fetch):
    app.add_typer(module.app)


def _version(asked: bool) -> None:
    if asked:
        print(f"tabel {__version__}")
        raise typer.Exit


@app.callback()
def _start(
    version: Annotated[bool, typer.Option("--version", callback=_version, help="Show the version.")] = False,
) -> None:
    pass


def main() -> None:
    gc.set_threshold(100_000)  # imports and readers make many small objects, and hardly any cycles
    atexit.register(gc.freeze)  # nor is there need to look for cycles on the way out
    try:
        app()
    except (TabelError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(1)
