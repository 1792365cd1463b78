"""SemTab's answers to cell targets: numbered, ordered and prefixed as the challenge's own files are."""

from collections import Counter

import polars as pl

from tabel_cli.tables import uris
from tabel_cli.tables.inputs import TableInput
from tabel_cli.tables.readers.cell_files import CellFile, read_cell_files


class Submission:
    def __init__(self, options: TableInput) -> None:
        files = read_cell_files(options)
        self._order = files.order.split(",")
        self._prefix = _usual_prefix(files.gold) if options.id_prefix is None else options.id_prefix

    def answers(self, links: pl.DataFrame) -> pl.DataFrame:
        """SemTab counts a file's rows from 0. It takes a NIL answer for a wrong one, so those are left out."""
        entity_id, row = pl.col("entity_id"), pl.coalesce(pl.col("sheet_row") - 1, pl.col("row") + 1)
        if self._prefix is not None:
            entity_id = self._prefix + uris.bare(entity_id).str.replace_all(" ", "_")
        linked = links.drop_nulls("entity_id").with_columns(row=row, entity_id=entity_id)
        return linked.select("table_id", *self._order, "entity_id")


def _usual_prefix(gold: CellFile | None) -> str | None:
    ids = [name for labels in (gold.labels.values() if gold else ()) for one in labels for name in one.entities or ()]
    prefixes = pl.select(uris.prefix(pl.lit(pl.Series(ids, dtype=pl.String)))).to_series()
    return Counter(prefixes).most_common(1)[0][0] if ids else None
