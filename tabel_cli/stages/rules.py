"""The user's rules on which entities a mention may be: `--must-match` and `--column-type`."""

from collections.abc import Iterable
from functools import cache

import numpy as np
import polars as pl

from tabel_cli.errors import TabelError
from tabel_cli.kb.attributes import Values, read_values
from tabel_cli.kb.classes import ClassTree
from tabel_cli.kb.columns import kb_column, values_of
from tabel_cli.kb.index import Index, type_codes
from tabel_cli.kernels import Array, Lists, flattened, frozen, group_ids
from tabel_cli.models.builtin.agreement import SAME, levels_of
from tabel_cli.progress import log
from tabel_cli.retrieval import dense, lexical
from tabel_cli.retrieval.queries import queries_of
from tabel_cli.stages.stage import Setup
from tabel_cli.tables.joined_names import columns_named, texts_as_read
from tabel_cli.tables.shard import Shard, is_searched
from tabel_cli.tables.sheets.sheet import no_such_column
from tabel_cli.text.names import mixed

_SAMPLED = 300  # values of each side, on which another spelling of the same value is looked for


def _values(texts: pl.Series) -> Values:
    cells = texts.to_frame("text").with_row_index("owner").with_columns(column=0).drop_nulls()
    return read_values(cells, len(texts))


def _places(shard: Shard, name: str) -> Array:
    """For each table, the column of this name, or -1."""
    tables = shard.tables.select("table_id", "headers", pl.col("rows").list.eval(pl.element().list.len()).list.max())
    found = (columns_named(name, headers, width or 0, table_id) for table_id, headers, width in tables.iter_rows())
    return np.array([columns[0] if columns else -1 for columns in found], np.int32)


class MustMatch:
    """A row and an entity disagree if both have values here, and none of them is the same."""

    def __init__(self, rule: str, index: Index) -> None:
        self.option = f"--must-match {rule}"
        self.column, _, theirs = map(str.strip, rule.partition("="))
        self._name, self._index = kb_column(theirs or self.column, index, self.option), index
        self._is_attribute = self._name in index.attributes
        if self._is_attribute:
            held, records, _ = values = index.attribute_values.values
            is_own = records["field"] >> 1 == index.attributes.index(self._name)
            self.kb = values._replace(held=held.where(is_own[held.items]))
        else:
            self.kb = _values(values_of(index, np.arange(len(index)), self._name))

    def cells(self, shard: Shard) -> pl.DataFrame:
        """`table`, `row` and `text`."""
        places = pl.DataFrame({"col": _places(shard, self.column)}).with_row_index("table").cast(pl.Int32)
        return shard.derive(texts_as_read).join(places, on=["table", "col"]).sort("table", "row")

    def _are_same(self, ours: Values, left: Array, right: Array) -> Array:
        one, other = ours.records[left], self.kb.records[right]
        is_same = one["key"] == other["key"]
        if self._is_attribute and len(left):
            # Two long numbers, such as bar codes, may be nearly equal as amounts.
            is_code = (one["size"] == 1) & (other["size"] == 1) & (one["year"] * other["year"].astype(int) == 0)
            is_other = is_code & (one["amount"] != other["amount"])
            is_same |= (levels_of(ours, left, self._index.attribute_values, right) == SAME) & ~is_other
        return is_same

    def allows(self, ours: Values, candidates: Lists) -> Array:
        cells, theirs = ours.held.take(candidates.owners), self.kb.held.take(candidates.items)
        places = theirs.places(cells.owners)
        is_same = self._are_same(ours, cells.items[places.owners], theirs.items[places.items])
        agrees = np.bincount(cells.owners[places.owners], is_same, len(candidates.items)) > 0
        return agrees | (cells.lengths == 0) | (theirs.lengths == 0)

    def is_met_by(self, texts: pl.Series) -> bool:
        """Whether any entity has any of these values."""
        ours, theirs = _values(texts.unique(maintain_order=True)), np.unique(self.kb.held.items)
        one, other = ours.records, self.kb.records[theirs]
        if np.isin(one["key"], other["key"]).any() or np.isin(one["year"][one["year"] > 0], other["year"]).any():
            return True
        left, right = np.meshgrid(np.arange(min(len(one), _SAMPLED)), theirs[: 10 * _SAMPLED])
        return bool(self._are_same(ours, left.ravel(), right.ravel()).any())

    def unmet(self, example: str | None) -> TabelError:
        holders = np.flatnonzero(self.kb.held.lengths)[:1]
        theirs = next(iter(values_of(self._index, holders, self._name)), None)
        ours, theirs = (f'values such as "{text}"' if text else "no values" for text in (example, theirs))
        return TabelError(
            f'{self.option}: no row satisfies it. The table has {ours}, and the KB\'s "{self._name}" has {theirs}'
        )


class ColumnType:
    """The entities of a column must have one of some types, or a type below those in the class tree."""

    def __init__(self, column: str, types: list[str], index: Index) -> None:
        self.column, self.option = column, f"--column-type {column}={types[0]}"
        below, held = ClassTree(index).descendants(types), index.entities.types
        for name, own in below.group_by("type"):
            if not np.isin(type_codes(own["reached"]), held.items).any():
                known = flattened(next(index.batches(["types"]))["types"]).drop_nulls().value_counts(sort=True)
                listed = f"it has types such as {', '.join(known['types'][:12])}" if len(known) else "it has no types"
                raise TabelError(f'--column-type: no entity of the KB has the type "{name[0]}"; {listed}')
        self.members = held.reduce(np.logical_or, np.isin(held.items, type_codes(below["reached"])))


class Rules:
    def __init__(self, setup: Setup) -> None:
        self.index, types = setup.index, dict[str, list[str]]()
        for column, _, name in (rule.rpartition("=") for rule in setup.settings.column_types):
            types.setdefault(column.strip(), []).append(name.strip())
        self.matches = [MustMatch(rule, self.index) for rule in setup.settings.must_match]
        self.types = [ColumnType(column, names, self.index) for column, names in types.items()]
        self.codes = cache(self._codes)

    def _codes(self, matches: tuple[int, ...], column_type: int) -> Lists:
        """For each entity of the type, a code for each combination of its values under these rules."""
        entities = np.arange(len(self.index)) if column_type < 0 else np.flatnonzero(self.types[column_type].members)
        codes = np.zeros(len(entities), np.uint64)
        for kb in (self.matches[at].kb for at in matches):
            held = kb.held.take(entities)
            entities, codes = entities[held.owners], mixed(codes[held.owners] + kb.records["key"][held.items])
        return Lists.grouped(entities, codes >> np.uint64(33), len(self.index))

    def check(self, shards: Iterable[Shard]) -> None:
        """Refuse a rule that names a column which no table has, or that no row satisfies."""
        rules: list[MustMatch | ColumnType] = [*self.matches, *self.types]
        unseen, unmet, lacking = dict.fromkeys(rules), dict.fromkeys(self.matches), {}
        headers: list[str] = []
        for shard in shards:
            headers = headers or shard.tables["headers"][0].to_list()
            for rule in rules:
                places = _places(shard, rule.column)
                if (places >= 0).any():
                    unseen.pop(rule, None)
                if (places < 0).any():
                    lacking[rule] = shard.tables["table_id"][int(places.argmin())]
            for rule in list(unmet):
                texts = rule.cells(shard)["text"]
                unmet[rule] = unmet[rule] or next(filter(str.strip, texts), None)
                if rule.is_met_by(texts):
                    del unmet[rule]
        for rule in unseen:
            raise no_such_column(rule.column, headers, f"{rule.option}: the table")
        for rule, example in unmet.items():
            raise rule.unmet(example)
        for rule, table_id in lacking.items():
            log.warning(f'{rule.option} does not hold in the tables without that column, such as "{table_id}"')


class Allowed:
    """What the rules allow the mentions of one shard."""

    def __init__(self, shard: Shard, rules: Rules) -> None:
        self._rules, mentions = rules, shard.mentions.select("table", "row", "col")
        self._values = [
            _values(mentions.join(rule.cells(shard), on=["table", "row"], how="left", maintain_order="left")["text"])
            for rule in rules.matches
        ]
        self._types = np.full(len(mentions), -1)
        for at, rule in enumerate(rules.types):
            self._types[_places(shard, rule.column)[mentions["table"].to_numpy()] == mentions["col"].to_numpy()] = at

    def among(self, candidates: Lists) -> Array:
        keep, types = np.ones(len(candidates.items), bool), self._types[candidates.owners]
        for at, column_type in enumerate(self._rules.types):
            keep &= (types != at) | column_type.members[candidates.items]
        for rule, values in zip(self._rules.matches, self._values, strict=True):
            keep &= rule.allows(values, candidates)
        return keep

    def searches(self, shard: Shard, k: int) -> list[Lists]:
        """Among just the entities that have the row's values and the type, so that no namesakes crowd them out."""
        index, found = self._rules.index, []
        is_filled = [values.held.lengths > 0 for values in self._values]
        codes = np.zeros(len(self._types), np.uint64)
        for (held, records, _), filled in zip(self._values, is_filled, strict=True):
            codes[filled] = mixed(codes[filled] + records["key"][held.items[held.starts[:-1][filled]]])
        queries = shard.derive(queries_of, index)._replace(families=frozen(codes >> np.uint64(33), np.int32))
        kinds = group_ids(self._types, *is_filled)
        for first in np.unique(kinds, return_index=True)[1]:
            matches = tuple(at for at, filled in enumerate(is_filled) if filled[first])
            if matches or self._types[first] >= 0:
                wanted, held = (
                    (kinds == kinds[first]) & is_searched(shard),
                    self._rules.codes(matches, self._types[first]),
                )
                found.append(dense.of_family(shard, index, lexical.candidates(queries, index, k, wanted, types=held)))
        return found


def rules_of(setup: Setup) -> Rules | None:
    return setup.derive(Rules) if setup.settings.must_match or setup.settings.column_types else None
