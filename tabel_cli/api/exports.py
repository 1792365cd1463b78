"""Write a finished workspace's links in the layout that the user asks for."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from tabel_cli.api.pipeline import Pipeline
from tabel_cli.errors import TabelError
from tabel_cli.formats import inputs
from tabel_cli.output import flat
from tabel_cli.progress import log
from tabel_cli.stages.link_rows_cols import AMBIGUOUS, DECIDED, LINKED, NO_MENTION
from tabel_cli.tables import sheets

LAYOUTS = {
    "links": (".csv", ".parquet", ".xlsx"),
    "table": (".csv", ".xlsx"),
    "candidates": (".csv", ".parquet", ".xlsx"),
    "semtab": (".csv",),
}
_TIED = "the KB has each entity more than once, or the table has no column that tells its namesakes apart"
_UNMATCHED = (
    "the KB is from another domain or language; its names are in another column (--name-column); or the wrong columns "
    "were linked (--column)"
)


def check_output(out: Path, read: Sequence[Path], layout: str | None = None, endings: Sequence[str] = ()) -> None:
    """Refuse, before any work, a file that cannot be written or that is one of those `read`."""
    if layout and layout not in LAYOUTS:
        raise TabelError(f'--layout: "{layout}" is unknown; choose from {", ".join(LAYOUTS)}')
    endings = endings or LAYOUTS[layout or "links"]
    if out.suffix.lower() not in endings or out.is_dir():
        raise TabelError(f"{out}: give a file name that ends in {' or '.join(endings)}")
    for path in filter(Path.exists, read):
        if out.exists() and out.samefile(path):
            raise TabelError(f"{out} is an input, and would be overwritten; choose another name")
        if out.resolve().is_relative_to(path.resolve()):
            raise TabelError(
                f"{out} is inside the input folder {path}, and would be read as input; choose another place"
            )


def files_read(pipeline: Pipeline) -> list[Path]:
    settings = pipeline.settings
    return [
        *settings.tables.files,
        *settings.kb.paths,
        *(pipeline.root / name for name in ("ingest", "link-rows-cols")),
    ]


def _mentions(pipeline: Pipeline) -> Iterator[pl.DataFrame]:
    return (frame.filter(pl.col("status") != NO_MENTION) for frame in pipeline.frames("link-rows-cols"))


def link_frames(pipeline: Pipeline) -> Iterator[pl.DataFrame]:
    papers = any(info.papers for info in pipeline.shards)
    return (
        frame.drop("candidates", "scores", *(() if papers else ("cell_type", "source")))
        for frame in _mentions(pipeline)
    )


def export(pipeline: Pipeline, out: Path, layout: str | None = None) -> None:
    check_output(out, files_read(pipeline), layout)
    options = pipeline.settings.tables
    if layout == "table" or (layout is None and out.suffix.lower() == ".xlsx"):
        files = list(inputs(options))
        if all(format in sheets.FORMATS for _, format in files):
            from tabel_cli.output.annotated import write_annotated

            write_annotated(files, options, lambda: _mentions(pipeline), out)
            return
        if layout:
            raise TabelError("--layout table is for spreadsheets and other plain tables; use --layout links")
    if layout == "candidates":
        flat.write(out, (flat.candidates(frame, pipeline.chain.index) for frame in _mentions(pipeline)))
    elif layout == "semtab":
        flat.write(out, map(flat.semtab, _mentions(pipeline)), header=False)
    else:
        flat.write(out, link_frames(pipeline))


def summarise(pipeline: Pipeline) -> Counter[str]:
    """Count the outcomes, and say so if they suggest a mistake."""
    counts: Counter[str] = Counter()
    for frame in _mentions(pipeline):
        counts.update(dict(frame["status"].value_counts().iter_rows()))
    if not counts:
        log.warning("no cell looks like a name; choose the columns to link with --column")
    elif counts[LINKED] <= 0.02 * counts.total() and not counts[DECIDED]:
        causes = _TIED if 2 * counts[AMBIGUOUS] > counts.total() else _UNMATCHED
        log.warning(f"{'almost nothing' if counts[LINKED] else 'nothing'} was linked. Likely causes: {causes}")
    return counts
