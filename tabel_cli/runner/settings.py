"""The settings that a workspace remembers from one command to the next."""

from dataclasses import dataclass, field
from pathlib import Path

from tabel_cli.errors import TabelError
from tabel_cli.kb.inputs import KBInput
from tabel_cli.tables.inputs import TableInput


@dataclass(frozen=True)
class Settings:
    tables: TableInput = field(default_factory=TableInput)
    kb: KBInput = field(default_factory=KBInput)  # no paths: the index was built elsewhere, and is used as it is
    index: Path | None = None
    k: int = 50
    backend: str | None = None  # None: the default for the kind of table
    models: dict[str, Path] = field(default_factory=dict)  # by stage; the others use the built-in model
    threshold: float | None = None  # None: the model's own

    def __post_init__(self) -> None:
        if not 1 <= self.k <= 1000:
            raise TabelError("--k must be from 1 to 1000")
        if self.threshold is not None and not 0 <= self.threshold <= 1:
            raise TabelError("--threshold must be from 0 to 1")
