"""Progress and notes on standard error, and results on standard output."""

import json
import logging
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, ProgressColumn, Task, TextColumn, TimeRemainingColumn
from rich.table import Table
from rich.text import Text

from tabel_cli import progress

_LINE_EVERY = 15  # seconds between progress lines where standard error is a file
_errors = Console(stderr=True, highlight=False, markup=False, emoji=False, soft_wrap=True)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        is_warning = record.levelno >= logging.WARNING
        _errors.print("warning: " * is_warning + record.getMessage(), style="yellow" if is_warning else "dim")


class _Rate(ProgressColumn):
    def render(self, task: Task) -> Text:
        return Text(_rate(task))


def _rate(task: Task) -> str:
    total = f" of {task.total:,.0f}" if task.total else ""
    return f"{task.completed:,.0f}{total} {task.fields['unit']}, {task.completed / max(task.elapsed or 0, 1e-3):,.1f}/s"


_bars = Progress(
    TextColumn("{task.description}"), BarColumn(), _Rate(), TimeRemainingColumn(), console=_errors, transient=True
)


@contextmanager
def _show(name: str, total: int | None, unit: str) -> Iterator[progress.Advance]:
    task_id = _bars.add_task(name, total=total, unit=unit)
    task, outermost, shown = _bars.tasks[-1], len(_bars.tasks) == 1, time.monotonic()

    def advance(amount: int) -> None:
        nonlocal shown
        _bars.advance(task_id, amount)
        if not _errors.is_terminal and time.monotonic() - shown > _LINE_EVERY:
            left = f", {task.time_remaining:,.0f} s left" if task.time_remaining else ""
            _errors.print(f"{name}: {_rate(task)}{left}")
            shown = time.monotonic()

    if outermost and _errors.is_terminal:
        _bars.start()
    try:
        yield advance
    finally:
        _bars.remove_task(task_id)
        if outermost and _errors.is_terminal:
            _bars.stop()
    if outermost and (task.elapsed or 0) > 1:
        _errors.print(f"{name}: {_rate(task)}", style="dim")


@contextmanager
def attached() -> Iterator[None]:
    """Show the library's progress and notes while a command runs."""
    progress.show_with(_show)
    progress.log.handlers = [_Notes()]
    progress.log.setLevel(logging.INFO)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        yield
    except KeyboardInterrupt:
        _errors.print("interrupted; finished work is kept, and the same command goes on from there")
        sys.exit(130)


def print_table(title: str, headers: Sequence[str], rows: Iterable[Sequence[Any]], texts: int = 1) -> None:
    """The first `texts` columns are text; the others are figures."""
    table = Table(title=Text(title) if title else None, title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False)
    for at, header in enumerate(headers):
        table.add_column(Text(header), justify="left" if at < texts else "right", overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable("" if cell is None else str(cell))) for cell in row))
    Console(width=None if sys.stdout.isatty() else 200).print(table)


def printable(text: str) -> str:
    """A cell may hold escape codes, which must not reach the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def print_json(content: Any) -> None:
    print(json.dumps(content, indent=2))
