"""The review page, and the calls that it makes."""

from collections.abc import Callable
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from tabel_cli.errors import TabelError
from tabel_cli.output.report import page
from tabel_cli.service.messages import expected, parsed, reply
from tabel_cli.service.reconcile import suggested_entities
from tabel_cli.service.review import Answer, Review
from tabel_cli.service.served import DOWNLOADS, Served

_MAX_ANSWERS_BYTES = 64 << 20  # a million answers at once
Asked = dict[str, Any]


def _review(served: Served, asked: Asked) -> Review:
    """A page that shows other results than the server has would name the wrong cells."""
    review = served.review
    if not review or asked.get("results") != review.id:
        raise HTTPException(409, "the results have changed")
    return review


def _number(asked: Asked, name: str) -> int:
    return expected(asked.get(name), int, f'"{name}"')


def _open(served: Served, asked: Asked) -> Any:
    served.refresh()
    review, about = served.review, {"kb": served.kb.name, "can_learn": served.can_learn()}
    return about | ({"results": review.id, "queue": review.queue(), "changes": review.changes(-1)} if review else {})


def _changes(served: Served, asked: Asked) -> Any:
    served.refresh()
    return _review(served, asked).changes(_number(asked, "since"))


def _answer(given: Any) -> Answer:
    match given:
        case [int(cell), bool(everywhere), None | str() as entity_id]:
            return cell, everywhere, entity_id
    raise TabelError("an answer must be a cell, whether it holds everywhere, and an id or null")


def _decide(served: Served, asked: Asked) -> Any:
    review, since = _review(served, asked), _number(asked, "since")
    answers = list(map(_answer, expected(asked.get("answers"), list, '"answers"')))
    review.decide(answers, [expected(one, int, "a cell") for one in expected(asked.get("cleared"), list, '"cleared"')])
    return review.changes(since)


def _step(served: Served, asked: Asked) -> Any:
    review, since = _review(served, asked), _number(asked, "since")
    review.step(expected(asked.get("back"), bool, '"back"'))
    return review.changes(since)


def _threshold(served: Served, asked: Asked) -> Any:
    if type(asked.get("threshold")) not in (int, float):
        raise TabelError('"threshold" must be a number')
    served.set_threshold(asked["threshold"])
    return {}


def _download(served: Served, asked: Asked) -> Any:
    if expected(asked.get("name"), str, '"name"') not in DOWNLOADS:
        raise TabelError(f"choose one of {', '.join(DOWNLOADS)}")
    return Response(served.download(asked["name"]), media_type="application/octet-stream")


_CALLS: dict[str, Callable[[Served, Asked], Any]] = {
    "open": _open,
    "changes": _changes,
    "detail": lambda served, asked: _review(served, asked).detail(_number(asked, "cell")),
    "evidence": lambda served, asked: _review(served, asked).evidence(_number(asked, "cell")),
    "search": lambda served, asked: suggested_entities(served.kb, expected(asked.get("text"), str, '"text"'), 0),
    "decide": _decide,
    "step": _step,
    "threshold": _threshold,
    "learn": lambda served, _: served.learn(),
    "download": _download,
}


def _route(name: str, work: Callable[[Served, Asked], Any]) -> Route:
    """All are POSTs, which a browser never sends without the page's origin."""

    async def call(request: Request) -> Response:
        found = await run_in_threadpool(work, request.app.state.served, parsed(await request.body(), "the request"))
        return found if isinstance(found, Response) else reply(found)

    return Route(f"/api/{name}", call, methods=["POST"], max_body_size=_MAX_ANSWERS_BYTES if work is _decide else None)


ROUTES = [Route("/", lambda _: HTMLResponse(page())), *map(_route, _CALLS, _CALLS.values())]
