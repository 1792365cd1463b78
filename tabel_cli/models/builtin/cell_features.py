"""The features of each candidate for its cell: its names, and its facts against the row, header and title."""

import numpy as np

from tabel_cli.kb.embedding import UNIT
from tabel_cli.kb.forms import ALIAS, UNQUALIFIED
from tabel_cli.kb.index import Entities, Index
from tabel_cli.kb.prefetching import prefetch_facts, prefetch_names
from tabel_cli.kernels import Array, Lists, dot, frozen, kernel, step
from tabel_cli.models.builtin.features import CELL_FEATURES, CONTESTED, F
from tabel_cli.models.builtin.name_features import compare_names, is_number, load_mention, mark_words, new_spelling
from tabel_cli.retrieval.queries import Queries

FACT_WORDS = 96  # of a long description, only the start is compared
_CELL, _ROW, _HEADER, _TITLE = 1, 2, 4, 8
_CONTESTED = tuple(CELL_FEATURES.index(name) for name in CONTESTED)
_BEHIND = CELL_FEATURES.index(f"{CONTESTED[0]}_behind")


def cell_features(
    queries: Queries, index: Index, candidates: Lists, first: int, last: int, width: int = len(CELL_FEATURES)
) -> Array:
    """(pairs, width) for the mentions from `first` to `last`. Columns past the cell features are zero."""
    out = np.zeros((candidates.starts[last] - candidates.starts[first], width), np.float32)
    _fill(first, last, queries, index.entities, Lists(candidates.starts, frozen(candidates.items, np.int32)), out)
    out[:, F.kb_size] = np.log10(min(max(len(index), 100), 2_000_000))
    out[:, F.kb_described], out[:, F.kb_aliased] = index.manifest["described"] > 0.1, index.manifest["aliased"] > 0.02
    return out


@step
def _flag(context: Array, words: Lists, first: int, last: int, flag: int) -> None:
    """Add a flag to the words of some lists. A flag of 0 clears them."""
    for at in range(words.starts[first], words.starts[last]):
        context[words.items[at]] = context[words.items[at]] | flag if flag else 0


@step
def _overlap(
    q: Queries, words: Lists, which: int, mention: int, in_mention: Array, held: Array, pair: int
) -> tuple[float, float, float, bool, bool]:
    """Of a text's words outside the mention: the rarity of all, of those in the name and of those the entity has
    anywhere; then whether it has a year that the entity has, and one that it has not."""
    total = in_name = found = 0.0
    year_matched = year_missed = False
    for at in range(words.starts[which], words.starts[which + 1]):
        word = words.items[at]
        if in_mention[word] != mention + 1:
            rarity, has = q.rarity[word], held[word] >> 1 == pair
            total += rarity
            found += rarity * has
            in_name += rarity * (held[word] == 2 * pair + 1)
            year_matched |= q.is_year[word] and has
            year_missed |= q.is_year[word] and not has
    return total, in_name, found, year_matched, year_missed


@step
def _context(
    q: Queries,
    mention: int,
    kb: Entities,
    entity: int,
    pair: int,
    in_mention: Array,
    held: Array,
    context: Array,
    x: Array,
) -> None:
    """`held` gets 2 · pair for the entity's facts, and 1 more for its name."""
    name, column, row = kb.owned[entity], np.int64(q.column[mention]), q.row[mention]
    fact_count = kb.facts.starts[entity + 1] - kb.facts.starts[entity]
    has_year = False
    for at in range(kb.facts.starts[entity], kb.facts.starts[entity] + min(fact_count, FACT_WORDS)):
        held[kb.facts.items[at]] = 2 * pair
        has_year |= q.is_year[kb.facts.items[at]]
    rest = matched = 1e-6
    for at in range(kb.forms.starts[name], kb.forms.starts[name + 1]):
        word = kb.forms.items[at]
        held[word], rarity = 2 * pair + 1, q.rarity[word]
        has_year |= q.is_year[word]
        if in_mention[word] == mention + 1:
            matched += rarity
            continue
        rest += rarity
        x[F.rest_words] += 1
        x[F.rest_in_cell] += rarity * (context[word] & _CELL > 0)
        x[F.rest_in_row] += rarity * (context[word] & _ROW > 0)
        x[F.rest_in_header] += rarity * (context[word] & _HEADER > 0)
        x[F.rest_in_title] += rarity * (context[word] & _TITLE > 0)
        x[F.rest_unexplained] += rarity * (context[word] == 0)
        x[F.rest_number] = max(x[F.rest_number], context[word] == 0 and is_number(kb.forms, at))
    for share in (F.rest_in_cell, F.rest_in_row, F.rest_in_header, F.rest_in_title):
        x[share] /= rest
    x[F.rest_words], x[F.rest_unexplained] = np.sqrt(x[F.rest_words]), np.sqrt(x[F.rest_unexplained])
    x[F.rest_rarity], x[F.name_covered] = np.sqrt(rest), matched / (matched + rest)
    x[F.mention_in_name] = min(matched / (x[F.mention_rarity] + 1e-6), 1.0)

    row_total = row_found = 1e-6
    for cell in range(q.rows[row], q.rows[row + 1]):
        total, in_name, found, year_matched, year_missed = _overlap(q, q.cells, cell, mention, in_mention, held, pair)
        if cell == q.cell[mention]:
            x[F.cell_in_facts], x[F.cell_extra_words] = found / (total + 1e-6), np.sqrt(total)
            continue
        row_total, row_found = row_total + total, row_found + found
        x[F.row_in_name] += in_name
        x[F.row_best_cell] = max(x[F.row_best_cell], found * found / (total + 1e-6))
        x[F.row_whole_cells] += total > 0.2 and found > 0.99 * total
        x[F.row_year_matched] = max(x[F.row_year_matched], year_matched)
        x[F.row_year_missed] = max(x[F.row_year_missed], year_missed and has_year)
    x[F.row_in_name], x[F.row_best_cell] = np.sqrt(x[F.row_in_name]), np.sqrt(x[F.row_best_cell])
    x[F.row_in_facts], x[F.row_share], x[F.row_words] = (
        np.sqrt(row_found),
        row_found / (row_total + 0.1),
        np.log1p(row_total),
    )
    total, in_name, found, year_matched, year_missed = _overlap(q, q.titles, column, mention, in_mention, held, pair)
    x[F.title_in_name], x[F.title_in_facts], x[F.title_share] = np.sqrt(in_name), np.sqrt(found), found / (total + 0.1)
    x[F.title_year_matched], x[F.title_year_missed], x[F.has_title] = year_matched, year_missed and has_year, total > 0
    total, _, found, _, _ = _overlap(q, q.headers, column, mention, in_mention, held, pair)
    x[F.header_in_facts], x[F.has_header] = found / (total + 0.1), total > 0
    x[F.is_page] = kb.spellings[name, 1] == q.pages[column]

    names, facts = kb.name_vectors[entity], kb.fact_vectors[entity]
    x[F.name_likeness] = dot(names, q.vectors[mention]) / UNIT**2
    x[F.fact_likeness] = dot(facts, q.vectors[mention]) / UNIT**2
    x[F.row_likeness] = dot(facts, q.row_vectors[row]) / UNIT**2
    x[F.header_likeness] = dot(facts, q.header_vectors[column]) / UNIT**2
    x[F.header_name_likeness] = dot(names, q.header_vectors[column]) / UNIT**2
    x[F.title_likeness] = dot(facts, q.title_vectors[column]) / UNIT**2
    x[F.title_name_likeness] = dot(names, q.title_vectors[column]) / UNIT**2

    aliases = 0
    for form in range(name, kb.owned[entity + 1]):
        aliases += kb.kinds[form] == ALIAS
        x[F.is_qualified] += kb.kinds[form] == UNQUALIFIED
    x[F.popularity], x[F.aliases] = kb.popularity[entity], np.log1p(min(aliases, 20))
    x[F.fact_words], x[F.has_types] = (
        np.log1p(min(fact_count, 64)),
        kb.types.starts[entity + 1] > kb.types.starts[entity],
    )


@step
def _contest(x: Array) -> None:
    """Compare one mention's candidates, which are the rows of `x`."""
    for number in range(len(_CONTESTED)):
        feature, best = _CONTESTED[number], np.float32(-1)
        for at in range(len(x)):
            best = max(best, x[at, feature])
        for at in range(len(x)):
            x[at, _BEHIND + number] = best - x[at, feature]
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
def _fill(first: int, last: int, q: Queries, kb: Entities, candidates: Lists, out: Array) -> None:
    in_mention, held = np.zeros(len(q.rarity), np.int32), np.zeros(len(q.rarity), np.int32)
    context, spelling, words = np.zeros(len(q.rarity), np.uint8), new_spelling(), q.mentions
    base = candidates.starts[first]
    for mention in range(first, last):
        column, cell = np.int64(q.column[mention]), np.int64(q.cell[mention])
        prefetch_names(kb, candidates.items, candidates.starts[mention], candidates.starts[mention + 1], np.bool_(True))
        prefetch_facts(kb, candidates.items, candidates.starts[mention], candidates.starts[mention + 1], np.bool_(True))
        row_start, row_end = q.rows[q.row[mention]], q.rows[q.row[mention] + 1]
        for other in range(row_start, row_end):
            _flag(context, q.cells, other, other + 1, np.int64(_CELL if other == cell else _ROW))
        _flag(context, q.headers, column, column + 1, np.int64(_HEADER))
        _flag(context, q.titles, column, column + 1, np.int64(_TITLE))
        load_mention(words, mention, spelling)
        start, count = words.starts[mention], words.starts[mention + 1] - words.starts[mention]
        mark_words(q, mention, in_mention)
        rarity = digits = unknown = 0.0
        for at in range(start, start + count):
            rarity += q.rarity[words.items[at]]
            digits += is_number(words, at) / count
            unknown += (words.items[at] >= q.known_words) / count
        for at in range(candidates.starts[mention], candidates.starts[mention + 1]):
            entity, pair, x = np.int64(candidates.items[at]), at - base + 1, out[at - base]
            x[F.mention_rarity] = rarity
            compare_names(q, mention, kb, entity, pair, in_mention, spelling, x)
            _context(q, mention, kb, entity, pair, in_mention, held, context, x)
            for place in range(count):
                word = words.items[start + place]
                if spelling.mention_match[place] or held[word] >> 1 == pair:
                    x[F.mention_in_facts] += q.rarity[word] / rarity
                    x[F.number_in_facts] += not spelling.mention_match[place] and is_number(words, start + place)
            x[F.number_in_facts] = min(x[F.number_in_facts], 2.0)
            x[F.mention_rarity], x[F.mention_words] = np.sqrt(rarity), np.sqrt(count)
            x[F.mention_length] = np.log1p(words.edges[start + count] - words.edges[start])
            x[F.mention_digits], x[F.mention_unknown], x[F.mention_capitals] = digits, unknown, q.capitals[mention]
        _contest(out[candidates.starts[mention] - base : candidates.starts[mention + 1] - base])
        _flag(context, q.cells, row_start, row_end, np.int64(0))
        _flag(context, q.headers, column, column + 1, np.int64(0))
        _flag(context, q.titles, column, column + 1, np.int64(0))
