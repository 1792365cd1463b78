"""Downloads that resume, and that are checked against what their publisher says of them."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPException, HTTPResponse
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from tabel_cli import __version__
from tabel_cli.errors import TabelError
from tabel_cli.progress import log, track

_TIMEOUT = 60  # seconds of silence
_CHUNK = 1 << 20
_AGAIN = "run the same command to go on from there"


class NotPublished(TabelError):
    """The server has no such file."""


@dataclass(frozen=True)
class Download:
    url: str
    name: str  # of the local file
    size: int
    checksum: tuple[str, str] | None = None  # hashlib's name for it, and its hex digits
    version: str = ""  # the server's mark, by which a file without a checksum shows that it has changed

    def partial(self, folder: Path) -> Path:
        """Hidden, so that no reader takes it, and named after the content, so that two versions never mix."""
        content = hashlib.sha256(repr((self.size, self.checksum or self.version)).encode()).hexdigest()[:12]
        return folder / f".{self.name}.{content}.part"

    def left(self, folder: Path) -> int:
        if (folder / self.name).exists():
            return 0
        return self.size - (self.partial(folder).stat().st_size if self.partial(folder).exists() else 0)


@contextmanager
def _response(url: str, method: str = "GET", **headers: str) -> Iterator[HTTPResponse]:
    request = Request(url, headers={"User-Agent": f"tabel/{__version__}", **headers}, method=method)
    try:
        with urlopen(request, timeout=_TIMEOUT) as response:
            yield response
    except HTTPError as error:
        error.close()
        kind = NotPublished if error.code == 404 else TabelError
        raise kind(f"{url}: the server answers {error.code} {error.reason}") from error
    except (OSError, HTTPException) as error:
        raise TabelError(f"{url}: {getattr(error, 'reason', error)}; {_AGAIN}") from error


def text_at(url: str) -> str:
    with _response(url) as response:
        return response.read().decode(errors="replace")


def described(url: str, name: str, checksum: tuple[str, str] | None = None) -> Download:
    """With the size that the server states."""
    with _response(url, "HEAD") as response:
        size, version = response.headers["Content-Length"], response.headers["ETag"]
        if not (size or "").isdecimal():
            raise TabelError(f"{url}: the server does not state the file's size")
        return Download(url, name, int(size), checksum, version or response.headers["Last-Modified"] or "")


def download(wanted: Download, folder: Path) -> None:
    """The file gets its name only once it is whole and checked."""
    target, partial = folder / wanted.name, wanted.partial(folder)
    if target.exists():
        if not _is_right(target, wanted):
            raise TabelError(f"{target} is not the published file; remove it, or choose another folder with --out")
        return
    for outdated in set(folder.glob(f".{wanted.name}.*.part")) - {partial}:
        log.info(f"{wanted.name} has changed on the server, so its download starts again")
        outdated.unlink()
    partial.touch()
    if partial.stat().st_size < wanted.size:
        _continue(wanted, partial)
    if partial.stat().st_size < wanted.size:
        raise TabelError(f"{wanted.url}: cut off at {partial.stat().st_size:,} of {wanted.size:,} bytes; {_AGAIN}")
    if not _is_right(partial, wanted):
        partial.unlink()
        raise TabelError(f"{wanted.url}: what arrived does not have the published size and checksum; fetch it again")
    partial.replace(target)


def _continue(wanted: Download, partial: Path) -> None:
    done = partial.stat().st_size
    with _response(wanted.url, **({"Range": f"bytes={done}-"} if done else {})) as response:
        if not response.headers.get("Content-Range", "").startswith(f"bytes {done}-"):
            done = 0  # the server sends it whole
        with partial.open("ab" if done else "wb") as file, track(wanted.name, wanted.size - done, "bytes") as advance:
            while file.tell() <= wanted.size and (chunk := response.read1(_CHUNK)):
                file.write(chunk)
                advance(len(chunk))


def _is_right(path: Path, wanted: Download) -> bool:
    if path.stat().st_size != wanted.size or not wanted.checksum:
        return path.stat().st_size == wanted.size
    digest = hashlib.new(wanted.checksum[0])
    with path.open("rb") as file, track(f"check {wanted.name}", wanted.size, "bytes") as advance:
        while chunk := file.read(_CHUNK):
            digest.update(chunk)
            advance(len(chunk))
    return digest.hexdigest() == wanted.checksum[1].lower()
