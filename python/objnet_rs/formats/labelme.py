"""Reading and writing LabelMe files.

LabelMe's origin is the corner of the top-left pixel, half a pixel from ours.
"""

import base64
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from ..base.arrays import Doubles
from ..base.errors import InputError
from ..copies import transfer
from ..pictures import canvas
from ..pictures.pages import Picture
from . import drawing

Shape = dict[str, Any]

#: The release of LabelMe whose layout is written.
VERSION = "5.5.0"
#: Corners of the polygon that stands for a circle.
CIRCLE_CORNERS = 32


def shape(label: str, kind: str, points: Doubles, group: int) -> Shape:
    """A shape from points in our coordinates."""
    corners = (points + 0.5).round(2).tolist()
    return {"label": label, "points": corners, "group_id": group, "shape_type": kind, "flags": {}}


def files(
    pictures: Sequence[Picture],
    shapes: Sequence[list[Shape]],
    folder: Path,
    flags: Mapping[int, object] | None = None,
) -> Iterator[tuple[str, bytes]]:
    """A file in `folder` for each picture. One that LabelMe could not open by path is embedded."""
    for image, (picture, stem, own) in enumerate(zip(pictures, drawing.stems(pictures), shapes, strict=True)):
        pixels, path = picture.locate()
        path = path if picture.page == 0 else None
        document: dict[str, Any] = {
            "version": VERSION,
            "flags": (flags or {}).get(image, {}),
            "shapes": own,
            "imagePath": os.path.relpath(Path(path).resolve(), folder.resolve()) if path else f"{stem}.png",
            "imageData": None if path else base64.b64encode(canvas.encode(pixels, ".png")).decode(),
            "imageWidth": picture.size[0],
            "imageHeight": picture.size[1],
        }
        yield f"{stem}.json", json.dumps(document, indent=1).encode()


def read(path: Path) -> dict[str, Any]:
    """A LabelMe file, checked, with `imagePath` resolved from its folder."""
    try:
        document = json.loads(path.read_bytes())
        for each in document["shapes"]:
            if not np.isfinite(outline(each)).all() or not isinstance(each["label"], str):
                raise ValueError("a shape is malformed")
        return {**document, "imagePath": path.parent / PureWindowsPath(document["imagePath"]).as_posix()}
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    except (ValueError, TypeError, LookupError, AttributeError) as error:
        raise InputError(f"{path}: not a LabelMe file ({type(error).__name__}: {error})") from None


def outline(each: Shape) -> Doubles:
    points, kind = np.array(each["points"], np.float64).reshape(-1, 2) - 0.5, each.get("shape_type")
    if not len(points):
        raise ValueError("a shape has no point")
    if kind in ("rectangle", "mask"):
        return transfer.outline_of_box(points.min(axis=0), points.max(axis=0))
    if kind == "circle":
        turns = np.exp(2j * np.pi * np.arange(CIRCLE_CORNERS) / CIRCLE_CORNERS)
        return np.asarray(
            points[0] + np.linalg.norm(points[1] - points[0]) * np.column_stack([turns.real, turns.imag])
        )
    return points
