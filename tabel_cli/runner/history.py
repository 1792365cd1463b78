"""One KB's decisions, as an append-only file with a line of JSON for each change.

A change withdraws decisions and adds others, or undoes or redoes an earlier change. It is on the disk when the call
returns, and several processes may append at once.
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
from tabel_cli.tables.decisions import Decision, Key

Change = dict[str, Any]
Origin = Path | None  # the file that some decisions came from; None for a data frame
_IN_MEMORY = {"absolute": None, "relative": None}
_STORED = ("mention", "entity_id", "row_text", "column", "entity", "place")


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

    def size(self) -> int:
        """Every change makes it larger."""
        return self.path.stat().st_size if self.path.exists() else 0

    def steps(self) -> tuple[bool, bool]:
        """Whether there is a change to undo, and one to redo."""
        done, undone = self._replay()
        return bool(done), bool(undone)

    def add(self, decisions: Sequence[Decision], withdrawn: Iterable[Key] = ()) -> range:
        """One change, which first withdraws these keys. Returns the bytes of the file that it takes."""
        return self._append({"add": [_part(None, decisions)]} | _withdrawal(withdrawn))

    def replace(self, by_origin: dict[Origin, list[Decision]]) -> None:
        """Add each origin's decisions, in place of those that it gave before."""
        origins = (remembered(file, self.path.parent) if file else _IN_MEMORY for file in by_origin)
        withdrawal = _withdrawal(one.key for given in by_origin.values() for one in given if one.withdrawn)
        change, done = {"add": list(map(_part, origins, by_origin.values()))} | withdrawal, self._replay()[0]
        if _entries([*done, change]) != _entries(done):
            self._append(change)

    def withdraw(self, decisions: Iterable[Decision]) -> None:
        self._append(_withdrawal(one.key for one in decisions))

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

    def _append(self, change: Change) -> range:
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
                end = file.seek(0, os.SEEK_END)
        except OSError as error:
            raise TabelError(f"cannot write {self.path}: {error.strerror}. Mend this and run again") from error
        return range(end - len(line), end)


def _withdrawal(keys: Iterable[Key]) -> Change:
    return {"withdraw": listed} if (listed := list(keys)) else {}


def _part(origin: dict[str, Any] | None, decisions: Sequence[Decision]) -> dict[str, Any]:
    printable = (one._replace(place=one.place.encode(errors="replace").decode()) for one in decisions)
    stored = [{name: getattr(one, name) for name in _STORED} for one in printable if not one.withdrawn]
    return {"origin": origin, "decisions": stored}


def _is_same_origin(one: dict[str, Any] | None, other: dict[str, Any] | None) -> bool:
    """Either path tells, since a workspace can move alone or with the file."""
    if not (one and other):
        return False
    return one["relative"] == other["relative"] or bool(one["absolute"] and one["absolute"] == other["absolute"])


def _entries(changes: Sequence[Change]) -> list[tuple[Any, list[Decision]]]:
    """Each origin with its decisions that have not been withdrawn or given again, oldest first."""
    entries: list[tuple[Any, list[Decision]]] = []
    origins: list[Any] = []
    withdrawn: set[Key] = set()
    for change in reversed(changes):
        for part in reversed(change.get("add", [])):
            origin = part["origin"]
            if not (origin and any(_is_same_origin(origin, later) for later in origins)):
                own = (Decision(**one) for one in part["decisions"])
                entries.append((origin, [one for one in own if not (withdrawn and one.key in withdrawn)]))
            origins += [origin] if origin and origin not in origins else []
        withdrawn.update(map(tuple, change.get("withdraw", [])))
    return entries[::-1]


def _in_force(changes: Sequence[Change]) -> list[Decision]:
    newest_first = [one for _, own in _entries(changes) for one in own][::-1]
    latest: dict[Any, Decision] = {}
    for one in newest_first:
        latest.setdefault(one.key, one)
    return list(latest.values())[::-1]
