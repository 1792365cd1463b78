"""Who may call the server. Another site that is open in the user's browser can neither read nor change anything."""

import hmac
import ipaddress
import re
import secrets
from collections.abc import Iterable
from dataclasses import dataclass

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tabel_cli.errors import TabelError

_LOOPBACK = r"(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?"
LOOPBACK_ORIGIN = rf"https?://{_LOOPBACK}"
_HEADERS = {"X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin", "Cache-Control": "no-store"}


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


@dataclass(frozen=True)
class Access:
    token: str | None = None  # without one, only requests that are addressed to loopback are answered
    origins: tuple[str, ...] = ()  # that may call /reconcile, besides those on loopback

    def __post_init__(self) -> None:
        if self.token is not None and not re.fullmatch(r"[A-Za-z0-9_-]{16,}", self.token):
            raise TabelError("--token must be at least 16 letters, digits, - or _")
        for origin in self.origins:
            if not re.fullmatch(r"https?://([a-z0-9.-]+|\[[0-9a-f:]+\])(:\d+)?", origin):
                raise TabelError(f'--allow-origin: "{origin}" is no origin; write one like https://refine.example.org')

    @staticmethod
    def of(host: str, token: str | None, origins: Iterable[str]) -> "Access":
        """From the user's options. A server that listens on more than loopback always has a token."""
        if token is None and not _is_loopback(host):
            token = secrets.token_urlsafe(24)
        return Access(token, tuple(origin.lower().rstrip("/") for origin in origins))

    def admits(self, origin: str) -> bool:
        return origin in self.origins or bool(re.fullmatch(LOOPBACK_ORIGIN, origin))


class Guard:
    """The token is the first part of the path, since OpenRefine can be given nothing but an address."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers, path, token = Headers(scope=scope), scope["path"], self._access.token
        refusal: Response | None = None
        if token is None:
            if not re.fullmatch(_LOOPBACK, headers.get("host", "").lower()):  # a site's name can lead here too
                refusal = PlainTextResponse("this server answers only to localhost; see --host and --token", 403)
        elif hmac.compare_digest(path[1:].partition("/")[0].encode(), token.encode()):
            scope, path = {**scope, "root_path": f"/{token}"}, path[1 + len(token) :]
            refusal = None if path else RedirectResponse(f"{token}/")
        else:
            refusal = PlainTextResponse("the address lacks the token; use the one that tabel serve printed", 403)
        is_open = path.split("/")[1:2] == ["reconcile"]
        ancestors = (
            " ".join(("http://localhost:*", "http://127.0.0.1:*", *self._access.origins)) if is_open else "'none'"
        )

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                own = MutableHeaders(scope=message)
                own.update(_HEADERS | {"Cross-Origin-Resource-Policy": "same-origin"})
                own.append("Content-Security-Policy", f"frame-ancestors {ancestors}")
            await send(message)

        await (refusal or self._foreign(headers, path, is_open) or self._app)(scope, receive, send_guarded)

    def _foreign(self, headers: Headers, path: str, is_open: bool) -> Response | None:
        """A browser names the origin of every call whose answer a page could read, and of every POST."""
        origin = headers.get("origin")
        if origin is None:
            is_own = headers.get("sec-fetch-site", "none") in ("none", "same-origin")
            is_allowed = is_own or (headers.get("sec-fetch-mode") == "navigate" and (is_open or path == "/"))
        else:
            is_allowed = origin.partition("://")[2] == headers.get("host") or (is_open and self._access.admits(origin))
        if is_allowed:
            return None
        return PlainTextResponse("other sites may call only /reconcile, from loopback or an --allow-origin", 403)
