"""Write a finished workspace's links in the layout that the user asks for."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import polars as pl

from tabel_cli.errors import TabelError
from tabel_cli.formats import inputs
from tabel_cli.kb.first_row import FirstRowTest
from tabel_cli.kb.index import Index
from tabel_cli.output import flat
from tabel_cli.output.semtab import Submission
from tabel_cli.progress import log
from tabel_cli.runner.pipeline import Pipeline
from tabel_cli.stages.decide import AMBIGUOUS, DECIDED, LINKED, as_links_file
from tabel_cli.tables import sheets
from tabel_cli.tables.inputs import TableInput

FLAT_LAYOUTS = ("links", "candidates", "semtab")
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


def check_name(out: Path, layout: str | None = None, endings: Sequence[str] = ()) -> None:
    """Refuse, before any work, a file that cannot be written."""
    if layout and layout not in LAYOUTS:
        raise TabelError(f'--layout: "{layout}" is unknown; choose from {", ".join(LAYOUTS)}')
    endings = endings or LAYOUTS[layout or "links"]
    if out.suffix.lower() not in endings or out.is_dir():
        raise TabelError(f"{out}: give a file name that ends in {' or '.join(endings)}")


def laid_out(
    frames: Iterable[pl.DataFrame], layout: str | None, index: Index, papers: bool, tables: TableInput
) -> Iterator[pl.DataFrame]:
    if layout == "semtab":
        return map(Submission(tables).answers, frames)
    if layout == "candidates":
        return (flat.candidates(links, index) for links in frames)
    return (as_links_file(links, papers) for links in frames)


def export(pipeline: Pipeline, out: Path, layout: str | None = None) -> None:
    if layout == "table" or (layout is None and out.suffix.lower() == ".xlsx"):
        files = inputs(pipeline.tables)
        if files and all(format in sheets.FORMATS for _, format in files):
            from tabel_cli.output.annotated import write_annotated

            write_annotated(files, pipeline.tables, pipeline.links, out, FirstRowTest(pipeline.linker.index))
            return
        if layout:
            raise TabelError("--layout table is for spreadsheets and other files of plain tables; use --layout links")
    frames = laid_out(pipeline.links(), layout, pipeline.linker.index, pipeline.has_papers, pipeline.tables)
    # SemTab's scorer compares table ids with those of the targets, so these stay as the user's own file has them.
    exact = ["table_id"] if layout == "semtab" and pipeline.tables.targets else []
    flat.write(out, frames, header=layout != "semtab", exact=exact)


def summarise(links: Iterable[pl.DataFrame]) -> Counter[str]:
    """Count the outcomes, and say so if they suggest a mistake."""
    counts: Counter[str] = Counter()
    for frame in links:
        counts.update(dict(frame["status"].value_counts().iter_rows()))
    if not counts:
        log.warning("no cell looks like a name; choose the columns to link with --column")
    elif counts[LINKED] <= 0.02 * counts.total() and not counts[DECIDED]:
        causes = _TIED if 2 * counts[AMBIGUOUS] > counts.total() else _UNMATCHED
        log.warning(f"{'almost nothing' if counts[LINKED] else 'nothing'} was linked. Likely causes: {causes}")
    return counts
