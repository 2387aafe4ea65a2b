"""The commands that give sets of objects: demo, discover and find."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Exit, Option

from ..base.errors import InputError, OutputError
from .options import (
    DEFAULT_OUTPUT,
    AsJson,
    Colour,
    Deep,
    Ignore,
    Mirrored,
    Models,
    Output,
    Photos,
    Region,
    Scheduler,
    Seed,
    Strictness,
    Threads,
    Timings,
)

if TYPE_CHECKING:
    from ..discovery.finding import View
    from ..discovery.parameters import Parameters
    from ..pictures.areas import Area, Areas
    from ..results.discovery import Discovery

_NUMBERS = r"-?[\d.]+(?:,\s*-?[\d.]+)+"


def demo(output: Output = DEFAULT_OUTPUT, seed: Seed = 0) -> None:
    """Draw a scene of printed packs and plain tablets, and find its sets."""
    from .. import scenes
    from ..base import checks, outputs, places
    from ..formats import saving
    from ..pictures import canvas
    from ..results import loading

    picture = canvas.encode(scenes.mixed(checks.integer("seed", seed, 0, 2**64 - 1)).pictures[0], ".png")
    if os.path.lexists(output / saving.RESULT):
        shown = [places.real(str(each.source)) for each in loading.load(output).pictures]
        if shown != [places.real(output / "demo.png")]:
            raise OutputError(f"{output} holds a result of yours; try: objnet demo -o {output / 'demo'}")
    discover([str(path) for path in outputs.write(output, "demo", [("demo.png", picture)])], output)


def discover(
    photos: Photos,
    output: Output = DEFAULT_OUTPUT,
    each: Annotated[
        bool, Option("--each", help="Treat each file alone, and print a JSON line for it.")
    ] = False,
    region: Region = None,
    ignore: Ignore = None,
    strictness: Strictness = 0.5,
    mirrored: Mirrored = None,
    colour: Colour = None,
    deep: Deep = False,
    models: Models = None,
    preset: Annotated[
        Literal["default", "paper"], Option(help="paper sets the published parameters.")
    ] = "default",
    scheduler: Scheduler = None,
    seed: Seed = 0,
    threads: Threads = None,
    as_json: AsJson = False,
    timings: Timings = False,
    explain: Annotated[
        bool, Option("--explain", help="Show the best candidates that lost, and why.")
    ] = False,
) -> None:
    """Find every set of identical objects, within the photos and across them."""
    from . import terminal

    with terminal.stages(timings, threads) as progress:
        from ..base import clusters, outputs
        from ..discovery import discovering
        from ..formats import saving
        from ..results import rerun

        outputs.check(output, [] if each else [saving.RESULT, saving.REPORT], photos)
        options: dict[str, Any] = {
            "region": _areas(region),
            "ignore": _areas(ignore),
            "strictness": strictness,
            "mirrored": mirrored,
            "colour": colour,
            "preset": _preset(preset, deep, models),
            "seed": seed,
            "threads": threads,
        }
        with clusters.joined(scheduler) as executor:
            options |= {"executor": executor, "progress": progress}
            if each:
                return _each(photos, output, options, explain)
            found = discovering.discover(photos, cache=output / ".cache", **options)
        progress("write")
        found = rerun.save_over(found, output)
    _show(found, output, as_json, explain)


def find(
    photos: Photos,
    objects: Annotated[
        list[str] | None,
        Option(
            "--object",
            metavar="NAME=VIEW",
            help="A view: PATH, PATH@X,Y,W,H, PATH@X,Y or PATH@MASK. Repeat it for more.",
        ),
    ] = None,
    catalogue: Annotated[
        Path | None, Option(metavar="RESULT", help="Find the sets of a saved result.")
    ] = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="DIR", help="By default out, or counted with --catalogue."),
    ] = None,
    region: Region = None,
    ignore: Ignore = None,
    strictness: Strictness = 0.5,
    mirrored: Mirrored = None,
    colour: Colour = None,
    deep: Deep = False,
    models: Models = None,
    seed: Seed = 0,
    threads: Threads = None,
    as_json: AsJson = False,
    timings: Timings = False,
) -> None:
    """Find every copy of objects that you name, or of the sets in a catalogue."""
    from . import terminal

    with terminal.stages(timings, threads) as progress:
        from ..base import outputs, places
        from ..discovery import finding
        from ..formats import saving
        from ..results import loading, rerun

        if (objects and catalogue) or not (objects or catalogue):
            raise InputError("give either --object NAME=VIEW or --catalogue RESULT")
        output = output or (DEFAULT_OUTPUT if catalogue is None else Path("counted"))
        if catalogue and places.real(catalogue) in (places.real(output), places.real(output / saving.RESULT)):
            raise InputError(f"{output} is the catalogue; choose another folder with -o")
        outputs.check(output, [saving.RESULT, saving.REPORT], photos)
        views = _views(objects or [])
        options: dict[str, Any] = {
            "strictness": strictness,
            "mirrored": mirrored,
            "colour": colour,
            "preset": _preset("views", deep, models),
            "seed": seed,
        }
        found = finding.find(
            views if catalogue is None else loading.load_batch(catalogue),
            photos,
            region=_areas(region),
            ignore=_areas(ignore),
            threads=threads,
            progress=progress,
            **options,
        )
        progress("write")
        inputs = [getattr(view, "image", view) for own in views.values() for view in own]
        found = rerun.save_over(found, output, inputs)
    _show(found, output, as_json)


def _each(photos: list[str], output: Path, options: dict[str, Any], explain: bool) -> None:
    from ..discovery.batches import discover_each
    from . import terminal

    failures = []
    for outcome in discover_each(photos, output=output, **options):
        if outcome.found is None:
            failures.append(outcome.error)
            terminal.print_json({"path": outcome.path, "error": str(outcome.error)})
        else:
            terminal.print_json(
                {
                    "path": outcome.path,
                    "result": str(outcome.folder),
                    **terminal.summary(outcome.found, explain),
                }
            )
    for error in failures:
        terminal.complain(error)
    if failures:
        raise Exit(2)


def _show(found: Discovery, output: Path, as_json: bool, explain: bool = False) -> None:
    from ..formats.saving import REPORT
    from . import terminal

    if as_json:
        terminal.print_json(terminal.summary(found, explain))
    else:
        terminal.print_sets(found)
        if explain:
            terminal.print_rejected(found)
    terminal.say(f"Open {output / REPORT} to see the result.")


def _preset(name: str, deep: bool, models: tuple[str, str] | None) -> Parameters:
    from ..discovery.parameters import PRESETS

    if models is None:
        return replace(PRESETS[name], deep=deep)
    return replace(PRESETS[name], deep=True, mask_model=models[0], feature_model=models[1])


def _area(text: str) -> Area:
    if re.fullmatch(rf"{_NUMBERS}(?:\+{_NUMBERS})+", text):
        return [_area(box) for box in text.split("+")]
    if not re.fullmatch(_NUMBERS, text):
        return text
    try:
        x, y, width, height = map(float, text.split(","))
    except ValueError:
        raise InputError(f"{text} is not a box X,Y,W,H") from None
    return x, y, width, height


def _areas(texts: list[str] | None) -> Areas:
    if not texts:
        return None
    return [_area(text) for text in texts]


def _views(objects: list[str]) -> dict[str, list[View | str]]:
    views: dict[str, list[View | str]] = {}
    for name, _, view in (entry.partition("=") for entry in objects):
        if not name or not view:
            raise InputError("--object takes NAME=VIEW, such as cola=front.jpg")
        views.setdefault(name, []).append(_view(view))
    return views


def _view(text: str) -> View | str:
    from ..discovery.finding import View

    path, mark, area = text.rpartition("@")
    if not mark or os.path.exists(text):  # noqa: PTH110
        return text
    point = re.fullmatch(r"(-?\d+\.?\d*),\s*(-?\d+\.?\d*)", area)
    return View(path, (float(point[1]), float(point[2])) if point else _area(area))
