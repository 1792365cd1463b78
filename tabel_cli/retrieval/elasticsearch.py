"""The `elasticsearch` back end: BM25F as `combined_fields`, over the same words as the in-process index."""

import os
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from tabel_cli import text
from tabel_cli.errors import TabelError
from tabel_cli.kb.forms import ALIAS, MAX_WORDS, NAME
from tabel_cli.kb.index import Index
from tabel_cli.kb.postings import FIELD_WEIGHTS, K1, B
from tabel_cli.kernels import Lists, starts_of
from tabel_cli.progress import log, track
from tabel_cli.retrieval.dense import of_family
from tabel_cli.retrieval.server import Server, reason_of
from tabel_cli.tables.shard import Shard

_OWNER = "tabel"
_FIELDS = [f"{name}^{weight}" for name, weight in FIELD_WEIGHTS.items()]
_BULK, _SEARCHES = 4000, 100  # in one request
_CONTEXT_WORDS = 40  # with the mention's, and three fields each, well within the limit of 1,024 clauses


def index_name(index: Index) -> str:
    """The KB's digest is in the name, so an index is never stale: a changed KB has another."""
    prefix = os.environ.get("TABEL_ES_PREFIX", "tabel")
    if not re.fullmatch(r"[a-z0-9][a-z0-9_.-]{0,99}", prefix):
        raise TabelError("TABEL_ES_PREFIX may hold lower-case letters, digits, dots, - and _")
    return f"{prefix}-{index.digest}"


def ensure_indexed(index: Index) -> None:
    """Index the KB, unless the server has all of it. Ids are fixed, so a half-built index is simply filled again."""
    server, name = Server(), index_name(index)
    fields = {field: {"type": "text", "analyzer": "whitespace", "index_options": "freqs"} for field in FIELD_WEIGHTS}
    definition: dict[str, dict[str, Any]] = {
        # One shard, since scores depend on each shard's own statistics.
        "settings": {
            "number_of_shards": 1,
            "refresh_interval": -1,
            "similarity": {"default": {"type": "BM25", "k1": K1, "b": B}},
        },
        "mappings": {
            "_meta": {"owner": _OWNER, "complete": False},
            "_source": {"enabled": False},
            "properties": fields | {"number": {"type": "integer"}, "popularity": {"type": "rank_feature"}},
        },
    }
    if server.request("GET", f"/{name}/_mapping", allow=[404])[0] == 404:
        status, answer = server.request("PUT", f"/{name}", definition, allow=[400])
        if status == 400 and re.search(r"serverless|number_of_shards|not allowed in source", str(answer)):
            del (
                definition["settings"]["number_of_shards"],
                definition["mappings"]["_source"],
            )  # Serverless decides these
            status, answer = server.request("PUT", f"/{name}", definition, allow=[400])
        if status == 400 and "already_exists" not in str(answer):
            raise TabelError(f"{server.address} cannot create {name}: {reason_of(answer)}")
    mappings = server.request("GET", f"/{name}/_mapping")[1]
    meta = mappings.get(name, {}).get("mappings", {}).get("_meta", {})
    if meta.get("owner") != _OWNER:
        raise TabelError(
            f"{server.address} has an index {name} that tabel did not create; set TABEL_ES_PREFIX to use another name"
        )
    if meta.get("complete") and server.request("GET", f"/{name}/_count")[1]["count"] == len(index):
        return
    log.info(f"elasticsearch: indexing {len(index):,} entities as {name}")
    with track("elasticsearch", len(index), "entities") as advance:
        for first in range(0, len(index), _BULK):
            documents = _documents(index, first, min(first + _BULK, len(index)))
            # `create` leaves alone what is there. A replaced document would stay in the statistics.
            server.batch(
                f"/{name}/_bulk", [({"create": {"_id": str(one["number"])}}, one) for one in documents], _bulk_results
            )
            advance(len(documents))
    server.request("POST", f"/{name}/_refresh")
    server.request("PUT", f"/{name}/_mapping", {"_meta": {"owner": _OWNER, "complete": True}})


def _bulk_results(answer: Any) -> list[Any]:
    return [{} if item["create"]["status"] == 409 else item["create"] | {"_shards": {}} for item in answer["items"]]


def _documents(index: Index, first: int, last: int) -> list[dict[str, Any]]:
    owned = index.form_starts[first : last + 1]
    forms = Lists(*index.forms[:2]).between(owned[0], owned[-1])
    kinds = index.kinds[owned[0] : owned[-1]][forms.owners]
    by_entity = Lists(forms.starts[owned - owned[0]], forms.items)
    fields = {
        "name": by_entity.where(kinds == NAME),
        "aliases": by_entity.where(kinds == ALIAS),
        "description": index.descriptions.between(first, last),
    }
    columns = [
        lists.series(field, index.words[lists.items].to_arrow()).list.join(" ") for field, lists in fields.items()
    ]
    extras = {"number": np.arange(first, last), "popularity": index.entities.popularity[first:last] + 1}
    return pl.DataFrame(columns).with_columns(**extras).to_dicts()


def _matching(words: Sequence[str], boost: float = 1) -> dict[str, Any]:
    return {"combined_fields": {"query": " ".join(words), "fields": _FIELDS, "boost": boost}}


def _search(index: Index, queries: Sequence[dict[str, Any]], k: int) -> Lists:
    server, found = Server(), []
    options = {"size": k, "track_total_hits": False, "stored_fields": "_none_", "sort": ["_score", {"number": "asc"}]}
    for first in range(0, len(queries), _SEARCHES):
        pairs = [(dict[str, Any](), options | {"query": query}) for query in queries[first : first + _SEARCHES]]
        answers = server.batch(f"/{index_name(index)}/_msearch", pairs, lambda answer: answer["responses"])
        found += [[hit["sort"][1] for hit in answer["hits"]["hits"]] for answer in answers]
    return Lists(starts_of(list(map(len, found))), np.array([number for own in found for number in own], np.int32))


def search(index: Index, texts: pl.Series, k: int) -> Lists:
    """Plain BM25F, as `bm25f.search`."""
    return _search(index, [_matching(words[: 4 * MAX_WORDS]) for words in text.split(texts).to_list()], k)


def candidates(shard: Shard, index: Index, k: int) -> Lists:
    """The mention must match. Its header and page title, and the entity's popularity, add to the score."""
    tables = shard.tables.select("title", "caption", "headers")[shard.mentions["table"]].with_columns(
        shard.mentions["col"]
    )
    context = tables.select(
        pl.concat_str(
            pl.col("headers").list.get("col", null_on_oob=True), "title", "caption", separator=" ", ignore_nulls=True
        )
    )
    asked = pl.DataFrame(
        {
            "mention": text.split(shard.mentions["mention"]).list.head(MAX_WORDS),
            "context": text.split(context[:, 0]).list.head(_CONTEXT_WORDS),
        }
    )
    distinct = asked.unique(maintain_order=True).with_row_index()
    popular = {"rank_feature": {"field": "popularity", "linear": {}, "boost": 0.3}}
    queries = [
        {"bool": {"must": _matching(mention), "should": [_matching(around, 0.15), popular]}}
        for _, mention, around in distinct.iter_rows()
    ]
    order = (
        asked.join(distinct, on=asked.columns, how="left", maintain_order="left")["index"].to_numpy().astype(np.int64)
    )
    return of_family(shard, index, _search(index, queries, 3 * k if shard.has_papers else k).take(order))
