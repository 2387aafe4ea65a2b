"""The commands on a saved result: label, review, export and eval."""

import math
import threading
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from ..base.errors import InputError
from .options import AsJson, Folder, MovedPhotos, Result, inside


def label(
    result: Result,
    labels: Annotated[list[Path], Argument(help="LabelMe files that annotate one copy of each object.")],
    output: Folder = None,
    photos: MovedPhotos = None,
) -> None:
    """Spread one copy's LabelMe shapes to every copy in every photo."""
    from ..base import manifest, outputs
    from ..discovery import labelling
    from ..formats import labelme, saving
    from ..results import loading
    from . import terminal

    found = loading.load(result, images=photos)
    folder = output or inside(result, "labelled")
    labelled = labelling.label(found, [labelme.read(path) for path in dict.fromkeys(labels)])
    earlier = [folder / name for name, entry in manifest.read(folder).items() if entry.job == "label"]
    labelled = labelling.with_earlier(labelled, [labelme.read(path) for path in earlier if path.exists()])
    files = labelme.files(labelled.found.pictures, labelled.shapes, folder, labelled.flags)
    outputs.write(folder, "label", files, [*labels, *(each.source for each in found.pictures)])
    if labelled.found is not found:
        saving.save(labelled.found, inside(result))
    for name in labelled.strays:
        terminal.say(f"The shape {name!r} lies on no copy, and is kept only where it was drawn.")
    terminal.say(f"Wrote {sum(map(len, labelled.shapes))} shapes to {folder}.")


def review(
    result: Result,
    photos: MovedPhotos = None,
    port: Annotated[int, Option(min=0, max=65535, help="By default, any that is free.")] = 0,
    browser: Annotated[bool, Option(help="Whether to open the page.")] = True,
) -> None:
    """Name and correct the sets in a browser."""
    import webbrowser

    from ..review import server
    from ..review.session import Session
    from . import terminal

    def announce(address: str) -> None:
        print(address, flush=True)
        terminal.say("Open that address. Each edit is saved at once; Ctrl-C ends the review.")
        if browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    server.serve(Session(inside(result), photos), port, announce)


def export(
    result: Result,
    format: Annotated[
        Literal[
            "coco", "yolo", "yolo-seg", "yolo-obb", "labelme", "csv", "counts", "labels", "cutouts", "flo"
        ],
        Option("--format", "-f"),
    ],
    output: Folder = None,
    pair: Annotated[
        tuple[int, int, int], Option(metavar="SET FROM TO", help="For flo: two copies of a set.")
    ] = (1, 1, 2),
    photos: MovedPhotos = None,
) -> None:
    """Write a result, or a whole --each batch, in another tool's format."""
    from ..formats import exports, saving
    from ..results import loading
    from . import terminal

    found = loading.load_batch(result, images=photos)
    folder = output or inside(result, format)
    if format == "flo":
        number, source, target = pair
        if (
            min(pair) < 1
            or number > len(found.networks)
            or max(source, target) > len(found.networks[number - 1].instances)
        ):
            raise InputError(f"the result has no set {number} with copies {source} and {target}")
        name = f"set{number}-copy{source}-to-copy{target}.flo"
        written = saving.write_about(
            found,
            folder,
            name,
            [(name, exports.to_flo(found.networks[number - 1].flow(source - 1, target - 1)))],
        )
    else:
        written = found.export(format, folder)
    terminal.say(f"Wrote {written[0]}." if len(written) == 1 else f"Wrote {len(written)} files to {folder}.")


def evaluate(
    result: Result,
    truth: Annotated[
        Path, Argument(help="A COCO file in which each category is a set of identical objects.")
    ],
    as_json: AsJson = False,
) -> None:
    """Score a result against COCO truth."""
    from ..results import evaluation, loading
    from . import terminal

    scores = asdict(evaluation.evaluate(loading.load(result), truth))
    if as_json:
        terminal.print_json({name: None if math.isnan(value) else value for name, value in scores.items()})
    else:
        terminal.print_table(list(scores), [list(scores.values())])
