"""The evidence behind scores, for `tabel explain`, the `candidates` layout and the review page."""

from typing import Any

import numpy as np
import polars as pl

from tabel_cli.errors import TabelError
from tabel_cli.kernels import Array
from tabel_cli.linker import Linker
from tabel_cli.models.protocols import Scored
from tabel_cli.output.entities import described
from tabel_cli.runner.pipeline import Pipeline
from tabel_cli.stages.order import LAST
from tabel_cli.tables.decisions import narrowed
from tabel_cli.tables.shard import Shard
from tabel_cli.tables.sheets.sheet import find_column, no_such_column

_GROUPS = ("name", "row", "column", "source", "title", "text", "position", "prior", "rivals")
_KEYS = ["mention_id", "entity"]
_SHOWN = ("table_id", "row", "sheet_row", "col", "mention", "status", "entity_id", "entity_name", "score")


def evidence(linker: Linker, shard: Shard, mentions: Array) -> pl.DataFrame:
    """`mention_id`, `entity`, and the log-odds of each kind of evidence, for the stored candidates of these mentions.

    It scores the whole shard again, so ask once for all the mentions. A model that does not explain gives no kinds.
    """
    lists, model = shard.output(LAST).candidates.take(mentions), linker.model(LAST, shard.has_papers)
    pairs = pl.DataFrame({"mention_id": mentions[lists.owners], "entity": lists.items})
    if not hasattr(model, "explain") or pairs.is_empty():
        return pairs
    found = model.explain(shard, linker.index, mentions)
    groups = [group for group in _GROUPS if group in found.columns]
    found = pairs.join(found, on=_KEYS, how="left", maintain_order="left")
    return found.select(*_KEYS, pl.col(groups).fill_null(0).cast(pl.Float64).round(2))


def by_candidate(found: pl.DataFrame) -> list[dict[str, float]]:
    """The kinds of evidence in each row of `evidence`'s frame."""
    return [{name: value for name, value in row.items() if name not in _KEYS} for row in found.iter_rows(named=True)]


def _explained(pipeline: Pipeline, shard: Shard, mention: int) -> dict[str, Any]:
    links = pipeline.decider.links(shard)[mention]
    scored, [(row_text, column)] = Scored.of(links), narrowed(shard, [mention])
    weights = evidence(pipeline.linker, shard, np.array([mention]))
    weighed = dict(zip(weights["entity"], by_candidate(weights), strict=True))
    entities = scored.candidates.items
    candidates = [
        {"id": entity["id"], "name": entity["name"], "score": round(float(score), 4)}
        | {"description": entity["description"], "attributes": entity["attributes"], "evidence": weighed[at]}
        for at, entity, score in zip(entities, described(pipeline.linker.index, entities), scored.scores, strict=True)
    ]
    return links.select(_SHOWN).row(0, named=True) | {"row_text": row_text, "column": column, "candidates": candidates}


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
                return _explained(pipeline, shard, found[0])
    if table_id in known:
        remedy = "rows and columns count from 0, below the header, as in the links file"
        raise TabelError(f'row {row}, column {column} of "{table_id}" is no mention; {remedy}')
    raise TabelError(f'there is no table "{table_id}"; the ids start with {", ".join(dict.fromkeys(known))}')
