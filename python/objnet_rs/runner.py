"""The threads, seed and progress reports of one long call."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from . import _core, checks
from .errors import InputError
from .opencv import cv2

#: Called on the calling thread with a stage's name, its steps done, and its steps in all.
Progress = Callable[[str, int, int], object]
Item = TypeVar("Item")
Result = TypeVar("Result")

#: More threads than any machine has cores is a slip, and could exhaust the system's.
MAX_THREADS = 1024


@dataclass(frozen=True)
class Runner:
    """What every stage is handed."""

    seed: int
    threads: int
    workers: _core.Workers
    progress: Progress

    def quiet(self) -> "Runner":
        """The same, reporting nothing."""
        return replace(self, progress=lambda *_: None)

    @contextmanager
    def stage(self, name: str) -> Iterator[Callable[[int, int], object]]:
        """Reports a stage's start and end, and gives the engine its callback for between."""
        self.progress(name, 0, 1)
        yield lambda done, total: self.progress(name, done, total + 1)
        self.progress(name, 1, 1)

    def map(self, name: str, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """A stage that runs `work` on each item, off the calling thread so that Ctrl-C is heard."""
        report = partial(self.progress, name)
        executor = ThreadPoolExecutor(self.threads)
        try:
            report(0, len(items))
            results = []
            for result in executor.map(work, items):
                results.append(result)
                report(len(results), len(items))
            return results
        finally:
            executor.shutdown(wait=False, cancel_futures=True)


@contextmanager
def running(seed: int, threads: int | None, progress: Progress | None) -> Iterator[Runner]:
    """Checks the three options, and holds OpenCV to `threads` meanwhile."""
    seed = checks.integer("seed", seed, 0, 2**64 - 1)
    count = usable_cores() if threads is None else checks.integer("threads", threads, 1, MAX_THREADS)
    if progress is not None and not callable(progress):
        raise InputError(f"progress must be a function of (stage, done, total), not {progress!r}")
    before = cv2.getNumThreads()
    limit = threads is not None and count != before
    if limit:
        cv2.setNumThreads(count)
    try:
        yield Runner(seed, count, _core.Workers(count), progress or (lambda *_: None))
    finally:
        if limit:
            cv2.setNumThreads(before)


def usable_cores() -> int:
    """The cores that this process may use, with affinity and container quotas counted."""
    return min(cv2.getNumberOfCPUs(), os.cpu_count() or 1)
