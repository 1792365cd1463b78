"""Is a table's first row data? Where the file does not say, the KB may: a header is not one of its entities."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import polars as pl

from tabel_cli import text
from tabel_cli.kb.forms import spelling_hashes
from tabel_cli.kb.index import Index
from tabel_cli.tables.sheets.header_signs import is_label

_LIST_ENTITIES = 100_000  # a larger KB may be an encyclopedia, in which `Athlete` is a name too


class FirstRowTest:
    def __init__(self, index: Index | None) -> None:
        self._index = index
        self.was_asked = False

    def __call__(self, first: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
        """Whether its names are the KB's in at least half of the columns that hold such names."""
        self.was_asked = True
        if self._index is None or not any(named := self._entities(self._index, first)):
            return False
        alike = unlike = 0
        for col, (cell, own) in enumerate(zip(first, named, strict=True)):
            column = [row[col] for row in below if col < len(row) and row[col].strip()]
            others = self._entities(self._index, column)
            is_cased_alike = not cell.islower() or not column or any(map(str.islower, column))
            if own and is_cased_alike and self._are_alike(self._index, cell, own, others):
                alike += 1
            elif own or (len(column) > 2 and all(others)):
                unlike += 1
        if len(self._index) > _LIST_ENTITIES:  # there, chance alone gives a name or two
            return alike > unlike and not any(map(is_label, first))
        return alike >= max(unlike, 1)

    @staticmethod
    def _are_alike(index: Index, cell: str, own: set[int], column: list[set[int]]) -> bool:
        """In an encyclopedia, the cell must share a type with most of its column or, without types, be a long name."""
        if len(index) <= _LIST_ENTITIES:
            return True
        named = list(filter(None, column))
        mine, *theirs = (set(index.entities.types.take(np.array(list(one))).items) for one in (own, *named))
        if typed := list(filter(None, theirs)):
            return 2 * sum(bool(mine & types) for types in typed) > len(typed)
        return 2 * len(named) > len(column) and len(cell.split()) > 1

    def _entities(self, index: Index, cells: Sequence[str]) -> list[set[int]]:
        """Those that have each cell as a name."""
        texts = pl.Series(cells, dtype=pl.String)
        hashes, owners = self._names
        wanted = (
            _plain_hashes(texts) if len(index) <= _LIST_ENTITIES else spelling_hashes(texts.str.strip_chars())[:, 1]
        )
        spans = zip(np.searchsorted(hashes, wanted), np.searchsorted(hashes, wanted, "right"), cells, strict=True)
        return [set(owners[start:end].tolist()) if any(map(str.isalpha, cell)) else set() for start, end, cell in spans]

    @cached_property
    def _names(self) -> tuple[np.ndarray, np.ndarray]:
        """Sorted hashes, and their entities. In a list, names count without their accents and punctuation."""
        index = self._index
        assert index is not None
        if len(index) > _LIST_ENTITIES:
            hashes, owners = index.spellings[:, 1], np.repeat(np.arange(len(index)), np.diff(index.form_starts))
        else:
            entities = pl.concat(index.batches(["id", "name", "aliases"]))
            names = entities.select(text=pl.concat_list("id", "name", pl.col("aliases").fill_null([])))
            names = names.with_row_index().explode("text", empty_as_null=False)
            hashes, owners = _plain_hashes(names["text"]), names["index"].to_numpy()
        order = np.argsort(hashes)
        return hashes[order], owners[order]


def _plain_hashes(texts: pl.Series) -> np.ndarray:
    return text.split(texts).list.join(" ").hash().to_numpy()
