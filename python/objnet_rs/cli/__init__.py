"""The `objnet` command. Each command imports what it needs when it runs, so `--help` is instant."""

import atexit
import gc
import io
import os
import sys
import warnings
from typing import Annotated

import typer

from ..base.errors import ObjnetError
from . import comparing, discovering, pairs, screening, using

#: New objects between collections of garbage; Python's own 700 would make a short command a tenth slower.
COLLECTED_AFTER = 100_000

app = typer.Typer(
    help="Find, cut out and map every set of identical objects in photos.",
    add_completion=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    discovering.demo,
    discovering.discover,
    discovering.find,
    screening.screen,
    pairs.match,
    pairs.flow,
    using.label,
    using.review,
    comparing.compare,
    using.export,
):
    app.command()(command)
app.command("eval")(using.evaluate)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("objnet_rs"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    """Exits with 0; 1 for a failed inspection; 2 for bad input or usage; or 130 for Ctrl-C."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Imports make many objects and no garbage, and none needs collecting at exit.
    gc.set_threshold(COLLECTED_AFTER)
    atexit.register(gc.freeze)
    warnings.filterwarnings("ignore", module="PIL")  # Of tags that we never read.
    # Its threads would only spin against the engine's, and would make the last digits follow their count.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    os.environ.setdefault("DASK_LOGGING__DISTRIBUTED", "critical")  # It logs what it also raises.
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")  # Or it lists the weights that go unused.
    try:
        app(prog_name="objnet")
    except (ObjnetError, OSError, MemoryError) as error:
        from .terminal import complain

        complain("out of memory" if isinstance(error, MemoryError) else error)
        sys.exit(2)
    except SystemExit as stop:
        if stop.code == 130:  # Python would otherwise wait for OpenCV to finish its picture.
            sys.stderr.flush()
            os._exit(130)
        raise
