"""Datasets come in yearly editions. `VOC07`, `test15` and `WMT'14` name one by its year, in two digits or four."""

import numpy as np
import polars as pl

from tabel_cli import text
from tabel_cli.kb.index import Index
from tabel_cli.kernels import Lists
from tabel_cli.models.protocols import Scored
from tabel_cli.papers import markup
from tabel_cli.papers.article import mention_cells, paper_cells
from tabel_cli.tables.shard import Shard


def _short_years(words: pl.Expr) -> pl.Expr:
    return words.list.eval(pl.element().str.replace(r"^(?:19|20)(\d\d)$", "$1"))


def _years(words: pl.Expr) -> pl.Expr:
    return words.list.filter(pl.element().str.contains(r"^[0-29]\d$"))


def _surroundings(shard: Shard) -> pl.DataFrame:
    """For each mention: the words `near` it (its own and its headers'), its `caption`'s, and its `edition`."""
    mentions = shard.derive(mention_cells)
    headers = shard.derive(paper_cells).filter(pl.col("region") < 2).explode("words", empty_as_null=False)
    headers = headers.group_by("table", "col").agg(above="words")
    captions = text.split(shard.tables.select(markup.plain(pl.col("caption")))["caption"])
    found = mentions.join(headers, on=["table", "col"], how="left", maintain_order="left").select(
        near=_short_years(pl.concat_list("words", pl.col("above").fill_null([]))),
        caption=_short_years(pl.lit(captions[mentions["table"]])),
    )
    return found.with_columns(edition=_years(pl.concat_list("near", "caption")).list.first())


def edition_features(shard: Shard, index: Index, candidates: Lists) -> pl.DataFrame:
    """How much of each candidate's name stands around the cell, and whether its year is the cell's."""
    distinct, order = np.unique(candidates.items, return_inverse=True)
    names = pl.select(_short_years(pl.lit(text.split(index.take(distinct, ["name"])["name"]))).list.unique())[:, 0]
    pairs = shard.derive(_surroundings)[candidates.owners].with_columns(name=names[order])
    name, years = pl.col("name"), _years(pl.col("name"))
    letters, around = name.list.set_difference(years), pl.concat_list("near", "caption")
    return pairs.select(
        "name",
        column_name_share=name.list.set_intersection("near").list.len() / (name.list.len() + 0.01),
        text_name_share=letters.list.set_intersection(around).list.len() / (letters.list.len() + 0.01),
        text_name_unseen=name.list.set_difference(around).list.len(),
        text_same_edition=years.list.contains(pl.col("edition")).fill_null(False) & pl.col("edition").is_not_null(),
        text_other_edition=(years.list.len() > 0) & years.list.set_intersection(around).list.len().eq(0),
    )


def to_editions(shard: Shard, index: Index, scored: Scored) -> Scored:
    """Where the KB has the very edition that the cell names, it takes over the score of the dataset at large."""
    lists = scored.candidates
    pairs = edition_features(shard, index, lists).with_row_index().with_columns(mention=lists.owners)
    pairs = pairs.filter(shard.mentions["family"][lists.owners] == "dataset")
    stem = pl.col("name").list.set_difference(_years(pl.col("name")))
    pairs = pairs.with_columns(
        stem=stem.list.sort().list.join(" "), is_general=stem.list.len() == pl.col("name").list.len()
    )
    editions = pairs.filter("text_same_edition").unique(["mention", "stem"], keep="first", maintain_order=True)
    moves = pairs.filter("is_general").join(editions, on=["mention", "stem"], maintain_order="left")
    scores = scored.scores.copy()
    np.add.at(scores, moves["index_right"].to_numpy(), 0.9 * scores[moves["index"]])
    scores[moves["index"]] *= 0.1
    return Scored(lists, scores)
