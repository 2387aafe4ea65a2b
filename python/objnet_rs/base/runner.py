"""The threads, seed, executor and progress reports of one long call."""

import multiprocessing
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

from .. import _core
from . import checks
from .errors import InputError, ObjnetError
from .opencv import cv2

#: Called on the calling thread with a stage's name, its steps done, and its steps in all.
Progress = Callable[[str, int, int], object]
Item = TypeVar("Item")
Result = TypeVar("Result")

#: Another process id means that we have been forked.
_IMPORTING_PROCESS = os.getpid()
#: More threads than any machine has cores is a slip, and could exhaust the system's.
MAX_THREADS = 1024
#: Tasks handed to an executor ahead of time: enough for a large cluster, and a bound on memory.
MAX_PENDING = 512
#: Seconds to wait for a Dask scheduler to answer.
CONNECT_TIMEOUT = 10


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

    def map(self, name: str, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """As `completed`, in the order of `items`."""
        results = dict(self.completed(name, work, items, len(items)))
        return [results[index] for index in range(len(items))]

    def completed(
        self, name: str, work: Callable[[Item], Result], items: Iterable[Item], count: int
    ) -> Iterator[tuple[int, Result]]:
        """A stage of `count` tasks: each one's index and result, as they finish.

        They run on the executor, or else off the calling thread, so that Ctrl-C is heard.
        """
        executor = self.executor or ThreadPoolExecutor(self.threads)
        waiting, ahead = enumerate(items), MAX_PENDING if self.executor else 2 * self.threads
        pending: dict[Future[Result], int] = {}
        try:
            for done in range(count):
                self.progress(name, done, count)
                pending |= {
                    executor.submit(work, item): index
                    for index, item in islice(waiting, ahead - len(pending))
                }
                first = min(wait(pending, return_when=FIRST_COMPLETED).done, key=pending.__getitem__)
                yield pending.pop(first), first.result()
            self.progress(name, max(count, 1), max(count, 1))
        finally:
            for future in pending:
                future.cancel()
            if self.executor is None:
                executor.shutdown(wait=False)


@contextmanager
def running(
    seed: int, threads: int | None, progress: Progress | None, executor: Executor | None = None
) -> Iterator[Runner]:
    """Checks the options, and holds OpenCV to `threads` meanwhile."""
    seed = checks.integer("seed", seed, 0, 2**64 - 1)
    count = usable_cores() if threads is None else checks.integer("threads", threads, 1, MAX_THREADS)
    if progress is not None and not callable(progress):
        raise InputError(f"progress must be a function of (stage, done, total), not {progress!r}")
    if executor is not None and not isinstance(executor, Executor):
        raise InputError(f"executor must be a concurrent.futures.Executor, not {type(executor).__name__}")
    with ExitStack() as stack:
        stack.enter_context(limited_threads(threads))
        workers = _core.Workers(count)
        stack.callback(workers.abandon)
        yield Runner(seed, count, workers, progress or silent, executor)


@contextmanager
def limited_threads(count: int | None) -> Iterator[None]:
    """Holds OpenCV, whose setting is global, to `count` threads if it is given."""
    if count is None:
        yield
        return
    before = cv2.getNumThreads()
    # A fork keeps OpenCV's pool but not its threads, and shrinking that pool would wait for them
    # for ever. A count of 0 leaves it alone and runs serially, where 1 would empty it.
    may_be_fork = os.getpid() != _IMPORTING_PROCESS or multiprocessing.parent_process() is not None
    is_serial = checks.integer("threads", count, 1, MAX_THREADS) == 1 or may_be_fork
    cv2.setNumThreads(0 if is_serial else count)
    try:
        yield
    finally:
        cv2.setNumThreads(0 if before == 1 else before)


@contextmanager
def dask_executor(address: str | None) -> Iterator[Executor | None]:
    """An executor on the Dask cluster at `address`, if one is given."""
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise ObjnetError("a scheduler needs the [dask] extra: pip install distributed") from None
    try:
        client = Client(address, timeout=CONNECT_TIMEOUT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot join the scheduler at {address}: {error}") from None
    with client:
        yield client.get_executor(pure=False)


def usable_cores() -> int:
    """The cores that this process may use, with affinity and container quotas counted."""
    return min(cv2.getNumberOfCPUs(), os.cpu_count() or 1)
