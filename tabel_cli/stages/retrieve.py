"""Which K entities could each mention be?"""

import numpy as np
import polars as pl

from tabel_cli.kb.index import Index
from tabel_cli.kernels import Lists
from tabel_cli.models.protocols import Retriever
from tabel_cli.retrieval import backend_names, dense, lexical
from tabel_cli.retrieval.interleave import interleave
from tabel_cli.retrieval.queries import queries_of
from tabel_cli.tables.shard import CELL, Shard, is_searched


def retrieve(shard: Shard, index: Index, backend: str, k: int, model: Retriever | None) -> pl.DataFrame:
    """The back ends take turns. `model` replaces the built-in embeddings of `dense`."""
    candidates = interleave([search(name, shard, index, k, model) for name in backend_names(backend)], k)
    return shard.mentions.select(CELL).with_columns(candidates.series("candidates"))


def search(backend: str, shard: Shard, index: Index, k: int, model: Retriever | None) -> Lists:
    wanted = is_searched(shard)
    if backend == "bm25f":
        found = lexical.candidates(shard.derive(queries_of, index), index, k, wanted)
    elif backend == "dense" and model:
        found = model.retrieve(shard, index, k)
    elif backend == "dense":
        found = dense.candidates(shard, index, shard.derive(queries_of, index).vectors, index.vector_index, k)
    elif backend == "elasticsearch":
        from tabel_cli.retrieval import elasticsearch

        found = elasticsearch.candidates(shard, index, k)
    elif not shard.has_papers:
        found = Lists.padded(np.full((len(wanted), 0), -1))
    else:
        from tabel_cli.papers import context, sources

        found = (sources if backend == "sources" else context).candidates(shard, index, k)
    return found.where(wanted[found.owners])
