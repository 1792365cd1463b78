"""The KB's attributes as evidence from the row, after Fellegi and Sunter (1969), learnt from the run without labels.

Agreement between a cell and a value has a level. Its evidence is log(m / u): m is how often the likely links reach
that level, and u how often a random entity does. A table column corresponds to the attribute with most such evidence.
"""

from typing import NamedTuple

import numpy as np

from tabel_cli.kb.attributes import KBAttributes, Values, read_values
from tabel_cli.kb.forms import look_up
from tabel_cli.kb.index import Index
from tabel_cli.kernels import Array, Lists
from tabel_cli.models.builtin.agreement import DIFFERENT, LEVELS, NEAR, SAME, SLIGHT, levels_of
from tabel_cli.models.builtin.definitions import Family, defined
from tabel_cli.models.protocols import Scored
from tabel_cli.retrieval.queries import queries_of
from tabel_cli.tables.shard import Shard, cells
from tabel_cli.tables.sheets.sheet import plain_header
from tabel_cli.text.names import mixed

_SURVEYED = 100_000  # comparisons, about, on which a column's fields are matched
_M_PRIOR = 3 * np.array([0.05, 0.05, 0.07, 0.13, 0.7])
_U_PRIOR = 40 * np.array([0.8, 0.1, 0.05, 0.03, 0.02])
_CORRESPONDS = 0.15  # the mean evidence from which a column and an attribute correspond
_CHANCES = 400  # comparisons with random entities
_STRONGEST = 8  # log-odds
_AT_ONCE = 200_000  # pairs
_CODES = 2500  # a number below this may be a count, a rank or a year, and is in many a KB by chance

FEATURES = defined(
    "row",
    attributes_matched=("Columns that hold attributes", "The root of the count of columns that correspond to one."),
    attributes_compared=(
        "Attributes compared",
        "The root of the count of those that the row and the entity both fill.",
    ),
    attributes_same=("Attributes that are the same", "The share of those with the same value."),
    attributes_different=("Attributes that differ", "The share of those with nothing in common."),
    attribute_support=("Attributes agree", "The root of the sum of the evidence in favour."),
    attribute_conflict=("Attributes disagree", "The root of the sum of the evidence against."),
    best_attribute=("Most telling agreement", "The root of the strongest evidence in favour."),
    worst_attribute=("Worst disagreement", "The root of the strongest evidence against."),
    attribute_net=("Attributes on balance", "The sum of the evidence; -12 to 12."),
    row_identifies=("The row alone identifies it", "That sum, less log(the KB's entities + 20); 0 to 25."),
    attribute_behind=("A likely rival fits the row better", "The root of how far that sum is below a likely rival's."),
    attribute_behind_all=("Any rival fits the row better", "The same, of all the candidates."),
)


def row_values(shard: Shard) -> Values:
    """The values of each mention's row, but for those of its own cell."""
    rows = shard.mentions.select("table", "row").unique(maintain_order=True).with_row_index("owner")
    grid = rows.join(shard.derive(cells), on=["table", "row"], maintain_order="left_right")
    values = read_values(grid.select("owner", "text", column="col"), len(rows))
    own = shard.mentions.join(rows, on=["table", "row"], how="left", maintain_order="left")
    held = values.held.take(own["owner"].to_numpy().astype(np.int64))
    return values._replace(
        held=held.where(values.records["field"][held.items] >> 1 != own["col"].to_numpy()[held.owners])
    )


class Comparisons(NamedTuple):
    """Of a value in a pair's row with one of its entity's."""

    pairs: Array
    cells: Array
    values: Array
    fields: Array  # the cell's field in the upper half, and the value's in the lower

    def where(self, keep: Array) -> "Comparisons":
        return Comparisons(*(one[keep] for one in self))


def comparisons(
    row: Values, kb: KBAttributes, mentions: Array, entities: Array, only: Array | None = None
) -> Comparisons:
    """Every value of each mention's row with every value of its entity; or just where `only` pairs their fields."""
    ours, theirs = row.held.take(mentions), kb.values.held.take(entities)
    our_fields, their_fields = row.records["field"][ours.items], kb.values.records["field"][theirs.items]
    if only is None:
        places = theirs.places(ours.owners)
    else:
        wanted = np.full(max(our_fields.max(initial=0), (only >> 32).max()) + 1, len(kb.filled))
        wanted[only >> 32] = only & 0xFFFFFFFF
        filed, asked = (theirs.owners << 32) + their_fields, (ours.owners << 32) + wanted[our_fields]
        order = np.argsort(filed, kind="stable")
        bounds = np.stack([np.searchsorted(filed[order], asked, side) for side in ("left", "right")], axis=1)
        places = Lists(bounds.ravel(), order).take(2 * np.arange(len(asked)))
    cell = places.owners
    fields = (our_fields[cell].astype(np.int64) << 32) + their_fields[places.items]
    return Comparisons(ours.owners[cell], ours.items[cell], theirs.items[places.items], fields)


def _distinct_counts(keys: Array, texts: Array) -> Array:
    """For each item, the distinct texts among the items with its key."""
    _, groups = np.unique(keys, return_inverse=True)
    _, first = np.unique(mixed(keys) + texts, return_index=True)
    return np.bincount(groups[first])[groups]


class Translations(NamedTuple):
    """Values that stand for each other however they are spelt, such as `Alabama` and `AL`."""

    cells: Array  # sorted keys
    values: Array

    @staticmethod
    def learnt(found: Comparisons, row: Values, kb: KBAttributes, texts: Array) -> "Translations":
        """From comparisons of likely links: two values that mostly meet each other, under several names."""
        salt = mixed(found.fields)
        ours, theirs = row.records["key"][found.cells] + salt, kb.values.records["key"][found.values] + salt
        together, *apart = (_distinct_counts(keys, texts) for keys in (mixed(ours) + theirs, ours, theirs))
        is_steady = (together >= 2) & (together > 0.65 * np.maximum(*apart))
        distinct, first = np.unique(ours[is_steady], return_index=True)
        return Translations(distinct, (theirs - salt)[is_steady][first])

    def levels(self, found: Comparisons, row: Values, kb: KBAttributes) -> Array:
        levels = levels_of(row, found.cells, kb, found.values)
        if not len(self.cells):
            return levels
        ours = row.records["key"][found.cells] + mixed(found.fields)
        places = np.searchsorted(self.cells, ours).clip(0, len(self.cells) - 1)
        is_known, is_same = self.cells[places] == ours, self.values[places] == kb.values.records["key"][found.values]
        is_other = is_known & (levels < NEAR) & (row.records["dimension"][found.cells] == 0)
        return np.where(is_known & is_same, SAME, np.where(is_other, np.minimum(levels, SLIGHT), levels))


def _best_of(groups: Array, levels: Array) -> Array:
    """The place of each group's highest level."""
    order = np.argsort(groups * LEVELS + levels, kind="stable")
    return order[np.diff(groups[order], append=-1) != 0]


class Column(NamedTuple):
    """What the run shows of the rows of one column of mentions. The arrays have a row for each pair of fields."""

    mentions: Array
    fields: Array
    translations: Translations
    counts: Array  # (fields, levels), of the likely links
    chances: Array
    own_levels: Array  # (fields, mentions): each mention's part in the counts, which is no evidence for itself
    own_counts: Array
    tried: Array  # all the pairs of fields that agree at times, of which `fields` are the most telling
    tried_counts: Array

    @property
    def attributes(self) -> list[tuple[int, int]]:
        """Each column of the table that holds one, with that attribute."""
        return columns_and_attributes(self.fields)


def columns_and_attributes(fields: Array) -> list[tuple[int, int]]:
    return [(pair >> 33, (pair & 0xFFFFFFFF) >> 1) for pair in fields.tolist()]


def _code_fields(row: Values, kb: KBAttributes, mentions: Array, scored: Scored) -> Array:
    """Where namesakes leave no likely link to learn from: the pairs of fields that share most of those rows' codes."""
    own = scored.take(mentions)
    mass, top = (own.candidates.reduce(operation, own.scores) for operation in (np.add, np.maximum))
    crowded = mentions[(mass > 5 * top) & (mass > 0.1)]
    if 2 * len(crowded) <= len(mentions):
        return np.zeros(0, np.int64)
    crowded = crowded[:: len(crowded) // 100 + 1]
    held = row.held.take(crowded)
    held = held.where(~(np.abs(row.records["amount"][held.items]) < _CODES))
    holders = look_up(kb.by_key, row.records["key"][held.items], 5)
    owners = crowded[held.owners[holders.owners]]
    found = comparisons(row, kb, owners, holders.items)
    is_shared = row.records["key"][found.cells] == kb.values.records["key"][found.values]
    found = found.where(is_shared & (found.cells == held.items[holders.owners][found.pairs]))
    return np.unique(
        found.fields[2 * _distinct_counts(found.fields, owners[found.pairs].astype(np.uint64)) > len(crowded)]
    )


def _learn(row: Values, kb: KBAttributes, mentions: Array, scored: Scored, texts: Array, named: Array) -> Column | None:
    """`named` has the pairs of fields whose headers are the same."""
    named = np.append(named, _code_fields(row, kb, mentions, scored))
    likely = scored.take(mentions)
    # The name alone may leave several candidates open, so a mention counts at the level of the one that agrees best.
    mass, top = (likely.candidates.reduce(operation, likely.scores) for operation in (np.add, np.maximum))
    likely = likely.where(likely.scores > 0.2 * top[likely.candidates.owners])
    lists = likely.candidates
    work = (
        row.held.lengths[mentions][lists.owners]
        @ np.diff(kb.values.held.starts[[lists.items, lists.items + 1]], axis=0)[0]
    )
    surveyed = np.flatnonzero(lists.owners % (work // _SURVEYED + 1) == 0)

    def compared(pairs: Array, only: Array | None = None) -> tuple[Comparisons, Translations]:
        found = comparisons(row, kb, mentions[lists.owners[pairs]], lists.items[pairs], only)
        found = found._replace(pairs=pairs[found.pairs])
        sure = found.where(likely.scores[found.pairs] > 0.5)
        return found, Translations.learnt(sure, row, kb, texts[mentions[lists.owners[sure.pairs]]])

    found, translations = compared(surveyed)
    levels, owners = translations.levels(found, row, kb), lists.owners[found.pairs]
    fields, which = np.unique(found.fields, return_inverse=True)
    best = _best_of(which * len(mentions) + owners, levels)
    which, owners, levels = which[best], owners[best], levels[best]
    counts = np.bincount(which * LEVELS + levels, mass[owners], len(fields) * LEVELS).reshape(-1, LEVELS)
    is_named = np.isin(fields, named)
    tried = np.flatnonzero(is_named | (counts[:, SLIGHT + 1 :].sum(axis=1) > 0.1 * counts.sum(axis=1)))
    if not len(tried):
        return None

    by_field = Lists.grouped(np.sort(which), found.cells[best], len(fields)).take(tried)
    samples, turns = kb.samples.take(fields[tried] & 0xFFFFFFFF), np.arange(_CHANCES)
    ours, theirs = (
        one.items[one.starts[:-1, None] + turns * stride % one.lengths[:, None]].ravel()
        for one, stride in ((by_field, 1), (samples, 7919))
    )
    groups = np.repeat(np.arange(len(tried)), _CHANCES)
    random = translations.levels(Comparisons(groups, ours, theirs, fields[tried][groups]), row, kb)
    chances = np.bincount(groups * LEVELS + random, minlength=len(tried) * LEVELS).reshape(-1, LEVELS)
    chances = chances * np.minimum(samples.lengths / _CHANCES, 1)[:, None] + _U_PRIOR
    chances /= chances.sum(axis=1, keepdims=True)

    # The best of several agrees by chance more often than one does.
    tries = np.average(np.maximum(lists.lengths, 1), weights=mass + 1e-9)
    by_chance, own = np.diff(np.cumsum(chances, axis=1) ** tries, prepend=0), counts[tried]
    m, total = (own + _M_PRIOR) / (own + _M_PRIOR).sum(axis=1, keepdims=True), own.sum(axis=1)
    agrees_more = own @ np.arange(LEVELS) > total * (by_chance @ np.arange(LEVELS))
    worth = (own * np.log(m / by_chance)).sum(axis=1).clip(0) * agrees_more / (total + 0.5)
    worth = worth * (total / (total.max() + 1e-9)) ** 0.25 + 10 * _CORRESPONDS * is_named[tried]
    chosen: dict[int, int] = {}
    for at in np.argsort(-worth, kind="stable")[: (worth > _CORRESPONDS).sum()]:
        ours, theirs = divmod(int(fields[tried[at]]), 1 << 32)
        if ours not in chosen and all(fields[tried[other]] & 0xFFFFFFFF != theirs for other in chosen.values()):
            chosen[ours] = at
    if not chosen:
        return None
    kept = np.sort(list(chosen.values()))
    own_levels, own_counts = (
        np.zeros((len(fields), len(mentions)), np.int8),
        np.zeros((len(fields), len(mentions)), np.float32),
    )
    own_levels[which, owners], own_counts[which, owners] = levels, mass[owners]
    if len(surveyed) < len(lists.items):
        translations = compared(np.flatnonzero(likely.scores > 0.5), fields[tried[kept]])[1]
    places = tried[kept]
    learnt = translations, counts[places], chances[kept], own_levels[places], own_counts[places]
    return Column(mentions, fields[places], *learnt, fields[tried], counts[tried])


class Evidence(NamedTuple):
    """By pair of a mention and a candidate. Weights are in log-odds."""

    fields: Array  # that correspond in its column
    compared: Array
    same: Array
    different: Array
    support: Array
    conflict: Array
    best: Array
    worst: Array

    @property
    def net(self) -> Array:
        return self.support - self.conflict


class RowModel:
    """Which columns hold which attributes, and what agreeing and differing in each count for."""

    def __init__(self, shard: Shard, index: Index, scored: Scored) -> None:
        self.columns: list[Column] = []
        if not index.attributes:
            return
        self.row, self._kb = shard.derive(row_values), index.attribute_values
        attributes = {plain_header(name): at for at, name in enumerate(index.attributes)}
        queries = shard.derive(queries_of, index)
        members, texts = Lists.members(queries.column), queries.spellings[:, 1]
        tables, headers = shard.mentions["table"].to_numpy(), shard.tables["headers"].to_list()
        for mentions in np.split(members.items.astype(np.int64), members.starts[1:-1]):
            own = enumerate(map(plain_header, headers[tables[mentions[0]]]))
            named = [
                ((2 * col + part) << 32) + 2 * attributes[name] + part
                for col, name in own
                if name in attributes
                for part in (0, 1)
            ]
            if column := _learn(self.row, self._kb, mentions, scored, texts, np.array(named, np.int64)):
                self.columns.append(column)

    def weigh(self, candidates: Lists) -> Evidence:
        evidence = np.zeros((len(Evidence._fields), len(candidates.items)), np.float32)
        for column in self.columns:
            taken = candidates.places(column.mentions)
            owners = taken.owners
            for first in range(0, len(owners), _AT_ONCE):
                pairs = taken.items[first : first + _AT_ONCE]
                evidence[:, pairs] = self._weigh(column, owners[first : first + _AT_ONCE], candidates.items[pairs])
        return Evidence(*evidence)

    def _weigh(self, column: Column, owners: Array, entities: Array) -> Array:
        row, kb = self.row, self._kb
        found = comparisons(row, kb, column.mentions[owners], entities, column.fields)
        levels, which = column.translations.levels(found, row, kb), np.searchsorted(column.fields, found.fields)
        best = _best_of(found.pairs * len(column.fields) + which, levels)
        found, levels, which = found.where(best), levels[best], which[best]
        own = column.own_counts[which, owners[found.pairs]]
        reached = column.counts[which, levels] - own * (column.own_levels[which, owners[found.pairs]] == levels)
        m = (reached.clip(0) + _M_PRIOR[levels]) / ((column.counts.sum(axis=1)[which] - own).clip(0) + _M_PRIOR.sum())
        # To share a rare value says more than to share a common one.
        value = kb.values.records[found.values]
        specific = (value["holders"] - 0.7) / (kb.filled[value["field"]] + _U_PRIOR.sum())
        is_specific = (levels == SAME) & ((row.records["low"][found.cells] > 0) == (value["low"] > 0))
        weights = np.zeros((len(column.fields), len(owners)), np.float32)
        odds = np.log(m / np.where(is_specific, specific, column.chances[which, levels]))
        count = len(kb.values.held.starts) - 1
        odds[is_specific & (value["holders"] == count) & (count > 1)] = 0  # as all have it
        weights[which, found.pairs] = np.where(levels >= NEAR, odds.clip(0), odds).clip(-_STRONGEST, _STRONGEST)
        counted = (np.bincount(found.pairs, kept, len(owners)) for kept in (None, levels == SAME, levels == DIFFERENT))
        ups, downs = weights.clip(0), -weights.clip(None, 0)
        size = np.full(len(owners), len(column.fields))
        return np.stack([size, *counted, ups.sum(axis=0), downs.sum(axis=0), ups.max(axis=0), downs.max(axis=0)])


def attribute_features(shard: Shard, index: Index, scored: Scored) -> Array:
    if not index.attributes:
        return np.zeros((len(scored.scores), len(FEATURES)), np.float32)
    evidence = RowModel(shard, index, scored).weigh(scored.candidates)
    lists, net = scored.candidates, evidence.net
    plausible = scored.scores > 0.05 * lists.reduce(np.maximum, scored.scores)[lists.owners]
    behind = lists.reduce(np.maximum, np.where(plausible, net, -99))[lists.owners] - net
    compared = np.maximum(evidence.compared, 1)
    found = {
        "attributes_compared": np.sqrt(evidence.compared),
        "attribute_support": np.sqrt(evidence.support),
        "attribute_conflict": np.sqrt(evidence.conflict),
        "worst_attribute": np.sqrt(evidence.worst),
        "attribute_behind": np.sqrt(behind.clip(0, 16)),
        "attributes_matched": np.sqrt(evidence.fields),
        "attributes_same": evidence.same / compared,
        "attributes_different": evidence.different / compared,
        "best_attribute": np.sqrt(evidence.best),
        "attribute_net": net.clip(-12, 12),
        "row_identifies": (net - np.log(len(index) + 20)).clip(0, 25),
        "attribute_behind_all": np.sqrt((lists.reduce(np.maximum, net)[lists.owners] - net).clip(0, 25)),
    }
    return np.array([found[feature.name] for feature in FEATURES], np.float32).T


FAMILY = Family(FEATURES, attribute_features)
