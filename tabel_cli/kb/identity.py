"""Is this the same KB as before, after edits, or another one? Its file's name and place say nothing of that."""

from difflib import SequenceMatcher
from typing import Any

import numpy as np
import polars as pl

from tabel_cli.kb.entities import NUMBERED
from tabel_cli.kb.index import Index
from tabel_cli.tables.decisions import comparable

SAME_ABOVE = 0.5
_SAMPLE = 256


def sketch(index: Index) -> dict[str, Any]:
    """The KB's size, and the ids and names of entities from all over it."""
    positions = np.linspace(0, len(index) - 1, min(len(index), _SAMPLE)).round().astype(np.int64)
    return {"size": len(index), "sample": index.take(positions, ["id", "name"]).rows()}


def overlap(earlier: dict[str, Any], index: Index) -> float:
    """About what share of the smaller KB's entities the other has too, with the same id and name."""
    ids, names = zip(*earlier["sample"], strict=True)
    positions = index.positions_of(pl.Series(ids, dtype=pl.String)).fill_null(-1).to_numpy()
    likeness = np.array(list(map(_likeness, names, index.take(positions, ["name"])["name"])))
    if index.manifest.get(NUMBERED) and (likeness[positions >= 0] < 1).any():
        return 0  # rows may have moved, and then their numbers name other entities
    kept = likeness.mean()
    return float(kept) * earlier["size"] / min(earlier["size"], len(index))


def _likeness(before: str, now: str | None) -> float:
    """An edited name counts half, so that names which are merely alike never make two KBs one."""
    if now is None:
        return 0
    before, now = comparable(before), comparable(now)
    if before == now:
        return 1
    return 0.5 * (before in now or now in before or SequenceMatcher(None, before, now).ratio() >= 0.6)
