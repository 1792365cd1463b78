"""A workspace on disk: its inputs, its settings, and what it has ingested."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from tabel_cli.errors import TabelError
from tabel_cli.files import recalled, remembered, write_json
from tabel_cli.kb.inputs import KBInput
from tabel_cli.migrations import newest_format, read_manifest
from tabel_cli.stages import order
from tabel_cli.stages.settings import Settings
from tabel_cli.tables.inputs import TableInput

MANIFEST = "tabel-workspace.json"
LOCK = "tabel-workspace.lock"
PIPED = "tabel-piped"  # copies of the inputs that came through pipes
STAGES = ("ingest", *order.up_to(order.LAST))  # those that links need
OWN_FOLDERS = (*STAGES, order.COLUMNS, "papers", "gold", "kb", "runs", "vectors", "decisions", PIPED)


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
    states: list[list[str]]  # of each input, by which a changed one shows even when another is gone
    shards: list[ShardInfo]
    kb_digest: str | None = None  # where the KB was asked whether a first row is data; empty if there was none


class Workspace:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.tables = TableInput()  # no paths: the tables came as data frames
        self.kb = KBInput()  # no paths: the index was given ready-built
        self.index: Path | None = None
        self.settings = Settings()
        self.ingested: Ingested | None = None
        self.reload()

    @staticmethod
    def existing(root: Path) -> "Workspace":
        if not (root / MANIFEST).exists():
            raise TabelError(f"{root} is no workspace yet; run `tabel ingest TABLES` or `tabel link`")
        return Workspace(root)

    @property
    def own_index(self) -> Path:
        """The one index that the workspace may rebuild unasked."""
        return self.root / "kb"

    def create(self) -> None:
        """It refuses a folder where tabel's files would land among someone else's."""
        if self.root.is_file():
            raise TabelError(f"{self.root} is a file; --workspace takes a folder")
        taken = [name for name in OWN_FOLDERS if (self.root / name).exists()]
        if taken and not (self.root / MANIFEST).exists() and not (self.root / LOCK).exists():
            raise TabelError(f"{self.root} is not a workspace, and already holds {taken[0]}/; choose another folder")
        self.root.mkdir(parents=True, exist_ok=True)

    def reload(self) -> None:
        if not (self.root / MANIFEST).is_file():
            return
        manifest = self._decode(read_manifest(self.root / MANIFEST, "workspace"))
        self.tables, self.kb = TableInput(**manifest["tables"]), KBInput(**manifest["kb"])
        self.index, self.settings = manifest["index"], Settings(**manifest["settings"])
        ingested = manifest["ingested"]
        self.ingested = ingested and Ingested(**ingested | {"shards": [ShardInfo(**one) for one in ingested["shards"]]})

    def save(self) -> None:
        parts = {"tables": self.tables, "kb": self.kb, "settings": self.settings, "ingested": self.ingested}
        content = {name: part and asdict(part) for name, part in parts.items()}  # type: ignore[call-overload]
        head = {"format": newest_format("workspace"), "index": self.index}
        write_json(self.root / MANIFEST, self._encode(head | content))

    def _encode(self, value: Any) -> Any:
        if isinstance(value, Path):
            return remembered(value, self.root)
        if isinstance(value, dict):
            return {key: self._encode(item) for key, item in value.items()}
        return [self._encode(item) for item in value] if isinstance(value, list | tuple) else value

    def _decode(self, value: Any) -> Any:
        if isinstance(value, dict) and value.keys() == {"absolute", "relative"}:
            return recalled(value, self.root)
        if isinstance(value, dict):
            return {key: self._decode(item) for key, item in value.items()}
        return tuple(map(self._decode, value)) if isinstance(value, list) else value
