"""Rebuild what tabel ships, in place."""

import argparse
import logging
from collections.abc import Sequence
from pathlib import Path

import orjson
import polars as pl
from safetensors.numpy import save_file

from tabel_cli.kb import profiles
from tabel_cli.linker import Linker
from tabel_cli.models.builtin import lexicon, training
from tabel_cli.models.saved import SHIPPED
from tabel_cli.progress import log
from tabel_cli.tables.shard import frame_of, records
from tabel_cli.text.numbers import UNITS_FILE
from tabel_cli.training.corpus import Corpus
from tabel_cli.training.recipe import tables
from tabel_cli.training.recipe.examples import documents_in, index_of
from tabel_cli.training.recipe.lexicon import count_lexicon, held_out

# In order: each is made with the earlier ones. The first three are part of every index.
PARTS = ("units", "embedding", "profiles", "lexicon", "tables", "papers")


def rebuild(part: str, data: Path, work: Path, out: Path = SHIPPED, size: tables.Size = tables.FULL) -> None:
    """`out` is laid out as the shipped folder."""
    work.mkdir(parents=True, exist_ok=True)
    for folder in ("text", "embedding"):
        (out / folder).mkdir(parents=True, exist_ok=True)
    if part == "units":
        from tabel_cli.training.recipe.units import unit_table

        (out / UNITS_FILE.relative_to(SHIPPED)).write_bytes(
            orjson.dumps(unit_table(), option=orjson.OPT_APPEND_NEWLINE)
        )
    elif part == "embedding":
        from tabel_cli.training.recipe.embedding import distil

        kb = pl.read_parquet(data / "wiki" / "kb" / "*.parquet")
        distil(kb.sample(min(200_000, len(kb)), seed=0), size.teacher, out / "embedding")
    elif part == "papers":
        fit_papers(data / "sci", work, out / "papers")
    else:
        sources = tables.Sources.read(data, work)
        if part == "lexicon":
            counts = count_lexicon(sources.index, ~held_out(len(sources.index)))
            lexicon.save(*counts, out / lexicon.FILE.relative_to(SHIPPED))
        elif part == "profiles":
            save_file(tables.fit_profilers(sources, work)[0].tensors, out / "embedding" / profiles.FILE)
        else:
            examples = tables.examples(sources, tables.fit_profilers(sources, work)[1:], size, work)
            training.fit(list(examples)).save(out / "tables")


def fit_papers(data: Path, work: Path, out: Path) -> None:
    rows = records(documents_in(data / "labelled"))
    frames = {name: frame_of(name, own) for name, own in rows.items()}
    corpus = Corpus(frames, Linker(index_of(data / "kb", work / "sci-index")))
    corpus.fit_builtin(corpus.folds).save(out)


def main(words: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with wiki/, lists/, names/ and sci/")
    parser.add_argument("work", type=Path, help="a folder for indexes, which a later run reuses")
    parser.add_argument("parts", nargs="+", choices=PARTS)
    arguments = parser.parse_args(words)
    logging.basicConfig(format="%(asctime)s %(message)s")
    for part in arguments.parts:
        log.warning(f"rebuilding {part}")
        rebuild(part, arguments.data, arguments.work)


if __name__ == "__main__":
    main()
