"""Which K entities could each mention be?"""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from tabel_cli.kb.index import Index
from tabel_cli.kernels import Lists
from tabel_cli.models.protocols import Retriever
from tabel_cli.retrieval import backend_names, dense, lexical
from tabel_cli.retrieval.interleave import interleave
from tabel_cli.retrieval.queries import queries_of
from tabel_cli.stages.kinds import kind_of
from tabel_cli.stages.rules import Allowed, rules_of
from tabel_cli.stages.stage import Setup, Stage
from tabel_cli.tables.shard import CELL, CELL_SCHEMA, Shard, is_searched


class Retrieve(Stage):
    name = "retrieve"
    schema = pl.Schema(CELL_SCHEMA | {"candidates": pl.List(pl.Int32)})

    def model_folder(self, setup: Setup) -> Path | None:
        """A model replaces the built-in embeddings of `dense`."""
        folder = setup.chosen_model(self.name)
        return folder if "dense" in setup.derive(backends) else None

    def depends_on(self, setup: Setup) -> list[Any]:
        settings = setup.settings
        return [setup.index.digest, settings.k, setup.derive(backends), settings.must_match, settings.column_types]

    def prepare(self, setup: Setup) -> None:
        if "elasticsearch" in setup.derive(backends):
            from tabel_cli.retrieval.elasticsearch import ensure_indexed

            ensure_indexed(setup.index)

    def run(self, shard: Shard, setup: Setup, model: Retriever | None) -> Lists:
        """The back ends take turns, after any search within the user's rules."""
        k, rules = setup.settings.k, rules_of(setup)
        found = shard.derive(Allowed, rules).searches(shard, k) if rules else []
        found += [search(name, shard, setup.index, k, model) for name in setup.derive(backends)]
        return interleave([one.where(shard.allows(one)) for one in found] if shard.has_rules else found, k)

    def to_frame(self, shard: Shard, output: Lists) -> pl.DataFrame:
        return shard.mentions.select(CELL).with_columns(output.series("candidates"))

    def from_frame(self, frame: pl.DataFrame) -> Lists:
        return Lists.of(frame["candidates"])


def backends(setup: Setup) -> list[str]:
    if setup.settings.backend:
        return backend_names(setup.settings.backend)
    # A model that does nothing but retrieve is meant to be used. RoCEL searches the whole KB only when asked to.
    folder = setup.settings.models.get(Retrieve.name)
    if Retrieve.name in setup.models or (folder and kind_of(folder).stages == (Retrieve.name,)):
        return ["sources" if setup.papers else "bm25f", "dense"]
    return ["sources", "context", "bm25f"] if setup.papers else ["bm25f"]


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
