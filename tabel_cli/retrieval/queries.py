"""A shard's mentions and their context, as the index's word ids."""

from typing import NamedTuple
from unicodedata import category

import numpy as np
import polars as pl
import pyarrow as pa

from tabel_cli import text
from tabel_cli.kb.embedding import UNIT
from tabel_cli.kb.forms import MAX_WORDS, TYPO_BYTES, look_up, spelling_hashes, typo_keys
from tabel_cli.kb.ids import as_the_kb_writes
from tabel_cli.kb.index import Index, type_codes
from tabel_cli.kernels import Array, Lists, Texts, frozen, group_ids, hashes, starts_of, unnested, utf8
from tabel_cli.retrieval.context import context_of
from tabel_cli.tables.shard import Shard

_CELL_WORDS = 64
_ROW_WORDS = 2560  # that retrieval looks at for each mention; of a longer row, the rarest
_VARIANTS = 24  # per word


class Queries(NamedTuple):
    # By mention:
    mentions: Texts
    spellings: Array
    capitals: Array  # whether it is written in capitals
    names_id: Array  # whether it may be an entity's id
    families: Array  # the code of the type that it must have, or -1
    row: Array  # its row and its column, counted through the shard
    column: Array
    cell: Array
    vectors: Array
    expected: Array  # the profile that its surroundings call for
    # By word of a mention: the words of the KB's names that are one typo away, commonest first.
    variants: Texts
    # By row, and by cell:
    rows: Array  # row r has the cells rows[r] to rows[r + 1]
    row_words: Lists
    row_vectors: Array
    cells: Lists
    # By column:
    headers: Lists
    titles: Lists  # the page title, section and caption
    pages: Array  # the hash of the page title
    header_vectors: Array
    title_vectors: Array
    # By word. Those that the KB lacks have ids after its own.
    known_words: int
    rarity: Array
    is_year: Array


def queries_of(shard: Shard, index: Index) -> Queries:
    context, spelt = context_of(shard), as_the_kb_writes(shard.mention_texts(), index)
    parts = [spelt, context.cells, context.headers, context.titles]
    bounds = starts_of(list(map(len, parts)))
    local, vocabulary = _words(shard.plain(pl.concat(parts)), len(spelt))
    word_hashes, letters = hashes(vocabulary), utf8(vocabulary)
    ids, pieces = _ids(word_hashes, index), index.embedding.pieces(pl.Series(vocabulary))
    rarity = index.rarity.followed_by(index.rarity_of(np.zeros(len(ids)), index.embedding.frequency(pieces)))
    years = index.year_hashes

    words = Lists(local.starts, frozen(ids[local.items], np.int32))
    own, cells, headers, titles = (words.between(*bounds[at : at + 2]) for at in range(4))
    own_words = local.items[: len(own.items)]
    # The cells of a row are embedded as one text.
    kept = np.concatenate([np.arange(bounds[1]), bounds[1] + context.rows[:-1], np.arange(bounds[2], bounds[4] + 1)])
    vectors = frozen(index.embedding.embed(Lists(frozen(local.starts[kept], np.int64), local.items), pieces), np.int8)
    ends = starts_of([len(spelt), len(context.rows) - 1, len(context.headers), len(context.titles)])
    own_vectors, row_vectors, header_vectors, title_vectors = (vectors[ends[at] : ends[at + 1]] for at in range(4))

    is_marked = shard.tables["marked"].is_not_null().to_numpy()[shard.mentions["table"].to_numpy()]
    has_letter, has_upper, has_lower = _letter_kinds(spelt)
    queries = Queries(
        mentions=Texts(*own, *letters.take(own_words)),
        spellings=frozen(spelling_hashes(spelt), np.uint64),
        capitals=frozen(has_upper & ~has_lower, np.bool_),
        # A marked year or score is no id, even in a KB whose ids are numbers.
        names_id=frozen(~is_marked | has_letter, np.bool_),
        families=frozen(_families(shard.mentions["family"], index), np.int32),
        row=context.row,
        column=context.column,
        cell=context.cell,
        vectors=own_vectors,
        expected=np.zeros(0),
        variants=_variants(vocabulary, ids, own_words, index),
        rows=context.rows,
        row_words=_rarest(Lists(frozen(cells.starts[context.rows], np.int64), cells.items), rarity),
        row_vectors=row_vectors,
        cells=cells,
        headers=headers,
        titles=titles,
        pages=frozen(hashes(context.pages.str.to_lowercase()), np.uint64),
        header_vectors=header_vectors,
        title_vectors=title_vectors,
        known_words=index.manifest["words"],
        is_year=index.is_year.followed_by(years.take(years.searchsorted(word_hashes), mode="clip") == word_hashes),
        rarity=rarity,
    )
    return queries._replace(expected=index.profiler.expected(surroundings(queries)))


def _words(texts: pl.Series, mentions: int) -> tuple[Lists, pa.Array]:
    """Each text's words, as positions in a vocabulary; and that vocabulary. The mentions are the first texts."""
    starts, flat = unnested(text.split(texts).to_arrow())
    words = Lists(starts, np.arange(len(flat)))
    if words.lengths.max(initial=0) > MAX_WORDS:
        words = words.where(words.ranks < np.where(words.owners < mentions, MAX_WORDS, _CELL_WORDS))
        flat = flat.take(words.items)
    encoded = flat.dictionary_encode()
    return Lists(words.starts, frozen(encoded.indices.to_numpy(), np.int32)), encoded.dictionary


def _letter_kinds(texts: pl.Series) -> Array:
    """(3, texts): whether each has a letter, one in upper case, and one in lower case."""
    joined = "".join(texts.to_list())
    characters, which = np.unique(np.frombuffer(joined.encode("utf-32-le"), np.uint32), return_inverse=True)
    kinds = np.array([category(chr(one)) for one in characters.tolist()], "U2")
    flags = np.column_stack([kinds.astype("U1") == "L", kinds == "Lu", kinds == "Ll"])[which]
    return Lists(starts_of(list(map(len, texts.to_list()))), which).reduce(np.logical_or, flags).T


def _families(family: pl.Series, index: Index) -> Array:
    """A type that no entity has rules out none."""
    if family.null_count() == len(family):
        return np.full(len(family), -1)
    known = list(filter(index.knows_type, family.drop_nulls().unique()))
    return np.where(family.is_in(known).fill_null(False), type_codes(family), -1)


def _rarest(rows: Lists, rarity: Array) -> Lists:
    if rows.lengths.max(initial=0) <= _ROW_WORDS:
        return rows
    ordered = Lists(rows.starts, rows.items[np.lexsort((-rarity[rows.items], rows.owners))])
    return ordered.where(ordered.ranks < _ROW_WORDS)


def mean_directions(groups: Array, vectors: Array, count: int) -> Array:
    """For each of `count` groups, the sum of its int8 vectors at the usual length."""
    members = Lists.members(groups, count)
    sums = members.reduce(np.add, vectors[members.items].astype(np.int32))
    return frozen(np.rint(UNIT * sums / (np.linalg.norm(sums, axis=1, keepdims=True) + 1e-9)).clip(-127, 127), np.int8)


def surroundings(queries: Queries) -> list[Array]:
    """For each mention, the vectors of its header, title, column, row and own text."""
    members = mean_directions(queries.column, queries.vectors, len(queries.pages))
    by_column = (vectors[queries.column] for vectors in (queries.header_vectors, queries.title_vectors, members))
    return [*by_column, queries.row_vectors[queries.row], queries.vectors]


def word_ids(words: pl.Series, index: Index) -> Array:
    """The index's id of each word. A word that it lacks gets the index's word count plus its own position."""
    return _ids(hashes(words), index)


def _ids(word_hashes: Array, index: Index) -> Array:
    found = look_up(index.keys("words"), word_hashes)
    ids = found.reduce(np.minimum, found.items)
    return np.where(found.lengths > 0, ids, index.manifest["words"] + np.arange(len(ids)))


def _variants(vocabulary: pa.Array, ids: Array, used: Array, index: Index) -> Texts:
    letters = utf8(vocabulary)
    fit = np.flatnonzero(np.bincount(used, minlength=len(ids)) * (letters.lengths >= TYPO_BYTES[0] - 1))
    fit = fit[letters.lengths[fit] <= TYPO_BYTES[-1]]
    fit = fit[np.array([category(word[0])[0] != "N" for word in vocabulary.take(fit).to_pylist()], bool)]
    spelt = letters.take(fit)
    found = look_up(index.keys("typos"), typo_keys(spelt))
    word, variant = fit.repeat(spelt.lengths + 1)[found.owners], found.items
    word, variant = word[variant != ids[word]], variant[variant != ids[word]]
    _, distinct = np.unique(group_ids(word, index.arrays["rarity.values"][variant], variant), return_index=True)
    variants = Lists.grouped(word[distinct], variant[distinct], len(ids))
    variants = variants.where(variants.ranks < _VARIANTS).take(used)
    return Texts(*variants, *Lists(index.arrays["words.edges"], index.arrays["words.chars"]).take(variants.items))
