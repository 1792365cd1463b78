"""Reading compressed files, and writing files so that they appear whole or not at all."""

import bz2
import gzip
import hashlib
import io
import lzma
import os
import secrets
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote, unquote_to_bytes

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


def rereadable(path: Path, folder: Path) -> Path:
    """A pipe can be read only once, so it is copied into a subfolder of `folder`. Any other path stays as it is."""
    is_stream = path.as_posix().startswith(("/dev/stdin", "/dev/fd/", "/proc/self/fd/"))
    if not (is_stream or path.is_fifo()):
        return path
    with atomic(folder / path.name) as partial, damage_in(path), path.open("rb") as piped, partial.open("wb") as copy:
        shutil.copyfileobj(piped, copy)
    with (folder / path.name).open("rb") as copy_again:
        own = folder / hashlib.file_digest(copy_again, "sha256").hexdigest()[:24]
    own.mkdir(exist_ok=True)
    return (folder / path.name).replace(own / path.name)


def remembered(path: Path, root: Path) -> dict[str, str | None]:
    """A path as the folder `root` stores it: both ways, so that the folder can move alone or with the file."""
    path, root = path.resolve() if path.is_dir() else path.parent.resolve() / path.name, root.resolve()
    relative = os.path.relpath(path, root) if path.drive == root.drive else str(path)
    return {"absolute": None if path.is_relative_to(root) else _escaped(str(path)), "relative": _escaped(relative)}


def recalled(stored: dict[str, Any], root: Path) -> Path:
    """The file beside the folder goes first, so that a copied project uses its own files."""
    beside = Path(os.path.normpath(root.resolve() / _unescaped(stored["relative"])))
    return beside if beside.exists() or not stored["absolute"] else Path(_unescaped(stored["absolute"]))


def _escaped(name: str) -> str:
    """JSON cannot hold the bytes of a name that is not UTF-8. No name holds a NUL, so that marks an escaped one."""
    return name if name.encode(errors="ignore").decode() == name else "\0" + quote(os.fsencode(name))


def _unescaped(name: str) -> str:
    return os.fsdecode(unquote_to_bytes(name[1:])) if name.startswith("\0") else name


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
def decoding(name: object, encoding: str, option: str = "--encoding") -> Iterator[None]:
    """`option` is the one that sets this file's encoding, or empty if none does."""
    try:
        yield
    except UnicodeError as error:
        remedy = f"name its encoding, such as cp1252, cp1250 or utf-16, with {option}" if option else "save it as UTF-8"
        raise TabelError(f"{name}: not {encoding} text; {remedy}") from error


@contextmanager
def reading_text(path: Path, encoding: str, option: str = "--encoding") -> Iterator[IO[str]]:
    with decoding(path, encoding, option), reading(path) as stream:
        yield io.TextIOWrapper(stream, "utf-8-sig" if encoding == "utf-8" else encoding, newline="")


def json_lines(lines: Iterable[str | bytes], name: object) -> Iterator[tuple[str, Any]]:
    """Each record with its place, which error messages quote."""
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                yield f"{name} line {number}", orjson.loads(line)
            except orjson.JSONDecodeError as error:
                raise TabelError(f"{name} line {number}: not valid JSON ({error.msg})") from error


def json_records(path: Path, encoding: str, option: str = "--encoding") -> Iterator[tuple[str, Any]]:
    """Stream JSON Lines, the items of one array, or indented objects, each with its place."""
    with reading_text(path, encoding, option) as stream:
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
    """Yield a temporary path, which takes the place of `path` once it is on the disk, with the same mode."""
    target = path.resolve()  # a symbolic link stays one
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name}.{secrets.token_hex(4)}{PARTIAL}")
    try:
        if target.exists():
            partial.touch(0o600)
        yield partial
        with partial.open("r+b") as written:
            os.fsync(written.fileno())
        with suppress(FileNotFoundError):
            shutil.copymode(target, partial)
        partial.replace(target)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else error
        raise TabelError(f"cannot write {path}: {reason}. Finished work is kept; mend this and run again") from error
    finally:
        partial.unlink(missing_ok=True)


def write_json(path: Path, content: Any) -> None:
    with atomic(path) as partial:
        partial.write_bytes(orjson.dumps(content, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))
