"""The commands on a saved result: label, compare, export and eval."""

import math
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from ..base.errors import InputError
from .options import AsJson, MovedPhotos, Result

Folder = Annotated[
    Path | None, Option("--output", "-o", metavar="DIR", help="By default, a folder inside RESULT.")
]


def label(
    result: Result,
    labels: Annotated[list[Path], Argument(help="LabelMe files that annotate one copy of each object.")],
    output: Folder = None,
    photos: MovedPhotos = None,
) -> None:
    """Spread one copy's LabelMe shapes to every copy in every photo."""
    from ..formats import labelme, saving
    from ..results import labelling, loading
    from . import terminal

    found, folder = loading.load(result, images=photos), output or _inside(result, "labelled")
    documents = [labelme.read(path) for path in dict.fromkeys(labels)]
    shapes, strays = labelling.spread(found, documents)
    files = labelme.files(found.pictures, shapes, folder, labelling.flags(found, documents))
    saving.write_about(found, folder, "label", files, labels)
    for name in strays:
        terminal.say(f"The shape {name!r} lies on no copy, and is kept only where it was drawn.")
    terminal.say(f"Wrote {sum(map(len, shapes))} shapes to {folder}.")


def compare(
    result: Result, output: Folder = None, photos: MovedPhotos = None, as_json: AsJson = False
) -> None:
    """Rank the copies of each set by how they differ from the rest."""
    from ..formats import saving
    from ..pictures import canvas
    from ..results import loading
    from . import terminal

    found, folder = loading.load(result, images=photos), output or _inside(result, "compared")
    rows, files = [], []
    for number, (name, network) in enumerate(zip(found.names, found.networks, strict=True), 1):
        comparison = network.compare()
        files.append((f"set{number}.jpg", canvas.encode(comparison.draw(), ".jpg")))
        for copy in comparison.ranking:
            x, y = comparison.peaks[copy].round().astype(int).tolist()
            where = {
                "set": name,
                "copy": copy + 1,
                "file": network.instances[copy].picture.path,
                "x": x,
                "y": y,
            }
            rows.append({**where, "score": round(float(comparison.scores[copy]), 2)})
    saving.write_about(found, folder, "compare", files)
    if as_json:
        terminal.print_json(rows)
    elif rows:
        ranked = sorted((list(row.values()) for row in rows), key=lambda row: -float(str(row[-1])))
        terminal.print_table(["Set", "Copy", "File", "x", "y", "Difference"], ranked)
    if any(len(network.instances) == 2 for network in found.networks):
        terminal.say("A set of two shows where they differ, but not which is the odd one.")
    terminal.say(f"{folder} has a picture for each set." if rows else "The result has no set to compare.")


def export(
    result: Result,
    format: Annotated[
        Literal["coco", "yolo", "yolo-seg", "labelme", "csv", "labels", "cutouts", "flo"],
        Option("--format", "-f"),
    ],
    output: Folder = None,
    pair: Annotated[
        tuple[int, int, int], Option(metavar="SET FROM TO", help="For flo: two copies of a set.")
    ] = (1, 1, 2),
    photos: MovedPhotos = None,
) -> None:
    """Write a result in another tool's format."""
    from ..formats import exports, saving
    from ..results import loading
    from . import terminal

    found, folder = loading.load(result, images=photos), output or _inside(result, format)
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


def _inside(result: Path, name: str) -> Path:
    return (result if result.is_dir() else result.parent) / name
