"""The user's own answers: how they are read, and which cells each one settles."""

import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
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


class Decisions:
    """Located decisions, oldest first. Of those that fit a cell, the latest wins."""

    def __init__(self, decisions: Iterable[Decision] = ()) -> None:
        self.all = [one for one in decisions if one.entity is not None]
        self._latest = {one.key: at for at, one in enumerate(self.all)}
        self._mentions = {mention for mention, _, _ in self._latest}
        self._narrowed = {mention for mention, row, column in self._latest if row or column}

    def __len__(self) -> int:
        return len(self._latest)

    def of(self, shard: Shard) -> np.ndarray:
        """For each mention, the decided entity's position, `NO_ENTITY` or `UNDECIDED`."""

        @cache
        def table_at(table: int) -> dict[str, Any]:
            found = shard.tables.row(table, named=True)
            return found | {"headers": list(map(plain_header, found["headers"]))}

        def keys(mention: str, table: int, row: int, col: int) -> list[Key]:
            if mention not in self._narrowed:
                return [(mention, "", "")]
            own = table_at(table)
            text = comparable(row_text(own["rows"][row - own["first_row"]]))
            # A header that is a number, such as a year, goes before the column with that number.
            columns = ["", *own["headers"][col : col + 1], *([] if str(col) in own["headers"] else [str(col)])]
            return [(mention, row, column) for row in ("", text) for column in columns]

        mentions = shard.mentions
        texts = list(map(comparable, mentions["mention"].to_list()))
        decided = np.full(len(texts), UNDECIDED)
        fitting = [at for at, text in enumerate(texts) if text in self._mentions]
        places = (mentions[name].to_numpy()[fitting].tolist() for name in ("table", "row", "col"))
        for at, *place in zip(fitting, *places, strict=True):
            latest = max(self._latest.get(key, -1) for key in keys(texts[at], *place))
            if latest >= 0:
                decided[at] = self.all[latest].entity
        return decided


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
        decision = Decision(mention, entity_id or None, row, column, place=place)
        earlier = found.pop(decision.key, decision)
        if earlier.entity_id != decision.entity_id:
            log.warning(f'{place}: this answer for "{mention}" replaces another on {earlier.place}')
        found[decision.key] = decision
    return list(found.values())
