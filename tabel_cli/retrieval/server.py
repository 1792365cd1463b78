"""Requests to an Elasticsearch or OpenSearch server. Secrets come from the environment, and go only into a header."""

import base64
import os
import time
from collections.abc import Callable, Sequence
from typing import Any
from urllib.parse import unquote, urlsplit

import orjson
from elastic_transport import NodeConfig, Transport, TransportError

from tabel_cli.errors import TabelError

_BUSY = (429, 502, 503, 504)
_TRIES = 8
FIRST_WAIT = 0.25  # seconds; it doubles with each try
_LOCAL = ("localhost", "127.0.0.1", "::1")


def reason_of(error: Any) -> str:
    if not isinstance(error, dict):
        return str(error)[:200]
    return str((error.get("root_cause") or [error])[0].get("reason") or error.get("type"))[:300]


class Server:
    def __init__(self) -> None:
        setting = os.environ.get("TABEL_ES_URL")
        if not setting:
            raise TabelError(
                "--backend elasticsearch needs the server's address in TABEL_ES_URL, such as https://host:9200"
            )
        try:
            url = urlsplit(setting)
            port = url.port or {"http": 80, "https": 443}[url.scheme]
            tls = {"ca_certs": os.environ.get("TABEL_ES_CA_CERTS") or None} if url.scheme == "https" else {}
            node = NodeConfig(url.scheme, url.hostname or "", port, url.path.rstrip("/"), request_timeout=120, **tls)  # type: ignore[arg-type]
            self._transport = Transport([node], max_retries=0, meta_header=False)
        except (ValueError, KeyError, OSError):
            raise TabelError(
                "TABEL_ES_URL must look like https://host:9200, and TABEL_ES_CA_CERTS name a PEM file"
            ) from None
        self.address = f"{url.scheme}://{url.hostname}:{port}"
        key = os.environ.get("TABEL_ES_API_KEY", "").strip()
        user = os.environ.get("TABEL_ES_USER") or unquote(url.username or "")
        password = os.environ.get("TABEL_ES_PASSWORD") or unquote(url.password or "")
        basic = base64.b64encode(f"{user}:{password}".encode()).decode()
        if not key.isprintable():
            raise TabelError("TABEL_ES_API_KEY holds a line break or another control character")
        self._headers = {"authorization": f"ApiKey {key}" if key else f"Basic {basic}"} if key or user else {}
        if self._headers and url.scheme == "http" and url.hostname not in _LOCAL:
            raise TabelError(f"{self.address}: a password or key is only sent over https, or to this machine")

    def request(self, method: str, target: str, body: Any = None, *, allow: Sequence[int] = ()) -> tuple[int, Any]:
        """A list is sent as newline-delimited JSON. A status in `allow` is returned, and any other failure raised."""
        headers = self._headers | {"accept": "application/json"}
        if body is not None:
            headers["content-type"] = "application/x-ndjson" if isinstance(body, list) else "application/json"
            body = b"".join(orjson.dumps(line) + b"\n" for line in body) if isinstance(body, list) else body
        for attempt in range(_TRIES):
            try:
                meta, answer = self._transport.perform_request(method, target, body=body, headers=headers)
            except TransportError as error:
                kind = (
                    "its certificate is not trusted; set TABEL_ES_CA_CERTS"
                    if "Tls" in type(error).__name__
                    else "no usable answer"
                )
                raise TabelError(
                    f"{self.address}: {kind}. Finished shards are kept; run again once the server is up"
                ) from None
            if meta.status < 300 or meta.status in allow:
                return meta.status, answer
            if meta.status in (401, 403):
                raise TabelError(
                    f"{self.address} refused access ({meta.status}); "
                    "check TABEL_ES_API_KEY, or TABEL_ES_USER and TABEL_ES_PASSWORD"
                )
            if meta.status not in _BUSY:
                break
            time.sleep(FIRST_WAIT * 2**attempt)
        reason = reason_of(answer.get("error") if isinstance(answer, dict) else answer)
        raise TabelError(f"{self.address} answered {meta.status}: {reason}")

    def batch(self, target: str, pairs: Sequence[tuple[Any, Any]], results: Callable[[Any], list[Any]]) -> list[Any]:
        """Send header-and-body pairs. A request succeeds even if items fail, so check each and resend the rejected."""
        answers: dict[int, Any] = {}
        for attempt in range(_TRIES):
            pending = [at for at in range(len(pairs)) if at not in answers]
            _, answer = self.request("POST", target, [line for at in pending for line in pairs[at]])
            for at, item in zip(pending, results(answer), strict=True):
                is_partial = item.get("timed_out") or item.get("_shards", {}).get("failed")
                if "error" in item and item.get("status") not in _BUSY:
                    raise TabelError(f"{self.address} could not take an item: {reason_of(item['error'])}")
                if "error" not in item and not is_partial:
                    answers[at] = item
            if len(answers) == len(pairs):
                return [answers[at] for at in range(len(pairs))]
            time.sleep(FIRST_WAIT * 2**attempt)
        raise TabelError(f"{self.address} stayed too busy, or gave only partial results; run again later")
