"""What agrees and what differs between cells and their candidates, by the built-in model's own comparisons."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from tabel_cli.kb.index import Index
from tabel_cli.kernels import Array, Lists, starts_of
from tabel_cli.models.builtin import alignment
from tabel_cli.models.builtin.attributes import Column, RowModel, comparisons, row_values
from tabel_cli.models.builtin.lexicon import lexicon
from tabel_cli.stages.order import FIRST, LAST
from tabel_cli.tables.shard import Shard
from tabel_cli.text.names import MINOR, Names, read_names

UNMARKED, SAME, NEAR, DIFFERENT = range(4)  # marks
_OF_LEVEL = (DIFFERENT, DIFFERENT, NEAR, NEAR, SAME)
_WORDS = re.compile(r"(\s+|(?<=\w)[-/](?=\w))")
_ALIASES = 30  # of an entity, that are compared
_ALIAS_LEAD = 0.1  # in likeness, from which an alias is shown beside the name
_SAMPLE = 600  # mentions of a table, from which its columns' attributes are learnt
Words = list[tuple[str, int]]


def _marked(texts: Sequence[str], names: Names, how: Array) -> list[Words]:
    """Each text in pieces, with the worst mark of each piece's tokens. Neighbours with one mark are one piece."""
    marks = np.select([how == alignment.EXTRA, how <= alignment.JOINED], [DIFFERENT, SAME], NEAR)
    marks[(marks == DIFFERENT) & (names.tokens["flags"] & MINOR > 0)] = UNMARKED
    pieces = {text: _WORDS.split(text) for text in dict.fromkeys(texts)}
    distinct = list(dict.fromkeys(piece for own in pieces.values() for piece in own))
    tokens = dict(zip(distinct, read_names(distinct).lists.lengths.tolist(), strict=True))
    found, every = [], marks.tolist()
    for text, at, end in zip(texts, names.starts[:-1].tolist(), names.starts[1:].tolist(), strict=True):
        if sum(map(tokens.__getitem__, pieces[text])) != end - at:  # a token spans pieces, as in `twenty one`
            found.append([(text, UNMARKED if DIFFERENT in every[at:end] else max(every[at:end], default=UNMARKED))])
            continue
        words: Words = []
        for piece in pieces[text]:
            mark, at = max(every[at : at + tokens[piece]], default=UNMARKED), at + tokens[piece]
            if len(words) > 1 and words[-2][1] == mark and not tokens.get(words[-1][0], 1):
                piece = "".join([words.pop(-2)[0], words.pop()[0], piece])
            words.append((piece, mark))
        found.append(words)
    return found


def compared_names(mentions: Sequence[str], entities: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """For each pair, the marked words of the mention, and of the entity's name or its alias that fits better."""
    forms = [[entity["name"], *entity["aliases"][:_ALIASES]] for entity in entities]
    flat = [form for own in forms for form in own]
    lists = Lists(starts_of(list(map(len, forms))), np.arange(len(flat)))
    left, right = read_names(mentions), read_names(flat)
    likeness = alignment.align(left.take(lists.owners), right, lexicon().synonyms)[2][:, 0]
    order = np.lexsort((-np.where(lists.ranks > 0, (likeness > 0.5) * likeness - _ALIAS_LEAD, likeness), lists.owners))
    best = order[lists.starts[:-1]]
    ours, theirs, _ = alignment.align(left, right.take(best), lexicon().synonyms)
    sides = _marked(mentions, left, ours.how), _marked([flat[at] for at in best], right.take(best), theirs.how)
    return [
        {"mention_words": one, "words": other, "is_alias": is_alias}
        for one, other, is_alias in zip(*sides, (lists.ranks[best] > 0).tolist(), strict=True)
    ]


class RowComparer:
    """Learns which columns hold which attributes from a sample of each table, when it is first asked about."""

    def __init__(self, shard: Shard, index: Index) -> None:
        self._shard, self._index = shard, index
        self._columns: dict[tuple[int, int], Column] = {}
        self._learnt: set[int] = set()

    def _part(self, mentions: Array) -> Shard:
        shard = self._shard
        return type(shard)({"ingest": shard.tables, "papers": shard.papers, FIRST: shard.mentions[mentions]})

    def _learn(self, tables: set[int]) -> None:
        own = self._shard.mentions.with_row_index().filter(pl.col("table").is_in(tables))
        is_drawn = pl.int_range(pl.len()).shuffle(seed=0).over("table") < _SAMPLE
        sample = own.filter(is_drawn)["index"].to_numpy().astype(np.int64)
        part = self._part(sample)
        for column in RowModel(part, self._index, self._shard.output(LAST).take(sample)).columns:
            self._columns[part.mentions.select("table", "col").row(int(column.mentions[0]))] = column
        self._learnt |= tables

    def compared(self, mentions: Array, candidates: Lists) -> tuple[list[list[tuple[int, int]]], list[dict[int, int]]]:
        """For each mention, the columns and attributes that correspond. For each pair, a mark by attribute."""
        marks: list[dict[int, int]] = [{} for _ in candidates.items]
        places = self._shard.mentions.select("table", "col")[mentions].rows()
        if self._index.attributes and (new := {table for table, _ in places} - self._learnt):
            self._learn(new)
        members: dict[tuple[int, int], list[int]] = {}
        for at, place in enumerate(places):
            members.setdefault(place, []).append(at)
        part, held = self._part(mentions), {}
        for place in members.keys() & self._columns.keys():
            column, own, kb = self._columns[place], np.array(members[place]), self._index.attribute_values
            held[place] = list(dict.fromkeys(column.attributes))
            pairs, row = candidates.places(own), part.derive(row_values)
            found = comparisons(row, kb, own[pairs.owners], candidates.items[pairs.items], column.fields)
            levels = {"pair": pairs.items[found.pairs], "field": found.fields}
            levels["level"] = column.translations.levels(found, row, kb) if len(found.pairs) else found.pairs
            attribute = dict(zip(column.fields.tolist(), (at for _, at in column.attributes), strict=True))
            # The best of a list's values counts, and the worse of two coordinates.
            for pair, field, level in pl.DataFrame(levels).group_by("pair", "field").max().iter_rows():
                marks[pair][attribute[field]] = max(marks[pair].get(attribute[field], UNMARKED), _OF_LEVEL[level])
        return [held.get(place, []) for place in places], marks
