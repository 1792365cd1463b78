"""The frame of entities that every KB reader gives."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import polars as pl

from tabel_cli.tables.inputs import printable

BATCH = 100_000
_TEXTS: Any = pl.List(pl.String)
SCHEMA = pl.Schema(
    {
        "id": pl.String,
        "name": pl.String,
        "aliases": _TEXTS,
        "description": pl.String,
        "types": _TEXTS,
        "popularity": pl.Float64,
        "full_name": pl.String,
        "year": pl.Int32,  # in which a method or dataset was introduced
        "keys": _TEXTS,  # other ids, by which gold labels may name the entity; never searched
        "introduced_by": _TEXTS,  # paper keys
        "used_by": _TEXTS,
    }
)
ATTRIBUTE = "attribute:"  # the prefix of a reader's other columns, all of them text
PLACE = "place"  # where each entity is in its file, for messages
NUMBERED = "numbered"  # the frames with this column have their rows' numbers for ids
RELATIONS = "relations"  # each is a property, a space and another entity's id, until `with_relations` has named it
TREE = pl.Schema({"type": pl.String, "parent": pl.String})  # a reader may also give frames of the class tree


def frames_of(entities: Iterable[dict[str, Any]]) -> Iterator[pl.DataFrame]:
    entities = iter(entities)
    while batch := list(islice(entities, BATCH)):
        names = dict.fromkeys(name for entity in batch for name in entity)
        for entity in batch:
            entity[PLACE] = printable(entity[PLACE])
        known = {**SCHEMA, RELATIONS: _TEXTS}
        yield pl.DataFrame(batch, schema={name: known.get(name, pl.String) for name in names})


def text_of(value: Any) -> str | None:
    return None if value is None else str(value)


def texts_of(values: Any) -> list[str]:
    return [str(value) for value in values or [] if value not in (None, "")]
