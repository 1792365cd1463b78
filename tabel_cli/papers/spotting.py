"""Where the KB's names stand, word for word, in a paper's cells, captions, sentences and references."""

from typing import NamedTuple

import numpy as np
import polars as pl

from tabel_cli import text
from tabel_cli.kb.forms import Keys, first_at_least, look_up
from tabel_cli.kb.index import Index
from tabel_cli.kernels import Array, Lists, flattened, hash_span, kernel, starts_of, utf8
from tabel_cli.papers import markup
from tabel_cli.papers.article import articles, paper_cells, source_titles, table_papers
from tabel_cli.tables.shard import Shard

LEFT_OUT = "left-out"  # a frame of a shard in training: each `entity` that the KB is to lack for a `paper`
_LONGEST = 7  # words
_NAMESAKES = 20  # a name that more entities share says nothing


class Spots(NamedTuple):
    """Each frame has `entity`, `is_dataset`, `start` and `size` in words, and `whole`: no longer name holds it."""

    cells: pl.DataFrame  # by table, row and col
    long_forms: pl.DataFrame  # in what a cell's abbreviation stands for; by table, row and col
    captions: pl.DataFrame  # by table
    sentences: pl.DataFrame  # by paper and sentence
    titles: pl.DataFrame  # by paper and source


@kernel
def _hash_phrases(starts: Array, spelt: Lists, names: Keys, out: Array) -> None:
    """Fill (words, sizes) with the hash of each phrase that is a name."""
    for which in range(len(starts) - 1):
        for first in range(starts[which], starts[which + 1]):
            for size in range(1, min(out.shape[1], starts[which + 1] - first) + 1):
                key = hash_span(spelt.items, spelt.starts[first], spelt.starts[first + size], -1)
                at = first_at_least(names.hashes, key)
                if at < len(names.hashes) and names.hashes[at] == key:
                    out[first, size - 1] = key


def left_out(shard: Shard) -> pl.DataFrame:
    return shard.frames.get(LEFT_OUT, pl.DataFrame(schema={"paper": pl.Int32, "entity": pl.Int32}))


def _spot(shard: Shard, frame: pl.DataFrame, texts: pl.Series, index: Index, *, running: bool = False) -> pl.DataFrame:
    """The names in each text, beside that row of `frame`. In `running` text, a name needs a capital or two words."""
    words = text.split(texts)
    starts, flat = starts_of(words.list.len()), flattened(words)
    keys = np.zeros((len(flat), _LONGEST), np.uint64)
    _hash_phrases(starts, utf8(flat), index.keys("names"), keys)
    first, size = np.nonzero(keys)
    found = look_up(index.keys("names"), keys[first, size])
    which = np.searchsorted(starts, first, "right") - 1
    phrases = pl.DataFrame({"which": which, "start": first - starts[which], "size": size + 1, "word": flat[first]})
    phrases = phrases.with_columns(length=words.list.len()[which].cast(pl.Int64))
    found = found.where((found.lengths <= _NAMESAKES)[found.owners])
    spots = phrases[found.owners].with_columns(entity=found.items, is_dataset=index.has_type(found.items, "dataset"))
    spots = spots.with_columns(frame["paper"][spots["which"]])
    spots = spots.join(left_out(shard), on=["paper", "entity"], how="anti", maintain_order="left").drop("paper")
    if running:
        # `Inspired by` at a sentence's start is not the dataset Inspired, nor `is a` IS-A.
        after = " " if "sentence" in frame.columns else "(?:^| )"  # a caption may start with a name
        capitals = texts.str.extract_all(
            rf"\p{{L}}+\p{{Lu}}\p{{L}}*|\p{{Lu}}\p{{L}}*-?\d|(?:{after}|[-(/])\p{{Lu}}\p{{L}}*"
        )
        is_marked = pl.lit(text.split(capitals.list.join(" "))[spots["which"]]).list.contains(pl.col("word"))
        is_acronym = ~index.take(spots["entity"].to_numpy(), ["name"])["name"].str.contains(r"[\p{Ll}\d]")
        spots = spots.filter(is_marked | (pl.col("size") > 1 + pl.lit(is_acronym)))
    end = pl.col("start") + pl.col("size")
    spans = spots.select("which", "is_dataset", "start", "size").unique().sort("which", "start", -pl.col("size"))
    spans = spans.with_columns(whole=(end > end.cum_max().shift(1).fill_null(0)).over("which", "is_dataset"))
    spots = (
        spots.drop("word")
        .unique(maintain_order=True)
        .join(spans, on=["which", "is_dataset", "start", "size"], maintain_order="left")
    )
    return frame[spots["which"]].hstack(spots.drop("which"))


def long_forms(shard: Shard) -> pl.Series:
    """For each of `paper_cells`, what the paper says that its abbreviation stands for; or else an empty string."""
    papers, found = shard.derive(articles), []
    for paper, *phrases in shard.derive(paper_cells).select("paper", "name", "head").iter_rows():
        shorts = ("".join(words[:size]) for words in phrases for size in range(min(len(words), 3), 0, -1))
        found.append(next(filter(None, map(papers[paper].long_forms.get, shorts)), ""))
    return pl.Series("long_form", found, pl.String)


def spots_of(shard: Shard, index: Index) -> Spots:
    grid, papers = shard.derive(paper_cells), shard.derive(articles)
    places = grid.select("paper", "table", "row", "col")
    tables = shard.tables.select(table=pl.int_range(pl.len(), dtype=pl.Int32), paper=shard.derive(table_papers))
    captions = shard.tables.select(markup.plain(pl.col("caption")))["caption"]
    sentences = pl.DataFrame(
        [(paper, at, sentence) for paper, one in enumerate(papers) for at, sentence in enumerate(one.sentences)],
        {"paper": pl.Int32, "sentence": pl.Int32, "text": pl.String},
        orient="row",
    )
    titles = shard.derive(source_titles)
    return Spots(
        _spot(shard, places, grid["content"], index).drop("paper"),
        _spot(shard, places, shard.derive(long_forms).str.strip_chars_end("s "), index).drop("paper"),
        _spot(shard, tables, captions, index, running=True).drop("paper"),
        _spot(shard, sentences.drop("text"), sentences["text"], index, running=True),
        _spot(shard, titles.drop("title"), titles["title"], index),
    )
