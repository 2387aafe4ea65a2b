"""The threads, seed, executor and progress reports of one long call."""

import os
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice

from .. import _core
from . import checks, clusters
from .errors import InputError, TaskError
from .opencv import cv2

#: Called on the calling thread with a stage's name, its steps done, and its steps in all.
Progress = Callable[[str, int, int], object]
#: A call's seed, threads, progress and executor.
Options = tuple[int, int, Progress, Executor | None]

#: More threads than any machine has cores is a slip, and could exhaust the system's.
MAX_THREADS = 1024
#: Tasks handed to an executor ahead of time: enough for a large cluster, and a bound on memory.
MAX_PENDING = 512


def silent(*_: object) -> None:
    """A progress callback that shows nothing."""


@dataclass(frozen=True)
class Runner:
    """What every stage is handed."""

    seed: int
    threads: int
    workers: _core.Workers
    progress: Progress = silent
    executor: Executor | None = None

    @contextmanager
    def stage(self, name: str) -> Iterator[Callable[[int, int], object]]:
        """Reports a stage's start and end, and gives the engine its callback for between."""
        self.progress(name, 0, 1)
        yield lambda done, total: self.progress(name, done, total + 1)
        self.progress(name, 1, 1)

    def map[Item, Result](
        self, name: str, work: Callable[[Item], Result], items: Sequence[Item]
    ) -> list[Result]:
        """As `completed`, in the order of `items`."""
        results = dict(self.completed(name, work, items, len(items)))
        return [results[index] for index in range(len(items))]

    def completed[Item, Result](
        self,
        name: str,
        work: Callable[[Item], Result],
        items: Iterable[Item],
        count: int,
        failed: Callable[[TaskError], Result] | None = None,
    ) -> Iterator[tuple[int, Result]]:
        """A stage of `count` tasks: each one's index and result, as they finish.

        They run on the executor, or else off the calling thread, so that Ctrl-C is heard. If one kills its
        worker, `failed` gives its result; without that, the stage fails.
        """
        executor = self.executor or ThreadPoolExecutor(self.threads)
        ahead = MAX_PENDING if self.executor else 2 * self.threads
        finished = _with_second_chance(executor, work, enumerate(items), ahead)
        try:
            self.progress(name, 0, max(count, 1))
            for done, (index, item, future) in enumerate(finished, 1):
                if not clusters.killed_its_worker(future):
                    yield index, future.result()
                else:
                    subject = getattr(item, "path", None) or f"a task of {name}"
                    error = TaskError(f"{subject}: it killed its worker, perhaps for want of memory")
                    if failed is None:
                        raise error
                    yield index, failed(error)
                self.progress(name, done, count)
            if not count:
                self.progress(name, 1, 1)
        except BrokenExecutor:
            raise TaskError(f"a worker died during {name}, perhaps for want of memory") from None
        finally:
            finished.close()
            if self.executor is None:
                executor.shutdown(wait=False)


def _with_second_chance[Item, Result](
    executor: Executor, work: Callable[[Item], Result], items: Iterator[tuple[int, Item]], ahead: int
) -> Generator[tuple[int, Item, Future[Result]]]:
    """Dask blames every task that was on a worker when it died, so those are run again, each alone."""
    suspects = []
    for index, item, future in _as_finished(executor, work, items, ahead):
        if clusters.killed_its_worker(future):
            suspects.append((index, item))
        else:
            yield index, item, future
    yield from _as_finished(executor, work, iter(suspects), 1)


def _as_finished[Item, Result](
    executor: Executor, work: Callable[[Item], Result], items: Iterator[tuple[int, Item]], ahead: int
) -> Iterator[tuple[int, Item, Future[Result]]]:
    pending: dict[Future[Result], tuple[int, Item]] = {}
    try:
        while True:
            for index, item in islice(items, ahead - len(pending)):
                pending[executor.submit(work, item)] = index, item
            if not pending:
                return
            first = min(_finished(pending, executor), key=lambda future: pending[future][0])
            yield *pending.pop(first), first
    finally:
        for future in pending:
            future.cancel()


def _finished[Result](futures: Collection[Future[Result]], executor: Executor) -> set[Future[Result]]:
    if isinstance(executor, clusters.Cluster):
        return executor.wait(futures)
    return wait(futures, return_when=FIRST_COMPLETED).done


def checked_options(
    seed: int, threads: int | None, progress: Progress | None, executor: Executor | None
) -> Options:
    """The arguments of `running`, checked."""
    seed = checks.integer("seed", seed, 0, 2**64 - 1)
    count = usable_cores() if threads is None else checks.integer("threads", threads, 1, MAX_THREADS)
    report = silent if progress is None else checks.callback("progress", progress, "stage", "done", "total")
    if executor is not None and not isinstance(executor, Executor):
        raise InputError(f"executor must be a concurrent.futures.Executor, not {type(executor).__name__}")
    return seed, count, report, executor


@contextmanager
def running(
    seed: int, threads: int | None, progress: Progress | None, executor: Executor | None = None
) -> Iterator[Runner]:
    """A runner, whose engine abandons its work on leaving."""
    seed, count, report, executor = checked_options(seed, threads, progress, executor)
    workers = _core.Workers(count)
    try:
        yield Runner(seed, count, workers, report, clusters.guarded(executor))
    finally:
        workers.abandon()


def usable_cores() -> int:
    """The cores that this process may use, with affinity and container quotas counted."""
    return min(cv2.getNumberOfCPUs(), os.cpu_count() or 1)
