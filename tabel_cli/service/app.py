"""The web application, and the server that runs it."""

import socket

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp

from tabel_cli.errors import TabelError
from tabel_cli.service import reconcile, reviewing
from tabel_cli.service.guard import LOOPBACK_ORIGIN, Access, Guard
from tabel_cli.service.messages import reply
from tabel_cli.service.served import Served

_MAX_BYTES = 1 << 20
_PORTS = range(8765, 8785)  # tried in turn, unless the user names one


async def _refused(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return reply({"error": error.detail}, error.status_code)
    return reply({"error": str(error).encode(errors="replace").decode()}, 400)


def application(served: Served, access: Access) -> ASGIApp:
    handlers = dict.fromkeys((TabelError, HTTPException), _refused)
    app = Starlette(
        routes=[*reviewing.ROUTES, *reconcile.ROUTES], exception_handlers=handlers, max_body_size=_MAX_BYTES
    )
    app.state.served = served
    # The guard lets another origin through only to /reconcile.
    shared = CORSMiddleware(app, access.origins, ("GET", "POST"), ("*",), allow_origin_regex=LOOPBACK_ORIGIN)
    return Guard(shared, access)


def listen(host: str, port: int | None) -> socket.socket:
    """Callers wait in its queue until the server runs."""
    for tried in _PORTS if port is None else [port]:
        try:
            listener = socket.create_server((host, tried), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
        except OSError as error:
            problem = f"cannot listen on {host} port {tried} ({error.strerror}); choose another --port or --host"
        else:
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer waits 40 ms for its body
            return listener
    raise TabelError(problem)


def address(listener: socket.socket, access: Access) -> str:
    host, port = listener.getsockname()[:2]
    host = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    return f"http://{host}:{port}/" + (f"{access.token}/" if access.token else "")


def server_of(served: Served, access: Access) -> uvicorn.Server:
    options = {"lifespan": "off", "ws": "none", "log_level": "warning", "timeout_graceful_shutdown": 2}
    return uvicorn.Server(uvicorn.Config(application(served, access), **options))  # type: ignore[arg-type]
