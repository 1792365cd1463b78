"""Does a cell name its candidate, name something else, or stand for a part of its table's dataset?"""

import numpy as np
import polars as pl

from tabel_cli import text
from tabel_cli.kb.index import Index
from tabel_cli.kernels import Array, Lists
from tabel_cli.models.builtin.ceilings import is_near_miss
from tabel_cli.models.builtin.differences import Compared
from tabel_cli.models.protocols import Scored
from tabel_cli.papers import markup, wording
from tabel_cli.papers.article import articles, mention_cells, paper_cells
from tabel_cli.papers.spotting import spots_of
from tabel_cli.tables.shard import Shard

_PLACE = ["table", "row", "col"]
_CEILING = 0.75
_OVERRULED = 0.25  # the share of its score that a candidate keeps when the cell names another thing
_VERSION = r"^\p{L}[\p{L}-]+[- ]?[vV]?[2-9](\.\d)?\p{Ll}?($|[- ])"  # `GPT-4o` and `YOLOv5`, but not `Llama-7B`
_DIFFERENCES = """letters_cosine letters_of_mention letters_of_form letters_in_order same_reading all_matched
    acronym_words prefixes squeezed_words numbers_equal numbers_differ units_differ words_swapped closest_is_alias
    form_words form_siblings form_extra_siblings form_extra_words form_extra_letters form_extra_number form_extra_sign
    form_extra_negation near_unlikeness near_in_kb near_siblings"""
_EXTRAS = """main_words letters number small_number sign negation short before after rarest commonest proper added_parts
    in_kb added_in_kb"""


def _strangers(shard: Shard, index: Index) -> pl.Series:
    """For each table, how many more coined words its caption has than names of the KB. One may be its dataset."""
    caption = markup.plain(pl.col("caption")).str.replace_all(wording.METRIC, " ")
    coined = shard.tables.select(caption.str.count_matches(r"[\w-]*\p{L}\p{Lu}[\w-]*"))[:, 0].to_numpy()
    known = shard.derive(spots_of, index).captions.filter("whole").unique(["table", "start"])["table"].to_numpy()
    return pl.Series((coined - np.bincount(known, minlength=len(coined))).clip(0, 4))


def _cells(shard: Shard, index: Index) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The features of each mention, and those of the entities that it or its neighbours name.

    A header's peers are the other texts of its row, and any other cell's are those of its column. A name among the
    peers is another thing of the same kind. A name across from them, as above a header, is what the cell is a part of.
    """
    is_header, content = pl.col("region") < 2, pl.col("content")
    grid = shard.derive(paper_cells).select(*_PLACE, "paper", "content", name_words=pl.col("name").list.len())
    spots = shard.derive(spots_of, index).cells.filter("whole").join(grid, on=_PLACE)
    spots = spots.with_columns(is_exact=(pl.col("start") == 0) & (pl.col("size") >= pl.col("name_words")))
    named = spots.filter(pl.col("is_exact") | (2 * pl.col("size") >= pl.col("length")))
    named = named.filter(content.str.contains(r"[\p{Lu}\d]"))  # the class `cat` is not the dataset CAT
    mentions = shard.derive(mention_cells).with_columns(is_header=is_header)
    keys = mentions.select("mention_id", *_PLACE, "is_header", own="content")
    around = pl.concat(
        keys.join(named, on=["table", axis]).select(
            "mention_id", "entity", "is_dataset", "content", "own", is_peer=pl.col("is_header") == (axis == "row")
        )
        for axis in ("row", "col")
    ).filter(content != pl.col("own"))
    is_peer, is_dataset = pl.col("is_peer"), pl.col("is_dataset")
    exact = keys.join(spots.filter("is_exact"), on=_PLACE).select("mention_id", "entity", name_is_exact=True).unique()
    by_entity = around.group_by("mention_id", "entity").agg(
        column_peer_clash=is_peer.any(), column_across_spot=(~is_peer).any()
    )
    counts = around.group_by("mention_id").agg(
        column_peer_datasets=content.filter(is_peer & is_dataset).n_unique(),
        column_across_datasets=content.filter(~is_peer & is_dataset).n_unique(),
    )
    in_table = named.filter(is_dataset).group_by("table").agg(column_table_datasets=pl.col("entity").n_unique())
    name = content.str.replace_all(r"\([^()]*\)", "")
    tokens = content.str.extract_all(r"[^\s()\[\],+]+")
    papers, heads = shard.derive(articles), mentions.select("paper", "head").iter_rows()
    is_announced = [any(sentence == 0 for sentence, _ in papers[paper].find(head[:2])) for paper, head in heads]
    by_mention = (
        mentions.join(counts, on="mention_id", how="left", maintain_order="left")
        .join(in_table, on="table", how="left", maintain_order="left")
        .select(
            "mention_id",
            pl.col("^column_.*$").fill_null(0),
            spelling=pl.col("name").list.join(""),
            tokens=tokens.list.eval(pl.element().str.to_lowercase().str.replace_all(r"[\W_]", "")),
            name_coined_words=tokens.list.eval(pl.element().str.contains(r"\p{L}\p{Lu}")).list.sum(),
            text_caption_strangers=shard.derive(_strangers, index)[mentions["table"]],
            name_is_removal=content.str.contains(r"(?i)^\W*(no|w/o|without)\s"),
            name_has_version=name.str.contains(_VERSION),
            text_is_own_name=pl.Series(is_announced, dtype=pl.Boolean),
            name_is_coined=name.str.contains(wording.COINED),
            name_is_split=content.str.contains(wording.SPLIT),
            name_is_metric=content.str.contains(wording.METRIC) & ~content.str.contains(wording.SPLIT),
            name_capital_count=name.str.count_matches(r"\p{Lu}"),
            name_letter_count=pl.col("name").list.join("").str.len_chars(),
        )
    )
    return by_mention, exact.join(by_entity, on=["mention_id", "entity"], how="full", coalesce=True)


def naming_features(shard: Shard, index: Index, candidates: Lists) -> pl.DataFrame:
    by_mention, by_entity = shard.derive(_cells, index)
    distinct, order = np.unique(candidates.items, return_inverse=True)
    names = text.split(index.take(distinct, ["name"])["name"]).list.join("")[order]
    pairs = by_mention[candidates.owners].with_columns(entity=candidates.items)
    pairs = pairs.join(by_entity, on=["mention_id", "entity"], how="left", maintain_order="left").fill_null(False)
    is_exact = pl.col("name_is_exact").cast(pl.Int32)
    differences = shard.derive(Compared, index).of(candidates).named()
    wanted = [*_DIFFERENCES.split(), *(f"mention_extra_{name}" for name in _EXTRAS.split())]
    return pairs.with_columns(
        **{f"name_differs_{name}": differences[name] for name in wanted},
        name_token_whole=pl.col("tokens").list.contains(pl.lit(names)),
        name_is_main=pl.col("spelling") == names,
        name_exact_rivals=(is_exact.sum().over("mention_id") - is_exact),
    ).drop("mention_id", "entity", "spelling", "tokens")


def by_names(features: pl.DataFrame, scored: Scored) -> Scored:
    """Names beat context. An entity that the cell names outright takes over the others' scores, one that the cell tells
    itself apart from loses most of its own, and a near miss is never sure."""
    lists, scores = scored
    is_exact, is_coined, is_method = pl.col("name_is_exact"), pl.col("name_is_coined"), ~pl.col("name_is_dataset")
    is_plain_name = is_coined & (pl.col("name_letter_count") > 3) & ~pl.col("name_is_split")
    is_spotted, is_in_edition = pl.col("name_spot_size") > 0, pl.col("text_same_edition")
    is_sibling = (pl.col("name_differs_numbers_differ") > 0) & (pl.col("name_differs_closest_is_alias") == 0)
    is_successor = pl.col("name_has_version") & (pl.col("name_differs_numbers_equal") == 0)
    is_offspring = (
        pl.col("text_is_own_name")
        & is_coined
        & is_spotted
        & (pl.col("name_spot_size") == 1)
        & ~pl.col("name_token_whole")
    )
    is_removed = pl.col("name_is_removal") & is_spotted
    is_neighbours = pl.col("column_peer_clash") & ~is_spotted & ~pl.col("column_across_spot")
    rank, is_other, is_dated = (
        features.select(
            rank=is_plain_name * pl.max_horizontal(2 * pl.col("name_is_main"), is_exact.cast(pl.Int64)),
            is_other=(is_sibling & ~is_spotted | is_neighbours | is_method & (is_successor | is_offspring | is_removed))
            & ~(is_exact | is_in_edition | (pl.col("source_introduces") > 0.5)),
            is_dated=is_in_edition,
        )
        .to_numpy()
        .T
    )

    is_beaten = rank < lists.reduce(np.maximum, rank)[lists.owners]
    lost, kept = 0.9 * scores * is_beaten, (scores + 1e-9) * ~is_beaten
    scores = scores - lost + (lists.reduce(np.add, lost) / lists.reduce(np.add, kept, 1))[lists.owners] * kept
    scores = np.where(is_other, _OVERRULED * scores, scores)

    def difference(name: str) -> Array:
        return features[f"name_differs_{name}"].to_numpy()

    is_doubtful = is_near_miss(difference) & ((rank == 0) | (difference("mention_extra_sign") > 0)) & (is_dated == 0)
    return Scored(lists, np.where(is_doubtful, scores.clip(max=_CEILING), scores).astype(np.float32))
