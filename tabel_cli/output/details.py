"""What the review page shows of a cell: its candidates beside its row, its source, and the tables around it."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import polars as pl

from tabel_cli.kb.index import Index
from tabel_cli.kernels import Array
from tabel_cli.output.comparisons import UNMARKED, RowComparer, compared_names
from tabel_cli.output.entities import described
from tabel_cli.output.questions import column_label
from tabel_cli.papers import markup
from tabel_cli.stages.order import LAST
from tabel_cli.tables.decisions import narrowed, table_at
from tabel_cli.tables.shard import Shard
from tabel_cli.tables.table import OWN_PAPER

_TELLING = 4  # attributes that are shown though no column holds them


def details_of(shard: Shard, index: Index, mentions: Array) -> list[dict[str, Any]]:
    scored = shard.output(LAST).take(mentions)
    lists, cells = scored.candidates, shard.mentions[mentions].to_dicts()
    entities = described(index, lists.items)
    texts = shard.derive(type(shard).mention_texts).gather(mentions[lists.owners]).to_list()
    names = compared_names(texts, entities) if entities else []
    held, marks = shard.derive(RowComparer, index).compared(mentions, lists)
    sources = shard.derive(type(shard).likeliest_sources).gather(mentions)
    found = []
    for at, (cell, (row_text, column)) in enumerate(zip(cells, narrowed(shard, mentions.tolist()), strict=True)):
        table, pairs = shard.derive(table_at, cell["table"]), range(lists.starts[at], lists.starts[at + 1])
        row = table["rows"][cell["row"] - table["first_row"]]
        fields = [
            {"attribute": index.attributes[attribute], "header": column_label(table["headers"], col)}
            | {"value": "".join(row[col : col + 1])}
            for col, attribute in held[at]
        ]
        fields += [{"attribute": name} for name in _telling([entities[pair] for pair in pairs], fields)]
        candidates = [
            {name: entities[pair][name] for name in ("id", "name", "description")}
            | {"types": entities[pair]["types"][:3], "score": round(float(scored.scores[pair]), 4)}
            | {"values": [entities[pair]["attributes"].get(field["attribute"], "") for field in fields]}
            | {"marks": [marks[pair].get(attribute, UNMARKED) for _, attribute in held[at]]}
            | names[pair]
            for pair in pairs
        ]
        found.append(
            {"mention": cell["mention"], "row_text": row_text, "column": column, "col": cell["col"]}
            | {"header": "".join(table["headers"][cell["col"] : cell["col"] + 1])}
            | {"table": cell["table"], "row": cell["row"], "fields": fields, "candidates": candidates}
            | {"source": _source(shard, table["paper_id"], sources[at])}
        )
    return found


def _telling(entities: list[dict[str, Any]], shown: list[dict[str, Any]]) -> list[str]:
    """Further attributes: first those that part the two best candidates."""
    leaders = [entity["attributes"] for entity in entities[:2]]
    names = dict.fromkeys(name for entity in entities for name in entity["attributes"])
    others = [name for name in names if all(field["attribute"] != name for field in shown)]
    return sorted(others, key=lambda name: -len({own[name] for own in leaders if name in own}))[:_TELLING]


def _paper(shard: Shard, paper_id: str) -> dict[str, Any]:
    return shard.papers.select("paper_id", "title", "references").filter(paper_id=paper_id).row(0, named=True)


def _source(shard: Shard, paper_id: str | None, number: int | None) -> str | None:
    if paper_id is None or number is None:
        return None
    if number == OWN_PAPER:
        return "this paper"
    cited = {one["number"]: one for one in shard.derive(_paper, paper_id)["references"]}.get(number, {})
    by = " ".join(filter(None, (cited.get("author"), cited.get("year"))))
    return f"[{number}] " + (", ".join(filter(None, (cited.get("title"), by))) or "an unnamed reference")


def sheet_tables(shard: Shard, position: int) -> list[int]:
    """The tables that are shown together with one: all those of its paper."""
    paper_id = shard.tables["paper_id"][position]
    return [position] if paper_id is None else shard.tables["paper_id"].eq(paper_id).arg_true().to_list()


def sheet_of(shard: Shard, position: int, rows: Iterable[int], cells: Mapping[int, int]) -> dict[str, Any]:
    """These rows of a table, or all the tables of its paper, whole. `cells` has the page's number for each mention."""
    paper_id, tables = shard.tables["paper_id"][position], []
    for at in sheet_tables(shard, position):
        table = shard.derive(table_at, at)
        first, texts, lines = table["first_row"], table["rows"], table["lines"]
        caption, every = table["caption"] or table["title"] or "", range(first, first + len(texts))
        shown = sorted(filter(every.__contains__, set(rows))) if paper_id is None else list(every)
        if paper_id is not None:
            texts = shard.tables["rows"][at].list.eval(markup.readable(pl.element())).to_list()
            caption = pl.select(markup.readable(pl.lit(caption))).item()
        own = shard.mentions.select("table", "row", "col").with_row_index()
        own = own.filter(pl.col("table") == at, pl.col("row").is_in(shown)).drop("table")
        tables.append(
            {"table": at, "id": table["table_id"], "caption": caption, "headers": table["headers"]}
            | {"rows": [(row, lines[row - first] if lines else row + 1, texts[row - first]) for row in shown]}
            | {"cells": [(row, col, cells[mention]) for mention, row, col in own.iter_rows() if mention in cells]}
        )
    return {"paper": paper_id and (shard.derive(_paper, paper_id)["title"] or paper_id), "tables": tables}


def answers_of(index: Index, cells: Array, entities: Array, everywhere: Array) -> dict[str, Any]:
    """Decided cells, column by column. An id of null is NIL."""
    named = index.take(np.maximum(entities, -1), ["id", "name"]).to_dict(as_series=False)
    return named | {"cell": cells.tolist(), "everywhere": everywhere.tolist()}
