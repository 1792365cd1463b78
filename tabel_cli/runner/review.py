"""A workspace's cells to review, and the report that holds the most useful of them."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from tabel_cli.fingerprints import fingerprint
from tabel_cli.kb.index import Index
from tabel_cli.output.details import details_of, sheet_of, sheet_tables
from tabel_cli.output.entities import described, summary
from tabel_cli.output.questions import cells_of, queue_of, with_questions
from tabel_cli.output.report import write_page
from tabel_cli.progress import log
from tabel_cli.runner.decisions import listed
from tabel_cli.runner.explain import by_candidate, evidence
from tabel_cli.runner.pipeline import Pipeline
from tabel_cli.tables.decisions import UNDECIDED
from tabel_cli.tables.shard import Shard

_LISTED = 20_000  # the entities of the largest KB whose names go into a report
WEIGHED = 10_000  # the most mentions for which the page has the model's evidence, which means scoring them again
# The cells that a question puts into a report before any other has more: if one decision settles all, and if not.
_EXAMPLES, _ROWS = 3, 50


def cells_to_review(pipeline: Pipeline, shards: Iterable[Shard]) -> pl.DataFrame:
    """The cells of all the pipeline's shards, in their order, each with its question and its `decided` entity."""
    decisions, parts = pipeline.decider.decisions, []
    for shard_id, shard in enumerate(shards):
        cells = cells_of(shard, pipeline.linker)
        winners = decisions.winners(shard)[cells["mention_id"].to_numpy()]
        decided = {"decided": decisions.entities[winners], "decided_everywhere": decisions.hold_everywhere[winners]}
        parts.append(cells.with_columns(shard=shard_id, **decided))
    cells = pl.concat(parts)
    return with_questions(cells, (cells["decided"] != UNDECIDED).to_numpy())


def queue(pipeline: Pipeline, cells: pl.DataFrame) -> dict[str, Any]:
    return queue_of(cells, pipeline.linker.index, pipeline.linker.threshold(pipeline.shards[0].papers))


def _chosen(cells: pl.DataFrame, most: int) -> tuple[pl.DataFrame, list[dict[str, Any]]]:
    """The cells for a report; and counts of the others, by which the page still gives the totals."""
    ranked = cells.with_row_index("cell").sort("is_decided", -pl.col("doubt"), maintain_order=True)
    is_extra = pl.int_range(pl.len()).over("question") >= pl.when(scope="text").then(_EXAMPLES).otherwise(_ROWS)
    ranked = ranked.sort(is_extra, "question", maintain_order=True)
    shown = ranked.head(most).sort("cell")
    has_text = pl.col("text").is_in(shown["text"].implode())
    others = ranked.slice(most).group_by(
        pl.when(has_text).then("text").alias("text"),
        "status",
        (pl.col("score") * 100 + 1e-6).floor() / 100,
        decided=pl.col("is_decided") & ~(has_text & pl.col("decided_everywhere")),
        maintain_order=True,
    )
    return shown, others.len("count").to_dicts()


def _names(index: Index) -> list[tuple[str, str, list[str], str]]:
    """The id, name and aliases of each entity. Only namesakes say more of themselves."""
    entities = pl.concat(index.batches(["id", "name", "aliases"]))
    namesakes = entities["name"].str.to_lowercase().is_duplicated().arg_true().to_numpy()
    about = dict(zip(namesakes.tolist(), map(summary, described(index, namesakes)), strict=True))
    return [(row[0], row[1], row[2] or [], about.get(at, "")) for at, row in enumerate(entities.iter_rows())]


def write_report(pipeline: Pipeline, out: Path, most: int = 3000, kb_names: bool = True) -> None:
    """At most `most` cells go on the page, with their rows. The counts cover all."""
    index, cells = pipeline.linker.index, cells_to_review(pipeline, pipeline.all_shards())
    shown, others = _chosen(cells, most)
    details: list[dict[str, Any]] = []
    sheets: list[dict[str, Any]] = []
    for (shard_id,), own in shown.group_by("shard", maintain_order=True):
        shard, mentions = pipeline.shard(shard_id), own["mention_id"].to_numpy().astype(np.int64)
        numbers, found = (
            {at: len(details) + n for n, at in enumerate(mentions.tolist())},
            details_of(shard, index, mentions),
        )
        if len(cells) <= WEIGHED:
            weights = iter(by_candidate(evidence(pipeline.linker, shard, mentions)))
            for detail in found:
                detail["evidence"] = [next(weights) for _ in detail["candidates"]]
        by_sheet: dict[int, list[dict[str, Any]]] = {}
        for detail in found:
            by_sheet.setdefault(shard.derive(sheet_tables, detail["table"])[0], []).append(detail)
        for position, members in by_sheet.items():
            for detail in members:
                detail["sheet"] = len(sheets)
            sheets.append(sheet_of(shard, position, (detail["row"] for detail in members), numbers))
        details += found
    has_names = kb_names and len(index) <= _LISTED
    if has_names:
        log.info(f"report: it holds the names and ids of all {len(index):,} entities; see `tabel report --no-kb-names`")
    decisions = listed(pipeline.decider.decisions.all, index)
    write_page(
        out,
        {
            "id": fingerprint(index.digest, [info.digest for info in pipeline.shards]),
            "queue": queue(pipeline, shown) | {"others": others},
            "details": details,
            "sheets": sheets,
            "entities": _names(index) if has_names else None,
            "decisions": decisions,
            "decisions_id": fingerprint(decisions),
        },
    )
