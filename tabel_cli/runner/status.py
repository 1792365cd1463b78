"""Where each stage stands. Nothing is run or changed."""

from pathlib import Path
from typing import Any

from tabel_cli.errors import TabelError
from tabel_cli.runner.inputs import changed_tables, is_kb_changed
from tabel_cli.runner.pipeline import Pipeline
from tabel_cli.runner.workspace import STAGES, Workspace
from tabel_cli.stages.order import COLUMNS

STATES = ("done", "stale", "running", "failed", "missing")


def status(root: Path) -> dict[str, Any]:
    workspace = Workspace.existing(root)
    pipeline = Pipeline(workspace)
    notes: dict[str, None] = {}
    shown = [*STAGES, *[COLUMNS] * (workspace.root / COLUMNS).exists()]
    stale_from = len(shown)  # a changed file is not in the fingerprints until it has been read
    if is_kb_changed(workspace):
        notes["The KB's files have changed since they were indexed."], stale_from = None, STAGES.index("retrieve")
    if not workspace.ingested:
        notes["No tables are ingested; run `tabel ingest TABLES`."] = None
    for file in changed_tables(workspace):
        notes[f"{file} has changed since it was ingested."], stale_from = None, 0
    notes |= {f"{file} is gone.": None for file in (*workspace.tables.files, *workspace.kb.paths) if not file.exists()}
    stages = {stage: dict.fromkeys(STATES, 0) for stage in shown}
    failures = []
    for shard_id in pipeline.shard_ids:
        running = pipeline.is_running(shard_id)
        for at, stage in enumerate(shown):
            state = "stale" if pipeline.folder(stage).path(shard_id).exists() else "missing"
            try:
                if pipeline.is_current(stage, shard_id):
                    state = "done" if at < stale_from else "stale"
                elif running:
                    state, running = "running", False
                elif failure := pipeline.failure(stage, shard_id):
                    state = "failed"
                    failures.append(
                        {
                            "stage": stage,
                            "shard": shard_id,
                            "error": failure["error"],
                            "log": str(root / failure["log"]),
                        }
                    )
            except TabelError as error:
                notes[str(error)] = None
            stages[stage][state] += 1
    tables = sum(info.tables for info in pipeline.shards)
    about = {"index": workspace.index and str(workspace.index), "settings": workspace.settings.unusual()}
    return about | {"tables": tables, "stages": stages, "failures": failures, "notes": list(notes)}
