"""Cells with their candidates and evidence, for `tabel explain` and the report."""

from collections import Counter
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from tabel_cli.errors import TabelError
from tabel_cli.kernels import Array
from tabel_cli.models.protocols import Scored
from tabel_cli.output.report import write_page
from tabel_cli.papers import markup
from tabel_cli.runner.decisions import listed
from tabel_cli.runner.pipeline import Pipeline
from tabel_cli.stages.decide import AMBIGUOUS, DECIDED, NO_MENTION
from tabel_cli.stages.order import LAST
from tabel_cli.tables.decisions import column_name, row_text
from tabel_cli.tables.shard import Shard
from tabel_cli.tables.sheets.sheet import find_column, no_such_column

_EVIDENCE = ("name", "row", "column", "source", "title", "text", "position", "prior", "rivals")
_BINS = 20
_SHOWN_CHARACTERS, _SHOWN_COLUMNS = 200, 60


def _cells(pipeline: Pipeline, shard: Shard, mentions: Array) -> list[dict[str, Any]]:
    index, links = pipeline.linker.index, pipeline.decider.links(shard)
    scored = Scored.of(links).take(mentions)
    lists = scored.candidates
    model = pipeline.linker.model(LAST, shard.has_papers)
    pairs = index.take(lists.items, ["id", "name", "description", "attributes"]).rename({"name": "entity_name"})
    pairs = pairs.with_columns(
        mention=mentions[lists.owners], entity=lists.items, score=scored.scores.astype(float).round(4)
    )
    groups: list[str] = []
    if hasattr(model, "explain") and len(pairs):
        evidence = model.explain(shard, index, mentions)
        evidence = evidence.rename({evidence.columns[0]: "mention"})
        groups = [group for group in _EVIDENCE if group in evidence.columns]
        pairs = pairs.join(evidence, on=["mention", "entity"], how="left", maintain_order="left")
    candidates = [
        {
            "id": pair["id"],
            "name": pair["entity_name"],
            "score": pair["score"],
            "description": (pair["description"] or "")[:_SHOWN_CHARACTERS],
            "attributes": {
                name: value[:80] for name, value in zip(index.attributes[:8], pair["attributes"], strict=False) if value
            },
            "evidence": {group: round(pair[group] or 0, 2) for group in groups},
        }
        for pair in pairs.iter_rows(named=True)
    ]
    own = links.select("table_id", "row", "sheet_row", "col", "mention", "status", "entity_id", "entity_name", "score")[
        mentions
    ]
    table_at = cache(lambda position: shard.tables.row(position, named=True))
    cells = own.to_dicts()
    for at, (cell, table) in enumerate(zip(cells, map(table_at, shard.mentions["table"][mentions]), strict=True)):
        cell["row_text"] = row_text(table["rows"][cell["row"] - table["first_row"]])
        cell["column"] = column_name(table["headers"], cell["col"])
        cell["candidates"] = candidates[lists.starts[at] : lists.starts[at + 1]]
    return cells


def explain_cell(pipeline: Pipeline, table_id: str, row: int, column: str) -> dict[str, Any]:
    known: list[str] = []
    for shard_id in pipeline.shard_ids:
        shard = pipeline.shard(shard_id)
        known = [*known, *shard.tables["table_id"].head(5)][:5]
        for headers in shard.tables.filter(table_id=table_id)["headers"].to_list():
            col = int(column) if column.isdecimal() else find_column(column, headers, table_id)
            if col is None:
                raise no_such_column(column, headers, table_id)
            known = [table_id]
            found = shard.mentions.with_row_index().filter(table_id=table_id, row=row, col=col)["index"]
            if len(found):
                return _cells(pipeline, shard, found.to_numpy().astype(np.int64))[0]
    if table_id in known:
        remedy = "rows and columns count from 0, below the header, as in the links file"
        raise TabelError(f'row {row}, column {column} of "{table_id}" is no mention; {remedy}')
    raise TabelError(f'there is no table "{table_id}"; the ids start with {", ".join(dict.fromkeys(known))}')


def _doubts(links: pl.DataFrame, threshold: float) -> pl.DataFrame:
    """Near 1 for a score at the threshold, 0 for a sure link or a sure NIL, and 2 for a tie."""
    score, status = pl.col("score"), pl.col("status")
    nearness = (
        pl.when(score >= threshold).then((1 - score) / (1.001 - threshold)).otherwise(score / (threshold + 0.001))
    )
    doubt = pl.when(status == AMBIGUOUS).then(2).when(status == DECIDED).then(-1).otherwise(nearness)
    return links.with_row_index("at").filter(status != NO_MENTION).select("at", "status", "score", doubt=doubt)


def write_report(pipeline: Pipeline, out: Path, most: int = 3000) -> None:
    """Only the `most` doubtful mentions go on the page, with their rows. The counts cover all."""
    threshold = pipeline.linker.threshold(pipeline.shards[0].papers)
    counts: Counter[str] = Counter()
    histogram, chosen = np.zeros(_BINS, int), list[pl.DataFrame]()
    for shard_id in pipeline.shard_ids:
        doubts = _doubts(pipeline.decider.links(pipeline.shard(shard_id)), threshold).with_columns(shard=shard_id)
        counts.update(doubts["status"])
        histogram += np.histogram(doubts["score"], _BINS, (0, 1))[0]
        chosen = [pl.concat([*chosen, doubts]).sort("doubt", descending=True, maintain_order=True).head(most)]
    mentions: dict[int, dict[str, Any]] = {}
    tables: dict[str, dict[str, Any]] = {}
    for (shard_id,), own in (
        chosen[0].with_row_index("place").sort("shard", "at").group_by("shard", maintain_order=True)
    ):
        shard = pipeline.shard(shard_id)
        cells = _cells(pipeline, shard, own["at"].to_numpy().astype(np.int64))
        mentions |= zip(own["place"], cells, strict=True)
        shown = (markup.readable(pl.element()) if shard.has_papers else pl.element()).str.head(_SHOWN_CHARACTERS)
        for (position,), rows in shard.mentions[own["at"]].group_by("table", maintain_order=True):
            table, wanted = shard.tables[position], rows["row"].unique().sort()
            if shard.has_papers and wanted[0]:
                wanted = pl.Series([0], dtype=wanted.dtype).append(wanted)  # a paper's header is its first row
            texts = table["rows"][0][wanted - table["first_row"][0]].list.head(
                max(_SHOWN_COLUMNS, int(rows["col"].to_numpy().max()) + 1)
            )
            about = {
                "headers": table["headers"][0].to_list(),
                "caption": markup.REFERENCE.sub("", table["caption"][0] or table["title"][0]),
            }
            entry = tables.setdefault(table["table_id"][0], about | {"id": table["table_id"][0], "rows": []})
            lines = table["lines"][0]
            numbers = wanted if lines is None or lines.is_empty() else lines[wanted - table["first_row"][0]]
            entry["rows"] += zip(wanted, texts.list.eval(shown).to_list(), numbers, strict=True)
    content = {
        "threshold": threshold,
        "counts": counts,
        "histogram": histogram.tolist(),
        "tables": list(tables.values()),
        "decisions": listed(pipeline.decider.decisions.all, pipeline.linker.index),
    }
    write_page(out, content | {"mentions": [mentions[place] for place in sorted(mentions)]})
