"""The `context` back end: entities that the paper itself names, nearest to the cell first, and then its topic's.

It finds what a cell only implies: the dataset of a column headed `dev` or `bottle`, or the method behind `Ours`.
"""

import numpy as np
import polars as pl

from tabel_cli.kb.index import Index
from tabel_cli.kernels import Lists
from tabel_cli.papers import markup
from tabel_cli.papers.article import mention_cells, paper_cells, table_papers
from tabel_cli.papers.spotting import long_forms, spots_of
from tabel_cli.papers.topics import usual_datasets
from tabel_cli.retrieval import bm25f
from tabel_cli.retrieval.dense import of_family
from tabel_cli.retrieval.interleave import interleave
from tabel_cli.tables.shard import Shard

_SEARCHED, _USUAL = 30, 10


def candidates(shard: Shard, index: Index, k: int) -> Lists:
    spots, mentions = shard.derive(spots_of, index), shard.derive(mention_cells)
    place = ["table", "row", "col"]
    in_text = spots.sentences.filter("whole").group_by("paper", "entity").agg(size=pl.len().cast(pl.Int64))
    circles = [(spots.cells, place), (spots.long_forms, place), (spots.captions, ["table"])]
    circles += [(spots.cells.filter("is_dataset"), ["table", axis]) for axis in ("col", "row")] + [(in_text, ["paper"])]
    in_tables = spots.cells.filter("is_dataset", pl.col("size") == pl.col("length"))
    in_tables = in_tables.with_columns(shard.derive(table_papers)[in_tables["table"]]).unique(["paper", "entity"])
    usual = shard.derive(usual_datasets, index).filter(pl.col("rank") < _USUAL).with_columns(size=-pl.col("rank"))
    circles += [(in_tables.with_columns(size=pl.lit(0, pl.Int64)), ["paper"]), (usual, ["paper"])]
    named = (
        pl.concat(
            mentions.select("mention_id", *keys).join(frame, on=keys).select("mention_id", "entity", "size", circle=at)
            for at, (frame, keys) in enumerate(circles)
        )
        .sort("mention_id", "circle", -pl.col("size"), "entity")
        .unique(["mention_id", "entity"], keep="first", maintain_order=True)
    )
    found = of_family(shard, index, Lists.grouped(named["mention_id"], named["entity"], len(mentions)))

    # The text may spell a name differently, so search for the long form, and for a dataset, the caption.
    grid = shard.derive(paper_cells).select(place).with_columns(shard.derive(long_forms))
    captions = shard.tables.select(markup.plain(pl.col("caption")))["caption"][mentions["table"]]
    around = pl.concat_str("content", captions, "long_form", separator=" ")
    in_full = around.str.replace_all(r"(\p{L})['’]?([012]\d)\b", "$1 $2 20$2")  # WMT14 is WMT 2014
    texts = mentions.join(grid, on=place, how="left", maintain_order="left").select(
        pl.when(pl.col("family") == "dataset").then(in_full).otherwise("long_form")
    )[:, 0]
    searched, _ = bm25f.search(index, texts.unique().sort(), _SEARCHED)
    searched = of_family(shard, index, searched.take((texts.rank("dense") - 1).to_numpy().astype(np.int64)))
    return interleave([found.where(found.ranks % 2 == 0), found.where(found.ranks % 2 == 1), searched], k)
