"""Collects garbage between checks. Left to itself, Python does it during one check in three."""

import gc
import time

MAX_SHARE = 0.2
"""Of the time. With many documents open, a collection is slow and so must be rare."""


class Collector:
    def __init__(self) -> None:
        self._due = 0.0
        gc.freeze()  # what is loaded by now, such as lsprotocol, stays for good
        gc.set_threshold(300_000)

    def collect_if_due(self) -> None:
        if time.monotonic() >= self._due:
            start = time.process_time()
            gc.collect()
            self._due = time.monotonic() + (time.process_time() - start) / MAX_SHARE
