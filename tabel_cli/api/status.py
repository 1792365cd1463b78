"""Where each stage stands. Nothing is run or changed."""

from pathlib import Path
from typing import Any

from tabel_cli.api.inputs import tables_stamp
from tabel_cli.api.pipeline import Pipeline
from tabel_cli.errors import TabelError
from tabel_cli.kb.store import is_stale
from tabel_cli.runner.workspace import MANIFEST, STAGES, Workspace

STATES = ("done", "stale", "running", "failed", "missing")


def status(root: Path) -> dict[str, Any]:
    if not (root / MANIFEST).exists():
        raise TabelError(f"{root} is no workspace yet; run `tabel ingest TABLES` or `tabel link`")
    workspace = Workspace(root)
    pipeline, settings = Pipeline(workspace), workspace.settings
    notes: dict[str, None] = {}
    stale_from = len(STAGES)  # a changed file is not in the fingerprints until it has been read
    if settings.index and is_stale(settings.kb, settings.index):
        notes["The KB's files have been touched since they were indexed."], stale_from = None, STAGES.index("retrieve")
    if not workspace.ingested:
        notes["No tables are ingested; run `tabel ingest TABLES`."] = None
    elif all(path.exists() for path in settings.tables.files) and workspace.ingested.stamp != tables_stamp(workspace):
        notes["The tables' files have been touched since they were ingested."], stale_from = None, 0
    stages = {stage: dict.fromkeys(STATES, 0) for stage in STAGES}
    failures = []
    for number in pipeline.numbers:
        running = pipeline.is_running(number)
        for at, stage in enumerate(STAGES):
            state = "stale" if pipeline.folder(stage).path(number).exists() else "missing"
            try:
                if pipeline.is_current(stage, number):
                    state = "done" if at < stale_from else "stale"
                elif running:
                    state, running = "running", False
                elif failure := pipeline.failure(stage, number):
                    state = "failed"
                    failures.append(
                        {"stage": stage, "shard": number, "error": failure["error"], "log": str(root / failure["log"])}
                    )
            except TabelError as error:
                notes[str(error)] = None
            stages[stage][state] += 1
    tables = sum(info.tables for info in pipeline.shards)
    index = settings.index and str(settings.index)
    return {"index": index, "tables": tables, "stages": stages, "failures": failures, "notes": list(notes)}
