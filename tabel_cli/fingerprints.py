"""Digests of settings and files, by which a rerun tells what is current."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import orjson

from tabel_cli.files import visible_files


def fingerprint(*parts: Any) -> str:
    return hashlib.sha256(orjson.dumps(parts, option=orjson.OPT_SORT_KEYS, default=str)).hexdigest()[:24]


def stamp(paths: Sequence[Path]) -> str:
    """Changes whenever a file may have changed, and costs no reading."""
    stats = ((file, file.stat()) for file in visible_files(paths))
    return fingerprint([(file.resolve(), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for file, stat in stats])


def content_digest(paths: Sequence[Path]) -> str:
    """Changes only when a file's name or content has."""
    digests = []
    for file in visible_files(paths):
        with file.open("rb") as stream:
            digests.append((file.name, hashlib.file_digest(stream, "sha256").hexdigest()))
    return fingerprint(digests)
