"""The queue of a review: cells that ask the same are one question, and the most useful question comes first."""

from typing import Any

import numpy as np
import polars as pl

from tabel_cli import text
from tabel_cli.kb.index import Index
from tabel_cli.linker import Linker
from tabel_cli.stages.decide import AMBIGUOUS, LINKED, NIL, NO_MENTION, STATUSES
from tabel_cli.stages.order import LAST
from tabel_cli.tables.decisions import NO_ENTITY, comparable_mentions
from tabel_cli.tables.shard import Shard

SURE = 0.9  # the score from which a link is sure
_UNLIKELY = 0.05  # below this score, it does not matter to a NIL which candidate came first


def cells_of(shard: Shard, linker: Linker) -> pl.DataFrame:
    """A row for each mention that can be linked. `doubt` is the chance that the model's answer is wrong."""
    answers, scored = linker.answers(shard), shard.output(LAST)
    lists = scored.candidates
    rival = lists.reduce(np.maximum, np.where(lists.ranks == 1, lists.items, NO_ENTITY), NO_ENTITY)
    names = (linker.index.take(entities, ["name"])["name"] for entities in (answers.best, rival))
    bare = (name.to_frame().select(text.unqualified(pl.first()).str.to_lowercase()).to_series() for name in names)
    any_is_right = lists.reduce(np.add, scored.scores).clip(0, 1)
    return (
        shard.mentions.with_row_index("mention_id")
        .select(
            "mention_id",
            "table_id",
            "mention",
            column=shard.mentions["cell_type"] if shard.has_papers else _headers(shard),
            text=pl.Series(shard.derive(comparable_mentions), dtype=pl.String),
            status=pl.Series(STATUSES).gather(answers.status),
            score=pl.Series(answers.score, dtype=pl.Float64),
            best=pl.Series(answers.best, dtype=pl.Int32),
            doubt=pl.Series(np.where(answers.entity >= 0, 1 - answers.score, any_is_right), dtype=pl.Float64),
            in_paper=shard.has_papers,
            has_namesake=(next(bare) == next(bare)).fill_null(False),
        )
        .filter(pl.col("status") != NO_MENTION)
    )


def column_label(headers: list[str], col: int) -> str:
    return (headers[col].strip() if col < len(headers) else "") or f"column {col + 1}"


def _headers(shard: Shard) -> pl.Series:
    places, headers = shard.mentions.select("table", "col"), shard.tables["headers"].to_list()
    distinct = places.unique()
    labels = pl.Series([column_label(headers[table], col) for table, col in distinct.iter_rows()], dtype=pl.String)
    return places.join(distinct.with_columns(label=labels), on=places.columns, how="left", maintain_order="left")[
        "label"
    ]


def with_questions(cells: pl.DataFrame, is_decided: np.ndarray) -> pl.DataFrame:
    """Cells with one text and one answer share a `question`. These are numbered by the errors that they should remove.

    Its `scope` is what a decision settles by default: the `text` wherever it stands, if nothing suggests that its row,
    column or paper matters; one `row` at a time, if the model cannot tell namesakes apart; or else the `question`.
    """
    status, score = pl.col("status"), pl.col("score")
    is_vague = (status == AMBIGUOUS) | ((status == NIL) & (score < _UNLIKELY))
    has_rival = (pl.col("has_namesake") & (score >= _UNLIKELY)) | (status == AMBIGUOUS)
    is_open = (has_rival & (score < SURE)).alias("is_open")  # between namesakes
    scope = (
        pl.when(~(has_rival | pl.col("in_paper") | (pl.col("first") != pl.col("text"))).any().over("text"))
        .then(pl.lit("text"))
        .when(is_open)
        .then(pl.lit("row"))
        .otherwise(pl.lit("question"))
    )
    gain = pl.when("is_decided").then(0.0).otherwise(pl.col("doubt") + 1e-9).sum().over("first")
    asked = (
        cells.with_columns(number=pl.int_range(pl.len()), is_decided=is_decided)
        .with_columns(text=pl.min("number").over("text"), answer=pl.when(~is_vague).then("best"))
        .with_columns(first=pl.min("number").over("text", "status", "answer", is_open))
        .with_columns(gain=gain, scope=scope)
    )
    order = asked.filter(pl.col("number") == pl.col("first")).sort("gain", descending=True, maintain_order=True)
    question = np.zeros(len(cells), np.int64)
    question[order["first"].to_numpy()] = np.arange(len(order))
    return asked.select(*cells.columns, "scope", "is_decided", question=question[asked["first"].to_numpy()])


def queue_of(cells: pl.DataFrame, index: Index, threshold: float) -> dict[str, Any]:
    """What the page needs to list, filter and count the questions, column by column. Cells are known by position."""
    questions = cells.unique("question", keep="first").sort("question")
    best = index.take(questions["best"].to_numpy(), ["id", "name"])
    places = cells.select("table_id", "column")
    columns = places.unique(maintain_order=True)
    column = places.join(columns.with_row_index(), on=places.columns, how="left", maintain_order="left")["index"]
    statuses = [LINKED, NIL, AMBIGUOUS]
    return {
        "threshold": threshold,
        "sure": SURE,
        "statuses": statuses,
        "columns": columns.rows(),
        "questions": questions.select("mention", "text", "scope").hstack(best).to_dict(as_series=False),
        "cells": {
            "question": (cells["question"].rank("dense") - 1).to_list(),
            "status": cells["status"].replace_strict(statuses, range(len(statuses)), return_dtype=pl.Int8).to_list(),
            "score": cells["score"].to_list(),
            "column": column.to_list(),
        },
    }
