"""The features of each candidate for its cell: its names, and its description against the row, header and title."""

import numpy as np

from tabel_cli.kb.embedding import UNIT
from tabel_cli.kb.forms import ALIAS, UNQUALIFIED
from tabel_cli.kb.index import Entities, Index
from tabel_cli.kb.prefetching import prefetch_descriptions, prefetch_names
from tabel_cli.kernels import Array, Lists, dot, frozen, kernel, step
from tabel_cli.models.builtin.cell_definitions import CONTESTED, FEATURES, F
from tabel_cli.models.builtin.context_features import Marks, compare_context, mark_entity, mark_row, mark_surroundings
from tabel_cli.models.builtin.definitions import Family
from tabel_cli.models.builtin.name_features import (
    Spelling,
    compare_names,
    is_number,
    load_mention,
    mark_words,
    new_spelling,
)
from tabel_cli.retrieval.queries import Queries, queries_of
from tabel_cli.scratch import borrowed
from tabel_cli.tables.shard import Shard

_CONTESTED = tuple(getattr(F, name) for name in CONTESTED)
_BEHIND = getattr(F, f"{CONTESTED[0]}_behind")


def cell_features(shard: Shard, index: Index, candidates: Lists, first: int, last: int) -> Array:
    """(pairs, features) for the mentions from `first` to `last`."""
    queries, candidates = shard.derive(queries_of, index), Lists(candidates.starts, frozen(candidates.items, np.int32))
    out = np.zeros((candidates.starts[last] - candidates.starts[first], len(FEATURES)), np.float32)
    words, rows = len(queries.rarity), queries.row[first:last]
    cells = queries.rows[rows], queries.rows[rows + 1]
    places = (queries.cells.starts[cells[1]] - queries.cells.starts[cells[0]]).max(initial=0) + 1
    by_row = (np.zeros(size, np.int32) for size in (places, places, (cells[1] - cells[0]).max(initial=0)))
    with borrowed((words, "i1"), (words, "u1"), (words, "u1"), (words, "i4"), (words, "i4")) as by_word:
        marks = Marks._make([*by_word, *by_row, np.zeros(4)])
        _fill_cells(first, last, queries, index.entities, candidates, marks, new_spelling(), out)
    out[:, F.kb_size] = np.log10(min(max(len(index), 100), 2_000_000))
    out[:, F.kb_described], out[:, F.kb_aliased] = index.manifest["described"] > 0.1, index.manifest["aliased"] > 0.02
    return out


FAMILY = Family(FEATURES, cell_features)


@step
def _entity(q: Queries, mention: int, kb: Entities, entity: int, x: Array) -> None:
    """The similarities, and what is known of the entity before any mention."""
    name, column, row = kb.form_starts[entity], q.column[mention], q.row[mention]
    description_length = kb.descriptions.starts[entity + 1] - kb.descriptions.starts[entity]
    names, description = kb.name_vectors[entity], kb.description_vectors[entity]
    x[F.name_similarity] = dot(names, q.vectors[mention]) / UNIT**2
    x[F.description_similarity] = dot(description, q.vectors[mention]) / UNIT**2
    x[F.row_similarity] = dot(description, q.row_vectors[row]) / UNIT**2
    x[F.header_similarity] = dot(description, q.header_vectors[column]) / UNIT**2
    x[F.header_name_similarity] = dot(names, q.header_vectors[column]) / UNIT**2
    x[F.title_similarity] = dot(description, q.title_vectors[column]) / UNIT**2
    x[F.title_name_similarity] = dot(names, q.title_vectors[column]) / UNIT**2

    aliases = 0
    for form in range(name, kb.form_starts[entity + 1]):
        aliases += kb.kinds[form] == ALIAS
        x[F.is_qualified] += kb.kinds[form] == UNQUALIFIED
    x[F.popularity], x[F.aliases] = kb.popularity[entity], np.log1p(min(aliases, 20))
    x[F.description_words], x[F.has_types] = (
        np.log1p(min(description_length, 64)),
        kb.types.starts[entity + 1] > kb.types.starts[entity],
    )


@step
def _contest(x: Array) -> None:
    """Compare one mention's candidates, which are the rows of `x`."""
    for which in range(len(_CONTESTED)):
        feature, best = _CONTESTED[which], np.float32(-1)
        for at in range(len(x)):
            best = max(best, x[at, feature])
        for at in range(len(x)):
            x[at, _BEHIND + which] = best - x[at, feature]
    namesakes = exact = full = popularity = 0.0
    for at in range(len(x)):
        namesakes += x[at, F.same_letters]
        exact += x[at, F.same_but_case] * (1 - x[at, F.is_unqualified]) * (1 - x[at, F.is_alias])
        full += x[at, F.mention_covered] > 0.55 and not x[at, F.extra_in_mention]
        popularity = max(popularity, x[at, F.same_letters] * x[at, F.popularity])
    for at in range(len(x)):
        x[at, F.namesakes], x[at, F.exact_namesakes] = np.log1p(namesakes), np.log1p(exact)
        x[at, F.full_matches] = np.log1p(min(full, 50.0))
        x[at, F.namesake_popularity_behind] = popularity - x[at, F.popularity]


@kernel
def _fill_cells(
    first: int, last: int, q: Queries, kb: Entities, candidates: Lists, m: Marks, spelling: Spelling, out: Array
) -> None:
    base, words = candidates.starts[first], q.mentions
    for mention in range(first, last):
        prefetch_names(kb, candidates.items, candidates.starts[mention], candidates.starts[mention + 1], np.bool_(True))
        prefetch_descriptions(
            kb, candidates.items, candidates.starts[mention], candidates.starts[mention + 1], np.bool_(True)
        )
        if mention == first or q.row[mention] != q.row[mention - 1]:
            mark_row(q, np.int64(q.row[mention]), np.int64(1), m)
        mark_surroundings(q, mention, np.int64(1), m)
        load_mention(words, mention, spelling)
        start, count = words.starts[mention], words.starts[mention + 1] - words.starts[mention]
        mark_words(q, mention, np.int64(1), m.in_mention)
        rarity = digits = unknown = 0.0
        for at in range(start, start + count):
            rarity += q.rarity[words.items[at]]
            digits += is_number(words, at) / count
            unknown += (words.items[at] >= q.known_words) / count
        for at in range(candidates.starts[mention], candidates.starts[mention + 1]):
            entity, pair, x = np.int64(candidates.items[at]), at - base + 1, out[at - base]
            x[F.mention_rarity] = rarity
            compare_names(q, mention, kb, entity, pair, m.in_mention, spelling, x)
            has_year = mark_entity(q, kb, entity, np.int64(1), m.held)
            compare_context(q, mention, kb, entity, pair, has_year, m, x)
            _entity(q, mention, kb, entity, x)
            for place in range(count):
                word = words.items[start + place]
                if spelling.mention_match[place] or m.held[word]:
                    x[F.mention_in_description] += q.rarity[word] / rarity
                    x[F.number_in_description] += not spelling.mention_match[place] and is_number(words, start + place)
            mark_entity(q, kb, entity, np.int64(0), m.held)
            x[F.number_in_description] = min(x[F.number_in_description], 2.0)
            x[F.mention_rarity], x[F.mention_words] = np.sqrt(rarity), np.sqrt(count)
            x[F.mention_length] = np.log1p(words.edges[start + count] - words.edges[start])
            x[F.mention_digits], x[F.mention_unknown], x[F.mention_capitals] = digits, unknown, q.capitals[mention]
        _contest(out[candidates.starts[mention] - base : candidates.starts[mention + 1] - base])
        mark_words(q, mention, np.int64(0), m.in_mention)
        mark_surroundings(q, mention, np.int64(-1), m)
        if mention + 1 == last or q.row[mention] != q.row[mention + 1]:
            mark_row(q, np.int64(q.row[mention]), np.int64(-1), m)
