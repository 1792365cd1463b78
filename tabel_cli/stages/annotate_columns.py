"""What type are a column's entities, and which of their properties do the other columns hold? SemTab's CTA and CPA.

A shard stores votes, so that the parts of a long table add up. `column_types` and `column_relations` count them.
"""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import polars as pl

from tabel_cli.kb.classes import ClassTree
from tabel_cli.kb.index import Index, type_codes
from tabel_cli.models.builtin.agreement import NEAR, PARTLY
from tabel_cli.models.builtin.attributes import RowModel, columns_and_attributes
from tabel_cli.models.protocols import Scored
from tabel_cli.stages.decide import runners_up
from tabel_cli.stages.link_rows_cols import LinkRowsCols
from tabel_cli.stages.stage import Setup, Stage
from tabel_cli.tables.readers.column_files import COLUMN, PAIR
from tabel_cli.tables.shard import Shard

_FEWEST_VOTES = 0.3
_OUTNAMED = 0.5  # the weight of a property whose name fits the header less than another's does


class AnnotateColumns(Stage):
    name = "annotate-columns"
    # Types have no `subject_col`. With no `label` either, the row counts the mentions, and their votes for any type.
    schema = pl.Schema(
        {"table_id": pl.String, "subject_col": pl.Int32, "col": pl.Int32, "label": pl.String}
        | {"votes": pl.Float64, "voters": pl.Float64}
    )

    def model_folder(self, setup: Setup) -> Path | None:
        return None

    def run(self, shard: Shard, setup: Setup, model: None) -> pl.DataFrame:
        scored = runners_up(shard.output(LinkRowsCols.name))
        scored = scored.where(shard.is_linkable()[scored.candidates.owners])
        found = [_type_votes(shard, setup, scored), _property_votes(shard, setup.index, scored)]
        return pl.concat(frame.select(self.schema.names()).cast(self.schema) for frame in found)


def _tree(setup: Setup) -> ClassTree:
    return ClassTree(setup.index)


def _type_votes(shard: Shard, setup: Setup, scored: Scored) -> pl.DataFrame:
    """Each distinct mention has one vote. Its candidates share it by score, for their types and those above."""
    lists = scored.candidates
    mentions = shard.mentions.select(*COLUMN, share=1 / pl.len().over(*COLUMN, "mention"))
    pairs = mentions[lists.owners].with_row_index("pair")
    pairs = pairs.with_columns(
        votes=pl.col("share") * scored.scores, type=setup.index.take(lists.items, ["types"])["types"]
    )
    typed = pairs.explode("type", empty_as_null=False).drop_nulls("type")
    above = typed.join(setup.derive(_tree).ancestors(typed["type"].unique()), on="type").unique(["pair", "reached"])
    votes = above.sort("pair").group_by(*COLUMN, label="reached").agg(pl.sum("votes"))
    totals = typed.unique("pair").sort("pair").group_by(COLUMN).agg(pl.sum("votes"))
    voters = mentions.group_by(COLUMN, maintain_order=True).agg(voters=pl.sum("share"))
    totals = voters.join(totals, on=COLUMN, how="left", maintain_order="left")
    return pl.concat([totals, votes.sort(*COLUMN, "label")], how="diagonal").with_columns(subject_col=None)


def _words(name: str) -> set[str]:
    return {word[:5].lower() for word in re.findall(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}", name)}


def _property_votes(shard: Shard, index: Index, scored: Scored) -> pl.DataFrame:
    """The likely links whose value agrees with the cell, of those where both are filled."""
    rows, headers, tables = [], shard.tables["headers"].to_list(), shard.mentions["table"]
    for column in RowModel(shard, index, scored).columns:
        subject = shard.mentions.select(COLUMN).row(int(column.mentions[0]))
        own = dict(enumerate(map(_words, headers[tables[int(column.mentions[0])]])))
        held = {col for col, _ in column.attributes}
        for (col, attribute), counts in zip(columns_and_attributes(column.tried), column.tried_counts, strict=True):
            name, header = index.attributes[attribute], own.get(col, set())
            fit = len(header & _words(name)) / max(len(header | _words(name)), 1)
            if col in held or fit:
                rows.append((*subject, col, name, counts[NEAR:].sum() + counts[PARTLY] / 2, counts.sum(), fit))
    found = pl.DataFrame(rows, {**AnnotateColumns.schema, "fit": pl.Float64}, orient="row")
    best = pl.col("fit").filter(pl.col("votes") >= _FEWEST_VOTES).max().over(PAIR)
    return found.with_columns(pl.col("votes") * pl.when(pl.col("fit") < best).then(_OUTNAMED).otherwise(1))


def _added_up(votes: Iterable[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(votes).group_by(*PAIR, "label", maintain_order=True).agg(pl.sum("votes", "voters").round(6))


def column_types(votes: Iterable[pl.DataFrame], index: Index) -> pl.DataFrame:
    """The narrowest type that most of a column's entities have, or else the commonest."""
    counted = _added_up(votes).filter(pl.col("subject_col").is_null())
    totals = counted.filter(pl.col("label").is_null()).with_row_index("place")
    types = counted.drop("voters").drop_nulls("label").filter(pl.col("votes") >= _FEWEST_VOTES)
    types = types.join(totals.select(*COLUMN, "place", "voters", typed="votes"), on=COLUMN)
    depths = ClassTree(index).ancestors(types["label"]).group_by(label="type").agg(depth=pl.len())
    codes, wanted = np.sort(index.entities.types.items), type_codes(types["label"])
    types = types.with_columns(members=codes.searchsorted(wanted, "right") - codes.searchsorted(wanted))
    majority = pl.when(2 * pl.col("votes") > pl.col("typed"))
    order: list[pl.Expr | str] = [
        majority.then(-pl.col("depth").cast(pl.Int64)),
        majority.then("members"),
        -pl.col("votes"),
        "label",
    ]
    best = (
        types.join(depths, on="label")
        .sort("place", *order, nulls_last=True)
        .filter(pl.col("place").is_first_distinct())
    )
    return best.select(*COLUMN, type="label", score=(pl.col("votes") / pl.col("voters")).round(4))


def column_relations(votes: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """The property with the most votes. One more voter, who disagrees, keeps a single row from making it sure."""
    counted = _added_up(votes).drop_nulls("subject_col").filter(pl.col("votes") >= _FEWEST_VOTES)
    best = counted.filter(pl.int_range(pl.len()).over(PAIR) == pl.col("votes").arg_max().over(PAIR))
    return best.select(*PAIR, property="label", score=(pl.col("votes") / (pl.col("voters") + 1)).round(4))
