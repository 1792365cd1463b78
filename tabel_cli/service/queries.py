"""Answer a batch of reconciliation queries in one pass. Each is a table of its own, so none affects another."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa

from tabel_cli.errors import TabelError
from tabel_cli.linker import Linker
from tabel_cli.output.entities import shortened
from tabel_cli.output.questions import SURE
from tabel_cli.service.messages import expected
from tabel_cli.stages.classify_cells import ClassifyCells
from tabel_cli.stages.order import LAST
from tabel_cli.tables.shard import frame_of, records
from tabel_cli.tables.sheets.sheet import checked
from tabel_cli.tables.table import ENTITY, Table

ANY_TYPE = {"id": "tabel:entity", "name": "Any entity"}  # every candidate has it, so that OpenRefine offers it
_LIMIT = 5
_TABLE = frame_of("ingest", records([Table("", "", [[""]], columns=[0])])["ingest"])
_TEXTS = pa.large_list(pa.large_string())


class Query(NamedTuple):
    headers: list[str]
    cells: list[str]  # its text, and then the values of its properties
    types: list[str]
    needs_all_types: bool
    limit: int


def _values(value: Any, what: str) -> str:
    """A cell that was matched before comes as its entity."""
    items = value if isinstance(value, list) else [value]
    plain = [item.get("name") or item.get("id") if isinstance(item, dict) else item for item in items]
    if any(isinstance(item, list | dict) for item in plain):
        raise TabelError(f'{what}: "v" must be a string, a number, an entity, or a list of those')
    texts = (
        str(int(item) if isinstance(item, float) and item.is_integer() else item) for item in plain if item is not None
    )
    return " | ".join(texts)


def read_query(key: str, given: Any) -> Query:
    what = f'query "{shortened(key, 40)}"'
    given, row = expected(given, dict, what), dict[str, list[str]]()
    for one in expected(given.get("properties", []), list, f'{what}: "properties"'):
        pid = expected(expected(one, dict, f"{what}: a property").get("pid"), str, f'{what}: "pid"')
        row.setdefault(pid, []).append(_values(one.get("v"), what))
    if "query" not in given and not row:
        raise TabelError(f'{what} needs "query" or "properties"')
    text = expected(given.get("query", ""), str, f'{what}: "query"')
    [(_, cells)] = checked([(1, [text, *map(" | ".join, row.values())])], what, keep_empty=True)
    types = given.get("type") or []
    types = [expected(one, str, f'{what}: "type"') for one in (types if isinstance(types, list) else [types])]
    needs_all, limit = given.get("type_strict") == "all", expected(given.get("limit", _LIMIT), int, f'{what}: "limit"')
    if limit < 1:
        raise TabelError(f'{what}: "limit" must be at least 1')
    if ANY_TYPE["id"] in types:
        types = [one for one in types if one != ANY_TYPE["id"] and needs_all]
    return Query(["", *row], cells, types, needs_all, limit)


def _frames(queries: list[Query]) -> dict[str, pl.DataFrame]:
    tables = _TABLE[[0] * len(queries)].with_columns(  # far quicker than a frame from records
        pl.Series("table_id", list(map(str, range(len(queries))))),
        pl.Series("headers", pa.array([query.headers for query in queries], _TEXTS)),
        pl.Series("rows", pa.array([[query.cells] for query in queries], pa.large_list(_TEXTS))),
    )
    # Retrieval can keep to one type. A choice of several only filters what it finds.
    mentions = [
        (str(at), 0, 0, at, query.cells[0], ENTITY, query.types[0] if len(query.types) == 1 else None)
        for at, query in enumerate(queries)
    ]
    return {
        "ingest": tables,
        ClassifyCells.name: pl.DataFrame(mentions, ClassifyCells.schema, orient="row"),
    }


def _has_types(query: Query, types: list[str]) -> bool:
    own = set(map(str.lower, types))
    return not query.types or (all if query.needs_all_types else any)(one.lower() in own for one in query.types)


def answer(linker: Linker, queries: list[Query]) -> list[list[dict[str, Any]]]:
    """Scores are percentages. A candidate is a `match` if it is the cell's link, and sure."""
    if not queries:
        return []
    linker.prepare(papers=False)
    shard = linker.shard(_frames(queries), papers=False)
    scored, answers = shard.output(LAST), linker.answers(shard)
    starts, items, scores = scored.candidates.starts, scored.candidates.items.tolist(), scored.scores.tolist()
    ranked = []
    for at, (link, score) in enumerate(zip(answers.entity.tolist(), answers.score.tolist(), strict=True)):
        own = dict(zip(items[starts[at] : starts[at + 1]], scores[starts[at] : starts[at + 1]], strict=True))
        ranked.append({link: 0.0} | own | {link: score} if link >= 0 else own)  # a decided one need not be a candidate
    wanted = np.array([entity for own in ranked for entity in own], np.int64)
    entities = iter(linker.index.take(wanted, ["id", "name", "description", "types"]).rows())
    results = []
    for query, link, own in zip(queries, answers.entity.tolist(), ranked, strict=True):
        found = [
            {"id": entity_id, "name": name, "score": round(100 * score, 1), "match": entity == link and score >= SURE}
            | {"type": [*({"id": one, "name": one} for one in types or []), ANY_TYPE]}
            | ({"description": shortened(description, 200)} if description else {})
            for (entity, score), (entity_id, name, description, types) in zip(own.items(), entities, strict=False)
            if _has_types(query, types or [])
        ]
        results.append(found[: query.limit])
    return results
