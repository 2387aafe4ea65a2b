"""The commands on two photos: match and flow."""

import json
from typing import Annotated, Any

from typer import Argument, Option

from .options import DEFAULT_OUTPUT, AsJson, Colour, Mirrored, Output, Seed, Strictness, Threads, Timings

First = Annotated[str, Argument(metavar="A", help="The first photo.")]
Second = Annotated[str, Argument(metavar="B", help="The second photo.")]


def match(
    a: First,
    b: Second,
    output: Output = DEFAULT_OUTPUT,
    strictness: Strictness = 0.5,
    mirrored: Mirrored = None,
    colour: Colour = None,
    seed: Seed = 0,
    threads: Threads = None,
    as_json: AsJson = False,
    timings: Timings = False,
) -> None:
    """Find the objects that two photos share."""
    from . import terminal

    with terminal.stages(timings, threads) as progress:
        import numpy as np

        from ..base import outputs
        from ..discovery import matching
        from ..pictures import canvas

        names = ["matches.json", "matches.jpg"]
        outputs.check(output, names, [a, b])
        found = matching.match(
            a,
            b,
            strictness=strictness,
            mirrored=mirrored,
            colour=colour,
            seed=seed,
            threads=threads,
            progress=progress,
        )
        progress("write")
        points = {
            name: getattr(found, name).astype(float).round(2).tolist() for name in ("points_a", "points_b")
        }
        document = {**points, "labels": found.labels.tolist()}
        contents = [json.dumps(document).encode(), canvas.encode(found.draw(), ".jpg")]
        written = outputs.write(output, "match", zip(names, contents, strict=True), [a, b])
    if as_json:
        terminal.print_json(document)
    elif len(found.labels):
        terminal.print_table(["Cluster", "Matches"], enumerate(np.bincount(found.labels).tolist()))
    else:
        print("Nothing found: the photos share no object.")
    terminal.say(f"Open {written[1]} to see the result.")


def flow(
    a: First,
    b: Second,
    output: Output = DEFAULT_OUTPUT,
    strategy: Annotated[str, Option(help="nam, phm, lom or alom.")] = "alom",
    method: Annotated[
        str,
        Option(
            help="selective_search, randomized_prim, edge_boxes, mcg, uniform, gaussian or sliding_window."
        ),
    ] = "selective_search",
    descriptor: Annotated[str, Option(help="hog, lbp, spm, rich1, rich2, rich3, convnet or dinov2.")] = "hog",
    model: Annotated[str | None, Option(help="A model's name or folder, for a deep descriptor.")] = None,
    seed: Seed = 0,
    threads: Threads = None,
    timings: Timings = False,
) -> None:
    """Map an object onto a different one of its kind."""
    from . import terminal

    with terminal.stages(timings, threads) as progress:
        from ..base import outputs
        from ..flow.mapping import semantic_flow
        from ..formats import exports
        from ..pictures import canvas

        names = ["flow.flo", "flow.jpg"]
        outputs.check(output, names, [a, b])
        options: dict[str, Any] = {
            "strategy": strategy,
            "method": method,
            "descriptor": descriptor,
            "model": model,
        }
        found = semantic_flow(a, b, seed=seed, threads=threads, progress=progress, **options)
        progress("write")
        contents = [exports.to_flo(found.field), canvas.encode(found.draw(), ".jpg")]
        written = outputs.write(output, "flow", zip(names, contents, strict=True), [a, b])
    terminal.say(f"Wrote {written[0]}. Open {written[1]} to see it.")
