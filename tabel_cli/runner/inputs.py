"""Keep a workspace's index and ingested shards in step with the user's files."""

import shutil
from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path

from tabel_cli import __version__
from tabel_cli.errors import TabelError
from tabel_cli.files import rereadable, visible_files
from tabel_cli.fingerprints import changed, fingerprint, stamp, states
from tabel_cli.kb import store
from tabel_cli.kb.first_row import FirstRowTest
from tabel_cli.kb.index import Index
from tabel_cli.kb.inputs import KBInput
from tabel_cli.progress import log, track
from tabel_cli.runner.pipeline import Pipeline
from tabel_cli.runner.workspace import PIPED, Ingested, ShardInfo, Workspace
from tabel_cli.stages.ingest import ingest, rereadable_tables
from tabel_cli.stages.stage import NO_KB
from tabel_cli.tables.inputs import TableInput, absolute
from tabel_cli.tables.shard import SCHEMAS, frame_of, records
from tabel_cli.tables.table import Paper, Table


def choose_kb(workspace: Workspace, source: KBInput, *, keep_options: bool = False, out: Path | None = None) -> None:
    """A built index, or files. With `keep_options`, the workspace's own KB files are read as they were before."""
    if store.names_an_index(source):
        if out:
            raise TabelError(f"{source.paths[0]} is already an index; give the KB's own files")
        if source.paths[0].resolve() != workspace.own_index:
            workspace.kb = KBInput()
        workspace.index = source.paths[0].resolve()
        return
    visible_files(source.paths)
    paths = tuple(absolute(rereadable(path, workspace.root / PIPED)) for path in source.paths)
    is_known = paths == workspace.kb.paths
    if out or not is_known:
        workspace.index = out.resolve() if out else workspace.own_index
    if not (is_known and keep_options and source == KBInput(source.paths)):
        workspace.kb = replace(source, paths=paths)


def refresh_index(workspace: Workspace) -> Index:
    """An index outside the workspace may serve others, so it is never rebuilt here."""
    source = workspace.kb
    if not workspace.index:
        raise TabelError(NO_KB)
    gone = [path for path in source.paths if not path.exists()]
    if gone or not source.paths:
        index = store.open_unchanged(workspace.index)
        if gone:
            for file in [] if store.source_files(index) else changed(source.paths, []):
                raise store.outdated(index, file)
            log.info(f"index: {gone[0]} is gone, so the index is used as it is")
        return index
    if workspace.index != workspace.own_index:
        if (shared := store.whole_index(workspace.index)) and store.is_built_from(shared, source):
            return shared
        log.info(f"index: {workspace.index} does not match these files and options, and is left as it is")
        workspace.index = workspace.own_index
    return store.current_index(source, workspace.index)


def is_kb_changed(workspace: Workspace) -> bool:
    source, index = workspace.kb, workspace.index and store.whole_index(workspace.index)
    if index and source.paths and all(map(Path.exists, source.paths)):
        return not store.is_built_from(index, source)
    return bool(index and store.changed_files(index))


def choose_tables(workspace: Workspace, tables: TableInput) -> None:
    visible_files(tables.files)
    tables = rereadable_tables(tables, workspace.root / PIPED).resolved()
    if tables != workspace.tables:
        workspace.tables, workspace.ingested = tables, None


def forget_pipes(workspace: Workspace) -> None:
    """Remove the copies of earlier pipes."""
    used = {path.parent for path in (*workspace.tables.files, *workspace.kb.paths)}
    for folder in set((workspace.root / PIPED).glob("*/")) - used:
        shutil.rmtree(folder)


def changed_tables(workspace: Workspace) -> list[Path]:
    """The inputs that may hold something else than was ingested."""
    files, ingested = workspace.tables.files, workspace.ingested
    if not ingested or (all(map(Path.exists, files)) and ingested.stamp == _stamp(workspace.tables)):
        return []
    return changed(files, ingested.states)


def refresh_tables(workspace: Workspace) -> None:
    """Ingest again if a file or an option has changed, or a shard is damaged."""
    options, pipeline = workspace.tables, Pipeline(workspace)
    is_whole = workspace.ingested and all(
        pipeline.is_current(name, at) for name in SCHEMAS for at in pipeline.shard_ids
    )
    if not options.paths:
        if is_whole:
            return
        raise TabelError("no tables are ingested yet; run `tabel ingest TABLES`")
    gone = [path for path in options.files if not path.exists()]
    if gone and is_whole:
        for file in changed_tables(workspace):
            raise TabelError(f"{file} has changed, and {gone[0]} is gone; run `tabel ingest TABLES` again")
        log.info(f"ingest: {gone[0]} is gone, so its shards are used as they are")
    elif not (is_whole and workspace.ingested and workspace.ingested.stamp == _stamp(options)) or _has_other_kb(
        workspace
    ):
        ingest_tables(workspace)


def _built_index(workspace: Workspace) -> Index | None:
    return store.whole_index(workspace.index) if workspace.index else None


def _has_other_kb(workspace: Workspace) -> bool:
    """Than the one that told the tables' headers from their data."""
    asked = workspace.ingested and workspace.ingested.kb_digest
    return asked is not None and (index := _built_index(workspace)) is not None and index.digest != asked


def ingest_tables(workspace: Workspace, in_memory: Iterable[Table] = ()) -> None:
    """Unchanged shards are left alone."""
    options, pipeline = workspace.tables, Pipeline(workspace)
    seen = _stamp(options), states(options.files)
    log.info("ingest: reading the tables")
    shards: list[ShardInfo] = []
    index = _built_index(workspace)
    first_row_test = FirstRowTest(index)
    with track("ingest", None, "tables") as advance:
        for shard_id, documents in enumerate(ingest(options, in_memory, first_row_test)):
            rows = records(documents)
            digest, gold_digest = fingerprint(rows["ingest"], rows["papers"]), fingerprint(rows["gold"])
            for name, wanted in {"ingest": digest, "papers": digest, "gold": gold_digest}.items():
                if pipeline.folder(name).fingerprint(shard_id) != wanted:
                    pipeline.folder(name).write(shard_id, frame_of(name, rows[name]), wanted)
            tables = sum(not table["first_row"] for table in rows["ingest"])
            cells = sum(len(row) for table in rows["ingest"] for row in table["rows"])
            shards.append(ShardInfo(digest, gold_digest, tables, cells, isinstance(documents[0], Paper)))
            advance(tables)
    kb_digest = (index.digest if index else "") if first_row_test.was_asked else None
    workspace.ingested = Ingested(*seen, shards, kb_digest)
    workspace.save()


def _stamp(options: TableInput) -> str:
    return fingerprint(__version__, stamp(options.files), asdict(options))
