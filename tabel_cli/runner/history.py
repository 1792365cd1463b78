"""One KB's decisions, as an append-only file with a line of JSON for each change.

A change adds decisions, withdraws some, or undoes or redoes an earlier change. It is on the disk when the call returns,
and several processes may append at once.
"""

import os
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import orjson

from tabel_cli.errors import TabelError
from tabel_cli.files import json_lines, recalled, remembered
from tabel_cli.locks import locked
from tabel_cli.tables.decisions import Decision

Change = dict[str, Any]
Origin = Path | None  # the file that some decisions came from; None for a data frame
_IN_MEMORY = {"absolute": None, "relative": None}


class History:
    def __init__(self, path: Path, before_writing: Callable[[], None] = lambda: None) -> None:
        self.path, self._before_writing = path, before_writing

    def current(self) -> list[Decision]:
        """Those in force, oldest first."""
        return _in_force(self._replay()[0])

    def files(self) -> list[Path]:
        """Those that decisions have come from."""
        origins = (part["origin"] for change in self._replay()[0] for part in change.get("add", []))
        return [recalled(origin, self.path.parent) for origin in origins if origin and origin != _IN_MEMORY]

    def add(self, decisions: Sequence[Decision]) -> None:
        self._append({"add": [_part(None, decisions)]})

    def replace(self, by_origin: dict[Origin, list[Decision]]) -> None:
        """Add each origin's decisions, in place of those that it gave before."""
        origins = (remembered(file, self.path.parent) if file else _IN_MEMORY for file in by_origin)
        change, done = {"add": list(map(_part, origins, by_origin.values()))}, self._replay()[0]
        if _entries([*done, change]) != _entries(done):
            self._append(change)

    def withdraw(self, decisions: Iterable[Decision]) -> None:
        self._append({"withdraw": [one.key for one in decisions]})

    def undo(self) -> bool:
        """Whether there was a change to undo."""
        return self._step("undo", 0)

    def redo(self) -> bool:
        return self._step("redo", 1)

    def _step(self, action: str, stack: int) -> bool:
        if is_possible := bool(self._replay()[stack]):
            self._append({action: True})
        return is_possible

    def _replay(self) -> tuple[list[Change], list[Change]]:
        """The changes that are done, and those that can be redone. A line that a crash cut off never happened."""
        done: list[Change] = []
        undone: list[Change] = []
        lines = self.path.read_bytes().split(b"\n")[:-1] if self.path.exists() else []
        for _, change in json_lines(lines, self.path):
            if "undo" in change or "redo" in change:
                source, target = (done, undone) if "undo" in change else (undone, done)
                target += [source.pop()] if source else []
            else:
                done.append(change)
                undone.clear()
        return done, undone

    def _append(self, change: Change) -> None:
        self._before_writing()
        line = orjson.dumps({"time": datetime.now(UTC).isoformat(timespec="seconds")} | change) + b"\n"
        try:
            with (
                locked(self.path.with_suffix(".lock"), "waiting to store the decisions", wait=True),
                self.path.open("a+b") as file,
            ):
                file.seek(max(file.seek(0, os.SEEK_END) - 1, 0))
                if file.read(1) not in (b"", b"\n"):
                    file.truncate(self.path.read_bytes().rfind(b"\n") + 1)
                file.write(line)
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise TabelError(f"cannot write {self.path}: {error.strerror}. Mend this and run again") from error


def _part(origin: dict[str, Any] | None, decisions: Sequence[Decision]) -> dict[str, Any]:
    printable = (one._replace(place=one.place.encode(errors="replace").decode()) for one in decisions)
    return {"origin": origin, "decisions": [one._asdict() for one in printable]}


def _is_same_origin(one: dict[str, Any] | None, other: dict[str, Any] | None) -> bool:
    """Either path tells, since a workspace can move alone or with the file."""
    if not (one and other):
        return False
    return one["relative"] == other["relative"] or bool(one["absolute"] and one["absolute"] == other["absolute"])


def _entries(changes: Iterable[Change]) -> list[tuple[Any, list[Decision]]]:
    """Each origin with its decisions that have not been withdrawn or given again, oldest first."""
    entries: list[tuple[Any, list[Decision]]] = []
    for change in changes:
        for part in change.get("add", []):
            if part["origin"]:
                entries = [entry for entry in entries if not _is_same_origin(entry[0], part["origin"])]
            entries.append((part["origin"], [Decision(**one) for one in part["decisions"]]))
        if withdrawn := set(map(tuple, change.get("withdraw", []))):
            entries = [(origin, [one for one in own if one.key not in withdrawn]) for origin, own in entries]
    return entries


def _in_force(changes: Iterable[Change]) -> list[Decision]:
    newest_first = [one for _, own in _entries(changes) for one in own][::-1]
    latest: dict[Any, Decision] = {}
    for one in newest_first:
        latest.setdefault(one.key, one)
    return list(latest.values())[::-1]
