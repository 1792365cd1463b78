"""Requests to an Elasticsearch or OpenSearch server. Secrets come from the environment, and go only into a header."""

import base64
import os
import ssl
import time
from collections.abc import Callable, Sequence
from typing import Any
from urllib.parse import unquote, urlsplit

import orjson
from elastic_transport import ConnectionError as Unreachable
from elastic_transport import NodeConfig, Transport, TransportError
from urllib3.exceptions import NewConnectionError

from tabel_cli.errors import TabelError

_BUSY, _TOO_LARGE = (429, 502, 503, 504), 413
_TRIES = 8
FIRST_WAIT = 0.25  # seconds; it doubles with each try
_LOCAL = ("localhost", "127.0.0.1", "::1")


def reason_of(error: Any) -> str:
    """Of an answer or an item that failed, or of its `error`."""
    if isinstance(error, dict) and "error" in error:
        return reason_of(error["error"])
    if isinstance(error, dict):
        cause = (error.get("root_cause") or [error])[0]
        error = cause.get("reason") or cause.get("type") or cause.get("message")
    text = error.decode(errors="replace") if isinstance(error, bytes) else str(error or "")
    return " ".join(text.split())[:300] or "no reason given"


def _is_blocked(status: Any, answer: Any) -> bool:
    """A server with a full disk answers 429 too, and waiting does not help."""
    return status in (403, 429) and "cluster_block_exception" in str(answer)


def _trusting(authorities: str | None) -> dict[str, Any]:
    if not authorities:
        return {}
    context = ssl.create_default_context(cafile=authorities)
    # From Python 3.13 this is on, and refuses the authority that Elasticsearch makes, as that states no key usage.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return {"ssl_context": context}


def _causes(error: BaseException) -> list[BaseException]:
    inner = [error.__cause__, *error.args]
    return [error, *(cause for one in inner if isinstance(one, BaseException) for cause in _causes(one))]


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
            tls = _trusting(os.environ.get("TABEL_ES_CA_CERTS")) if url.scheme == "https" else {}
            node = NodeConfig(url.scheme, url.hostname or "", port, url.path.rstrip("/"), request_timeout=120, **tls)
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
        self._secrets = [secret for secret in (key, password, user and basic) if secret]
        self._was_reached = False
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
                self._refuse_unless_dropped(error, is_last=attempt == _TRIES - 1)
            else:
                self._was_reached = True
                if meta.status < 300 or meta.status in allow:
                    return meta.status, answer
                if meta.status not in _BUSY or _is_blocked(meta.status, answer):
                    break
            time.sleep(FIRST_WAIT * 2**attempt)
        raise self._failure(meta.status, answer)

    def _refuse_unless_dropped(self, error: TransportError, *, is_last: bool) -> None:
        """Every request can be repeated safely. A server that was never there is not waited for."""
        causes = _causes(error)
        for cause in causes:
            if isinstance(cause, ssl.SSLCertVerificationError):
                raise TabelError(
                    f"{self.address}: its certificate is not trusted ({cause.verify_message}); it must be valid, be "
                    "made out to the host in TABEL_ES_URL, and come from an authority in TABEL_ES_CA_CERTS"
                ) from None
            if isinstance(cause, ssl.SSLError) and not isinstance(cause, ssl.SSLEOFError | ssl.SSLZeroReturnError):
                raise TabelError(f"{self.address}: TLS failed ({cause.reason}); does it serve https?") from None
        self._was_reached |= not any(isinstance(cause, NewConnectionError) for cause in causes)
        if is_last or not isinstance(error, Unreachable) or not self._was_reached:
            raise TabelError(
                f"{self.address}: no usable answer. Finished shards are kept; run again once the server is up"
            ) from None

    def _failure(self, status: Any, answer: Any) -> TabelError:
        reason = reason_of(answer)
        for secret in self._secrets:  # a proxy may quote the request
            reason = reason.replace(secret, "***")
        if _is_blocked(status, answer):
            return TabelError(
                f"{self.address} takes no writes: {reason}. Free its disk or lift the block, and run again"
            )
        if status == 401:
            remedy = "check TABEL_ES_API_KEY, or TABEL_ES_USER and TABEL_ES_PASSWORD"
            return TabelError(f"{self.address} refused access (401): {reason}; {remedy}")
        if status == 403:
            remedy = "the account must be allowed to create, write and read the indexes under TABEL_ES_PREFIX"
            return TabelError(f"{self.address} refused access (403): {reason}; {remedy}")
        if status == _TOO_LARGE:
            remedy = "raise its http.max_content_length, or the limit of the proxy before it"
            return TabelError(f"{self.address} finds even one item too large (413); {remedy}")
        return TabelError(f"{self.address} answered {status}: {reason}")

    def batch(self, target: str, pairs: Sequence[tuple[Any, Any]], results: Callable[[Any], list[Any]]) -> list[Any]:
        """Send header-and-body pairs. A request succeeds even if items fail, so check each and resend the rejected."""
        answers: dict[int, Any] = {}
        setback = "partial results"
        for attempt in range(_TRIES):
            pending = [at for at in range(len(pairs)) if at not in answers]
            for at, item in zip(pending, self._items(target, [pairs[at] for at in pending], results), strict=True):
                if "error" in item and (item.get("status") not in _BUSY or _is_blocked(item.get("status"), item)):
                    raise self._failure(item.get("status"), item)
                if "error" in item:
                    setback = reason_of(item)
                elif not item.get("timed_out") and not item.get("_shards", {}).get("failed"):
                    answers[at] = item
            if len(answers) == len(pairs):
                return [answers[at] for at in range(len(pairs))]
            time.sleep(FIRST_WAIT * 2**attempt)
        raise TabelError(f"{self.address} stayed too busy ({setback}); run again later")

    def _items(self, target: str, pairs: Sequence[tuple[Any, Any]], results: Callable[[Any], list[Any]]) -> list[Any]:
        """A request that is too large goes in halves."""
        lines = [line for pair in pairs for line in pair]
        status, answer = self.request("POST", target, lines, allow=[_TOO_LARGE] * (len(pairs) > 1))
        if status != _TOO_LARGE:
            return results(answer)
        half = len(pairs) // 2
        return self._items(target, pairs[:half], results) + self._items(target, pairs[half:], results)
