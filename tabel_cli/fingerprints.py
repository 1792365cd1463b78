"""Digests of settings and files, by which a rerun tells what is current."""

import hashlib
import os
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import orjson

from tabel_cli.files import visible_files


def fingerprint(*parts: Any) -> str:
    return hashlib.sha256(orjson.dumps(parts, option=orjson.OPT_SORT_KEYS, default=_as_text)).hexdigest()[:24]


def _as_text(value: Any) -> str:
    """A file's name need not be UTF-8."""
    return os.fsencode(str(value)).decode(errors="backslashreplace")


def stamp(paths: Sequence[Path]) -> str:
    """Changes whenever a file may have changed, and costs no reading."""
    stats = ((file, file.stat()) for file in visible_files(paths))
    return fingerprint([(file.resolve(), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for file, stat in stats])


def content_digest(paths: Sequence[Path]) -> str:
    """Changes only when a file's name or content has."""
    return fingerprint([(Path(file.name), _hash(file, stamp([file]))) for file in visible_files(paths)])


@lru_cache(maxsize=1024)
def _hash(file: Path, stamp: str) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def states(paths: Sequence[Path]) -> list[list[str]]:
    """What `changed` compares with later."""
    return [[stamp([path]), content_digest([path])] for path in paths]


def changed(paths: Sequence[Path], before: Sequence[Sequence[str]]) -> list[Path]:
    """Those that are still there, and are not known to hold what they held."""
    known = dict(zip(paths, before, strict=False))
    return [
        path
        for path in filter(Path.exists, paths)
        if path not in known or (stamp([path]) != known[path][0] and content_digest([path]) != known[path][1])
    ]
