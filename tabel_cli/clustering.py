"""Clusters from scored pairs, by average linkage: two clusters merge only if their rows are alike on the whole."""

import numpy as np
import polars as pl
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from tabel_cli.kernels import Array

# A row is crowded if it may have more duplicates than its list has room for: many are likely, or all of a few.
_MANY, _FEW = 8, 3


def components(left: Array, right: Array, count: int) -> Array:
    """For each of `count` nodes, its connected component under these edges."""
    return connected_components(coo_array((np.ones(len(left)), (left, right)), (count, count)), directed=False)[1]


def clustered(pairs: pl.DataFrame, count: int, threshold: float) -> Array:
    """`pairs` has `row`, `other` and `score`. A pair that is there in neither order scores 0, unless it is crowded."""
    listed, matched = (np.bincount(pairs["row"], weights, count) for weights in (None, pairs["score"] > threshold))
    is_crowded = matched >= np.where(matched == listed, _FEW, _MANY)
    turned = pairs.select(row="other", other="row", score="score").cast(pairs.schema)
    pairs = pl.concat([pairs, turned.join(pairs, on=["row", "other"], how="anti", maintain_order="left")])
    rows, others, scores = (pairs[name].to_numpy() for name in ("row", "other", "score"))
    clusters = np.arange(count)
    while True:
        keep = clusters[rows] != clusters[others]
        rows, others, scores = rows[keep], others[keep], scores[keep]
        ours, theirs = clusters[rows].astype(np.int64), clusters[others].astype(np.int64)
        keys, which = np.unique((np.minimum(ours, theirs) << 32) + np.maximum(ours, theirs), return_inverse=True)
        left, right = keys >> 32, keys & 0xFFFFFFFF
        sizes, complete = np.bincount(clusters, minlength=count), np.bincount(clusters, ~is_crowded, count)
        compared = complete[left] * sizes[right] + complete[right] * sizes[left]
        likeness = np.bincount(which, scores, len(keys)) / (compared + np.bincount(which, is_crowded[rows], len(keys)))
        likely = np.flatnonzero(likeness > threshold)
        if not len(likely):
            return clusters
        likely = likely[np.argsort(-likeness[likely], kind="stable")]
        ends = np.column_stack([left[likely], right[likely]]).ravel()
        active, first = np.unique(ends, return_index=True)
        best = np.full(count, -1)
        best[active] = ends[first ^ 1]
        # Two clusters merge if each is the other's best. Crowded rows need not wait their turn, as they may be many.
        merging = active[(best[best[active]] == active) | (complete[active] == 0)]
        clusters = components(merging, best[merging], count)[clusters]
        keep = (best[ours] >= 0) & (best[theirs] >= 0)  # merging others never makes a cluster more like them
        rows, others, scores = rows[keep], others[keep], scores[keep]
