"""The column encoder's warm-ups, with the row encoder frozen: column typing and set reconstruction."""

from collections import Counter
from collections.abc import Sequence

import polars as pl
import torch
from torch import Tensor, nn

from tabel_cli.errors import TabelError
from tabel_cli.files import json_records, record_at
from tabel_cli.models.labelled import LabelledShard
from tabel_cli.models.neural.loop import Checkpoints, Plan, train
from tabel_cli.models.options import Training
from tabel_cli.models.rocel.fspool import FSUnpool
from tabel_cli.models.rocel.model import RoCEL, normalised, padded

_RATE, _EPOCHS = 2e-3, 4
_MOST_TYPES = 255
_FEWEST_LINKS = 3


def read_column_types(options: Training) -> dict[tuple[str, str], list[str]]:
    """TURL's file, by table id and header, since its column numbers are its own."""
    found: dict[tuple[str, str], list[str]] = {}
    for place, record in json_records(options.column_types, "utf-8", "") if options.column_types else ():
        with record_at(place, "a TURL column-type record"):
            found |= {
                (str(record[0]), header.lower()): list(types)
                for header, types in zip(record[5], record[7], strict=True)
            }
    return found


def column_types(labelled: LabelledShard, column: list[int], listed: dict[tuple[str, str], list[str]]) -> list[str]:
    """From TURL's file if there is one; else the types that most of the column's typed entities have."""
    table, table_id, col = labelled.shard.mentions.select("table", "table_id", "col").row(column[0])
    if listed:
        return listed.get((table_id, "".join(labelled.shard.tables["headers"][table][col : col + 1]).lower()), [])
    labels = labelled.labels[column]
    for given in labels["column_types"].drop_nulls():
        return given.to_list()
    entities = labels["answers"].list.first().drop_nulls()
    types = (
        labelled.index.take(entities.to_numpy(), ["types"]).filter(pl.col("types").list.len() > 0)["types"].to_list()
    )
    counts = Counter(name for own in types for name in set(own))
    return (
        sorted(name for name, count in counts.items() if 2 * count > len(types)) if len(types) >= _FEWEST_LINKS else []
    )


def warm_up(model: RoCEL, rows: Sequence[Tensor], types: Sequence[list[str]], checkpoints: Checkpoints) -> None:
    """`rows` has each column's mention vectors, and `types` its labels."""
    options, device = model.options, model.encoder.device
    typing, rebuilding = "C" in options.variant, "S" in options.variant
    known = [name for name, _ in Counter(name for own in types for name in own).most_common(_MOST_TYPES)]
    if typing and not known:
        raise TabelError(
            f"--variant {options.variant} needs column types, and the KB gives none; use --column-types, or R-S"
        )
    labels = torch.tensor([[name in own for name in known] for own in types], dtype=torch.float32)
    used = [at for at in range(len(rows)) if rebuilding or labels[at].any()]
    width = model.encoder.width
    parts = nn.ModuleDict(
        {"pool": model.column_pool, "types": nn.Linear(width, max(len(known), 1)), "unpool": FSUnpool(width)}
    ).to(device)

    def loss(batch: Sequence[int]) -> Tensor:
        columns = [used[at] for at in batch]
        sets, sizes = padded(torch.cat([rows[at] for at in columns]).to(device), [len(rows[at]) for at in columns])
        pooled, order = parts["pool"](sets, sizes)
        total = 0 * pooled.sum()
        wanted = labels[columns].to(device)
        if typing and (has_types := wanted.any(dim=1)).any():
            logits = parts["types"](normalised(pooled[has_types])).float()
            total = total + nn.functional.binary_cross_entropy_with_logits(logits, wanted[has_types])
        if rebuilding:
            total = total + (parts["unpool"](normalised(pooled), sizes, order) - sets).square().sum() / (
                sizes.sum() * width
            )
        return total

    plan = Plan("warm-up", _EPOCHS, options.batch_size or 0, _RATE, options.seed)
    train(parts, loss, [len(rows[at]) for at in used], plan, checkpoints)
