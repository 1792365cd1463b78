"""The KB's class tree, where it has one. A class may have several parents, and Wikidata's have cycles."""

import io
from collections.abc import Iterable

import numpy as np
import polars as pl

from tabel_cli.kb.entities import TREE
from tabel_cli.kb.index import Index

_FILE = "classes.chars"


def store_tree(index: Index, frames: list[pl.DataFrame]) -> None:
    if frames:
        pl.concat(frames).drop_nulls().unique(maintain_order=True).write_ipc(stream := io.BytesIO())
        index.arrays.append(_FILE, np.frombuffer(stream.getvalue(), np.uint8))


class ClassTree:
    def __init__(self, index: Index) -> None:
        is_stored = _FILE in index.manifest["files"]
        self._edges = pl.read_ipc(index.folder / _FILE) if is_stored else pl.DataFrame(schema=TREE)

    def ancestors(self, types: Iterable[str], in_any_case: bool = False) -> pl.DataFrame:
        """`type`, `reached` and the `steps` between them. Each type reaches itself."""
        return _reached(types, self._edges.select(reached="type", next="parent"), in_any_case)

    def descendants(self, types: Iterable[str]) -> pl.DataFrame:
        """Likewise, and in lower case."""
        return _reached(types, self._edges.select(reached="parent", next="type"), in_any_case=True)


def _reached(types: Iterable[str], edges: pl.DataFrame, in_any_case: bool) -> pl.DataFrame:
    if in_any_case:
        types, edges = map(str.lower, types), edges.select(pl.all().str.to_lowercase())
    found = last = pl.Series("type", sorted(set(types)), pl.String).to_frame().with_columns(reached="type", steps=0)
    while len(last):
        last = last.join(edges, on="reached").select("type", reached="next", steps=pl.col("steps") + 1).unique()
        last = last.join(found, on=["type", "reached"], how="anti")
        found = pl.concat([found, last])
    return found
