"""A shard's mentions and their context, as the index's word numbers."""

from typing import NamedTuple

import numpy as np
import polars as pl

from tabel_cli import text
from tabel_cli.kb.embedding import UNIT
from tabel_cli.kb.forms import MAX_WORDS, TYPO_BYTES, Keys, spelling_hashes, typo_keys
from tabel_cli.kb.index import Index, type_codes
from tabel_cli.kernels import Array, Lists, Texts, flattened, frozen, hashes, starts_of, utf8
from tabel_cli.tables.shard import Shard, cells

_CELL_WORDS = 64
_ROW_CELLS = 40  # later columns are no context
_YEARS = pl.int_range(1500, 2100, eager=True).cast(pl.String)
_VARIANTS = 24  # per word


class Queries(NamedTuple):
    # By mention:
    mentions: Texts
    spellings: Array
    capitals: Array  # whether it is written in capitals
    names_id: Array  # whether it may be an entity's id
    families: Array  # the code of the type that it must have, or -1
    row: Array  # its row and its column, numbered through the shard
    column: Array
    cell: Array
    vectors: Array
    expected: Array  # the profile that its surroundings call for
    # By word of a mention: the words of the KB's names that are one typo away, commonest first.
    variants: Texts
    # By row, and by cell:
    rows: Array  # row r has the cells rows[r] to rows[r + 1]
    row_vectors: Array
    cells: Lists
    # By column:
    headers: Lists
    titles: Lists  # the page title, section and caption
    pages: Array  # the hash of the page title
    header_vectors: Array
    title_vectors: Array
    # By word. Those that the KB lacks are numbered after its own.
    known_words: int
    rarity: Array
    is_year: Array


def queries_of(shard: Shard, index: Index) -> Queries:
    mentions = shard.mentions.with_columns(
        row_number=pl.struct("table", "row").rank("dense") - 1,
        column_number=pl.struct("table", "col").rank("dense") - 1,
    )
    rows = mentions.select("table", "row", "row_number").unique()
    context = (
        shard.derive(cells)
        .filter((pl.col("text") != "") & (pl.col("col") < _ROW_CELLS))
        .join(rows, on=["table", "row"])
        .sort("row_number", "col")
        .with_row_index("cell")
    )
    place = ["table", "row", "col"]
    own_cell = mentions.join(context, on=place, how="left", maintain_order="left")["cell"].cast(pl.Int32).fill_null(-1)
    columns = mentions.select("table", "col").unique().sort("table", "col")
    tables = shard.tables.drop("rows", "marked", "columns")[columns["table"]].with_columns(columns["col"])
    caption = pl.when(pl.col("caption") != pl.col("section")).then("caption")
    spelt = shard.mention_texts()
    parts = [
        spelt,
        context["text"],
        tables.select(pl.col("headers").list.get("col", null_on_oob=True)).to_series(),
        tables.select(pl.concat_str("title", "section", caption, separator=" ", ignore_nulls=True)).to_series(),
    ]
    joined = pl.concat(part.alias("text") for part in parts)
    words = text.split(shard.plain(joined))
    words = pl.concat([words.head(len(spelt)).list.head(MAX_WORDS), words.slice(len(spelt)).list.head(_CELL_WORDS)])

    flat = flattened(words)
    vocabulary = flat.unique().sort()
    local = Lists(starts_of(words.list.len()), frozen((flat.rank("dense") - 1).to_numpy(), np.int32))
    bounds = starts_of(list(map(len, parts)))
    own, cell_words, headers, titles = (local.between(*bounds[at : at + 2]) for at in range(4))
    numbers = number_words(vocabulary, index)
    pieces = index.embedding.pieces(vocabulary)
    rarity = index.rarity_of(np.zeros(len(vocabulary)), index.embedding.frequency(pieces))

    def numbered(lists: Lists) -> Lists:
        return Lists(lists.starts, frozen(numbers[lists.items], np.int32))

    def embedded(lists: Lists) -> Array:
        return frozen(index.embedding.embed(lists, pieces), np.int8)

    row_starts = starts_of(np.bincount(context["row_number"].to_numpy(), minlength=len(rows)))
    is_marked = shard.tables["marked"].is_not_null()[mentions["table"]]
    family = mentions["family"]
    filtered = list(filter(index.knows_type, family.drop_nulls().unique()))
    is_year = np.zeros(index.manifest["words"] + len(vocabulary), bool)
    is_year[look_up(index.keys("words"), hashes(_YEARS)).items] = True
    is_year[numbers[vocabulary.is_in(_YEARS.implode()).to_numpy()]] = True
    queries = Queries(
        mentions=Texts(*numbered(own), *utf8(flat.head(len(own.items)))),
        spellings=frozen(spelling_hashes(spelt), np.uint64),
        capitals=frozen(spelt.str.contains(r"^[^\p{Ll}]*\p{Lu}[^\p{Ll}]*$").to_numpy(), np.bool_),
        # A marked year or score is no id, even in a KB whose ids are numbers.
        names_id=frozen((~is_marked | spelt.str.contains(r"\p{L}")).to_numpy(), np.bool_),
        families=frozen(np.where(family.is_in(filtered).fill_null(False), type_codes(family), -1), np.int32),
        row=frozen(mentions["row_number"].to_numpy(), np.int32),
        column=frozen(mentions["column_number"].to_numpy(), np.int32),
        cell=frozen(own_cell.to_numpy(), np.int32),
        vectors=embedded(own),
        expected=np.zeros(0),
        variants=_variants(vocabulary, numbers, own.items, index),
        rows=row_starts,
        row_vectors=embedded(Lists(frozen(cell_words.starts[row_starts], np.int64), cell_words.items)),
        cells=numbered(cell_words),
        headers=numbered(headers),
        titles=numbered(titles),
        pages=frozen(hashes(tables["title"].str.to_lowercase()), np.uint64),
        header_vectors=embedded(headers),
        title_vectors=embedded(titles),
        known_words=index.manifest["words"],
        is_year=frozen(is_year, np.bool_),
        rarity=frozen(np.concatenate([index.arrays["rarity.values"], rarity]), np.float32),
    )
    return queries._replace(expected=index.profiler.expected(surroundings(queries)))


def mean_directions(groups: Array, vectors: Array, count: int) -> Array:
    """For each of `count` groups, the sum of its int8 vectors at the usual length."""
    order = np.argsort(groups, kind="stable")
    sums = Lists.grouped(groups[order], order, count).reduce(np.add, vectors[order].astype(np.int32))
    return frozen(np.rint(UNIT * sums / (np.linalg.norm(sums, axis=1, keepdims=True) + 1e-9)).clip(-127, 127), np.int8)


def surroundings(queries: Queries) -> list[Array]:
    """For each mention, the vectors of its header, title, column, row and own text."""
    members = mean_directions(queries.column, queries.vectors, len(queries.pages))
    by_column = (vectors[queries.column] for vectors in (queries.header_vectors, queries.title_vectors, members))
    return [*by_column, queries.row_vectors[queries.row], queries.vectors]


def look_up(keys: Keys, wanted: Array) -> Lists:
    """What each hash stands for."""
    wanted, order = np.unique(wanted, return_inverse=True)  # sorted searches stay in the cache
    bounds = np.stack([np.searchsorted(keys.hashes, wanted, side) for side in ("left", "right")], axis=1)  # type: ignore[call-overload]
    return Lists(bounds.ravel(), keys.items).take(2 * order)


def number_words(words: pl.Series, index: Index) -> Array:
    """The index's number of each word. A word that it lacks gets the index's word count plus its own position."""
    found = look_up(index.keys("words"), hashes(words))
    numbers = found.reduce(np.minimum, found.items)
    return np.where(found.lengths > 0, numbers, index.manifest["words"] + np.arange(len(words)))


def _variants(vocabulary: pl.Series, numbers: Array, used: Array, index: Index) -> Texts:
    distinct, order = np.unique(used, return_inverse=True)
    words = vocabulary[distinct]
    fit = words.str.len_bytes().is_between(TYPO_BYTES[0] - 1, TYPO_BYTES[-1]) & ~words.str.contains(r"^\p{N}")
    spelt = utf8(words.filter(fit))
    found = look_up(index.keys("typos"), typo_keys(spelt))
    word = np.repeat(fit.arg_true().to_numpy(), spelt.lengths + 1)[found.owners]
    pairs = (
        pl.DataFrame({"word": word, "variant": found.items, "rarity": index.arrays["rarity.values"][found.items]})
        .filter(pl.Series(found.items != numbers[distinct][word]))
        .unique()
        .sort("word", "rarity", "variant")
        .filter(pl.int_range(pl.len()).over("word") < _VARIANTS)
    )
    variants = Lists.grouped(pairs["word"], pairs["variant"], len(distinct)).take(order)
    return Texts(*variants, *Lists(index.arrays["words.edges"], index.arrays["words.chars"]).take(variants.items))
