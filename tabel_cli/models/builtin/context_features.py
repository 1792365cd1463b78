"""How a candidate's name and description compare with the mention's row, header and title.

A row's words are filed once for all its mentions, and a candidate is compared only with the cells that share a word
with it. So the time for a candidate does not grow with the row's width.
"""

from typing import NamedTuple

import numpy as np

from tabel_cli.kb.index import Entities
from tabel_cli.kernels import Array, Lists, step
from tabel_cli.models.builtin.cell_definitions import F
from tabel_cli.models.builtin.name_features import is_number
from tabel_cli.retrieval.queries import Queries

DESCRIPTION_WORDS = 96  # of a long description, only the start is compared
_CELLS_PER_WORD = 40  # a word that more cells of a row have counts only in so many
_CELL, _HEADER, _TITLE = 1, 2, 4
_DESCRIBED, _NAMED = 1, 2


class Marks(NamedTuple):
    """Scratch space. Those by word are left as zeros."""

    # By word:
    in_mention: Array
    held: Array  # by the candidate
    around: Array  # flags for the mention's cell, header and title
    in_row: Array  # how often the row's other cells have it
    latest: Array  # its last place among the row's words, from 1
    # By place among the row's words, from 1:
    earlier: Array  # its place in an earlier cell
    cell: Array
    # By cell of the row:
    visited: Array  # by which pair
    # The rarity and the count of years in the other cells; then the same without the mention's words.
    totals: Array


@step
def _count(q: Queries, first: int, last: int, sign: int, m: Marks) -> None:
    for at in range(q.cells.starts[first], q.cells.starts[last]):
        word = q.cells.items[at]
        m.in_row[word] += sign
        m.totals[0] += sign * q.rarity[word]
        m.totals[1] += sign * q.is_year[word]


@step
def mark_row(q: Queries, row: int, sign: int, m: Marks) -> None:
    """File the row's words or, with a sign of -1, clear them."""
    first, last = q.rows[row], q.rows[row + 1]
    m.totals[0] = m.totals[1] = 0
    _count(q, first, last, sign, m)
    for cell in range(first, last):
        for at in range(q.cells.starts[cell], q.cells.starts[cell + 1]):
            word, place = q.cells.items[at], at - q.cells.starts[first] + 1
            if sign < 0:
                m.latest[word] = 0
            elif not m.latest[word] or m.cell[m.latest[word]] != cell:
                m.earlier[place], m.cell[place], m.latest[word] = m.latest[word], cell, place


@step
def _flag(around: Array, words: Lists, which: int, flag: int) -> None:
    """Add a flag to the words of a list. A negative flag clears them."""
    for at in range(words.starts[which], words.starts[which + 1]):
        around[words.items[at]] = around[words.items[at]] | flag if flag > 0 else 0


@step
def mark_surroundings(q: Queries, mention: int, sign: int, m: Marks) -> None:
    """Mark the mention's cell, header and title, and take its cell out of the row. A sign of -1 undoes that."""
    column, cell = np.int64(q.column[mention]), np.int64(q.cell[mention])
    _flag(m.around, q.headers, column, sign * _HEADER)
    _flag(m.around, q.titles, column, sign * _TITLE)
    if cell >= 0:
        _flag(m.around, q.cells, cell, sign * _CELL)
        _count(q, cell, cell + 1, -sign, m)
    m.totals[2], m.totals[3] = m.totals[0], m.totals[1]
    words = q.mentions
    for at in range(words.starts[mention], words.starts[mention + 1]):
        word, is_first = words.items[at], True
        for other in range(words.starts[mention], at):
            is_first &= words.items[other] != word
        m.totals[2] -= is_first * m.in_row[word] * np.float64(q.rarity[word])
        m.totals[3] -= is_first * m.in_row[word] * q.is_year[word]


@step
def mark_entity(q: Queries, kb: Entities, entity: int, sign: int, held: Array) -> bool:
    """Mark the words of its description and name, or with a sign of 0 clear them. Returns whether one is a year."""
    start, name, has_year = kb.descriptions.starts[entity], kb.form_starts[entity], False
    for at in range(start, min(kb.descriptions.starts[entity + 1], start + DESCRIPTION_WORDS)):
        held[kb.descriptions.items[at]] = sign * _DESCRIBED
        has_year |= sign > 0 and q.is_year[kb.descriptions.items[at]]
    for at in range(kb.forms.starts[name], kb.forms.starts[name + 1]):
        held[kb.forms.items[at]] = sign * _NAMED
        has_year |= q.is_year[kb.forms.items[at]]
    return has_year


@step
def _overlap(q: Queries, words: Lists, which: int, m: Marks) -> tuple[float, float, float, int, int]:
    """Of a text's words outside the mention: the rarity of all, of those in the name and of those the entity has
    anywhere; then how many are years that the entity has, and years that it has not."""
    total = in_name = found = 0.0
    years_matched = years_missed = 0
    for at in range(words.starts[which], words.starts[which + 1]):
        word = words.items[at]
        if m.in_mention[word] <= 0:
            rarity, has = q.rarity[word], m.held[word] > 0
            total += rarity
            found += rarity * has
            in_name += rarity * (m.held[word] == _NAMED)
            years_matched += q.is_year[word] and has
            years_missed += q.is_year[word] and not has
    return total, in_name, found, years_matched, years_missed


@step
def _omitted(q: Queries, kb: Entities, name: int, m: Marks, x: Array) -> None:
    omitted = matched = 1e-6
    for at in range(kb.forms.starts[name], kb.forms.starts[name + 1]):
        word = kb.forms.items[at]
        rarity, around = q.rarity[word], m.around[word]
        if m.in_mention[word] > 0:
            matched += rarity
            continue
        omitted += rarity
        is_unexplained = around == 0 and m.in_row[word] == 0
        x[F.omitted_words] += 1
        x[F.omitted_in_cell] += rarity * (around & _CELL > 0)
        x[F.omitted_in_row] += rarity * (m.in_row[word] > 0)
        x[F.omitted_in_header] += rarity * (around & _HEADER > 0)
        x[F.omitted_in_title] += rarity * (around & _TITLE > 0)
        x[F.omitted_unexplained] += rarity * is_unexplained
        x[F.omitted_number] = max(x[F.omitted_number], is_unexplained and is_number(kb.forms, at))
    for share in (F.omitted_in_cell, F.omitted_in_row, F.omitted_in_header, F.omitted_in_title):
        x[share] /= omitted
    x[F.omitted_words], x[F.omitted_unexplained] = np.sqrt(x[F.omitted_words]), np.sqrt(x[F.omitted_unexplained])
    x[F.omitted_rarity], x[F.name_covered] = np.sqrt(omitted), matched / (matched + omitted)
    x[F.mention_in_name] = min(matched / (x[F.mention_rarity] + 1e-6), 1.0)


@step
def _row(q: Queries, mention: int, kb: Entities, entity: int, pair: int, has_year: bool, m: Marks, x: Array) -> None:
    name, start, first_cell = kb.form_starts[entity], kb.descriptions.starts[entity], q.rows[q.row[mention]]
    described = min(kb.descriptions.starts[entity + 1] - start, DESCRIPTION_WORDS)
    row_found, row_in_name, years = 1e-6, 0.0, 0
    for at in range(described + kb.forms.starts[name + 1] - kb.forms.starts[name]):
        if at < described:
            word = kb.descriptions.items[start + at]
        else:
            word = kb.forms.items[kb.forms.starts[name] + at - described]
        place, left = m.latest[word], _CELLS_PER_WORD
        while place and left and m.in_mention[word] <= 0:
            cell = np.int64(m.cell[place])
            place, left = m.earlier[place], left - 1
            if cell != q.cell[mention] and m.visited[cell - first_cell] != pair:
                m.visited[cell - first_cell] = pair
                total, in_name, found, years_matched, _ = _overlap(q, q.cells, cell, m)
                row_found, row_in_name, years = row_found + found, row_in_name + in_name, years + years_matched
                x[F.row_best_cell] = max(x[F.row_best_cell], found * found / (total + 1e-6))
                x[F.row_whole_cells] += total > 0.2 and found > 0.99 * total
    row_total = m.totals[2] + 1e-6
    x[F.row_year_matched], x[F.row_year_missed] = years > 0, has_year and m.totals[3] > years
    x[F.row_in_name], x[F.row_best_cell] = np.sqrt(row_in_name), np.sqrt(x[F.row_best_cell])
    x[F.row_in_description], x[F.row_share] = np.sqrt(row_found), row_found / (row_total + 0.1)
    x[F.row_words] = np.log1p(row_total)


@step
def compare_context(
    q: Queries, mention: int, kb: Entities, entity: int, pair: int, has_year: bool, m: Marks, x: Array
) -> None:
    """The row, the mention, its surroundings and the entity are marked."""
    column, cell = np.int64(q.column[mention]), np.int64(q.cell[mention])
    _omitted(q, kb, kb.form_starts[entity], m, x)
    _row(q, mention, kb, entity, pair, has_year, m, x)
    if cell >= 0:
        total, _, found, _, _ = _overlap(q, q.cells, cell, m)
        x[F.cell_in_description], x[F.cell_extra_words] = found / (total + 1e-6), np.sqrt(total)
    total, in_name, found, years_matched, years_missed = _overlap(q, q.titles, column, m)
    x[F.title_in_name], x[F.title_in_description] = np.sqrt(in_name), np.sqrt(found)
    x[F.title_share], x[F.has_title] = found / (total + 0.1), total > 0
    x[F.title_year_matched], x[F.title_year_missed] = years_matched > 0, years_missed > 0 and has_year
    total, _, found, _, _ = _overlap(q, q.headers, column, m)
    x[F.header_in_description], x[F.has_header] = found / (total + 0.1), total > 0
    x[F.is_page] = kb.spellings[kb.form_starts[entity], 1] == q.pages[column]
