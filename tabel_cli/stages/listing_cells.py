"""Cells that list several entities. `--split` links each part; without it, such a cell is none of its parts."""

import numpy as np
import polars as pl

from tabel_cli import text
from tabel_cli.kb.forms import look_up
from tabel_cli.kb.index import Index
from tabel_cli.kernels import Array, Lists, flattened, starts_of
from tabel_cli.models.protocols import Scored
from tabel_cli.progress import log
from tabel_cli.retrieval import letters
from tabel_cli.retrieval.queries import word_ids
from tabel_cli.tables.shard import Shard

_PLAIN = r"[;|\n•]"
_ANY = rf"{_PLAIN}|[,/&、，]|\s(?:and|or|\+|vs\.?)\s"  # these also stand in names, and before a qualifier
_MISSPELT = 0.75  # the cosine from which a part of a plain list is a name
_NAMESAKES = 20
_WORTH_A_LOOK, _DISCOUNT = 0.01, 0.01


def _named(spelt: letters.Spelt, index: Index) -> Lists:
    forms = look_up(index.names.by_key, spelt.keys[:, 0])
    forms = forms.where(forms.ranks < _NAMESAKES)
    return Lists(forms.starts, index.names.letters.owners[forms.items])


def split_cells(cells: pl.DataFrame, separator: str, index: Index | None) -> pl.DataFrame:
    """A row for each part of each `text`. A text that is one of the KB's names stays whole."""
    whole, parted = pl.col("text"), cells["text"].filter(cells["text"].str.contains(separator, literal=True)).unique()
    if index is not None and len(parted):
        is_name = _named(letters.read_mentions(parted.to_list()).spelt, index).lengths > 0
        parted = parted.filter(~is_name)
    parts = pl.when(whole.is_in(parted.implode())).then(whole.str.split(separator)).otherwise(pl.concat_list(whole))
    cells = cells.with_columns(text=parts).explode("text", empty_as_null=False)
    return cells.with_columns(whole.str.strip_chars()).filter(whole != "")


def without_lists(shard: Shard, index: Index, scored: Scored) -> Scored:
    """`scored` is ranked. A list's candidates keep their order, and lose their scores."""
    lists = scored.candidates
    found = lists_several(shard, index, lists, lists.reduce(np.maximum, scored.scores) >= _WORTH_A_LOOK)
    if not found.any():
        return scored
    example = shard.mentions["mention"][int(found.argmax())]
    log.info(f"{found.sum():,} cell(s), such as {example!r}, list several entities; --split links each of them")
    return Scored(lists, np.where(found[lists.owners], scored.scores * _DISCOUNT, scored.scores))


def lists_several(shard: Shard, index: Index, ranked: Lists, wanted: Array) -> Array:
    """For each mention that is `wanted`. One that the input marks is one mention, whatever it holds."""
    found = wanted & shard.mentions["mention"].str.contains(_ANY).to_numpy() & (not shard.has_papers)
    if found.any():
        is_marked = shard.tables["marked"].is_not_null().to_numpy()[shard.mentions["table"].to_numpy()]
        texts, _, spelt = shard.derive(letters.mention_names)
        found &= ~is_marked & (ranked.lengths > 0) & (look_up(index.names.by_key, spelt.keys[texts, 0]).lengths == 0)
    if found.any():
        found[found] = _are_lists(
            shard.mentions["mention"].filter(found), ranked.items[ranked.starts[:-1][found]], index
        )
    return found


def _are_lists(cells: pl.Series, best: Array, index: Index) -> Array:
    """Several parts are names, and one of them neither is the likeliest entity nor says which one that is."""
    is_plain = cells.str.contains(_PLAIN).to_numpy()
    pieces = (
        cells.str.replace_all(_PLAIN, ";")
        .zip_with(pl.Series(is_plain), cells.str.replace_all(_ANY, ";"))
        .str.split(";")
    )
    pieces = pieces.list.eval(pl.element().filter(pl.element().str.contains(r"[\p{L}\p{N}]")))
    texts = flattened(pieces)
    if texts.is_empty():
        return np.zeros(len(cells), bool)
    parts = Lists(starts_of(pieces.list.len()), np.arange(len(texts)))
    distinct, _, spelt = letters.read_mentions(texts.str.strip_chars().to_list())
    named = _named(spelt, index).take(distinct)
    owners, entities = named.owners, named.items
    if (wanted := is_plain[parts.owners] & (named.lengths == 0)).any():
        alike, cosines = letters.search(spelt, index.names, np.bincount(distinct, wanted) > 0, 1)
        alike = alike.where(cosines >= _MISSPELT).take(distinct)
        alike = alike.where(wanted[alike.owners])
        owners, entities = np.append(owners, alike.owners), np.append(entities, alike.items)
    is_name = np.bincount(owners, minlength=len(texts)) > 0
    names = np.bincount(parts.owners, is_name, len(cells))
    may_be = (names > 1) & (is_plain | (names == parts.lengths))
    if not may_be.any():
        return may_be

    own = best[parts.owners]
    ours, theirs = index.entities.types.take(own[owners]), index.entities.types.take(entities)
    is_own, shares_type, is_untyped = (
        np.bincount(owners, flags, len(texts)) > 0
        for flags in (
            entities == own[owners],
            theirs.reduce(np.logical_or, theirs.among(ours)),
            (ours.lengths == 0) | (theirs.lengths == 0),
        )
    )
    spelling = text.split(texts)
    words = Lists(starts_of(spelling.list.len()), word_ids(flattened(spelling), index))
    name_words = Lists(index.forms.starts[index.form_starts], index.forms.items)
    in_names, in_description = (
        words.reduce(np.logical_and, words.among(held.take(own))) for held in (name_words, index.descriptions)
    )
    # `Paris, France` is one place. Such a pair is a list only if the KB gives both one type or has no types, and does
    # not itself qualify the name.
    is_qualified = index.take(own, ["name"])["name"].str.contains(r"[(,]").to_numpy()
    is_pair = (cells.str.contains(",", literal=True).to_numpy() & (parts.lengths == 2))[parts.owners]
    is_alike = shares_type | (is_untyped & ~(is_pair & (len(index.entities.types.items) > 0)))
    is_alike &= ~(is_pair & is_qualified)
    qualifies = np.where(is_plain[parts.owners], in_description & ~shares_type, in_description | ~is_alike)
    return may_be & parts.reduce(np.logical_or, is_name & ~is_own & ~in_names & ~qualifies)
