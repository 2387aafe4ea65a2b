"""The command that inspects a result: compare."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

from .options import AsJson, Folder, MovedPhotos, Result, inside

if TYPE_CHECKING:
    from ..discovery.inspection import Inspection
    from ..results.discovery import Discovery


def compare(
    result: Result,
    output: Folder = None,
    expect: Annotated[
        int | None, Option(min=0, metavar="N", help="The copies in each photo's largest set.")
    ] = None,
    good: Annotated[str | None, Option(metavar="PHOTO", help="A sample that is right.")] = None,
    photos: MovedPhotos = None,
    as_json: AsJson = False,
) -> None:
    """Say whether each photo is right: what is missing, foreign or different.

    With --expect or --good, a failure exits with 1.
    """
    from ..discovery import inspection
    from ..formats import saving
    from ..results import loading
    from . import terminal

    found = loading.load_batch(result, images=photos)
    folder = output or inside(result, "compared")
    outcome = inspection.inspect(found, expect, good)
    saving.write_about(found, folder, "compare", _files(found, outcome), [good])
    rows = _rows(found, outcome)
    if as_json:
        terminal.print_json(rows)
    else:
        _print(found, outcome, rows)
    if good is None and any(len(each.copies) == 2 for each in outcome.compared):
        terminal.say("A set of two shows where they differ, but not which is the odd one.")
    terminal.say(f"{folder} has verdict.json, and a picture for each photo and each set.")
    if any(outcome.faults) and (expect is not None or good is not None):
        raise Exit(1)


def _files(found: Discovery, outcome: Inspection) -> Iterator[tuple[str, bytes]]:
    from ..discovery import inspection
    from ..formats import coco, drawing
    from ..pictures import canvas

    frames: Counter[int] = Counter()
    for number, _, comparison in outcome.compared:
        frames[number] += 1
        frame = f"-view{frames[number]}" if frames[number] > 1 else ""
        yield f"set{number + 1}{frame}.jpg", canvas.encode(comparison.draw(), ".jpg")
    for image, stem in enumerate(drawing.stems(found.pictures)):
        yield f"{stem}.verdict.jpg", canvas.encode(inspection.draw(found, outcome, image), ".jpg")
    verdicts = [
        {
            "file": file,
            "page": found.pictures[k].page,
            "verdict": outcome.verdict(k),
            "faults": [each._asdict() for each in outcome.faults[k]],
        }
        for k, file in enumerate(coco.file_names(found.pictures))
    ]
    yield "verdict.json", json.dumps(verdicts, indent=1).encode()


def _rows(found: Discovery, outcome: Inspection) -> list[dict[str, Any]]:
    """A row for each copy; in each set, the most different first."""
    rows = []
    names = found.names
    for number, copies, comparison in outcome.compared:
        for k in comparison.ranking:
            instance = found.networks[number].instances[copies[k]]
            x, y = comparison.peaks[k].round().astype(int).tolist()
            rows.append(
                {
                    "set": names[number],
                    "copy": copies[k] + 1,
                    "file": instance.picture.path,
                    "x": x,
                    "y": y,
                    "score": round(float(comparison.scores[k]), 2),
                    "verdict": outcome.verdict(instance.image),
                }
            )
    return rows


def _print(found: Discovery, outcome: Inspection, rows: list[dict[str, Any]]) -> None:
    from . import terminal

    if rows:
        ranked = [list(row.values())[:-1] for row in sorted(rows, key=lambda row: -row["score"])]
        terminal.print_table(["Set", "Copy", "File", "x", "y", "Difference"], ranked)
    lines = []
    for image, picture in enumerate(found.pictures):
        faults = Counter(each.kind if each.box else f"count of {each.note}" for each in outcome.faults[image])
        lines.append(
            (
                picture.path,
                outcome.verdict(image),
                ", ".join(f"{count} {kind}" for kind, count in faults.items()),
            )
        )
    terminal.print_table(["File", "Verdict", "Faults"], sorted(lines, key=lambda line: line[1]))
