"""The entry points for Python."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from tabel_cli import arguments
from tabel_cli.errors import TabelError
from tabel_cli.kb.store import current_index, names_an_index
from tabel_cli.linker import Linker
from tabel_cli.runner import exports
from tabel_cli.runner.executors import Execution
from tabel_cli.runner.runs import Request, running
from tabel_cli.stages.order import LAST
from tabel_cli.stages.settings import Choices
from tabel_cli.tables.inputs import TableInput

PathLike = str | os.PathLike[str]


def link(
    tables: Any,
    kb: Any,
    *,
    layout: str = "links",
    k: int | None = None,
    backend: str | None = None,
    models: PathLike | Sequence[PathLike] = (),
    threshold: float | None = None,
    decisions: Any = (),
    workspace: PathLike | None = None,
    workers: int = 1,
    device: str = "auto",
    **reading: Any,
) -> pl.DataFrame:
    """Link `tables` to `kb`, and return the rows of the links file, or of another `layout`.

    Each of the two is a path, a polars, pandas or Arrow frame, or a list of these. `tables` may also be a dict from
    table ids to frames. `reading` takes the options for reading either, such as `columns` or `name_column`. Without a
    `workspace`, nothing is kept.
    """
    if layout not in exports.FLAT_LAYOUTS:
        raise TabelError(f'layout: "{layout}" cannot be returned; choose from {", ".join(exports.FLAT_LAYOUTS)}')
    execution = Execution(workers=workers, device=device)
    settings: dict[str, Any] = {"k": k, "backend": backend, "models": arguments.several(models), "threshold": threshold}
    table_options, kb_options = arguments.split_options(reading)
    if workspace is None and workers == 1:
        linker = Linker(kb, decisions=decisions, device=device, **settings, **reading)
        links, papers = linker.links_with_candidates(tables)
        exports.summarise([links])
        return next(exports.laid_out([links], layout, linker.index, papers, TableInput(**table_options)))
    files, frames = arguments.table_input(tables, table_options)
    with tempfile.TemporaryDirectory(prefix="tabel-", ignore_cleanup_errors=True) as scratch:
        source, given = arguments.kb_input(kb, kb_options, Path(scratch)), arguments.several(decisions)
        request = Request(files, source, Choices(**settings), given, frames, from_defaults=True, wait=True)
        with running(Path(workspace or Path(scratch, "work")), LAST, request, execution) as pipeline:
            links = pl.concat(pipeline.links())
            exports.summarise([links])
            return next(exports.laid_out([links], layout, pipeline.linker.index, pipeline.has_papers, pipeline.tables))


def index(kb: Any, out: PathLike, **reading: Any) -> Path:
    """Build a reusable index in `out`. `reading` takes the options of `tabel index`, such as `name_column`."""
    with tempfile.TemporaryDirectory(prefix="tabel-") as scratch:
        source = arguments.kb_input(kb, arguments.kb_options(reading), Path(scratch))
        if names_an_index(source):
            raise TabelError(f"{source.paths[0]} is already an index; give the KB's own files")
        current_index(source, Path(out).resolve())
    return Path(out)
