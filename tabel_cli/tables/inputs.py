"""Which files of tables to read, and how."""

import codecs
import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from tabel_cli.errors import TabelError

_SEPARATORS = {"tab": "\t", "\\t": "\t"}
ROW_FIRST, COLUMN_FIRST = "row,col", "col,row"


def absolute(path: Path) -> Path:
    """A link to a file keeps its own name, which gives the table's id and format."""
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


def printable(path: Path | str) -> str:
    """A file's name for ids and messages. A byte that is not UTF-8 is spelt out, as in `caf\\xe9`."""
    return os.fsencode(path).decode("utf-8", "backslashreplace")


def headers_in(columns: Iterable[str]) -> tuple[str, ...]:
    """The headers that these options most likely name."""
    names = (name for column in columns for name in (column.split("+") if all(column.split("+")) else [column]))
    return tuple(name for name in names if not name.isdecimal())


@dataclass(frozen=True)
class Reading:
    """How files are read. None leaves the choice to the reader."""

    paths: tuple[Path, ...] = ()
    format: str | None = None
    encoding: str = "utf-8"
    separator: str | None = None
    header_row: int | None = None  # from 1, as a spreadsheet counts; 0 for none
    sheets: tuple[str, ...] = ()  # of a workbook; none means all that it shows

    def __post_init__(self) -> None:
        try:
            "".encode(self.encoding)
        except LookupError:
            raise TabelError(f'{self.option("encoding")}: "{self.encoding}" is not a known encoding') from None
        object.__setattr__(self, "encoding", codecs.lookup(self.encoding).name)
        object.__setattr__(self, "separator", _SEPARATORS.get(self.separator or "", self.separator))
        if self.separator not in (None, "none") and (len(self.separator or "") != 1 or self.separator in '"\r\n'):
            raise TabelError(f'{self.option("separator")} takes one character, "tab" or "none"')

    def option(self, name: str) -> str:
        """The command-line option that sets a field for this kind of input. Empty where there is none."""
        return ""

    def remedy(self, name: str, with_option: str, without: str) -> str:
        """The end of an error: what to do with the option, which takes the place of `{}`, or in the file."""
        return with_option.replace("{}", self.option(name)) if self.option(name) else without

    @property
    def expected_headers(self) -> tuple[str, ...]:
        return ()


@dataclass(frozen=True)
class TableInput(Reading):
    columns: tuple[str, ...] = ()
    targets: Path | None = None
    gold: Path | None = None
    shard_size: int = 1000
    semtab_order: str | None = None  # of the two numbers in SemTab's files
    id_prefix: str | None = None  # of the ids in a SemTab submission

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.shard_size < 1:
            raise TabelError("--shard-size must be at least 1")
        if self.semtab_order not in (None, ROW_FIRST, COLUMN_FIRST):
            raise TabelError(f"--semtab-order takes {ROW_FIRST} or {COLUMN_FIRST}")

    def option(self, name: str) -> str:
        return f"--{name}"

    @property
    def expected_headers(self) -> tuple[str, ...]:
        return headers_in(self.columns)

    def resolved(self) -> "TableInput":
        """With paths that hold from any working folder."""
        targets, gold = (path and absolute(path) for path in (self.targets, self.gold))
        return replace(self, paths=tuple(map(absolute, self.paths)), targets=targets, gold=gold)

    @property
    def files(self) -> list[Path]:
        return [*self.paths, *filter(None, (self.targets, self.gold))]
