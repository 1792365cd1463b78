"""The built-in model's features.

To add a family, write a module with its `defined` features and a function that computes them, and list it here. Saved
models name the features that they use, so they keep working. To change what a feature means, see `versions.py`.
"""

import numpy as np

from tabel_cli.kb.index import Index
from tabel_cli.kernels import Array, Lists
from tabel_cli.models.builtin import attributes, cell_features, choice_features, habits, profile_features, set_features
from tabel_cli.models.protocols import Scored
from tabel_cli.tables.shard import Shard

# For all candidates, from the mention and its table: `compute(shard, index, candidates, first, last)`, for the
# mentions from `first` to `last`. It is called from several threads at once.
CELL_FAMILIES = [cell_features.FAMILY]
# For the likely candidates, given the last round's scores, best first: `compute(shard, index, scored)`.
TABLE_FAMILIES = [
    set_features.FAMILY,
    choice_features.FAMILY,
    attributes.FAMILY,
    profile_features.FAMILY,
    habits.FAMILY,
]

FEATURES = {feature.name: feature for family in CELL_FAMILIES + TABLE_FAMILIES for feature in family.features}
CELL_FEATURES = [feature.name for family in CELL_FAMILIES for feature in family.features]
TABLE_FEATURES = list(FEATURES)  # the later rounds see them all


def _side_by_side(parts: list[Array]) -> Array:
    return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1, dtype=np.float32)


def of_cells(shard: Shard, index: Index, candidates: Lists, first: int, last: int) -> Array:
    return _side_by_side([family.compute(shard, index, candidates, first, last) for family in CELL_FAMILIES])


def of_tables(shard: Shard, index: Index, scored: Scored) -> Array:
    return _side_by_side([family.compute(shard, index, scored) for family in TABLE_FAMILIES])
