"""`tabel fetch`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from tabel_cli.cli import options as shared

app = typer.Typer()


@shared.command(app, "fetch")
def fetch(
    name: Annotated[str, Argument(help="pwc (Papers with Code), blink (Wikipedia) or wikidata.")],
    out: Annotated[Path | None, Option("--out", "-o", help="The folder.  [default: NAME]")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only state the files and their size.")] = False,
    mirror: Annotated[str | None, Option(metavar="URL", help="A server with the same paths as the publisher.")] = None,
) -> None:
    """Download a public KB. If it is interrupted, the same command goes on from there."""
    from rich.filesize import decimal

    from tabel_cli.kb import public

    folder = out or Path(name)
    files = public.files_of(name, folder, mirror)
    for file in files:
        print(f"{file.url}: {decimal(file.size)}{'' if file.checksum else ', with no published checksum'}")
    size, left = sum(file.size for file in files), sum(file.left(folder) for file in files)
    print(f"{name}: {decimal(size)} in all, {decimal(left)} to download", flush=True)
    if not dry_run:
        public.fetch(files, folder)
        print(f"{folder}: ready for `tabel index {folder}`")
