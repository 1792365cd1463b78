"""The entities whose vectors are nearest to each mention's."""

import numpy as np

from tabel_cli.kb.index import Index
from tabel_cli.kb.vectors import VectorIndex
from tabel_cli.kernels import Array, Lists
from tabel_cli.tables.shard import Shard

_FOR_FILTER = 8  # times as many are fetched where a type will be filtered on


def candidates(shard: Shard, index: Index, vectors: Array, entities: VectorIndex, k: int) -> Lists:
    rows = np.ascontiguousarray(vectors).view(np.dtype((np.void, vectors.shape[1] * vectors.itemsize))).ravel()
    _, distinct, order = np.unique(rows, return_index=True, return_inverse=True)
    found = entities.search(vectors[distinct], k * _FOR_FILTER if shard.has_papers else k).take(order)
    found = of_family(shard, index, found)
    return found.where(found.ranks < k)


def of_family(shard: Shard, index: Index, found: Lists) -> Lists:
    """Keep methods for method cells, and datasets for dataset cells, if the KB has these types."""
    keep = np.ones(len(found.items), bool)
    families = shard.mentions["family"]
    for family in filter(index.knows_type, families.drop_nulls().unique()):
        keep &= (families != family).fill_null(True).to_numpy()[found.owners] | index.has_type(found.items, family)
    return found.where(keep)
