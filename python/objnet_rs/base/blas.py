"""Matrix products whose result does not depend on the number of threads.

BLAS splits its sums by its thread count, and its idle threads spin against the engine's. So it is
held to one thread, and large products are split here, always in the same way.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

#: Rows in each task of a product.
BLOCK = 256


@contextmanager
def one_thread() -> Iterator[None]:
    """Holds BLAS to one thread."""
    with _controller().limit(limits=1, user_api="blas"):
        yield


def products(a: NDArray[np.float32], b: NDArray[np.float32], threads: int) -> NDArray[np.float32]:
    """Every row of `a` times every row of `b`."""
    with ThreadPoolExecutor(threads) as pool:
        return np.concatenate(
            list(pool.map(lambda start: a[start : start + BLOCK] @ b.T, range(0, len(a), BLOCK)))
        )


@cache
def _controller() -> Any:
    return ThreadpoolController()
