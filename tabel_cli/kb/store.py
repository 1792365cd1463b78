"""Build and open index folders, and tell whether one still matches its KB files.

The arrays of each build go into a subfolder named after its digest. The manifest is written last, so a reader sees
the old index or the new one, and never a mix. An old build stays until no process has it open.
"""

import os
import re
import shutil
import tempfile
import weakref
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tabel_cli.errors import TabelError
from tabel_cli.files import PARTIAL, recalled, remembered, write_json
from tabel_cli.fingerprints import changed, content_digest, fingerprint, stamp, states
from tabel_cli.kb.arrays import DTYPES
from tabel_cli.kb.index import MANIFEST, Index, is_index
from tabel_cli.kb.inputs import KBInput
from tabel_cli.locks import locked, try_lock
from tabel_cli.migrations import newest_format, read_manifest
from tabel_cli.progress import log

_LOCK = "tabel-index.lock"
_STEPS = "steps.json"  # a build's progress; its readers hold a shared lock on it
_OWN_FILES = re.compile(
    rf"[a-z_]+\.({'|'.join(DTYPES)})|entities\.arrow|pieces\.txt|(pieces|profiles)\.safetensors|names\.faiss|{_STEPS}"
    rf"|\..*{PARTIAL}"
)
# Digests have always covered these. A later option counts only where it is set, so that stored digests still hold.
_FIRST_OPTIONS = "format encoding separator header_row id_column name_column alias_columns language types"


def _options(source: KBInput) -> dict[str, Any]:
    usual, first = asdict(KBInput()), _FIRST_OPTIONS.split()
    return {name: value for name, value in asdict(source).items() if name in first or value != usual[name]}


def _stamp(source: KBInput) -> str:
    return fingerprint(stamp(source.paths), _options(source))


def _digest(source: KBInput, format: int) -> str:
    return fingerprint(format, content_digest(source.paths), _options(source) | {"paths": None})


def is_built_from(index: Index, source: KBInput) -> bool:
    """From files with this content, read in this way."""
    written = index.manifest["written_format"]
    return index.manifest["stamp"] == _stamp(source) or index.digest == _digest(source, written)


def source_files(index: Index) -> list[Path]:
    """What it was built from. An index of format 1 may not know."""
    return [recalled(path, index.folder.parent) for path in index.manifest.get("source", {}).get("paths", [])]


def changed_files(index: Index) -> list[Path]:
    return changed(source_files(index), index.manifest.get("source", {}).get("states", []))


def outdated(index: Index, file: Path) -> TabelError:
    folder = index.folder.parent
    return TabelError(
        f"{file} has changed since the index {folder} was built from it; run `tabel index KB_FILES --out {folder}` "
        "again, or give the KB's own files as --kb"
    )


def open_index(path: Path) -> Index:
    """Its files stay for as long as the object lives, even if another process rebuilds the index."""
    index = Index.open(path)
    with suppress(FileNotFoundError):
        held = (index.folder / _STEPS).open("rb")
        weakref.finalize(index, held.close)
        if not try_lock(held, shared=True) or Index.open(path).digest != index.digest:
            return open_index(path)  # it was replaced just now
    return index


def open_unchanged(path: Path) -> Index:
    """A built index as it is. It is never rebuilt here, as others may use it."""
    index = open_index(path.resolve())
    for file in changed_files(index):
        raise outdated(index, file)
    return index


def names_an_index(source: KBInput) -> bool:
    if len(source.paths) != 1 or not is_index(source.paths[0]):
        return False
    if source != KBInput(source.paths):
        raise TabelError(f"{source.paths[0]} is a built index, so options for reading a KB's files do not apply to it")
    return True


def private_index(source_in: Callable[[Path], KBInput]) -> Index:
    """A built index, or a new one in a temporary folder that goes when it does. `source_in` may write there too."""
    scratch = tempfile.TemporaryDirectory(prefix="tabel-", ignore_cleanup_errors=True)
    try:
        source = source_in(Path(scratch.name))
        if names_an_index(source):
            index = open_unchanged(source.paths[0])
        else:
            index = current_index(source, Path(scratch.name, "index"))
    except BaseException:
        scratch.cleanup()
        raise
    weakref.finalize(index, scratch.cleanup)
    return index


def current_index(source: KBInput, path: Path) -> Index:
    """Open the index at `path`, after building it if the files or the way to read them have changed."""
    seen = _stamp(source)
    if (index := whole_index(path)) and index.manifest["stamp"] == seen and "source" in index.manifest:
        return index
    if path.is_file() or (path.exists() and any(path.iterdir()) and not is_index(path) and not (path / _LOCK).exists()):
        raise TabelError(f"{path} already holds other files; give --out a new or empty folder")
    with locked(path / _LOCK, f"waiting for another run to finish building {path}", wait=True):
        origin = {"paths": [remembered(file, path) for file in source.paths], "states": states(source.paths)}
        digest, index = _digest(source, newest_format("index")), whole_index(path)
        if not index or index.digest != digest:
            log.info(f"index: building {path}")
            index = _build(source, path / digest)
        write_json(path / MANIFEST, index.manifest | {"stamp": seen, "source": origin})
        del index
        for old in path.iterdir():
            if old.name != digest and (old / _STEPS).is_file():
                _remove(old)
        return open_index(path)


def whole_index(path: Path) -> Index | None:
    if is_index(path):
        read_manifest(path / MANIFEST, "index")  # a newer release's index is never replaced
    with suppress(TabelError):
        return open_index(path)
    return None


def _sizes(folder: Path) -> dict[str, int]:
    files = (file for file in sorted(folder.iterdir()) if file.name != _STEPS and not file.name.startswith("."))
    return {file.name: file.stat().st_size for file in files if _OWN_FILES.fullmatch(file.name)}


def _build(source: KBInput, folder: Path) -> Index:
    from tabel_cli.kb.budget import check_room
    from tabel_cli.kb.build import steps

    manifest: dict[str, Any] = {"format": newest_format("index"), "digest": folder.name, "steps": [], "files": {}}
    if (folder / _STEPS).is_file():
        earlier = read_manifest(folder / _STEPS, "index")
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
    with (folder / _STEPS).open("r+b") as held:
        if not try_lock(held):
            return  # a later build removes it
        for file in folder.iterdir():
            if _OWN_FILES.fullmatch(file.name) and file.name != _STEPS:
                file.unlink()
    (folder / _STEPS).unlink()
    with suppress(OSError):  # someone's own file is still there
        folder.rmdir()
