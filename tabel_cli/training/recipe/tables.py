"""The recipe for the model for plain tables."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from random import Random

import numpy as np
import polars as pl
from safetensors.numpy import load_file, save_file

from tabel_cli.kb.index import Index
from tabel_cli.kb.profiles import Profiler
from tabel_cli.models.labelled import LabelledShard
from tabel_cli.tables.table import Table
from tabel_cli.training.recipe import catalogues, contrasts, lists, web
from tabel_cli.training.recipe.examples import (
    documents_in,
    index_of,
    labelled_of,
    list_example,
    real_examples,
    web_examples,
)
from tabel_cli.training.recipe.lexicon import held_out
from tabel_cli.training.recipe.profiles import Profiling, with_profiler

PARTS = 3


@dataclass(frozen=True)
class Size:
    """How many of each made-up example there are, and the model that the embedding is distilled from."""

    teacher: str = "sentence-transformers/all-MiniLM-L6-v2"
    lists: int = 800
    contrasts: int = 1000
    catalogues: int = 140
    look_ups: int = 3000


FULL = Size()


@dataclass(frozen=True)
class Sources:
    kb: pl.DataFrame
    index: Index
    tables: list[Table]
    real_lists: list[Path]

    @staticmethod
    def read(data: Path, work: Path) -> "Sources":
        kb = pl.read_parquet(data / "wiki" / "kb" / "*.parquet")
        return Sources(
            kb.with_columns(held_out=held_out(len(kb))),
            index_of(data / "wiki" / "kb", work / "wiki-index"),
            documents_in(data / "wiki" / "train" / "tables.jsonl.gz"),
            [folder for kind in ("lists", "names") for folder in sorted((data / kind / "fit").iterdir())],
        )


def _parts(tables: list[Table]) -> np.ndarray:
    return np.array([zlib.crc32(table.title.encode()) % PARTS for table in tables])


def fit_profilers(sources: Sources, work: Path) -> list[Profiler]:
    """One fitted on all the web tables, and for each part of them one fitted on the other parts."""
    paths = [work / f"profiles-{sources.index.digest}-{at}.safetensors" for at in range(PARTS + 1)]
    if not all(map(Path.exists, paths)):
        whole = labelled_of(sources.tables, sources.index)
        profiling, parts = Profiling(whole), _parts(sources.tables)[whole.shard.mentions["table"]]
        for path, among in zip(paths, [whole.has_label, *(parts != part for part in range(PARTS))], strict=True):
            save_file(profiling.fit(among).tensors, path)
    return [Profiler(load_file(path)) for path in paths]


def examples(sources: Sources, profilers: list[Profiler], size: Size, work: Path) -> Iterator[LabelledShard]:
    """The networks must not trust the profiles more than new tables deserve, so no table meets one that saw it."""
    if not (work / "names.parquet").exists():
        sources.kb.select("id", "name").write_parquet(work / "names.parquet")
    indexes, parts = [sources.index, index_of(work / "names.parquet", work / "names")], _parts(sources.tables)
    for part, profiler in enumerate(profilers):
        own = [sources.tables[at] for at in np.flatnonzero(parts == part)]
        yield from web_examples(own, *(with_profiler(index, profiler) for index in indexes))
    yield labelled_of(web.looked_up(sources.kb, size.look_ups, Random(0)), sources.index, 0.4)
    yield from real_examples(sources.real_lists, work / "real")
    pools, words = lists.pools(sources.kb), lists.proper_words(sources.kb)
    tasks = chain(lists.tasks(pools, words, size.lists), catalogues.tasks(sources.kb, size.catalogues))
    for number, task in enumerate(tasks):
        yield list_example(task, work / "made-up" / str(number))
    for number, (task, *more) in enumerate(
        contrasts.tasks(pools, words, contrasts.common_words(sources.kb), size.contrasts)
    ):
        yield list_example(task, work / "contrasts" / str(number), 1, more)
