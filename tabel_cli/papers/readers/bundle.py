"""The files of a folder or an archive, by name. Nothing is unpacked to disk, and nothing outside is read."""

import tarfile
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath

from tabel_cli.errors import TabelError
from tabel_cli.files import MAX_UNPACKED_BYTES, damage_in, reading

MAX_MEMBERS = 20_000


def _members(path: Path) -> Iterator[tuple[str, int, Callable[[], bytes]]]:
    if path.is_dir():
        for file in sorted(path.rglob("*")):
            if file.is_file() and file.resolve().is_relative_to(path.resolve()):
                yield file.relative_to(path).as_posix(), file.stat().st_size, file.read_bytes
        return
    with reading(path) as stream:
        if path.suffix.lower() == ".zip":
            zipped = zipfile.ZipFile(stream)
            yield from ((info.filename, info.file_size, partial(zipped.read, info)) for info in zipped.infolist())
        else:
            tar = tarfile.open(fileobj=stream)  # noqa: SIM115  (it closes with the stream)
            for member in tar:
                if member.isfile():
                    yield member.name, member.size, tar.extractfile(member).read  # type: ignore[union-attr]
            while stream.read(1 << 20):  # the compression's checksum comes last
                pass


def _checked(path: Path) -> Iterator[tuple[str, Callable[[], bytes]]]:
    total = 0
    for count, (name, size, read) in enumerate(_members(path), 1):
        total += size
        if not path.is_dir() and (total > MAX_UNPACKED_BYTES or count > MAX_MEMBERS):
            raise TabelError(f"{path}: unpacks to more than {MAX_UNPACKED_BYTES >> 30} GB or {MAX_MEMBERS:,} files")
        if not PurePosixPath(name).name.startswith("._"):  # macOS adds these
            yield PurePosixPath(name).as_posix(), read


def names_in(path: Path) -> Iterator[str]:
    return (name for name, _ in _checked(path))


def files_in(path: Path, endings: tuple[str, ...]) -> dict[str, bytes]:
    with damage_in(path):
        return {name: read() for name, read in _checked(path) if name.lower().endswith(endings)}
