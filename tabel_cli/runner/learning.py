"""Adapt the built-in model to a workspace's decisions alone."""

import tempfile
from pathlib import Path
from typing import Any

import polars as pl

from tabel_cli.evaluation.gold import entity_numbers, resolved
from tabel_cli.models.labelled import LabelledShard
from tabel_cli.models.options import Training
from tabel_cli.models.saved import describe
from tabel_cli.runner.pipeline import Pipeline
from tabel_cli.tables.shard import SCHEMAS
from tabel_cli.training.fitting import fit_tables


def learn_from_decisions(pipeline: Pipeline, out: Path) -> dict[str, Any]:
    """Returns the held-out check. `out` is written only if the model passes it. Gold labels have no part in this."""
    index, empty = pipeline.linker.index, pl.DataFrame(schema=SCHEMAS["gold"])
    no_gold = resolved(empty, entity_numbers([empty], index))
    shards = (LabelledShard(shard, index, no_gold) for shard in pipeline.all_shards())
    with tempfile.TemporaryDirectory(dir=pipeline.root / "runs") as folder:
        tried = Path(folder, "model")
        fit_tables("builtin", shards, pipeline.decider, "", Training(), tried)
        check = describe(tried)["check"]
        if check["is_adapted"]:
            if out.exists():
                describe(out)  # it must be a model to be replaced
                out.replace(Path(folder, "earlier"))
            tried.replace(out)
    return check
