"""Merge ranked lists as S2abEL does: by turns, where a repeat loses its turn."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from tabel_cli.kernels import Lists


def interleave(rankings: Sequence[Lists], k: int) -> Lists:
    if len(rankings) == 1:
        return rankings[0].where(rankings[0].ranks < k)
    merged = (
        pl.concat(
            pl.DataFrame({"mention": one.owners, "rank": one.ranks, "entity": one.items.astype(np.int32)})
            for one in rankings
        )
        .sort("mention", "rank", maintain_order=True)
        .unique(["mention", "entity"], keep="first", maintain_order=True)
    )
    lists = Lists.grouped(merged["mention"], merged["entity"], len(rankings[0].lengths))
    return lists.where(lists.ranks < k)
