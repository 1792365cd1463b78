"""What a model was trained on, so that no score on those same labels passes for a prediction."""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import polars as pl

from tabel_cli.errors import TabelError
from tabel_cli.files import atomic
from tabel_cli.kernels import Array
from tabel_cli.models.labelled import LabelledShard
from tabel_cli.models.saved import describe
from tabel_cli.tables.decisions import row_text

_CELLS = "tabel-trained-on.npy"


def labelled_cells(labelled: LabelledShard) -> Array:
    """A hash of each labelled mention and its row, which holds under any file name or order."""
    tables = labelled.shard.tables.select("first_row", "rows").rows()
    mentions = labelled.shard.mentions.filter(labelled.has_label).select("table", "row", "mention")
    texts = (f"{text}\n{row_text(tables[at][1][row - tables[at][0]])}" for at, row, text in mentions.iter_rows())
    return np.frombuffer(b"".join(hashlib.blake2b(text.encode(), digest_size=8).digest() for text in texts), "<u8")


def record_cells(model: Path, cells: Iterable[Array]) -> None:
    with atomic(model / _CELLS) as partial, partial.open("wb") as stream:
        np.save(stream, np.unique(np.concatenate(list(cells))))


def count_seen(labelled: LabelledShard, models: Iterable[Path]) -> int:
    seen = [np.load(folder / _CELLS, mmap_mode="r") for folder in set(models) if (folder / _CELLS).exists()]
    return int(np.isin(labelled_cells(labelled), np.concatenate(seen)).sum()) if seen else 0


def refuse_seen_papers(model: Path, paper_ids: pl.Series, remedy: str) -> None:
    seen, tested = (
        {re.sub(r"v\d+$", "", one) for one in ids} for ids in (describe(model).get("trained_on", []), paper_ids)
    )
    if both := seen & tested:
        raise TabelError(
            f"the model {model} was trained on {len(both)} of these papers, so its score would mislead; {remedy}"
        )
