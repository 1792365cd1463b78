"""S2abEL's attributed-source retrieval: the entities related to each likely source, in the order of the sources."""

from functools import lru_cache

import polars as pl

from tabel_cli.kb.index import Index
from tabel_cli.kernels import Lists
from tabel_cli.papers.article import articles, mention_cells
from tabel_cli.retrieval.dense import of_family
from tabel_cli.tables.shard import Shard
from tabel_cli.tables.table import paper_keys

_LONG_TITLE = 4  # words: from here on, a title is also matched as the start of a reference's, which may run on


@lru_cache(maxsize=2)
def _relations(index: Index) -> pl.DataFrame:
    found, first = [], 0
    for batch in index.batches(["introduced_by", "used_by"]):
        for column in batch.columns:
            keys = batch.select(key=column).with_row_index("entity", first).explode("key", empty_as_null=False)
            found.append(keys.drop_nulls().with_columns(introduces=column == "introduced_by"))
        first += len(batch)
    return pl.concat(found).cast({"entity": pl.Int32})


def related(shard: Shard, index: Index) -> pl.DataFrame:
    """`paper`, `source`, `entity`, and whether the source `introduces` the entity or only uses it."""
    rows = []
    for paper, article in enumerate(shard.derive(articles)):
        for source in article.sources:
            one = article.references[source]
            keys = paper_keys(one["title"], one.get("url"), one.get("arxiv_id", one.get("paper_id")))
            words = one["title"].split()[:40]
            keys += [
                key
                for size in range(_LONG_TITLE, len(words))
                if words[size - 1][-1] in ".,?"
                for key in paper_keys(" ".join(words[:size]))
            ]
            rows += [(paper, source, key) for key in keys]
    sources = pl.DataFrame(rows, {"paper": pl.Int32, "source": pl.Int32, "key": pl.String}, orient="row")
    matched = (
        sources.join(_relations(index), on="key").group_by("paper", "source", "entity").agg(pl.col("introduces").any())
    )
    return matched.sort("paper", "source", ~pl.col("introduces"), "entity")


def ranked_sources(shard: Shard) -> pl.DataFrame:
    """A row for each mention (`mention_id`) and `source`, with its `paper`, `rank` and `source_score`."""
    ranked = shard["match-sources"].select(source="sources", source_score="source_scores")
    ranked = ranked.with_columns(shard.derive(mention_cells).select("mention_id", "paper"))
    ranked = ranked.with_columns(rank=pl.int_ranges(pl.col("source").list.len()))
    return ranked.explode("source", "source_score", "rank", empty_as_null=False, keep_nulls=False)


def candidates(shard: Shard, index: Index, k: int) -> Lists:
    found = (
        ranked_sources(shard)
        .join(shard.derive(related, index).with_row_index(), on=["paper", "source"])
        .sort("mention_id", "rank", "index")
        .unique(["mention_id", "entity"], keep="first", maintain_order=True)
    )
    lists = of_family(shard, index, Lists.grouped(found["mention_id"], found["entity"], len(shard.mentions)))
    return lists.where(lists.ranks < k)
