"""A workspace on disk: its settings, and what it has ingested."""

import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from tabel_cli.errors import TabelError
from tabel_cli.files import read_manifest, write_json
from tabel_cli.kb.inputs import KBInput
from tabel_cli.runner.settings import Settings
from tabel_cli.tables.inputs import TableInput, absolute

FORMAT = 1
MANIFEST = "tabel-workspace.json"
LOCK = "tabel-workspace.lock"
STAGES = ("ingest", "classify-cells", "match-sources", "retrieve", "disambiguate", "link-rows-cols")
_OWN_FOLDERS = (*STAGES, "papers", "gold", "kb", "runs", "vectors", "decisions")


@dataclass(frozen=True)
class ShardInfo:
    digest: str  # of the tables and papers, without their labels
    gold_digest: str
    tables: int
    cells: int
    papers: bool


@dataclass(frozen=True)
class Ingested:
    stamp: str
    shards: list[ShardInfo]


class Workspace:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.settings = Settings()
        self.ingested: Ingested | None = None
        self.reload()

    def create(self) -> None:
        """Claim the folder, unless tabel's files would land among someone else's."""
        if self.root.is_file():
            raise TabelError(f"{self.root} is a file; --workspace takes a folder")
        taken = [name for name in _OWN_FOLDERS if (self.root / name).exists()]
        if taken and not (self.root / MANIFEST).exists() and not (self.root / LOCK).exists():
            raise TabelError(f"{self.root} is not a workspace, and already holds {taken[0]}/; choose another folder")
        self.root.mkdir(parents=True, exist_ok=True)

    def reload(self) -> None:
        if not (self.root / MANIFEST).is_file():
            return
        manifest = self._decode(read_manifest(self.root / MANIFEST, FORMAT))
        settings, ingested = manifest["settings"], manifest["ingested"]
        inputs = {"tables": TableInput(**settings["tables"]), "kb": KBInput(**settings["kb"])}
        self.settings = Settings(**settings | inputs)
        self.ingested = ingested and Ingested(ingested["stamp"], [ShardInfo(**one) for one in ingested["shards"]])

    def save(self) -> None:
        ingested = self.ingested and asdict(self.ingested)
        content = {"format": FORMAT, "settings": asdict(self.settings), "ingested": ingested}
        write_json(self.root / MANIFEST, self._encode(content))

    def _encode(self, value: Any) -> Any:
        """Keep each path both ways, so that the workspace can move alone or together with its inputs."""
        if isinstance(value, Path):
            path = absolute(value)
            outside = None if path.is_relative_to(self.root) else str(path)
            return {"absolute": outside, "relative": os.path.relpath(path, self.root)}
        if isinstance(value, dict):
            return {key: self._encode(item) for key, item in value.items()}
        return [self._encode(item) for item in value] if isinstance(value, list | tuple) else value

    def _decode(self, value: Any) -> Any:
        if isinstance(value, dict) and value.keys() == {"absolute", "relative"}:
            beside = Path(os.path.normpath(self.root / value["relative"]))
            before = Path(value["absolute"] or beside)
            return beside if beside.exists() and not before.exists() else before
        if isinstance(value, dict):
            return {key: self._decode(item) for key, item in value.items()}
        return tuple(map(self._decode, value)) if isinstance(value, list) else value
