"""The datasets of a paper's topic, by its title, abstract, headers and references. They stand in for its text."""

from functools import lru_cache

import numpy as np
import polars as pl

from tabel_cli import text
from tabel_cli.kb.index import Index
from tabel_cli.papers.article import paper_cells
from tabel_cli.papers.sources import related
from tabel_cli.tables.shard import Shard

_KEPT = 30
_COMMON = 800  # datasets; a word that more of them have says too little for its cost
_FLOOR = 10 * 500**2  # as if each text had ten more words, so that a short one does not match on a single word
_PER_ALIAS, _CITED = 0.025, 0.1  # in cosine. Papers with Code gives a dataset an alias for each of its leaderboards


def _stems(frame: pl.DataFrame, texts: pl.Series) -> pl.DataFrame:
    stems = text.split(texts).list.eval(pl.element().str.head(6)).list.unique()
    return frame.with_columns(stem=stems).explode("stem", empty_as_null=False)


def _weighed(stems: pl.DataFrame, weights: pl.DataFrame, key: str) -> pl.DataFrame:
    """TF-IDF in thousandths. Whole numbers add up the same in any order."""
    weight = pl.col("weight")
    found = stems.join(weights, on="stem").with_columns(
        weight * 1000 / ((weight * weight).sum().over(key) + _FLOOR).sqrt()
    )
    return found.filter(pl.col("holders") <= _COMMON).select(key, "stem", weight.round().cast(pl.Int64))


@lru_cache(maxsize=2)
def _datasets(index: Index) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """Each dataset's year and fame; its weighed stems; and each stem's weight."""
    entities = np.flatnonzero(index.has_type(np.arange(len(index)), "dataset")).astype(np.int32)
    found = index.take(entities, ["full_name", "description", "aliases", "year"]).with_columns(entity=entities)
    about = found["full_name"].fill_null("") + " " + found["description"].fill_null("").str.head(600)
    stems = _stems(found.select("entity"), about)
    weights = stems.group_by("stem").agg(holders=pl.len())
    weights = weights.with_columns(weight=(100 * ((len(found) + 1) / pl.col("holders")).log()).cast(pl.Int64) + 1)
    fame = _PER_ALIAS * pl.col("aliases").list.len().fill_null(0).log1p()
    return found.select("entity", "year", fame=fame), _weighed(stems, weights, "entity"), weights


def usual_datasets(shard: Shard, index: Index) -> pl.DataFrame:
    """By `paper`: each `entity` near its topic, with its `fit` and `rank`. None is newer than the paper."""
    datasets, stems, weights = _datasets(index)
    papers = shard.papers.select(
        paper=pl.int_range(pl.len(), dtype=pl.Int32), written=pl.col("year").str.extract(r"(\d{4})").cast(pl.Int32)
    )
    headers = shard.derive(paper_cells).filter(region=1)
    about = _stems(papers.select("paper"), shard.papers["title"] + " " + shard.papers["abstract"])
    own = _weighed(pl.concat([about, _stems(headers.select("paper"), headers["content"])]).unique(), weights, "paper")
    keys = ["paper", "entity"]
    near = own.join(stems, on="stem").group_by(keys).agg(cosine=(pl.col("weight") * pl.col("weight_right")).sum() / 1e6)
    cited = shard.derive(related, index).select(*keys, cited=_CITED).unique()
    found = near.join(cited, on=keys, how="full", coalesce=True).join(datasets, on="entity").join(papers, on="paper")
    found = found.filter((pl.col("year") <= pl.col("written") + 1).fill_null(True))
    found = found.select(*keys, fit=pl.sum_horizontal("cosine", "cited", "fame").round(4))
    found = found.sort("paper", -pl.col("fit"), "entity").with_columns(rank=pl.int_range(pl.len()).over("paper"))
    return found.filter(pl.col("rank") < _KEPT)
