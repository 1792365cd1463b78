"""File locks, which the system releases when their process dies."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import portalocker
from portalocker import LockFlags

from tabel_cli.errors import TabelError
from tabel_cli.progress import log


def try_lock(file: IO[bytes], *, shared: bool = False) -> bool:
    """The lock holds until the file is closed."""
    try:
        portalocker.lock(file, (LockFlags.SHARED if shared else LockFlags.EXCLUSIVE) | LockFlags.NON_BLOCKING)
    except portalocker.AlreadyLocked:
        return False
    except portalocker.LockException as error:
        raise TabelError(f"cannot lock {file.name} ({error}); use a file system with working locks") from error
    return True


@contextmanager
def locked(path: Path, busy: str, *, shared: bool = False, wait: bool = False) -> Iterator[None]:
    """Hold a lock. If another process or thread has it, say `busy` and either wait or stop."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b") as file:
        if not try_lock(file, shared=shared):
            if not wait:
                raise TabelError(busy)
            log.info(busy)
            portalocker.lock(file, LockFlags.SHARED if shared else LockFlags.EXCLUSIVE)
        yield


def is_locked(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return not try_lock(file, shared=True)
    except FileNotFoundError:
        return False
