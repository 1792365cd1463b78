"""Training examples that labelled papers lack, but that whole and newer papers are full of.

Each paper gets a copy. Half of the copies have no text or captions, and the others have their tables transposed. For
each copy, some of its entities are left out of the KB. Cells that name no method or dataset become *decoys*: they get
candidates, of which none is right.
"""

from zlib import crc32

import polars as pl

from tabel_cli.papers import markup, wording
from tabel_cli.papers.spotting import LEFT_OUT
from tabel_cli.tables.shard import CELL, Shard, cells

COPY = "#copy"
_LEFT_OUT_SHARE = 0.35
_DECOYS = 6  # of one table, at most


def _draws(texts: pl.Series) -> pl.Series:
    """From 0 to 1, and the same for a text in every run and release."""
    return pl.Series([crc32(text.encode()) / 2**32 for text in texts], dtype=pl.Float64)


def _transposed(rows: list[list[str]]) -> list[list[str]]:
    return [[row[col] if col < len(row) else "" for row in rows] for col in range(max(map(len, rows), default=0))]


def _with_decoys(tables: pl.DataFrame, gold: pl.DataFrame) -> pl.DataFrame:
    """`decoy` is the family to search."""
    content, kind = pl.col("content"), pl.col("cell_type")
    found = (
        gold.filter(kind.is_in(["other", "metric"]), pl.col("answers").is_null())
        .join(Shard({"ingest": tables}).derive(cells), on=CELL)
        .with_columns(content=markup.plain(pl.col("text")))
        .filter(content.str.contains(r"\p{L}\w"), ~content.str.contains(wording.SPLIT))
        .sort(CELL)
        .unique(["table_id", "content"], keep="first", maintain_order=True)
    )
    found = found.with_columns(draw=_draws(found["table_id"] + found["content"]))
    is_method = (kind == "other") & (pl.col("draw") * 1000 % 1 < 0.4)
    decoys = found.filter(pl.col("draw").rank("ordinal").over("table_id") <= _DECOYS).select(
        *CELL, decoy=pl.when(is_method).then(pl.lit("method")).otherwise(pl.lit("dataset"))
    )
    gold = gold.join(decoys, on=CELL, how="left", maintain_order="left")
    return gold.with_columns(answers=pl.when(pl.col("decoy").is_null()).then("answers").otherwise([]))


def with_variants(
    papers: pl.DataFrame, tables: pl.DataFrame, gold: pl.DataFrame
) -> tuple[dict[str, pl.DataFrame], pl.DataFrame]:
    """A shard's frames, and its gold. A copy depends on the labels of its own paper alone."""
    is_bare = pl.col("is_bare")
    kinds = papers.select("paper_id", is_bare=_draws(papers["paper_id"]) < 0.5).with_row_index("paper", len(papers))
    linked = tables.join(gold.drop_nulls("answers"), on="table_id", how="semi", maintain_order="left")
    linked = linked.join(kinds, on="paper_id", maintain_order="left")
    rows = [own if bare else _transposed(own) for own, bare in linked.select("rows", "is_bare").iter_rows()]
    table_copies = linked.with_columns(
        pl.col("paper_id", "table_id") + COPY,
        rows=pl.Series(rows, dtype=tables.schema["rows"]),
        caption=pl.when(is_bare).then(pl.lit("")).otherwise("caption"),
    )
    paper_copies = papers.with_columns(
        pl.col("paper_id") + COPY, paragraphs=pl.when(kinds["is_bare"]).then([]).otherwise("paragraphs")
    )

    labels = gold.join(linked.select("table_id", "paper_id", "paper", "is_bare"), on="table_id", maintain_order="left")
    labels = labels.with_columns(entity=pl.col("answers").list.first())
    draws = _draws(labels["paper_id"] + labels["entity"].cast(pl.String).fill_null(""))
    is_left_out = (pl.col("entity") >= 0) & (draws < _LEFT_OUT_SHARE)
    left_out = labels.filter(is_left_out).select("paper", entity="answers").explode("entity", empty_as_null=False)
    gold_copies = labels.with_columns(
        pl.col("table_id") + COPY,
        row=pl.when(is_bare).then("row").otherwise("col"),
        col=pl.when(is_bare).then("col").otherwise("row"),
        answers=pl.when(is_left_out).then([]).otherwise("answers"),
        sources=None,
    )
    frames = {
        "papers": pl.concat([papers, paper_copies], how="vertical_relaxed"),
        "ingest": pl.concat([tables, table_copies.select(tables.columns)]),
        LEFT_OUT: left_out.cast(pl.Int32).unique(),
    }
    return frames, pl.concat([_with_decoys(tables, gold), gold_copies.select(gold.columns)], how="diagonal_relaxed")


def originals(shard: Shard) -> pl.DataFrame:
    """For each paper: a number that it shares with its copy, and whether it `is_copy`."""
    ids = pl.col("paper_id")
    return shard.papers.select(original=ids.str.strip_suffix(COPY).rank("dense"), is_copy=ids.str.ends_with(COPY))
