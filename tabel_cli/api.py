"""The entry points for Python."""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from tabel_cli import arguments
from tabel_cli.errors import TabelError
from tabel_cli.kb.columns import added_columns
from tabel_cli.kb.store import current_index, names_an_index
from tabel_cli.linker import Linker
from tabel_cli.runner import exports
from tabel_cli.runner.executors import Execution
from tabel_cli.runner.runs import Request, running
from tabel_cli.stages.decide import summarise
from tabel_cli.stages.ingest import rereadable_tables
from tabel_cli.stages.settings import Choices
from tabel_cli.tables.added import by_cell, with_added

PathLike = str | os.PathLike[str]
_RULES = ("must_match", "column_types", "one_to_one", "split")


@contextmanager
def _requested(
    tables: Any,
    kb: Any,
    workspace: PathLike | None,
    *,
    k: int | None = None,
    backend: str | None = None,
    models: PathLike | Sequence[PathLike] = (),
    threshold: float | None = None,
    decisions: Any = (),
    **reading: Any,
) -> Iterator[tuple[Path, Request]]:
    """A workspace, which is a temporary one unless it is given, and what to run in it."""
    rules = arguments.rules(**{name: reading.pop(name) for name in _RULES if name in reading})
    choices = Choices(k, backend, arguments.several(models), threshold, rules=rules)
    table_options, kb_options = arguments.split_options(reading)
    files, frames = arguments.table_input(tables, table_options)
    with tempfile.TemporaryDirectory(prefix="tabel-", ignore_cleanup_errors=True) as scratch:
        source, given = arguments.kb_input(kb, kb_options, Path(scratch)), arguments.several(decisions)
        request = Request(files, source, choices, given, frames, from_defaults=True, wait=True)
        yield Path(workspace or Path(scratch, "work")), request


def link(
    tables: Any,
    kb: Any,
    *,
    layout: str = "links",
    add: str | Sequence[str] = (),
    evidence: bool = False,
    column_targets: PathLike | None = None,
    workspace: PathLike | None = None,
    workers: int = 1,
    device: str = "auto",
    **options: Any,
) -> Any:
    """Link `tables` to `kb`, and return the rows of the links file, or of another `layout`.

    Each of the two is a path, a polars, pandas or Arrow frame, or a list of these. `tables` may also be a dict from
    table ids to frames. The other `options` are those of a `Linker`. Without a `workspace`, nothing is kept.
    """
    wanted = exports.Layout(layout, arguments.several(add), evidence, Path(column_targets) if column_targets else None)
    execution = Execution(workers=workers, device=device)
    if workspace is None and workers == 1 and layout in ("links", "table"):
        return Linker(kb, add=add, device=device, **options).link(tables, layout=layout)
    with (
        _requested(tables, kb, workspace, **options) as (root, request),
        running(root, wanted.stage, wanted.asked_with(request), execution) as pipeline,
    ):
        summarise(pipeline.links())
        if layout != "table":
            return pl.concat(exports.laid_out(pipeline, wanted))
        added = added_columns(wanted.add, pipeline.linker.index)
        cells = by_cell(pl.concat(pipeline.links(added)), pipeline.settings.split, added)
        return arguments.with_columns_added(tables, pipeline.all_shards(), cells)


def dedupe(
    table: Any, columns: Any = "name", *, threshold: float = 0.5, ignore: Any = (), models: Any = (), **reading: Any
) -> Any:
    """The table with a `cluster` column, which is the same for rows of the same entity. A pandas frame stays one.

    `table` is a path or a data frame, and `columns` hold the name. The others are evidence, but for those to `ignore`.
    """
    from tabel_cli.duplicates import Deduping, clusters_of
    from tabel_cli.runner.dedupe import as_added, read_table

    options, frames = arguments.table_input(table, arguments.table_options({"columns": columns} | reading))
    if len(options.paths) + len(frames) > 1:
        raise TabelError("dedupe takes one table")
    with tempfile.TemporaryDirectory(prefix="tabel-") as scratch:
        place, frame = frames.popitem() if frames else read_table(rereadable_tables(options, Path(scratch)))
    deduping = Deduping(threshold, tuple(map(str, arguments.several(ignore))), models)
    clusters = clusters_of(frame, options.columns, place, deduping)
    return with_added(table, frame, as_added(place, clusters))


def evaluate(
    tables: Any,
    kb: Any,
    *,
    fold: str | None = None,
    cta: PathLike | None = None,
    cpa: PathLike | None = None,
    workspace: PathLike | None = None,
    workers: int = 1,
    device: str = "auto",
    **options: Any,
) -> dict[str, Any]:
    """The metrics of `tabel evaluate --json`. The labels are in the tables or in the file `gold`."""
    from tabel_cli.runner import evaluation
    from tabel_cli.training.folds import Experiment

    execution = Execution(workers=workers, device=device)
    with _requested(tables, kb, workspace, **options) as (root, request):
        if cta or cpa:
            return evaluation.evaluate_columns(
                root, request, execution, *(Path(one) if one else None for one in (cta, cpa))
            )
        return evaluation.evaluate(root, request, execution, Experiment(), fold)


def train(
    tables: Any,
    kb: Any,
    out: PathLike,
    *,
    model: str = "builtin",
    training: Mapping[str, Any] | None = None,
    fold: str | None = None,
    workspace: PathLike | None = None,
    device: str = "auto",
    **options: Any,
) -> Path:
    """Train a model in the folder `out`, on labels and decisions. `training` has the options of `tabel train`."""
    from tabel_cli.models.options import Training
    from tabel_cli.runner.training import train as train_in

    with _requested(tables, kb, workspace, **options) as (root, request):
        train_in(root, model, Path(out), Training(**training or {}), fold, request, Execution(device=device))
    return Path(out)


def index(kb: Any, out: PathLike, **reading: Any) -> Path:
    """Build a reusable index in `out`. `reading` takes the options of `tabel index`, such as `name_column`."""
    with tempfile.TemporaryDirectory(prefix="tabel-") as scratch:
        source = arguments.kb_input(kb, arguments.kb_options(reading), Path(scratch))
        if names_an_index(source):
            raise TabelError(f"{source.paths[0]} is already an index; give the KB's own files")
        current_index(source, Path(out).resolve())
    return Path(out)
