"""A Wikidata JSON dump, one entity per line."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from tabel_cli.errors import TabelError
from tabel_cli.files import json_lines, json_records, reading_text, record_at
from tabel_cli.kb.entities import PLACE, RELATIONS, TREE, frames_of
from tabel_cli.kb.inputs import KBInput
from tabel_cli.kb.readers.relations import with_relations
from tabel_cli.tables.table import title_key, wikidata_key

_WIKI_PAGES = {"Q4167410", "Q4167836", "Q11266439", "Q13406463"}  # disambiguation, category, template, list
_INSTANCE_OF, _SUBCLASS_OF = "P31", "P279"


def read(paths: list[Path], format: str, options: KBInput) -> Iterator[pl.DataFrame]:
    records = (found for path in paths for found in _records(path, options))
    tree: list[tuple[str, str]] = []
    entities = (_entity(place, record, options.language, tree) for place, record in records)
    yield from with_relations(frames_of(filter(None, entities)))
    if tree:
        yield pl.DataFrame(tree, TREE, orient="row")


def _records(path: Path, options: KBInput) -> Iterator[tuple[str, Any]]:
    """Line by line is several times faster, but an excerpt may have been saved on one line, or indented."""
    encoding = options.encoding, options.option("encoding")
    with reading_text(path, *encoding) as stream:
        start = [line.strip() for line in (stream.readline(1 << 26) for _ in range(2)) if line.strip() != "["]
    has_lines = start and start[0].startswith("{") and start[0].endswith(("}", "},"))
    return json_lines(_lines(path, *encoding), path) if has_lines else json_records(path, *encoding)


def _lines(path: Path, encoding: str, option: str) -> Iterator[str]:
    opened = False
    with reading_text(path, encoding, option) as stream:
        for line in map(str.strip, stream):
            if line in ("[", "]"):
                opened = line == "["
            yield "" if line in ("[", "]") else line.removesuffix(",")
    if opened:
        raise TabelError(f"{path}: cut off, as its closing ] is missing; fetch it again")


def _items(statements: list[Any]) -> list[str]:
    """The items that a property's statements name, but for the deprecated ones."""
    snaks = (statement["mainsnak"] for statement in statements if statement.get("rank") != "deprecated")
    values = (snak["datavalue"]["value"] for snak in snaks if snak["snaktype"] == "value" and "datavalue" in snak)
    return [
        value.get("id") or f"Q{value['numeric-id']}"
        for value in values
        if isinstance(value, dict) and ("id" in value or "numeric-id" in value)
    ]


def _entity(place: str, record: Any, language: str, tree: list[tuple[str, str]]) -> dict[str, Any] | None:
    """A class adds its parents to the `tree`, even if it has no label."""
    with record_at(place, "a Wikidata entity"):
        # An empty map may be written as [].
        labels, aliases, descriptions, claims, sites = (
            record.get(key) or {} for key in ("labels", "aliases", "descriptions", "claims", "sitelinks")
        )
        label = labels.get(language) or labels.get("mul")
        types = _items(claims.get(_INSTANCE_OF, []))
        tree += [(str(record["id"]), parent) for parent in _items(claims.get(_SUBCLASS_OF, []))]
        if record["type"] != "item" or not label or _WIKI_PAGES.intersection(types):
            return None
        article = sites.get(f"{language}wiki")
        return {
            "id": str(record["id"]),
            "name": str(label["value"]),
            "aliases": [str(alias["value"]) for code in (language, "mul") for alias in aliases.get(code, [])],
            "description": descriptions.get(language, {}).get("value"),
            "types": types,
            "popularity": len(sites),
            "keys": [wikidata_key(record["id"]), *([title_key(article["title"])] if article else [])],
            RELATIONS: [f"{key} {item}" for key, own in claims.items() if key != _INSTANCE_OF for item in _items(own)],
            PLACE: place,
        }
