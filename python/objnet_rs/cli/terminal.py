"""What the commands show. Progress and messages go to stderr, results to stdout."""

import json
import math
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from rich import box, progress
from rich.console import Console
from rich.table import Table
from rich.text import Text

if TYPE_CHECKING:
    from ..results import Discovery

#: The most rows in a table; the saved result has the rest.
MAX_ROWS = 40


def plain(text: object) -> Text:
    """A user's text with no markup, and with control characters spelt out."""
    return Text("".join(each if each.isprintable() else ascii(each)[1:-1] for each in str(text)))


def say(message: object) -> None:
    """One line on stderr."""
    Console(stderr=True).print(plain(message), soft_wrap=True)


def complain(error: object) -> None:
    """One line for an error."""
    say(f"objnet: {error}")


def print_json(value: object) -> None:
    """One line of JSON on stdout."""
    print(json.dumps(value, allow_nan=False), flush=True)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]], stderr: bool = False) -> None:
    """A table; floats get two decimals."""

    def cell(value: object) -> Text:
        return (
            value
            if isinstance(value, Text)
            else plain(_two_decimals(value) if isinstance(value, float) else value)
        )

    table, listed = Table(*headings, box=box.SIMPLE_HEAD), list(rows)
    for row in listed[:MAX_ROWS]:
        table.add_row(*map(cell, row))
    table.caption = f"and {len(listed) - MAX_ROWS} more" if len(listed) > MAX_ROWS else None
    Console(stderr=stderr).print(table)


def summary(found: Discovery, explain: bool = False) -> dict[str, Any]:
    """A result without its masks and maps; to `explain` it, with the candidates that lost."""
    sets = [
        {
            "name": name,
            "note": network.note,
            "score": round(network.score, 3),
            "count": len(network.instances),
            "gaps": [asdict(each) for each in network.gaps],
            "instances": [
                {"image": each.image, "box": each.box, "mirrored": each.mirrored, "basis": each.basis}
                for each in network.instances
            ],
        }
        for name, network in zip(found.names, found.networks, strict=True)
    ]
    pictures = [{"path": each.path, "page": each.page, "size": each.size} for each in found.pictures]
    rejected = {"rejected": [asdict(each) for each in found.rejected]} if explain else {}
    return {"pictures": pictures, "sets": sets, "scenes": found.scenes, "reason": found.reason, **rejected}


def print_sets(found: Discovery) -> None:
    """The table of sets, or why there is none."""
    from ..pictures.canvas import colour

    swatch = "■ " if Console().encoding.startswith("utf") else ""
    rows = [
        (
            Text.assemble((swatch, "rgb({},{},{})".format(*colour(number))), plain(name)),
            len(network.instances),
            len({each.image for each in network.instances}),
            sum(each.mirrored for each in network.instances),
            len(network.gaps),
            network.score,
        )
        for number, (name, network) in enumerate(zip(found.names, found.networks, strict=True))
    ]
    if rows:
        print_table(["Set", "Copies", "Pictures", "Mirrored", "Gaps", "Score"], rows)
        if found.reason:
            Console().print(plain(f"No other copy: {found.reason}."), soft_wrap=True)
    else:
        Console().print(plain(f"Nothing found: {found.reason}."), soft_wrap=True)
    if found.scenes:
        a, b = (found.pictures[image].path for image in found.scenes[0])
        others = f", and so do {len(found.scenes) - 1} more pairs" * (len(found.scenes) > 1)
        say(f"{a} and {b} show the same scene{others}.")


def print_rejected(found: Discovery) -> None:
    """The table of the candidates that lost."""
    rows = [
        (each.image, len(each.boxes), ",".join(map(str, each.boxes[0])), each.score, each.explanation)
        for each in found.rejected
    ]
    if rows:
        print_table(["Picture", "Copies", "First box", "Score", "Lost, as"], rows)
    else:
        Console().print("No candidate lost.")


class Stages:
    """A `progress=` callback that draws a bar for each stage, and times them."""

    def __init__(self, bars: progress.Progress) -> None:
        self._bars, self._tasks = bars, dict[str, progress.TaskID]()
        self._current, self._since = "start", time.perf_counter()
        self.seconds: dict[str, float] = {}

    def __call__(self, stage: str, done: int = 0, total: int = 1) -> None:
        now = time.perf_counter()
        self.seconds[self._current] = self.seconds.get(self._current, 0) + now - self._since
        self._current, self._since = stage, now
        if stage not in self._tasks:
            self._tasks[stage] = self._bars.add_task(stage)
        self._bars.update(self._tasks[stage], completed=done, total=total)


@contextmanager
def stages(timings: bool, threads: int | None = None) -> Iterator[Stages]:
    """Shows progress while on a terminal, and afterwards the timings if they are wanted."""
    if threads is not None and threads > 0:
        # The process is ours, and these libraries are yet to load.
        os.environ.update(
            dict.fromkeys(
                ["OPENCV_FOR_THREADS_NUM", "OMP_NUM_THREADS"], str(min(threads, os.cpu_count() or 1))
            )
        )
    console = Console(stderr=True)
    columns = progress.TextColumn("{task.description}"), progress.BarColumn(), progress.TaskProgressColumn()
    with progress.Progress(
        *columns,
        progress.TimeRemainingColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    ) as bars:
        yield (report := Stages(bars))
        report("done", 1, 1)
    if timings:
        rows = [*report.seconds.items(), ("total", sum(report.seconds.values()))]
        print_table(["Stage", "Seconds"], [(name, f"{seconds:.3f}") for name, seconds in rows], stderr=True)


def _two_decimals(value: float) -> str:
    return "-" if math.isnan(value) else f"{value:.2f}"
