"""The user's cache folder. All that is in it can be made again, so it may be deleted at any time."""

import atexit
import os
import shutil
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

import platformdirs


def usual_folder() -> Path:
    return Path(os.environ.get("TABEL_CACHE") or platformdirs.user_cache_dir("tabel", appauthor=False))


def cache_folder() -> Path:
    """The usual folder or, if that cannot be written, a private temporary one."""
    with suppress(OSError):
        usual_folder().mkdir(0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=usual_folder()).close()
        return usual_folder()
    return _private_folder(tempfile.gettempdir())


@cache
def _private_folder(parent: str) -> Path:
    """It is kept between runs if it is sure to be this user's alone, as code is loaded from it."""
    fresh = Path(tempfile.mkdtemp(prefix="tabel-", dir=parent))
    ours = fresh.stat()
    kept = fresh.with_name(f"tabel-cache-{ours.st_uid}")
    with suppress(OSError):
        kept.mkdir(0o700, exist_ok=True)
        if (kept.lstat().st_uid, kept.lstat().st_mode) == (ours.st_uid, ours.st_mode):
            fresh.rmdir()
            return kept
    atexit.register(shutil.rmtree, fresh, ignore_errors=True)
    return fresh


def prune(folder: Path, limit: int) -> None:
    """Remove the files that were touched longest ago, until the rest take no more than `limit` bytes."""
    with suppress(OSError):  # another process is pruning too
        for file in sorted(folder.iterdir(), key=lambda file: -file.stat().st_mtime):
            limit -= file.stat().st_size
            if limit < 0:
                file.unlink()
