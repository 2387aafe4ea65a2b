"""What the benchmarks share."""

import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from statistics import median

import numpy as np
from numpy.typing import NDArray
from PIL import Image


def timed[Result](call: Callable[[], Result], repeats: int = 1) -> tuple[Result, float]:
    """The last result, and the median seconds."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = call()
        seconds.append(time.perf_counter() - start)
    return result, median(seconds)


def saved(picture: NDArray[np.uint8], path: Path) -> Path:
    Image.fromarray(picture).save(path, "JPEG", quality=92)
    return path


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A Markdown table, printed as its rows come."""
    print("| " + " | ".join(headings) + " |\n|" + "---|" * len(headings))
    for row in rows:
        print(
            "| " + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row) + " |",
            flush=True,
        )
