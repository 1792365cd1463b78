"""`tabel dedupe`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from tabel_cli.cli import options as shared
from tabel_cli.cli import reading

app = typer.Typer()


@shared.command(app, "dedupe")
def dedupe(
    file: Annotated[Path, Argument(help="A file with one table.", show_default=False)],
    column: Annotated[
        list[str] | None, Option(help='The column of names; A+B for a name in two.  [default: "name"]')
    ] = None,
    out: Annotated[Path, Option("--out", "-o", help="The result: .csv, .parquet or .xlsx.")] = Path("clusters.csv"),
    threshold: Annotated[float, Option(help="The mean score above which groups merge.")] = 0.5,
    ignore: Annotated[
        list[str] | None, Option(help="A column that is no evidence, such as a date. Repeatable.")
    ] = None,
    model: shared.Models = None,
    format: Annotated[str | None, Option(help="The table's format.  [default: recognised]")] = None,
    encoding: reading.Encoding = "utf-8",
    separator: reading.Separator = None,
    header_row: reading.HeaderRow = None,
    sheet: reading.Sheets = None,
) -> None:
    """Find the rows that are the same entity, and give them the same `cluster`."""
    from tabel_cli.duplicates import Deduping
    from tabel_cli.runner.dedupe import dedupe_file
    from tabel_cli.tables.inputs import TableInput

    given = TableInput((file,), format, encoding, separator, header_row, tuple(sheet or ()), tuple(column or ["name"]))
    sizes = dedupe_file(given, out, Deduping(threshold, tuple(ignore or ()), model or ()))
    print(f"{out}: {sizes.sum():,} rows in {len(sizes):,} clusters, {(sizes > 1).sum():,} of them with duplicates")
