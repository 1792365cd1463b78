"""Keep an index folder in step with its KB files.

The arrays of each build go into a subfolder named after its digest. The manifest is written last, so a reader sees
the old index or the new one, and never a mix.
"""

import os
import re
import shutil
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tabel_cli.errors import TabelError
from tabel_cli.files import PARTIAL, read_manifest, write_json
from tabel_cli.fingerprints import content_digest, fingerprint, stamp
from tabel_cli.kb.arrays import DTYPES
from tabel_cli.kb.index import FORMAT, MANIFEST, Index, is_index
from tabel_cli.kb.inputs import KBInput
from tabel_cli.locks import locked
from tabel_cli.progress import log

_LOCK = "tabel-index.lock"
_STEPS = "steps.json"
_OWN_FILES = re.compile(
    rf"[a-z]+\.({'|'.join(DTYPES)})|entities\.arrow|pieces\.txt|(pieces|profiles)\.safetensors|names\.faiss|{_STEPS}"
    rf"|\..*{PARTIAL}"
)


def _stamp(source: KBInput) -> str:
    return fingerprint(stamp(source.paths), asdict(source))


def is_stale(source: KBInput, path: Path) -> bool:
    index = _whole(path)
    return bool(
        index and source.paths and all(map(Path.exists, source.paths)) and index.manifest["stamp"] != _stamp(source)
    )


def current_index(source: KBInput, path: Path) -> Index:
    """Open the index at `path`, after building it if the files or the way to read them have changed."""
    seen = _stamp(source)
    if (index := _whole(path)) and index.manifest["stamp"] == seen:
        return index
    if path.is_file() or (path.exists() and any(path.iterdir()) and not is_index(path) and not (path / _LOCK).exists()):
        raise TabelError(f"{path} already holds other files; give --out a new or empty folder")
    with locked(path / _LOCK, f"waiting for another run to finish building {path}", wait=True):
        digest = fingerprint(FORMAT, content_digest(source.paths), asdict(source) | {"paths": None})
        index = _whole(path)
        if not index or index.digest != digest:
            log.info(f"index: building {path}")
            index = _build(source, path / digest)
        write_json(path / MANIFEST, index.manifest | {"stamp": seen})
        for old in path.iterdir():
            if old.name != digest and (old / _STEPS).is_file():
                _remove(old)
    return Index.open(path)


def _whole(path: Path) -> Index | None:
    if is_index(path):
        read_manifest(path / MANIFEST, FORMAT)  # a newer release's index is never replaced
    with suppress(TabelError):
        return Index.open(path)
    return None


def _sizes(folder: Path) -> dict[str, int]:
    files = (file for file in sorted(folder.iterdir()) if file.name != _STEPS and not file.name.startswith("."))
    return {file.name: file.stat().st_size for file in files if _OWN_FILES.fullmatch(file.name)}


def _build(source: KBInput, folder: Path) -> Index:
    from tabel_cli.kb.budget import check_room
    from tabel_cli.kb.build import steps

    manifest: dict[str, Any] = {"format": FORMAT, "digest": folder.name, "steps": [], "files": {}}
    if (folder / _STEPS).is_file():
        earlier = read_manifest(folder / _STEPS, FORMAT)
        if earlier["files"].items() <= _sizes(folder).items():
            manifest = earlier
    folder.mkdir(parents=True, exist_ok=True)
    if not manifest["steps"]:
        check_room(source, shutil.disk_usage(folder).free)
    write_json(folder / _STEPS, manifest)
    for name, run in steps(source).items():
        if name in manifest["steps"]:
            continue
        try:
            manifest |= run(Index(folder, manifest))
            for written in _sizes(folder).keys() - manifest["files"]:
                with (folder / written).open("r+b") as file:
                    os.fsync(file.fileno())
        except OSError as error:
            raise TabelError(f"cannot write {folder}: {error.strerror}. Mend this and run again") from error
        manifest |= {"steps": [*manifest["steps"], name], "files": _sizes(folder)}
        write_json(folder / _STEPS, manifest)
    return Index(folder, manifest)


def _remove(folder: Path) -> None:
    for file in sorted(folder.iterdir(), key=lambda file: file.name == _STEPS):
        if _OWN_FILES.fullmatch(file.name):
            file.unlink()
    with suppress(OSError):  # someone's own file is still there
        folder.rmdir()
