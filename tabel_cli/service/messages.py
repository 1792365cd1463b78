"""JSON in and out."""

from typing import Any, TypeVar

import orjson
from starlette.responses import Response

from tabel_cli.errors import TabelError

T = TypeVar("T")


def reply(content: Any, status: int = 200) -> Response:
    return Response(orjson.dumps(content), status, media_type="application/json")


def expected(value: Any, kind: type[T], what: str) -> T:
    if type(value) is not kind:
        names: dict[type, str] = {dict: "an object", list: "a list", str: "a string", int: "a whole number"}
        raise TabelError(f"{what} must be {names.get(kind, kind.__name__)}")
    return value


def parsed(source: Any, what: str) -> dict[str, Any]:
    try:
        return expected(orjson.loads(source), dict, what)
    except orjson.JSONDecodeError as error:
        raise TabelError(f"{what} is not valid JSON ({error.msg})") from error


def count_in(text: str | None, default: int, what: str) -> int:
    if text and not (text.isascii() and text.isdecimal() and len(text) < 16):
        raise TabelError(f"{what} must be a whole number")
    return int(text) if text else default
