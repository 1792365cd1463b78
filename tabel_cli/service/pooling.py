"""Work that costs mostly by the call is done once for all the callers that are waiting."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from itertools import islice
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class Pooled(Generic[Item, Result]):
    """`work` gives a result for each item, whatever the other items are."""

    def __init__(self, work: Callable[[list[Item]], list[Result]]) -> None:
        self._work, self._lock = work, threading.Lock()
        self._waiting: deque[tuple[list[Item], Future[list[Result]]]] = deque()

    def __call__(self, items: list[Item]) -> list[Result]:
        own: Future[list[Result]] = Future()
        self._waiting.append((items, own))
        with self._lock:
            if not own.done():
                self._work_off([self._waiting.popleft() for _ in range(len(self._waiting))])
        return own.result()

    def _work_off(self, calls: list[tuple[list[Item], Future[list[Result]]]]) -> None:
        try:
            results = iter(self._work([item for items, _ in calls for item in items]))
        except Exception as error:
            if len(calls) == 1:
                calls[0][1].set_exception(error)
            else:  # only the caller that caused it should fail
                for call in calls:
                    self._work_off([call])
        else:
            for items, future in calls:
                future.set_result(list(islice(results, len(items))))
