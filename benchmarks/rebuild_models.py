"""Rebuild the models that tabel ships, in place. Indexes built before hold the old embedding and profiles."""

import tempfile
import zlib
from pathlib import Path

import curriculum
import data
import numpy as np
import polars as pl
from distil import distil
from profiling import Profiling, with_profiler
from safetensors.numpy import save_file

from tabel_cli.kb import embedding, profiles
from tabel_cli.models.builtin import training
from tabel_cli.models.saved import shipped

PARTS = 3


def table_examples(source, kb, work):
    """Fit the profiles. The networks must not trust them more than new tables deserve, so each part of `wiki/train`
    gets profiles that were fitted on the other parts."""
    tables = data.documents_in(source / "wiki" / "train" / "tables.jsonl.gz")
    kb.select("id", "name").write_parquet(work / "names.parquet")
    indexes = [
        data.index_of(source / "wiki" / "kb", work / "wiki"),
        data.index_of(work / "names.parquet", work / "names"),
    ]
    whole = data.labelled_of(tables, indexes[0])
    profiling = Profiling(whole)
    save_file(profiling.fit(whole.has_label).tensors, embedding.SHIPPED / profiles.FILE)
    parts = np.array([zlib.crc32(table.title.encode()) % PARTS for table in tables])
    for part in range(PARTS):
        profiler = profiling.fit(parts[whole.shard.mentions["table"]] != part)
        own = [tables[at] for at in np.flatnonzero(parts == part)]
        yield from curriculum.web_examples(own, *(with_profiler(index, profiler) for index in indexes))
    yield from curriculum.made_up_examples(kb, work)


def main():
    parser = data.parser(__doc__)
    parser.add_argument("--only", choices=["tables", "papers"], help="rebuild one of the two")
    parser.add_argument("--embedding", action="store_true", help="distil the word-piece vectors first")
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    kb = pl.read_parquet(arguments.data / "wiki" / "kb" / "*.parquet")
    if arguments.embedding:
        distil(kb.sample(200_000, seed=0), data.MINILM, embedding.SHIPPED)
    with tempfile.TemporaryDirectory(dir=arguments.work) as work:
        if arguments.only != "papers":
            training.fit(list(table_examples(arguments.data, kb, Path(work)))).save(shipped(papers=False))
        if arguments.only != "tables":
            sci, workspace = arguments.data / "sci", ("--workspace", Path(work, "sci"))
            data.tabel("ingest", sci / "labelled", "--kb", sci / "kb", *workspace)
            data.tabel("train", "builtin", "--out", shipped(papers=True), *workspace)


if __name__ == "__main__":
    main()
