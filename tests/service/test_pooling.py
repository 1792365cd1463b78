import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tabel_cli.service.pooling import Pooled


def test_waiting_callers_share_a_call_but_neither_results_nor_errors():
    calls, go_on = [], threading.Event()

    def shares(numbers):
        calls.append(numbers)
        go_on.wait()
        return [60 // number for number in numbers]

    pooled = Pooled(shares)
    with ThreadPoolExecutor(4) as callers:
        first = callers.submit(pooled, [1])
        while not calls:
            time.sleep(0.01)
        second, failing, empty = (callers.submit(pooled, own) for own in ([2, 3], [0], []))
        while len(pooled._waiting) < 3:
            time.sleep(0.01)
        go_on.set()
    assert (first.result(), second.result(), empty.result(), sorted(calls[1])) == ([60], [30, 20], [], [0, 2, 3])
    with pytest.raises(ZeroDivisionError):
        failing.result()
