"""A result in the formats of other tools."""

import csv
import io
import json
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ..base import checks
from ..base.errors import ObjnetError, OutputError
from ..copies import outlines
from ..copies.instance import Instance
from ..pictures import canvas
from . import coco, drawing, labelme, saving
from .readable import Readable

Format = Literal["coco", "yolo", "yolo-seg", "labelme", "csv", "labels", "cutouts"]
Files = Iterator[tuple[str, bytes]]

#: What `.flo` readers take for "unknown".
UNKNOWN_FLOW = 1e10


def export(found: Readable, format: Format, folder: str | os.PathLike[str]) -> list[Path]:
    """Writes `found` into `folder`, and returns the files."""
    files = _WRITERS[checks.choice("format", format, _WRITERS)](found, checks.path("folder", folder))
    # Both kinds of YOLO are one job, so that a folder never mixes boxes and polygons.
    return saving.write_about(found, folder, format.removesuffix("-seg"), files)


def to_flo(field: NDArray[np.float32]) -> bytes:
    """(H, W, 2) displacements, NaN where unknown, as a Middlebury `.flo` file."""
    size = np.array(field.shape[1::-1], "<i4")
    return b"PIEH" + size.tobytes() + np.nan_to_num(field, nan=UNKNOWN_FLOW).astype("<f4").tobytes()


def to_supervision(found: Readable, image: int) -> Any:
    """The instances in one picture as `supervision.Detections`."""
    try:
        import supervision
    except ImportError:
        raise ObjnetError("this needs the supervision package: pip install supervision") from None
    members = found.instances_in(checks.integer("image", image, 0, len(found.pictures) - 1))
    boxes, names = np.array([each.box for *_, each in members], np.float32).reshape(-1, 4), found.names
    return supervision.Detections(
        xyxy=np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]]),
        mask=np.array([each.mask for *_, each in members]) if members else None,
        confidence=np.array([each.score for *_, each in members], np.float32),
        class_id=np.array([number for number, *_ in members], int),
        data={"class_name": np.array([names[number] for number, *_ in members], str)},
    )


def _coco(found: Readable, _: Path) -> Files:
    yield "coco.json", json.dumps(coco.to_coco(found)).encode()


def _yolo(shape: Callable[[Instance], NDArray[np.float64]]) -> Callable[[Readable, Path], Files]:
    def line(number: int, instance: Instance) -> str:
        values = (shape(instance) / instance.picture.size).clip(0, 1)
        return f"{number} " + " ".join(f"{value:.6f}" for value in values.flat) + "\n"

    def files(found: Readable, _: Path) -> Files:
        for image, stem in enumerate(drawing.stems(found.pictures)):
            yield (
                f"{stem}.txt",
                "".join(line(number, each) for number, _, each in found.instances_in(image)).encode(),
            )
        # JSON is YAML too, and quotes any name safely.
        yield "data.yaml", f"nc: {len(found.networks)}\nnames: {json.dumps(found.names)}\n".encode()

    return files


def _centre_and_size(instance: Instance) -> NDArray[np.float64]:
    x, y, width, height = instance.box
    return np.array([[x + width / 2, y + height / 2], [width, height]])


def _labelme(found: Readable, folder: Path) -> Files:
    names = found.names
    shapes = [
        [
            labelme.shape(names[number], "polygon", ring, group)
            for group, (number, _, instance) in enumerate(found.instances_in(image), 1)
            for ring in outlines.rings(instance)
        ]
        for image in range(len(found.pictures))
    ]
    return labelme.files(found.pictures, shapes, folder)


def _csv(found: Readable, _: Path) -> Files:
    text, names = io.StringIO(), found.names
    table, files = csv.writer(text), coco.file_names(found.pictures)
    table.writerow(
        [
            "file",
            "page",
            "set",
            "name",
            "copy",
            "label",
            "x",
            "y",
            "width",
            "height",
            "area",
            "score",
            "mirrored",
        ]
    )
    for image, picture in enumerate(found.pictures):
        for label, (number, copy, each) in enumerate(found.instances_in(image), 1):
            where = [
                _as_text(files[image]),
                picture.page + 1,
                number + 1,
                _as_text(names[number]),
                copy + 1,
                label,
            ]
            table.writerow([*where, *each.box, each.area, f"{each.score:.3f}", int(each.mirrored)])
    # Without the byte-order mark, Excel garbles names that are not ASCII.
    yield "instances.csv", text.getvalue().encode("utf-8-sig", "backslashreplace")


def _as_text(cell: str) -> str:
    """A leading apostrophe stops a spreadsheet from running the cell as a formula."""
    return f"'{cell}" if cell.lstrip()[:1] in tuple("=+-@") or cell[:1] in ("\t", "\r") else cell


def _labels(found: Readable, _: Path) -> Files:
    for image, stem in enumerate(drawing.stems(found.pictures)):
        labels = np.zeros(found.pictures[image].size[::-1], np.uint16)
        if len(members := found.instances_in(image)) > np.iinfo(labels.dtype).max:
            raise OutputError(f"a 16-bit PNG cannot number the {len(members)} instances of {stem}")
        for label, instance in enumerate((member[2] for member in members), 1):
            x, y, width, height = instance.box
            labels[y : y + height, x : x + width][instance.crop] = label
        yield f"{stem}.labels.png", canvas.encode(labels, ".png")


def _cutouts(found: Readable, _: Path) -> Files:
    for image in (image for image in range(len(found.pictures)) if found.instances_in(image)):
        pixels = found.pictures[image].read()
        for number, copy, instance in found.instances_in(image):
            x, y, width, height = instance.box
            opaque = np.dstack(
                [pixels[y : y + height, x : x + width], np.full((height, width), 255, np.uint8)]
            )
            yield (
                f"set{number + 1}-copy{copy + 1}.png",
                canvas.encode(opaque * instance.crop[..., None], ".png"),
            )


_WRITERS: dict[str, Callable[[Readable, Path], Files]] = {
    "coco": _coco,
    "yolo": _yolo(_centre_and_size),
    "yolo-seg": _yolo(lambda instance: outlines.one_ring(instance) + 0.5),
    "labelme": _labelme,
    "csv": _csv,
    "labels": _labels,
    "cutouts": _cutouts,
}
