"""A finished workspace's results, in the layout that the user asks for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from tabel_cli.errors import TabelError
from tabel_cli.formats import inputs
from tabel_cli.kb.columns import added_columns
from tabel_cli.kb.first_row import FirstRowTest
from tabel_cli.output import flat
from tabel_cli.output.semtab import Submission, column_answers
from tabel_cli.progress import log
from tabel_cli.runner.explain import evidence
from tabel_cli.runner.pipeline import Pipeline
from tabel_cli.runner.runs import Request
from tabel_cli.stages import annotate_columns
from tabel_cli.stages.decide import as_links_file, mentions_only
from tabel_cli.stages.order import COLUMNS, LAST
from tabel_cli.tables import sheets
from tabel_cli.tables.added import by_cell
from tabel_cli.tables.shard import Shard

_ANY = (".csv", ".parquet", ".xlsx")
LAYOUTS = {
    "links": _ANY,
    "table": (".csv", ".xlsx"),
    "candidates": _ANY,
    "results": _ANY,
    "new-entities": _ANY,
    "column-types": _ANY,
    "column-relations": _ANY,
    "semtab": (".csv",),
    "semtab-cta": (".csv",),
    "semtab-cpa": (".csv",),
}
_OF_TYPES, _OF_RELATIONS = ("column-types", "semtab-cta"), ("column-relations", "semtab-cpa")


@dataclass(frozen=True)
class Layout:
    """What a result holds. Without a name it is `table` in a workbook, and otherwise `links`."""

    name: str | None = None
    add: tuple[str, ...] = ()  # columns of the KB
    evidence: bool = False
    column_targets: Path | None = None

    def __post_init__(self) -> None:
        if self.name and self.name not in LAYOUTS:
            raise TabelError(f'--layout: "{self.name}" is unknown; choose from {", ".join(LAYOUTS)}')
        if self.add and self.name not in (None, "links", "table", "candidates"):
            raise TabelError("--add is for the layouts links, table and candidates")
        if self.evidence and self.name != "candidates":
            raise TabelError("--evidence needs --layout candidates")
        if self.column_targets and self.stage != COLUMNS:
            raise TabelError(f"--column-targets is for the layouts {', '.join(_OF_TYPES + _OF_RELATIONS)}")

    @property
    def stage(self) -> str:
        """The last one that it needs."""
        return COLUMNS if self.name in _OF_TYPES + _OF_RELATIONS else LAST

    def asked_with(self, request: Request) -> Request:
        """So that a run checks it before any work."""
        return replace(request, add=self.add, also_read=[self.column_targets] if self.column_targets else [])


def check_name(out: Path, layout: str | None = None, endings: Sequence[str] = ()) -> None:
    """Refuse, before any work, a file that cannot be written."""
    endings = endings or LAYOUTS[Layout(layout).name or "links"]
    if out.suffix.lower() not in endings or out.is_dir():
        raise TabelError(f"{out}: give a file name that ends in {' or '.join(endings)}")


def laid_out(pipeline: Pipeline, layout: Layout) -> Iterator[pl.DataFrame]:
    """Any layout but `table`, a part at a time."""
    added = added_columns(layout.add, pipeline.linker.index)
    if layout.stage == COLUMNS:
        yield _of_columns(pipeline, layout)
    elif layout.name == "new-entities":
        from tabel_cli.output.new_entities import new_entities

        yield new_entities(pipeline.decider, pipeline.all_shards())
    elif layout.name == "results":
        from tabel_cli.papers.results import check_papers, results

        check_papers(pipeline.has_papers)
        for shard in pipeline.all_shards():
            yield results(shard, mentions_only(pipeline.decider.links(shard)), pipeline.linker.index)
    elif layout.name == "candidates":
        parts = (_candidates(pipeline, shard, added, layout.evidence) for shard in pipeline.all_shards())
        yield from [pl.concat(parts, how="diagonal")] if layout.evidence else parts  # the kinds of evidence may vary
    elif layout.name == "semtab":
        yield from map(Submission(pipeline.tables).answers, pipeline.links())
    else:
        yield from (as_links_file(links, pipeline.has_papers) for links in pipeline.links(added))


def _of_columns(pipeline: Pipeline, layout: Layout) -> pl.DataFrame:
    if layout.name in _OF_TYPES:
        found = annotate_columns.column_types(pipeline.frames(COLUMNS), pipeline.linker.index)
    else:
        found = annotate_columns.column_relations(pipeline.frames(COLUMNS))
    if found.is_empty():
        held = "types" if layout.name in _OF_TYPES else "attributes that another column agrees with"
        log.warning(f"no column has an answer, as the linked entities have no {held}")
    found = column_answers(found, layout.column_targets)
    return found.drop("score") if layout.name in ("semtab-cta", "semtab-cpa") else found


def _candidates(pipeline: Pipeline, shard: Shard, added: dict[str, str], with_evidence: bool) -> pl.DataFrame:
    links = mentions_only(pipeline.decider.links(shard).with_row_index("mention_id"))
    pairs, key = flat.candidates(links, pipeline.linker.index, added), ["mention_id", "entity"]
    if with_evidence:
        found = evidence(pipeline.linker, shard, links["mention_id"].to_numpy().astype(np.int64))
        found = found.select(*key, pl.exclude(key).name.prefix("evidence_"))
        pairs = pairs.join(found, on=key, how="left", maintain_order="left")
    return pairs.drop(key)


def export(pipeline: Pipeline, out: Path, layout: Layout | str | None = None) -> None:
    layout = layout if isinstance(layout, Layout) else Layout(layout)
    if layout.name == "table" or (layout.name is None and out.suffix.lower() == ".xlsx"):
        files = inputs(pipeline.tables)
        if files and all(format in sheets.FORMATS for _, format in files):
            from tabel_cli.output.annotated import write_annotated

            added = added_columns(layout.add, pipeline.linker.index)

            def cells() -> Iterator[pl.DataFrame]:
                return (by_cell(links, pipeline.settings.split, added) for links in pipeline.links(added))

            write_annotated(files, pipeline.tables, cells, out, FirstRowTest(pipeline.linker.index))
            return
        if layout.name:
            raise TabelError("--layout table is for spreadsheets and other files of plain tables; use --layout links")
    is_semtab = (layout.name or "").startswith("semtab")
    # SemTab's scorer compares table ids with those of the targets, so these stay as the user's own file has them.
    exact = ["table_id"] if is_semtab and (pipeline.tables.targets or layout.column_targets) else []
    flat.write(out, laid_out(pipeline, layout), header=not is_semtab, exact=exact)
