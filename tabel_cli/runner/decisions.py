"""A workspace's decisions. Each KB has a history of its own, and `kbs.json` tells which."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from tabel_cli.errors import TabelError
from tabel_cli.files import write_json
from tabel_cli.kb import identity
from tabel_cli.kb.index import Index
from tabel_cli.kb.store import source_files
from tabel_cli.locks import locked
from tabel_cli.progress import log
from tabel_cli.runner.history import History, Origin
from tabel_cli.stages.decide import checked, located
from tabel_cli.tables.decisions import Decision, Decisions, comparable, read_decisions

_BUSY = "waiting to store the decisions"


class DecisionStore:
    def __init__(self, root: Path) -> None:
        self.folder = root / "decisions"
        self._register, self._lock = self.folder / "kbs.json", self.folder / "kbs.lock"
        self.format_1 = self.folder / "decisions.json"

    def history(self, index: Index) -> History:
        """That of this KB, in whichever of its versions the decisions were made."""
        known = self._known()
        name = next((name for name, kb in known.items() if index.digest in kb["digests"]), None)
        if name:
            return History(self.folder / f"{name}.jsonl")
        share, name = max(((identity.overlap(kb, index), name) for name, kb in known.items()), default=(0, ""))
        if share > identity.SAME_ABOVE:
            self._note(name, index)  # so that many small edits never add up to another KB
            return History(self.folder / f"{name}.jsonl")
        return History(self.folder / f"{index.digest}.jsonl", lambda: self._note(index.digest, index))

    def histories(self) -> list[tuple[str, History]]:
        """Those of all KBs, each with a name for people."""
        known = self._known()
        paths = sorted(self.folder.glob("*.jsonl"))
        return [(known.get(path.stem, {}).get("label") or path.stem, History(path)) for path in paths]

    def add(self, by_origin: dict[Origin, list[Decision]], index: Index) -> None:
        self.history(index).replace({origin: checked(given, index) for origin, given in by_origin.items()})

    def in_force(self, index: Index) -> Decisions:
        history = self.history(index)
        found = located(history.current(), index)
        if lost := [one for one in found if one.entity is None]:
            log.warning(
                f'{len(lost)} decision(s) name ids that the KB no longer has, such as "{lost[0].entity_id}", '
                "and are not used; see `tabel decisions`"
            )
        if len(found) > len(lost):
            log.info(f"decisions: {len(found) - len(lost):,} in force; see `tabel decisions`")
        if not found and any(other.current() for _, other in self.histories()):
            log.info("decisions: those made for another KB are not used; see `tabel decisions --all-kbs`")
        return Decisions(found)

    def adopt_format_1(self, index: Index | None) -> None:
        """Format 1 had one list, for whatever KB came. It goes to `index`, the KB that the workspace last used."""
        with locked(self.folder / "format-1.lock", _BUSY, wait=True):
            if not self.format_1.exists():
                return
            # There, a decision for a row beat one for everywhere, whatever their order.
            decisions = sorted(read_decisions(self.format_1), key=lambda one: bool(one.row_text))
            decisions = [one._replace(place="release 0.1") for one in decisions]
            if index:
                self.history(index).add(located(decisions, index))
            else:
                History(self.folder / "unknown.jsonl").add(decisions)
                log.warning(f"{self.format_1}: its KB is gone, so it is not used; see `tabel decisions --all-kbs`")
            self.format_1.replace(self.folder / "format-1.json")

    def _known(self) -> dict[str, Any]:
        try:
            return orjson.loads(self._register.read_bytes()) if self._register.exists() else {}
        except orjson.JSONDecodeError as error:
            raise TabelError(f"{self._register} is damaged; restore it") from error

    def _note(self, name: str, index: Index) -> None:
        with locked(self._lock, _BUSY, wait=True):
            known = self._known()
            digests = known.get(name, {}).get("digests", [])
            if index.digest not in digests:
                label = ", ".join(file.name for file in source_files(index)).encode(errors="replace").decode()
                known[name] = {"label": label, "digests": [*digests, index.digest]} | identity.sketch(index)
                write_json(self._register, known)


def listed(decisions: Sequence[Decision], index: Index | None = None) -> list[dict[str, Any]]:
    """As the lines of a decisions file, with each entity's name if the KB is given."""
    names: list[str | None] = [None] * len(decisions)
    if index and decisions:
        positions = [-1 if one.entity is None else one.entity for one in located(decisions, index)]
        names = index.take(np.array(positions), ["name"])["name"].to_list()
    return [
        {"mention": one.mention, "entity_id": one.entity_id, "entity_name": name}
        | {"row_text": one.row_text or None, "column": one.column or None, "from": one.place}
        for one, name in zip(decisions, names, strict=True)
    ]


def selected(decisions: Sequence[Decision], texts: Sequence[str], numbers: Sequence[int]) -> list[Decision]:
    """Those for these texts, and those with these numbers in the list, from 1."""
    mentions = [comparable(one.mention) for one in decisions]
    for text in texts:
        if comparable(text) not in mentions:
            raise TabelError(f'there is no decision for "{text}"; `tabel decisions` lists them')
    for number in numbers:
        if not 1 <= number <= len(decisions):
            raise TabelError(f"there is no decision number {number}; `tabel decisions` lists them")
    wanted = set(map(comparable, texts))
    return [one for at, one in enumerate(decisions) if mentions[at] in wanted or at + 1 in numbers]
