"""SemTab's answers to its targets: numbered, ordered and prefixed as the challenge's own files are."""

from collections import Counter
from pathlib import Path

import polars as pl

from tabel_cli.progress import log
from tabel_cli.tables import uris
from tabel_cli.tables.inputs import TableInput
from tabel_cli.tables.readers.cell_files import CellFile, read_cell_files
from tabel_cli.tables.readers.column_files import COLUMN, PAIR, read_column_file
from tabel_cli.tables.shard import CELL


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
        linked = linked.unique(CELL, keep="first", maintain_order=True)  # two answers for a split cell are refused
        return linked.select("table_id", *self._order, "entity_id")


def column_answers(found: pl.DataFrame, targets: Path | None) -> pl.DataFrame:
    """Of column types or relations, those that are asked for: other answers would lower SemTab's precision."""
    if targets is None:
        return found
    wanted = read_column_file(targets, PAIR if "subject_col" in found.columns else COLUMN).drop("answers")
    answers = wanted.join(found, on=wanted.columns, maintain_order="left")
    if len(answers) < len(wanted):
        log.warning(f"{targets}: {len(wanted) - len(answers):,} of its {len(wanted):,} targets have no answer")
    return answers


def _usual_prefix(gold: CellFile | None) -> str | None:
    ids = [name for labels in (gold.labels.values() if gold else ()) for one in labels for name in one.entities or ()]
    prefixes = pl.select(uris.prefix(pl.lit(pl.Series(ids, dtype=pl.String)))).to_series()
    return Counter(prefixes).most_common(1)[0][0] if ids else None
