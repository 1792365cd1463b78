"""The user's own answers: how they are read, and which cells each one settles."""

import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tabel_cli.errors import TabelError
from tabel_cli.files import json_records, record_at, suffix
from tabel_cli.progress import log
from tabel_cli.tables.inputs import Reading
from tabel_cli.tables.shard import Shard
from tabel_cli.tables.sheets import SUFFIXES, read_sheets
from tabel_cli.tables.sheets.sheet import plain_header

NO_ENTITY, UNDECIDED = -1, -2  # in place of an entity's position
_LINKS_FILE = {"table_id", "row", "col"}
Key = tuple[str, str, str]


def comparable(text: str) -> str:
    """Without letter case, and the differences that a reader cannot see."""
    return " ".join(unicodedata.normalize("NFC", text).split()).lower()


class Decision(NamedTuple):
    """It holds wherever its mention stands, unless a row's text or a column narrows it."""

    mention: str
    entity_id: str | None  # None for NIL
    row_text: str = ""
    column: str = ""  # a header, or a number from 0
    entity: int | None = None  # the entity's position in the KB, where that is known
    place: str = ""  # where it was made, for messages
    withdrawn: bool = False  # a line of a decisions file that takes back the earlier decision with its key

    @property
    def key(self) -> Key:
        """Decisions with one key answer the same question."""
        return comparable(self.mention), comparable(self.row_text), plain_header(self.column)


def row_text(cells: Iterable[str]) -> str:
    return " | ".join(filter(None, (" ".join(cell.split()) for cell in cells)))


def column_name(headers: list[str], col: int) -> str:
    """The header, which holds in next month's file too, or the number where the header does not tell."""
    header = headers[col] if col < len(headers) else ""
    is_telling = header.strip() and list(map(plain_header, headers)).count(plain_header(header)) == 1
    return header if is_telling else str(col)


def comparable_mentions(shard: Shard) -> list[str]:
    return list(map(comparable, shard.mentions["mention"].to_list()))


def table_at(shard: Shard, position: int) -> dict[str, Any]:
    """A table's record. Derive it: a long table is slow to take out of its frame."""
    found = shard.tables.row(position, named=True)
    return found | {"plain_headers": list(map(plain_header, found["headers"]))}


def _places(shard: Shard, mentions: Sequence[int]) -> Iterator[tuple[int, dict[str, Any], str, int]]:
    """Each of these mentions, with its table, its row's text and its column."""
    places = (shard.mentions[name].to_numpy()[list(mentions)].tolist() for name in ("table", "row", "col"))
    for at, position, row, col in zip(mentions, *places, strict=True):
        table = shard.derive(table_at, position)
        yield at, table, row_text(table["rows"][row - table["first_row"]]), col


def narrowed(shard: Shard, mentions: Sequence[int]) -> list[tuple[str, str]]:
    """The `row_text` and `column` that narrow a decision to each of these mentions."""
    return [(row, column_name(table["headers"], col)) for _, table, row, col in _places(shard, mentions)]


def fitting_keys(shard: Shard, mentions: Sequence[int]) -> Iterator[list[Key]]:
    """For each of these mentions, the keys of all the decisions that would hold for it."""
    for at, table, row, col in _places(shard, mentions):
        text, headers = shard.derive(comparable_mentions)[at], table["plain_headers"]
        # A header that is a number, such as a year, goes before the column with that number.
        columns = ["", *headers[col : col + 1], *([] if str(col) in headers else [str(col)])]
        yield [(text, own, column) for own in ("", comparable(row)) for column in columns]


class Decisions:
    """Located decisions, oldest first. Of those that fit a cell, the latest wins."""

    def __init__(self, decisions: Iterable[Decision] = ()) -> None:
        self.all: list[Decision] = []
        self._latest: dict[Key, int] = {}
        for one in decisions:
            if one.withdrawn:
                self._latest.pop(one.key, None)
            elif one.entity is not None:
                self._latest[one.key] = len(self.all)
                self.all.append(one)
        self._mentions = {mention for mention, _, _ in self._latest}
        self._narrowed = {mention for mention, row, column in self._latest if row or column}
        # Each has a last item for the mentions that no decision fits.
        self.entities = np.array([*(one.entity for one in self.all), UNDECIDED])
        self.hold_everywhere = np.array([*(not (one.row_text or one.column) for one in self.all), False])

    def __len__(self) -> int:
        return len(self._latest)

    def winners(self, shard: Shard) -> np.ndarray:
        """For each mention, the position in `all` of the decision that holds for it, or -1."""
        texts = shard.derive(comparable_mentions) if self else []
        found, narrow = np.full(shard.mentions.height, -1), []
        for at in [at for at, text in enumerate(texts) if text in self._mentions]:
            if texts[at] in self._narrowed:
                narrow.append(at)
            else:
                found[at] = self._latest[texts[at], "", ""]
        found[narrow] = [max(self._latest.get(key, -1) for key in keys) for keys in fitting_keys(shard, narrow)]
        return found

    def of(self, shard: Shard) -> np.ndarray:
        """For each mention, the decided entity's position, `NO_ENTITY` or `UNDECIDED`."""
        return self.entities[self.winners(shard)]


def read_decisions(path: Path) -> list[Decision]:
    if suffix(path) not in SUFFIXES:
        return decisions_in(json_records(path, "utf-8", option=""))
    return decisions_in(_sheet_records(path))


def _sheet_records(path: Path) -> Iterator[tuple[str, dict[str, str]]]:
    for sheet in read_sheets(path, SUFFIXES[suffix(path)], Reading()):
        headers = [plain_header(header).replace(" ", "_") for header in sheet.headers]
        if not {"mention", "entity_id"} <= set(headers):
            raise TabelError(f'{sheet.place}: a decisions file needs the columns "mention" and "entity_id"')
        for line, row in sheet.rows:
            yield sheet.at(line), dict(zip(headers, [*row, *[""] * len(headers)], strict=False))


def decisions_in(records: Iterable[tuple[str, Mapping[str, Any]]]) -> list[Decision]:
    """From records with their places. An empty `entity_id` is NIL."""
    found: dict[Key, Decision] = {}
    for place, record in records:
        with record_at(place, "a decision"):
            if record.keys() >= _LINKS_FILE:
                raise TabelError(
                    f"{place}: this is a links file, whose lines are for single cells, and a decision is for a text; "
                    'copy the lines that you have checked into a file with just "mention" and "entity_id"'
                )
            values = (record["mention"], record["entity_id"], record.get("row_text"), record.get("column"))
            mention, entity_id, row, column = ("" if value is None else str(value).strip() for value in values)
        withdrawn = str(record.get("withdrawn")).lower() == "true"
        decision = Decision(mention, entity_id or None, row, column, place=place, withdrawn=withdrawn)
        earlier = found.pop(decision.key, decision)
        if earlier.entity_id != decision.entity_id:
            log.warning(f'{place}: this answer for "{mention}" replaces another on {earlier.place}')
        found[decision.key] = decision
    return list(found.values())
