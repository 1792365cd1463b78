"""Read one table, cluster its rows, and write it back. This needs no workspace."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from tabel_cli.duplicates import Deduping, clusters_of
from tabel_cli.errors import TabelError
from tabel_cli.formats import inputs
from tabel_cli.kernels import Array
from tabel_cli.output import flat
from tabel_cli.output.annotated import write_annotated
from tabel_cli.runner.exports import check_name
from tabel_cli.runner.guard import refuse_inputs
from tabel_cli.stages.ingest import ingest, rereadable_tables
from tabel_cli.tables import sheets
from tabel_cli.tables.added import WHOLE_ROW, frames_as_read, with_added
from tabel_cli.tables.inputs import TableInput, printable
from tabel_cli.tables.shard import Shard, frame_of, records


def read_table(options: TableInput) -> tuple[str, pl.DataFrame]:
    """Its id, and its cells."""
    files, place = inputs(options), printable(options.paths[0])
    if any(format not in sheets.FORMATS for _, format in files):
        raise TabelError(f"{place}: dedupe takes a spreadsheet or another file with one plain table")
    shards = (Shard({"ingest": frame_of("ingest", records(documents)["ingest"])}) for documents in ingest(options))
    tables = frames_as_read(shards)
    if len(tables) != 1:
        raise TabelError(f"{place}: dedupe takes one table, and here are {len(tables)}; choose a sheet with --sheet")
    [(table_id, table)] = tables.items()
    return table_id, pl.read_parquet(files[0][0]) if files[0][1] == "parquet" else table  # with its types


def as_added(table_id: str, clusters: Array) -> pl.DataFrame:
    rows = pl.DataFrame({"row": np.arange(len(clusters), dtype=np.int32), "cluster": clusters})
    return rows.select(pl.lit(table_id).alias("table_id"), "row", pl.lit(WHOLE_ROW).alias("col"), "cluster")


def dedupe_file(options: TableInput, out: Path, deduping: Deduping) -> Array:
    """Returns the size of each cluster."""
    check_name(out)
    refuse_inputs([out], options.paths)
    with tempfile.TemporaryDirectory(prefix="tabel-") as scratch:
        options = rereadable_tables(options, Path(scratch))
        table_id, table = read_table(options)
        clusters = clusters_of(table, options.columns, printable(options.paths[0]), deduping)
        added, files = as_added(table_id, clusters), inputs(options)
        if "parquet" in (out.suffix.lower()[1:], files[0][1]):
            flat.write(out, iter([with_added(None, table, added)]))
        else:
            write_annotated(files, options, lambda: iter([added]), out, always=[WHOLE_ROW])
    return np.bincount(clusters)
