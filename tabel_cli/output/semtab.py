"""SemTab's answers to cell targets: numbered, ordered and prefixed as the challenge's own files are."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from tabel_cli.output import flat
from tabel_cli.tables import uris
from tabel_cli.tables.inputs import TableInput
from tabel_cli.tables.readers.cell_files import CellFile, read_cell_files


def write_submission(out: Path, frames: Iterable[pl.DataFrame], options: TableInput) -> None:
    """The links have a `line`: their row as a spreadsheet numbers it, or null. SemTab counts the same rows from 0."""
    files = read_cell_files(options)
    prefix = _usual_prefix(files.gold) if options.id_prefix is None else options.id_prefix
    entity_id = pl.col("entity_id")
    if prefix is not None:
        entity_id = prefix + uris.bare(entity_id).str.replace_all(" ", "_")

    def answers() -> Iterator[pl.DataFrame]:
        for links in frames:
            links = links.drop_nulls("entity_id")  # a NIL answer would count as a wrong one
            links = links.with_columns(row=pl.coalesce(pl.col("line") - 1, pl.col("row") + 1), entity_id=entity_id)
            yield links.select("table_id", *files.order.split(","), "entity_id")

    # The scorer compares table ids with those of the targets, so these stay as the user's own file has them.
    flat.write(out, answers(), header=False, exact=["table_id"] if files.targets else [])


def _usual_prefix(gold: CellFile | None) -> str | None:
    ids = [name for labels in (gold.labels.values() if gold else ()) for one in labels for name in one.entities or ()]
    prefixes = pl.select(uris.prefix(pl.lit(pl.Series(ids, dtype=pl.String)))).to_series()
    return Counter(prefixes).most_common(1)[0][0] if ids else None
