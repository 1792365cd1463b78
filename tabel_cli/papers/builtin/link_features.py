"""The features of each candidate for a paper's cell."""

import numpy as np
import polars as pl

from tabel_cli import text
from tabel_cli.kb.index import Index
from tabel_cli.kernels import Array, Lists
from tabel_cli.models.builtin.cell_definitions import FEATURES
from tabel_cli.models.builtin.cell_features import cell_features
from tabel_cli.models.builtin.definitions import names_of
from tabel_cli.papers import markup, wording
from tabel_cli.papers.article import articles, mention_cells, paper_cells, table_papers
from tabel_cli.papers.builtin.cell_types import judged_cells
from tabel_cli.papers.builtin.editions import edition_features
from tabel_cli.papers.builtin.naming import naming_features
from tabel_cli.papers.sources import ranked_sources, related
from tabel_cli.papers.spotting import long_forms, spots_of
from tabel_cli.papers.topics import usual_datasets
from tabel_cli.tables.shard import Shard
from tabel_cli.tables.table import CELL_TYPES, NO_SOURCE, OWN_PAPER

_PLACE = ["table", "row", "col"]
_UNUSED = (
    "kb_",
    "aliases",
    "description_words",
    "has_types",
    "row_words",
)  # by these, trees would learn entities by heart
_PREFIXES = {"name": "name", "row": "row", "title": "text", "prior": "prior", "rivals": "rivals"}
# A feature's name starts with its kind of evidence, which `explain` and the ablations go by.
_SHARED = {
    name: f"{_PREFIXES[group]}_{name}"
    for name, group, *_ in FEATURES
    if group in _PREFIXES and not name.startswith(_UNUSED)
}
_CONTESTED = (
    "name_spot_size",
    "text_caption_size",
    "text_caption_words",
    "text_uses",
    "text_with_mention",
    "source_introduces",
    "column_spot",
    "text_abstract",
    "text_name_share",
    "column_name_share",
    "text_topic_support",
)


def prefixed(renames: dict[str, str]) -> dict[str, str]:
    """Renames of the features that the model for tables shares, under the names that the trees know."""
    return {_SHARED[new].removesuffix(new) + old: _SHARED[new] for old, new in renames.items() if new in _SHARED}


def _left(pairs: pl.DataFrame, other: pl.DataFrame, *keys: str) -> pl.DataFrame:
    return pairs.join(other, on=keys, how="left", maintain_order="left")


def _stems(words: pl.Series) -> pl.Series:
    return words.list.eval(pl.element().str.head(5))


def _with_spots(pairs: pl.DataFrame, shard: Shard, index: Index) -> pl.DataFrame:
    spots, papers, mentions = shard.derive(spots_of, index), shard.derive(articles), shard.derive(mention_cells)
    size, whole, share = pl.col("size"), pl.col("whole"), pl.col("size") / pl.col("length")
    own = spots.cells.group_by(*_PLACE, "entity").agg(
        name_spot_size=size.max(),
        name_spot_share=share.max(),
        name_spot_whole=whole.any(),
        name_spot_start=1 / (1 + pl.col("start").min()),
    )
    pairs = _left(pairs, own, *_PLACE, "entity")
    pairs = _left(
        pairs, spots.long_forms.group_by(*_PLACE, "entity").agg(text_long_share=share.max()), *_PLACE, "entity"
    )
    caption = spots.captions.group_by("table", "entity").agg(
        text_caption_size=size.max(), text_caption_whole=whole.any(), text_caption_start=1 / (1 + pl.col("start").min())
    )
    pairs = _left(pairs, caption, "table", "entity")
    for name, keys in (
        ("row_spot", ["table", "row"]),
        ("column_spot", ["table", "col"]),
        ("column_table_spot", ["table"]),
    ):
        pairs = _left(
            pairs, spots.cells.filter(whole).group_by(*keys, "entity").agg(share.max().alias(name)), *keys, "entity"
        )
    in_tables = spots.cells.with_columns(shard.derive(table_papers)[spots.cells["table"]]).filter(whole)
    pairs = _left(pairs, in_tables.group_by("paper", "entity").agg(column_paper_spot=share.max()), "paper", "entity")
    usual = shard.derive(usual_datasets, index).select("paper", "entity", text_topic_support="fit")
    pairs = _left(pairs, usual, "paper", "entity")
    sentence = pl.col("sentence")
    in_text = spots.sentences.group_by("paper", "entity").agg(
        text_uses=whole.sum(),
        text_uses_inside=(~whole).sum(),
        text_abstract=(sentence < 10).sum(),
        text_title=(sentence == 0).any(),
    )
    pairs = _left(pairs, in_text, "paper", "entity")
    heads = mentions.select("paper", "head").unique(maintain_order=True)
    sentences = [list({s for s, _ in papers[paper].find(head)}) for paper, head in heads.iter_rows()]
    heads = heads.with_columns(sentence=pl.Series(sentences, dtype=pl.List(pl.Int32))).with_columns(
        text_mention_uses=sentence.list.len()
    )
    together = heads.explode("sentence", empty_as_null=False).join(
        spots.sentences.filter(whole), on=["paper", "sentence"]
    )
    together = together.group_by("paper", "head", "entity").agg(
        text_with_mention=sentence.n_unique() / (pl.col("text_mention_uses").first() + 1)
    )
    return _left(_left(pairs, together, "paper", "head", "entity"), heads.drop("sentence"), "paper", "head")


def _with_sources(pairs: pl.DataFrame, shard: Shard, index: Index) -> pl.DataFrame:
    ranked, relations, score = ranked_sources(shard), shard.derive(related, index), pl.col("source_score")
    source, is_top = pl.col("source"), pl.col("rank") == 0
    introduced = relations.filter("introduces").with_columns(siblings=pl.len().over("paper", "source"))
    by_source = (
        ranked.join(introduced, on=["paper", "source"])
        .group_by("mention_id", "entity")
        .agg(source_introduces=score.max(), source_siblings=pl.col("siblings").max())
    )
    used = (
        ranked.join(relations, on=["paper", "source"]).group_by("mention_id", "entity").agg(source_relates=score.max())
    )
    titled = (
        ranked.join(shard.derive(spots_of, index).titles, on=["paper", "source"])
        .group_by("mention_id", "entity")
        .agg(source_title=score.max())
    )
    for frame in (by_source, used, titled):
        pairs = _left(pairs, frame, "mention_id", "entity")
    cited = introduced.group_by("paper", "entity").agg(source_is_cited=True, source_is_own=(source == OWN_PAPER).any())
    overall = ranked.group_by("mention_id").agg(
        source_own=score.filter(source == OWN_PAPER).max(),
        source_none=score.filter(source == NO_SOURCE).max(),
        source_sure=score.filter(is_top & (source > 0)).max(),
    )
    return _left(_left(pairs, cited, "paper", "entity"), overall, "mention_id")


def link_features(shard: Shard, index: Index, candidates: Lists, verdicts: Array) -> pl.DataFrame:
    """`verdicts` are those of the cell typer's linear model."""
    mentions, grid = shard.derive(mention_cells), shard.derive(paper_cells)
    longs = grid.select(_PLACE).with_columns(long=_stems(text.split(shard.derive(long_forms))))
    content = pl.col("content")
    worded = pl.DataFrame(verdicts, [f"name_reads_as_{at}" for at in range(len(CELL_TYPES))], orient="row")
    cells = _left(_left(mentions, longs, *_PLACE), shard.derive(judged_cells).select(_PLACE).hstack(worded), *_PLACE)
    cells = cells.select(
        # The labels type `Test Acc` now as a metric and now as a dataset, but link it either way.
        pl.col(worded.columns) * ~content.str.contains(wording.SPLIT),
        "mention_id",
        "paper",
        *_PLACE,
        "head",
        "long",
        caption=_stems(text.split(shard.tables.select(markup.plain(pl.col("caption")))["caption"]))[mentions["table"]],
        paper_year=shard.papers["year"].str.extract(r"(\d{4})").cast(pl.Int32)[mentions["paper"]],
        name_is_dataset=pl.col("family") == "dataset",
        name_is_ours=content.str.contains(wording.OURS),
        name_has_plus=content.str.contains(r"\+|\bwith\b|w/"),
        name_has_authors=content.str.contains(r"et al|&| and "),
        source_in_cell=pl.col("cited").list.len() > 0,
        source_references=shard.papers["references"].list.len()[mentions["paper"]] > 0,
        text_is_there=shard.papers["paragraphs"].list.len()[mentions["paper"]] > 0,
        position_depth=pl.col("row") / (pl.col("row") + pl.col("rev_row") + 1),
        position_region="region",
    )
    distinct, order = np.unique(candidates.items, return_inverse=True)
    entities = index.take(distinct, ["name", "full_name", "year", "introduced_by"])
    pairs = cells[candidates.owners].with_columns(
        entity=candidates.items,
        words=_stems(text.split(entities["name"]))[order],
        full=_stems(text.split(entities["full_name"]))[order],
        year=entities["year"][order],
        prior_has_paper=entities["introduced_by"].list.len()[order] > 0,
    )
    pairs = pairs.hstack(edition_features(shard, index, candidates).drop("name"))
    pairs = _with_sources(_with_spots(pairs, shard, index), shard, index)

    def shared(one: str, other: str) -> pl.Expr:
        return pl.col(one).list.set_intersection(other).list.len() / pl.col(one).list.n_unique()

    pairs = pairs.with_columns(
        text_caption_words=shared("words", "caption").fill_nan(0),
        text_long_in_full=pl.when(pl.col("full").list.len() > 1).then(shared("long", "full")).fill_null(float("nan")),
        prior_years_after=(pl.col("year") - pl.col("paper_year")).clip(-2, 3).cast(pl.Float32).fill_null(float("nan")),
    ).fill_null(strategy="zero")
    best = {name: pl.col(name).cast(pl.Float32).max().over("mention_id") for name in _CONTESTED}
    pairs = pairs.with_columns(
        *((top - pl.col(name)).alias(f"{name}_behind") for name, top in best.items()),
        text_uses_share=pl.col("text_uses") / (best["text_uses"] + 1),
        text_caption_names=pl.col("text_caption_whole").sum().over("mention_id"),
        name_spots=pl.col("name_spot_whole").sum().over("mention_id"),
    )
    compared = cell_features(shard, index, candidates, 0, len(mentions))
    compared_frame = pl.DataFrame(compared, names_of(FEATURES), orient="row").select(
        **{new: pl.col(old) for old, new in _SHARED.items()}
    )
    own = pairs.select(pl.col("^(name|row|column|text|source|prior|position)_.*$"))
    named = naming_features(shard, index, candidates)
    return own.hstack(compared_frame).hstack(named)
