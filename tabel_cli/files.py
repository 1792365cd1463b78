"""Reading compressed files, and writing files so that they appear whole or not at all."""

import bz2
import gzip
import io
import lzma
import os
import secrets
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Any

import orjson

from tabel_cli.errors import TabelError

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_DAMAGED = (EOFError, gzip.BadGzipFile, lzma.LZMAError, zlib.error, tarfile.TarError, zipfile.BadZipFile)
_OWN_FOLDER_MARKS = ("tabel-workspace.lock", "tabel-index.lock", "tabel-model.json")
PARTIAL = ".tabel-partial"
MAX_UNPACKED_BYTES = 2 << 30  # for workbooks and archives, which are read into memory


def plain_name(path: Path) -> Path:
    """The file's name without its compression suffix."""
    return Path(path.stem if path.suffix.lower() in _OPENERS else path.name)


def suffix(path: Path) -> str:
    return plain_name(path).suffix.lower()


def children(folder: Path) -> list[Path]:
    """Less hidden files, Office's lock files and tabel's own folders."""
    shown = (child for child in sorted(folder.iterdir()) if not child.name.startswith((".", "~$")))
    return [child for child in shown if not any((child / mark).exists() for mark in _OWN_FOLDER_MARKS)]


def visible_files(paths: Iterable[Path]) -> list[Path]:
    """The files themselves, and those below the folders."""
    found: list[Path] = []
    for path in paths:
        if path.is_dir():
            found += visible_files(children(path))
        elif path.exists():
            found.append(path)
        else:
            raise TabelError(f"{path}: no such file or folder")
    return found


@contextmanager
def damage_in(path: Path) -> Iterator[None]:
    """Report, under the file's name, what goes wrong while it is read."""
    try:
        yield
    except _DAMAGED as error:
        raise TabelError(f"{path}: the archive is cut off or damaged ({error}); fetch it again") from error
    except OSError as error:
        raise TabelError(f"{path}: {error.strerror or error}") from error


@contextmanager
def reading(path: Path) -> Iterator[IO[bytes]]:
    """Open a file, compressed or not."""
    with damage_in(path), _OPENERS.get(path.suffix.lower(), open)(path, "rb") as stream:
        yield stream


@contextmanager
def decoding(name: object, encoding: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise TabelError(
            f"{name}: not {encoding} text; name its encoding, such as cp1252, cp1250 or utf-16, with --encoding "
            "(for the KB of `tabel link`, --kb-encoding)"
        ) from error


@contextmanager
def reading_text(path: Path, encoding: str) -> Iterator[IO[str]]:
    with decoding(path, encoding), reading(path) as stream:
        yield io.TextIOWrapper(stream, "utf-8-sig" if encoding == "utf-8" else encoding, newline="")


def json_lines(lines: Iterable[str | bytes], name: object) -> Iterator[tuple[str, Any]]:
    """Each record with its place, which error messages quote."""
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                yield f"{name} line {number}", orjson.loads(line)
            except orjson.JSONDecodeError as error:
                raise TabelError(f"{name} line {number}: not valid JSON ({error.msg})") from error


def json_records(path: Path, encoding: str) -> Iterator[tuple[str, Any]]:
    """Stream JSON Lines, the items of one array, or indented objects, each with its place."""
    with reading_text(path, encoding) as stream:
        start = stream.read(1 << 12)
        is_array = start.lstrip().startswith("[")
        if not is_array and start.lstrip().partition("\n")[0].strip() != "{":
            yield from json_lines(chain(io.StringIO(start + stream.readline(), newline=""), stream), path)
            return
        import ijson

        number = 0
        items = ijson.sendable_list()
        parser = ijson.items_coro(items, "item" if is_array else "", use_float=True, multiple_values=True)
        try:
            for chunk in chain([start], iter(lambda: stream.read(1 << 16), "")):
                parser.send(chunk.encode())
                for item in items:
                    number += 1
                    yield f"{path} record {number}", item
                items.clear()
            parser.close()
        except ijson.JSONError as error:
            raise TabelError(f"{path}: cut off or not valid JSON after record {number}") from error


@contextmanager
def record_at(place: str, kind: str) -> Iterator[None]:
    """Report a record whose fields are missing or of the wrong shape."""
    try:
        yield
    except KeyError as error:
        raise TabelError(f"{place}: {kind} needs the field {error}") from error
    except (TypeError, ValueError, AttributeError, IndexError, OverflowError) as error:
        raise TabelError(f"{place}: not {kind} ({error})") from error


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which takes the place of `path` once it is written and on the disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{secrets.token_hex(4)}{PARTIAL}")
    try:
        yield partial
        with partial.open("r+b") as written:
            os.fsync(written.fileno())
        partial.replace(path)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else error
        raise TabelError(f"cannot write {path}: {reason}. Finished work is kept; mend this and run again") from error
    finally:
        partial.unlink(missing_ok=True)


def write_json(path: Path, content: Any) -> None:
    with atomic(path) as partial:
        partial.write_bytes(orjson.dumps(content, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))


def read_manifest(path: Path, newest_format: int) -> dict[str, Any]:
    """Read the JSON file that describes a workspace, an index or a model."""
    try:
        manifest = orjson.loads(path.read_bytes())
        written = int(manifest["format"])
    except (ValueError, KeyError, TypeError) as error:
        raise TabelError(f"{path} is damaged; restore it, or build the folder again under another name") from error
    if written > newest_format:
        raise TabelError(f"{path.parent} was written by a newer tabel (format {written}); upgrade tabel")
    return manifest
