"""`tabel_cli.link` and `tabel_cli.index`."""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from tabel_cli.api.exports import link_frames, summarise
from tabel_cli.api.runs import Changes, build_index, running
from tabel_cli.errors import TabelError
from tabel_cli.files import atomic
from tabel_cli.kb.inputs import KBInput
from tabel_cli.runner.executors import Execution
from tabel_cli.tables.inputs import TableInput

PathLike = str | os.PathLike[str]


def link(
    tables: Any,
    kb: Any,
    *,
    columns: str | Sequence[str] = (),
    id_column: str | None = None,
    name_column: str | None = None,
    alias_columns: str | Sequence[str] = (),
    k: int | None = None,
    backend: str | None = None,
    models: PathLike | Sequence[PathLike] = (),
    threshold: float | None = None,
    decisions: PathLike | Sequence[PathLike] = (),
    workspace: PathLike | None = None,
    workers: int = 1,
    device: str = "auto",
    **reading: Any,
) -> pl.DataFrame:
    """Link `tables` to `kb`, and return the links file's rows.

    Each of the two is a path, a polars, pandas or Arrow frame, or a list of these. `tables` may also be a dict from
    table ids to frames. `reading` takes `format`, `encoding`, `separator`, `header_row` and `shard_size`. Without a
    `workspace`, the work is done in a temporary folder.
    """
    with tempfile.TemporaryDirectory(prefix="tabel-") as scratch:
        root = Path(workspace or scratch)
        changes = Changes(
            tables=TableInput(tuple(_paths(tables, root / "frames", "table")), columns=_several(columns), **reading),
            kb=KBInput(
                tuple(_paths(kb, root / "frames" / "kb", "kb")),
                id_column=id_column,
                name_column=name_column,
                alias_columns=_several(alias_columns),
            ),
            k=k,
            backend=backend,
            models=_several(models),
            threshold=threshold,
            decisions=list(map(Path, _several(decisions))),
        )
        with running(root, "link-rows-cols", changes, Execution(workers=workers, device=device)) as pipeline:
            summarise(pipeline)
            return pl.concat(link_frames(pipeline))


def index(kb: Any, out: PathLike, **reading: Any) -> Path:
    """Build a reusable index in `out`. `reading` takes the options of `tabel index`, such as `name_column`."""
    with tempfile.TemporaryDirectory(prefix="tabel-") as scratch:
        options = {
            name: _several(value) if name in ("alias_columns", "types") else value for name, value in reading.items()
        }
        build_index(Path(scratch), KBInput(tuple(_paths(kb, Path(scratch, "frames"), "kb")), **options), Path(out))  # type: ignore[arg-type]
    return Path(out)


def _several(value: Any) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, list | tuple) else (value,)


def _paths(given: Any, folder: Path, name: str) -> Iterator[Path]:
    """Frames are written as Parquet files, so that they are read, fingerprinted and resumed like any input."""
    if not isinstance(given, Mapping):
        items = _several(given)
        given = {name if len(items) == 1 else f"{name}-{at}": item for at, item in enumerate(items)}
    for key, item in given.items():
        if isinstance(item, str | os.PathLike):
            yield Path(item)
            continue
        if Path(str(key)).name != str(key):
            raise TabelError(f'the table id "{key}" may not hold a slash')
        with atomic(folder / f"{key}.parquet") as partial:
            _frame(item).write_parquet(partial)
        yield folder / f"{key}.parquet"


def _frame(given: Any) -> pl.DataFrame:
    if isinstance(given, pl.LazyFrame):
        return given.collect()
    if hasattr(given, "select_dtypes"):  # pandas, whose object columns may mix numbers and text
        mixed = [name for name, dtype in given.dtypes.items() if dtype == "object"]
        texts = {
            name: given[name].map(lambda cell: cell if isinstance(cell, list) else str(cell), na_action="ignore")
            for name in mixed
        }
        given = given.copy()
        for name, column in texts.items():
            given[name] = column
        return pl.from_pandas(given.rename(columns=str))
    try:
        return pl.DataFrame(given)
    except TypeError as error:
        raise TabelError(f"expected a path or a data frame, not {type(given).__name__}") from error
