"""Which files of tables to read, and how."""

import codecs
from dataclasses import dataclass, replace
from pathlib import Path

from tabel_cli.errors import TabelError

_SEPARATORS = {"tab": "\t", "\\t": "\t"}


def absolute(path: Path) -> Path:
    """A link to a file keeps its own name, which gives the table's id and format."""
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


@dataclass(frozen=True)
class Reading:
    """How files are read. None leaves the choice to the reader."""

    paths: tuple[Path, ...] = ()
    format: str | None = None
    encoding: str = "utf-8"
    separator: str | None = None
    header_row: int | None = None  # from 1, as a spreadsheet counts; 0 for none

    def __post_init__(self) -> None:
        try:
            "".encode(self.encoding)
        except LookupError:
            raise TabelError(f'--encoding: "{self.encoding}" is not a known encoding') from None
        object.__setattr__(self, "encoding", codecs.lookup(self.encoding).name)
        object.__setattr__(self, "separator", _SEPARATORS.get(self.separator or "", self.separator))
        if self.separator not in (None, "none") and (len(self.separator or "") != 1 or self.separator in '"\r\n'):
            raise TabelError('--separator takes one character, "tab" or "none"')

    @property
    def expected_headers(self) -> tuple[str, ...]:
        return ()


@dataclass(frozen=True)
class TableInput(Reading):
    columns: tuple[str, ...] = ()
    targets: Path | None = None
    gold: Path | None = None
    shard_size: int = 1000

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.shard_size < 1:
            raise TabelError("--shard-size must be at least 1")

    @property
    def expected_headers(self) -> tuple[str, ...]:
        return tuple(column for column in self.columns if not column.isdecimal())

    def resolved(self) -> "TableInput":
        """With paths that hold from any working folder."""
        targets, gold = (path and absolute(path) for path in (self.targets, self.gold))
        return replace(self, paths=tuple(map(absolute, self.paths)), targets=targets, gold=gold)

    @property
    def files(self) -> list[Path]:
        return [*self.paths, *filter(None, (self.targets, self.gold))]
