"""Keep a workspace's index, ingested shards and decisions in step with the user's files."""

from dataclasses import asdict, replace
from pathlib import Path

import polars as pl

from tabel_cli import __version__
from tabel_cli.api.pipeline import DECISIONS, Pipeline
from tabel_cli.errors import TabelError
from tabel_cli.files import visible_files, write_json
from tabel_cli.fingerprints import fingerprint, stamp
from tabel_cli.kb.index import Index, is_index
from tabel_cli.kb.inputs import KBInput
from tabel_cli.kb.store import current_index
from tabel_cli.progress import log, track
from tabel_cli.runner.settings import Settings
from tabel_cli.runner.workspace import Ingested, ShardInfo, Workspace
from tabel_cli.stages.chain import NO_KB
from tabel_cli.stages.ingest import ingest
from tabel_cli.tables.decisions import latest, read_decisions
from tabel_cli.tables.inputs import absolute
from tabel_cli.tables.shard import frame_of, records
from tabel_cli.tables.table import Paper

_INGESTED = ("ingest", "papers", "gold")


def with_kb(workspace: Workspace, source: KBInput, out: Path | None = None) -> Settings:
    """The settings, with this KB: a built index, or files to build one from."""
    settings = workspace.settings
    paths = tuple(map(absolute, source.paths))
    if len(paths) == 1 and is_index(paths[0]):
        if out:
            raise TabelError(f"{paths[0]} is already an index; give the KB's own files")
        return settings if paths[0] == settings.index else replace(settings, kb=KBInput(), index=paths[0])
    visible_files(source.paths)
    if paths == settings.kb.paths and not out:
        return replace(settings, kb=replace(source, paths=paths))
    return replace(settings, kb=replace(source, paths=paths), index=(out or workspace.root / "kb").resolve())


def refresh_index(workspace: Workspace) -> Index:
    settings = workspace.settings
    if not settings.index:
        raise TabelError(NO_KB)
    if not settings.kb.paths:
        return Index.open(settings.index)
    gone = [path for path in settings.kb.paths if not path.exists()]
    if gone and is_index(settings.index):
        log.info(f"index: {gone[0]} is gone, so the index is used as it is")
        return Index.open(settings.index)
    return current_index(settings.kb, settings.index)


def refresh_tables(workspace: Workspace) -> None:
    """Ingest again if a file or an option has changed, or a shard is damaged. Unchanged shards are left alone."""
    options, pipeline = workspace.settings.tables, Pipeline(workspace)
    if not options.paths:
        raise TabelError("no tables are ingested yet; run `tabel ingest TABLES`")
    is_whole = workspace.ingested and all(pipeline.is_current(name, n) for name in _INGESTED for n in pipeline.numbers)
    gone = [path for path in options.files if not path.exists()]
    if gone and is_whole:
        log.info(f"ingest: {gone[0]} is gone, so its shards are used as they are")
        return
    seen = tables_stamp(workspace)
    if is_whole and workspace.ingested and workspace.ingested.stamp == seen:
        return
    log.info("ingest: reading the tables")
    shards: list[ShardInfo] = []
    with track("ingest", None, "tables") as advance:
        for number, documents in enumerate(ingest(options)):
            rows = records(documents)
            digest, gold_digest = fingerprint(rows["ingest"], rows["papers"]), fingerprint(rows["gold"])
            for name, wanted in zip(_INGESTED, (digest, digest, gold_digest), strict=True):
                if pipeline.folder(name).fingerprint(number) != wanted:
                    pipeline.folder(name).write(number, frame_of(name, rows[name]), wanted)
            tables = sum(not table["first_row"] for table in rows["ingest"])
            cells = sum(len(row) for table in rows["ingest"] for row in table["rows"])
            shards.append(ShardInfo(digest, gold_digest, tables, cells, isinstance(documents[0], Paper)))
            advance(tables)
    if not shards:
        raise TabelError(f"{', '.join(map(str, options.paths))}: no table was found")
    workspace.ingested = Ingested(seen, shards)
    workspace.save()


def tables_stamp(workspace: Workspace) -> str:
    options = workspace.settings.tables
    return fingerprint(__version__, stamp(options.files), asdict(options))


def add_decisions(workspace: Workspace, paths: list[Path], index: Index) -> None:
    """Keep them in the workspace, where they hold for all later runs. A later one replaces an earlier one."""
    new = pl.concat(map(read_decisions, visible_files(paths)))
    unknown = new.filter(pl.col("entity_id").is_not_null() & index.numbers_of(new["entity_id"]).is_null())
    for entity_id, place in unknown.select("entity_id", "place").head(1).iter_rows():
        raise TabelError(f'{place}: the KB has no id "{entity_id}"')
    store = workspace.root / DECISIONS
    known = pl.concat([read_decisions(store), new]) if store.exists() else new
    write_json(store, latest(known).drop("place").to_dicts())
