"""`tabel index`, and a command for each stage."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from tabel_cli.cli import options as shared
from tabel_cli.cli import reading

app = typer.Typer()


@shared.command(app, "index", source=reading.kb_arguments, execution=shared.execution_options)
def index(
    source: Any,
    execution: Any,
    out: Annotated[Path | None, Option("--out", "-o", help="The index folder.  [default: in the workspace]")] = None,
    workspace: shared.Workspace = shared.WORKSPACE,
) -> None:
    """Build a reusable index of a KB, and make it the workspace's KB."""
    from tabel_cli.runner.runs import build_index

    built = build_index(workspace, source, out, execution)
    print(f"{built.folder.parent}: {len(built):,} entities")


def _run(
    stage: str,
    workspace: Path,
    execution: Any,
    kb: list[Path] | None,
    model: str | None = None,
    tables: Any = None,
    decisions: list[Path] | None = None,
    **settings: Any,
) -> None:
    from tabel_cli.runner.runs import Request, running
    from tabel_cli.stages.settings import Choices

    choices = Choices(models=[model] if model else [], stage=stage, **settings)
    with running(
        workspace, stage, Request(tables, shared.kb_input(kb), choices, decisions or ()), execution
    ) as pipeline:
        done = execution.share(pipeline.shard_ids)
        count = sum(pipeline.shards[shard_id].tables for shard_id in done)
        print(f"{stage}: {count:,} table(s) in {len(done):,} shard(s) are current, in {workspace / stage}")


@shared.command(app, "ingest", tables=reading.tables, execution=shared.execution_options)
def ingest(
    tables: Any,
    execution: Any,
    kb: shared.KB = None,
    workspace: shared.Workspace = shared.WORKSPACE,
) -> None:
    """Read tables or papers into the workspace, in place of its earlier ones."""
    _run("ingest", workspace, execution, kb, tables=tables)


def _plain_stage(stage: str, summary: str) -> None:
    def run(
        execution: Any, model: shared.Model = None, kb: shared.KB = None, workspace: shared.Workspace = shared.WORKSPACE
    ) -> None:
        _run(stage, workspace, execution, kb, model)

    run.__doc__ = summary
    shared.command(app, stage, execution=shared.execution_options)(run)


_plain_stage("classify-cells", "Find the cells that are mentions, and their types.")
_plain_stage("match-sources", "Find the reference that introduced each mention of a paper.")


@shared.command(app, "retrieve", rules=shared.rule_options, execution=shared.execution_options)
def retrieve(
    rules: Any,
    execution: Any,
    k: shared.K = None,
    backend: shared.Backend = None,
    model: shared.Model = None,
    kb: shared.KB = None,
    workspace: shared.Workspace = shared.WORKSPACE,
) -> None:
    """Find each mention's candidates. A model replaces the embeddings of `dense`."""
    _run("retrieve", workspace, execution, kb, model, k=k, backend=backend, rules=rules)


_plain_stage("disambiguate", "Score each candidate for its cell alone.")


@shared.command(app, "link-rows-cols", rules=shared.rule_options, execution=shared.execution_options)
def link_rows_cols(
    rules: Any,
    execution: Any,
    model: shared.Model = None,
    threshold: shared.Threshold = None,
    decisions: shared.Decisions = None,
    kb: shared.KB = None,
    workspace: shared.Workspace = shared.WORKSPACE,
) -> None:
    """Choose each link in the light of its row and column."""
    _run("link-rows-cols", workspace, execution, kb, model, threshold=threshold, decisions=decisions, rules=rules)


@shared.command(app, "annotate-columns", execution=shared.execution_options)
def annotate_columns(execution: Any, kb: shared.KB = None, workspace: shared.Workspace = shared.WORKSPACE) -> None:
    """Find each linked column's type, and the properties that the other columns hold."""
    _run("annotate-columns", workspace, execution, kb)
