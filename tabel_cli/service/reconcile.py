"""Version 0.2 of the Reconciliation Service API, which OpenRefine calls."""

from collections.abc import Callable
from html import escape
from typing import Any
from urllib.parse import unquote

import polars as pl
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from tabel_cli import __version__
from tabel_cli.errors import TabelError
from tabel_cli.kb.index import Index
from tabel_cli.output.entities import described, summary
from tabel_cli.service.messages import count_in, expected, parsed, reply
from tabel_cli.service.queries import ANY_TYPE, read_query
from tabel_cli.service.served import ServedKB

BATCH = 200  # the most queries in a request
_IDS = 10_000  # the most that are extended in a request
_SUGGESTED = 10
_OWN_PROPERTIES = ("id", "name", "description", "aliases", "types")
_PREVIEW = """<!doctype html><meta charset="utf-8"><title>{name}</title>
<style>body {{ font: 13px/1.4 system-ui, sans-serif; margin: 8px; }}
p {{ margin: 2px 0; }} small, i {{ color: #555; }}</style>
<p dir="auto"><b>{name}</b> <small>{id}</small></p><p dir="auto">{description}</p>{values}"""


def _kb(request: Request) -> ServedKB:
    return request.app.state.served.kb


def _manifest(request: Request) -> dict[str, Any]:
    url, kb = f"{request.base_url}reconcile", _kb(request)

    def service(path: str) -> dict[str, str]:
        return {"service_url": url, "service_path": path}

    return {
        "versions": ["0.2"],
        "name": f"tabel: {kb.name}",
        "serviceVersion": __version__,
        "identifierSpace": "urn:tabel:entity",
        "schemaSpace": "urn:tabel:property",
        "defaultTypes": [ANY_TYPE],
        "batchSize": BATCH,
        "view": {"url": url + "/preview?id={{id}}"},
        "preview": {"url": url + "/preview?id={{id}}", "width": 420, "height": 160},
        "suggest": {kind: service(f"/suggest/{kind}") for kind in _SUGGEST},
        "extend": {"propose_properties": service("/properties"), "property_settings": []},
    }


def _reconciled(kb: ServedKB, batch: dict[str, Any]) -> dict[str, Any]:
    if len(batch) > BATCH:
        raise HTTPException(413, f"a batch may have at most {BATCH} queries")
    results = kb.answer([read_query(key, query) for key, query in batch.items()])
    return {key: {"result": result} for key, result in zip(batch, results, strict=True)}


def _properties(index: Index) -> list[str]:
    return list(dict.fromkeys([*index.attributes, *_OWN_PROPERTIES]))


def _named(names: list[str]) -> list[dict[str, str]]:
    return [{"id": name, "name": name} for name in names]


def _extended(kb: ServedKB, asked: dict[str, Any]) -> dict[str, Any]:
    """Values stay text, as the KB has them, so that a code keeps its zeros."""
    index, ids = kb.index, [expected(one, str, "an id") for one in expected(asked.get("ids"), list, '"ids"')]
    wanted = expected(asked.get("properties"), list, '"properties"')
    names = [expected(expected(one, dict, "a property").get("id"), str, "a property's id") for one in wanted]
    if len(ids) > _IDS:
        raise HTTPException(413, f"at most {_IDS:,} ids can be extended at once")
    for name in set(names) - set(_properties(index)):
        raise TabelError(f'the KB has no property "{name}"')
    positions = index.positions_of(pl.Series(ids, dtype=pl.String)).fill_null(-1).to_numpy()
    rows = {}
    for entity_id, entity in zip(ids, index.take(positions, [*_OWN_PROPERTIES, "attributes"]).to_dicts(), strict=True):
        entity |= zip(index.attributes, entity["attributes"] or [], strict=False)
        values = {name: entity.get(name) for name in set(names)}
        lists = {name: value if isinstance(value, list) else [value] for name, value in values.items()}
        rows[entity_id] = {name: [{"str": one} for one in own if one] for name, own in lists.items()}
    return {"meta": _named(names), "rows": rows}


async def endpoint(request: Request) -> Response:
    async with request.form(max_files=0) as form:
        given = {**request.query_params, **form}
    for field, work in (("queries", _reconciled), ("extend", _extended)):
        if field in given:
            return reply(await run_in_threadpool(work, _kb(request), parsed(given[field], f'"{field}"')))
    if request.method == "POST":
        raise TabelError('send a form with the field "queries" or "extend"')
    return reply(_manifest(request))


def suggested_entities(kb: ServedKB, prefix: str, skip: int) -> list[dict[str, str]]:
    found = described(kb.index, kb.search.find(prefix, _SUGGESTED, skip))
    return [{"id": one["id"], "name": one["name"], "description": summary(one)} for one in found]


def _among(names: list[str], prefix: str, skip: int) -> list[dict[str, str]]:
    typed = prefix.strip().casefold()
    found = sorted((name for name in names if typed in name.casefold()), key=lambda name: name.casefold().find(typed))
    return _named(found[skip : skip + _SUGGESTED])


_SUGGEST: dict[str, Callable[[ServedKB, str, int], list[dict[str, str]]]] = {
    "entity": suggested_entities,
    "type": lambda kb, prefix, skip: _among(kb.search.types, prefix, skip),
    "property": lambda kb, prefix, skip: _among(_properties(kb.index), prefix, skip),
}


def suggest(request: Request) -> Response:
    find, asked = _SUGGEST.get(request.path_params["kind"]), request.query_params
    if not find:
        raise HTTPException(404)
    return reply({"result": find(_kb(request), asked.get("prefix", ""), count_in(asked.get("cursor"), 0, '"cursor"'))})


def propose(request: Request) -> Response:
    names, asked = _properties(_kb(request).index), request.query_params
    limit = count_in(asked.get("limit"), len(names), '"limit"')
    return reply({"type": asked.get("type", ANY_TYPE["id"]), "properties": _named(names[:limit]), "limit": limit})


def preview(request: Request) -> Response:
    """OpenRefine leaves `&`, `+` and `?` in an id as they are, so the id is all the rest of the address."""
    index, entity_id = _kb(request).index, unquote(request.url.query.removeprefix("id="))
    for entity in described(index, index.positions_of(pl.Series([entity_id])).drop_nulls().to_numpy()):
        lists = {"also called": ", ".join(entity["aliases"][:10]), "type": ", ".join(entity["types"])}
        shown = ((escape(name), escape(value)) for name, value in (lists | entity["attributes"]).items() if value)
        values = "".join(f"<p><i>{name}:</i> <bdi>{value}</bdi></p>" for name, value in shown)
        page = _PREVIEW.format(values=values, **{name: escape(entity[name]) for name in ("id", "name", "description")})
        return HTMLResponse(page, headers={"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'"})
    raise HTTPException(404, "the KB has no entity with this id")


ROUTES = [
    *(Route(path, endpoint, methods=["GET", "POST"]) for path in ("/reconcile", "/reconcile/")),
    Route("/reconcile/suggest/{kind}", suggest),
    Route("/reconcile/properties", propose),
    Route("/reconcile/preview", preview),
]
