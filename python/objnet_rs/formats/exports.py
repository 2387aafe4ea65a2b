"""A result in the formats of other tools."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ..base import checks, outputs
from ..base.errors import ObjnetError, OutputError
from ..copies import outlines
from ..pictures import canvas
from . import coco, datasets, drawing, labelme, saving, tables
from .readable import Readable

Format = Literal["coco", "yolo", "yolo-seg", "yolo-obb", "labelme", "csv", "counts", "labels", "cutouts"]

#: What `.flo` readers take for "unknown".
UNKNOWN_FLOW = 1e10


def export(found: Readable, format: Format, folder: str | os.PathLike[str]) -> list[Path]:
    """Writes `found` into `folder`, and returns the files."""
    files = _WRITERS[checks.choice("format", format, _WRITERS)](found, checks.path("folder", folder))
    # All kinds of YOLO are one job, so that a folder never mixes boxes and polygons.
    return saving.write_about(found, folder, format.partition("-")[0], files)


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
    boxes = np.array([each.box for *_, each in members], np.float32).reshape(-1, 4)
    names = found.names
    classes = coco.classes(found)[1]
    return supervision.Detections(
        xyxy=np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]]),
        mask=np.array([each.mask for *_, each in members]) if members else None,
        confidence=np.array([each.score for *_, each in members], np.float32),
        class_id=np.array([classes[number] for number, *_ in members], int),
        data={"class_name": np.array([names[number] for number, *_ in members], str)},
    )


def _labelme(found: Readable, folder: Path) -> outputs.Files:
    names = found.names
    shapes = [
        [
            labelme.shape(names[number], "polygon", ring, group)
            for group, (number, _, instance) in enumerate(found.instances_in(image), 1)
            for ring in outlines.pieces(instance)
        ]
        for image in range(len(found.pictures))
    ]
    return labelme.files(found.pictures, shapes, folder)


def _labels(found: Readable, _folder: Path) -> outputs.Files:
    for image, stem in enumerate(drawing.stems(found.pictures)):
        labels = np.zeros(found.pictures[image].size[::-1], np.uint16)
        members = found.instances_in(image)
        if len(members) > np.iinfo(labels.dtype).max:
            raise OutputError(f"a 16-bit PNG cannot number the {len(members)} instances of {stem}")
        for label, (_, _, instance) in enumerate(members, 1):
            x, y, width, height = instance.box
            labels[y : y + height, x : x + width][instance.crop] = label
        yield f"{stem}.labels.png", canvas.encode(labels, ".png")


def _cutouts(found: Readable, _folder: Path) -> outputs.Files:
    for image, picture in enumerate(found.pictures):
        members = found.instances_in(image)
        if not members:
            continue
        pixels = picture.read()
        for number, copy, instance in members:
            x, y, width, height = instance.box
            opaque = np.dstack(
                [pixels[y : y + height, x : x + width], np.full((height, width), 255, np.uint8)]
            )
            yield (
                f"set{number + 1}-copy{copy + 1}.png",
                canvas.encode(opaque * instance.crop[..., None], ".png"),
            )


_WRITERS: dict[str, Callable[[Readable, Path], outputs.Files]] = {
    "coco": datasets.coco_set,
    "yolo": partial(datasets.yolo_set, datasets.centre_and_size),
    "yolo-seg": partial(datasets.yolo_set, datasets.ring),
    "yolo-obb": partial(datasets.yolo_set, datasets.turned_box),
    "labelme": _labelme,
    "csv": tables.instances,
    "counts": tables.counts,
    "labels": _labels,
    "cutouts": _cutouts,
}
