"""Count, in a large KB, the differences between an entity's names, and those between the names of two entities."""

import numpy as np
import polars as pl

from tabel_cli.kb.forms import ALIAS, NAME
from tabel_cli.kb.index import Index
from tabel_cli.kb.names import Counts, frames, with_siblings
from tabel_cli.kernels import Array
from tabel_cli.text.names import read_names

_FEWEST = 3  # names that have a word, for it to be kept
_SMALL_FRAME = 12  # only so few siblings say anything about two of their words
_MOST_DIFFERING = 3


def _in_aliases(tokens: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Compare each alias with the name, if they have a word in common."""
    names, aliases = (tokens.filter(kind=kind).select("entity", "form", "key").unique() for kind in (NAME, ALIAS))
    theirs = aliases.select("entity", "form").unique().join(names.drop("form"), on="entity")
    both = pl.concat([aliases.with_columns(side=1), theirs.with_columns(side=2)])
    both = both.group_by("form", "key").agg(pl.sum("side")).filter((pl.col("side") == 3).any().over("form"))
    differing = both.filter(pl.col("side") < 3).with_columns(
        count=pl.len().over("form"), is_swap=pl.col("side").n_unique().over("form") == 2
    )
    differing = differing.filter(pl.col("count") <= _MOST_DIFFERING)
    swapped = pl.col("is_swap") & (pl.col("count") == 2)
    words = differing.group_by("key").agg(added=(~pl.col("is_swap") / pl.col("count")).sum(), swapped=swapped.sum())
    return words, differing.filter(swapped).group_by("form").agg(one=pl.first("key"), other=pl.last("key"))


def _summed(pairs: pl.DataFrame, name: str) -> pl.DataFrame:
    return pl.DataFrame({"key": pairs["one"].to_numpy() + pairs["other"].to_numpy()}).group_by("key").len(name)


def _in_prose(index: Index) -> pl.DataFrame:
    lower_case = pl.col("description").str.extract_all(r"\b\p{Ll}+\b").list.unique().explode(empty_as_null=False)
    words = pl.concat(batch.select(word=lower_case) for batch in index.batches(["description"]))
    counts = words.drop_nulls().group_by("word").len()
    read = read_names(counts["word"].to_list())
    keys = pl.DataFrame({"key": read.tokens["key"], "in_prose": counts["len"].to_numpy()[read.lists.owners]})
    return keys.group_by("key").sum()


def count_lexicon(index: Index, uses_aliases: Array) -> tuple[Counts, Counts, Array]:
    """The words, the pairs, and the keys of all words of names. Only the aliases that `uses_aliases` marks count."""
    kb = index.names
    owners, kinds = kb.letters.owners, kb.kinds
    tokens = frames(kb.forms, owners, (kinds == NAME) | ((kinds == ALIAS) & uses_aliases[owners]))
    tokens = tokens.with_columns(kind=kinds[tokens["form"].to_numpy()])
    alias_words, alias_pairs = _in_aliases(tokens)
    named = with_siblings(tokens.filter(kind=NAME))
    swapped = pl.col("siblings") > 0
    words = (
        named.group_by("key")
        .agg(in_names=pl.len(), added_in_siblings=pl.sum("added"), swapped_in_siblings=swapped.sum())
        .join(_in_prose(index), on="key", how="full", coalesce=True)
        .join(alias_words, on="key", how="full", coalesce=True)
        .fill_null(0)
        .filter(pl.sum_horizontal("in_names", "added", "swapped") + pl.col("in_prose") / 2 >= _FEWEST)
        .select("key", "in_names", "in_prose", "added", "added_in_siblings", "swapped", "swapped_in_siblings")
    )
    close = named.filter(swapped & (pl.col("siblings") < _SMALL_FRAME)).select("frame", one="key").unique()
    sibling_pairs = close.join(close.rename({"one": "other"}), on="frame").filter(pl.col("one") < pl.col("other"))
    pairs = (
        _summed(alias_pairs, "aliases")
        .join(_summed(sibling_pairs, "siblings"), on="key", how="full", coalesce=True)
        .fill_null(0)
        .filter((pl.col("aliases") >= 2) | (pl.col("siblings") >= 3))
    )
    return Counts.of(words), Counts.of(pairs.cast({"key": pl.UInt64})), named["key"].unique().to_numpy()


def held_out(count: int) -> Array:
    """The entities whose aliases make training examples, and so must not be in the lexicon."""
    return np.arange(count) % 5 == 0
