"""Dask clusters, on which a task that cannot run would otherwise wait for ever."""

import pickle
import time
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import contextmanager
from typing import Any

from .errors import InputError, ObjnetError, TaskError

#: Seconds to wait for a scheduler to answer, and for its first worker.
CONNECT_TIMEOUT = 10
WORKER_TIMEOUT = 30
#: Seconds between looks at the cluster while no task finishes.
POLL = 1.0
_LOST = "the scheduler was lost or cancelled the work; run again to resume"


class _Call:
    """Unpickling it runs the task. So the scheduler sees only bytes, and needs no package of ours."""

    def __init__(self, work: Callable[..., object], arguments: tuple[object, ...]) -> None:
        self._call = work, arguments

    def __reduce__(self) -> tuple[Callable[..., object], tuple[object, ...]]:
        return self._call


class Cluster(Executor):
    """A Dask client's executor, watched."""

    def __init__(self, executor: Any) -> None:
        self._executor = executor
        self._client = executor._client

    def submit[Value](self, work: Callable[..., Value], /, *arguments: Any, **_: Any) -> Future[Value]:
        self._check_scheduler()
        future: Future[Value] = self._executor.submit(
            pickle.loads, pickle.dumps(_Call(work, arguments)), pure=False
        )
        return future

    def wait[Value](self, futures: Collection[Future[Value]]) -> set[Future[Value]]:
        """Those that finish next; `TaskError` if none can."""
        staffed = time.monotonic()
        while True:
            done = wait(futures, POLL, FIRST_COMPLETED).done
            if done:
                break
            if self._has_workers():
                staffed = time.monotonic()
            elif time.monotonic() - staffed > WORKER_TIMEOUT:
                raise TaskError(
                    f"the cluster has had no worker for {WORKER_TIMEOUT} s; start its workers first"
                )
        for future in done:
            if future.cancelled():
                raise TaskError(_LOST)
            error = future.exception()
            if isinstance(error, ImportError):
                raise TaskError(
                    f"a worker cannot run the task ({error}); install this objnet_rs on every worker"
                )
            if error is not None:
                self._check_scheduler()
        return done

    def _check_scheduler(self) -> None:
        if self._client.status != "running":
            raise TaskError(_LOST)

    def _has_workers(self) -> bool:
        self._check_scheduler()
        try:
            return bool(self._client.nthreads())
        except OSError:
            raise TaskError(_LOST) from None


def guarded(executor: Executor | None) -> Executor | None:
    """Dask's executor as a `Cluster`; any other as it is."""
    return Cluster(executor) if type(executor).__module__ == "distributed.cfexecutor" else executor


def killed_its_worker(future: Future[Any]) -> bool:
    """Whether Dask gave a finished task up, after it was running on several workers as they died."""
    return type(future.exception()).__name__ == "KilledWorker"


@contextmanager
def joined(address: str | None) -> Iterator[Executor | None]:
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
