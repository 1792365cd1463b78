"""Progress reports, without any terminal code: the command line plugs its display in."""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from threading import get_ident

Advance = Callable[[int], None]
Display = Callable[[str, int | None, str], AbstractContextManager[Advance]]

log = logging.getLogger("tabel")


@contextmanager
def _silent(task: str, total: int | None, unit: str) -> Iterator[Advance]:
    yield lambda amount: None


_display: Display = _silent


@contextmanager
def quietly() -> Iterator[None]:
    """Without this thread's notes and warnings."""
    own = get_ident()

    def is_shown(record: logging.LogRecord) -> bool:
        return record.thread != own

    log.addFilter(is_shown)
    try:
        yield
    finally:
        log.removeFilter(is_shown)


def show_with(display: Display) -> None:
    global _display
    _display = display


def track(task: str, total: int | None, unit: str) -> AbstractContextManager[Advance]:
    """Open a task. The function that it yields takes the amount of work just finished."""
    return _display(task, total, unit)
