"""Reading and writing LabelMe files.

LabelMe's origin is the corner of the top-left pixel, half a pixel from ours.
"""

import base64
import io
import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
from PIL import Image

from ..base import checks, documents, places
from ..base.arrays import Doubles
from ..copies import transfer
from ..pictures import canvas, decoding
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
        pixels, file = picture.locate()
        path = _way_to(file, folder)
        document: dict[str, Any] = {
            "version": VERSION,
            "flags": (flags or {}).get(image, {}),
            "shapes": own,
            "imagePath": path or f"{stem}.png",
            "imageData": None if path else base64.b64encode(canvas.encode(pixels, ".png")).decode(),
            "imageWidth": picture.size[0],
            "imageHeight": picture.size[1],
        }
        yield f"{stem}.json", json.dumps(document, indent=1).encode()


def _way_to(file: str | None, folder: Path) -> str | None:
    """The path by which LabelMe can open `file` from `folder`, if there is one."""
    if not file or not decoding.is_plain(file):
        return None
    way = places.relative(str(Path(file).absolute()), folder)
    return None if way is None or way.startswith("~/") else way


def read(path: Path) -> dict[str, Any]:
    """A LabelMe file, checked, with `imagePath` resolved from its folder and `imageData` as a picture."""
    with documents.blaming(path, "not a LabelMe file"):
        document = documents.read(path)
        image = PureWindowsPath(document["imagePath"]).as_posix()
        return {
            "shapes": [_checked(each) for each in documents.typed(document["shapes"], list)],
            "flags": documents.typed(document.get("flags") or {}, dict),
            "imagePath": path.parent / checks.path(f"{path}: imagePath", image),
            "imageData": decoded(document["imageData"]) if document.get("imageData") else None,
            "size": tuple(int(float(document.get(side) or 0)) for side in ("imageWidth", "imageHeight")),
        }


def decoded(text: str) -> Image.Image:
    """A picture that LabelMe embedded."""
    with decoding.blaming("the picture in a LabelMe file"):
        return Image.open(io.BytesIO(base64.b64decode(text)), formats=["PNG", "JPEG", "TIFF"]).copy()


def _checked(each: Shape) -> Shape:
    documents.typed(each["label"], str)
    kind = documents.typed(each.get("shape_type") or "polygon", str)
    # These two raise if the shape is malformed.
    if kind == "mask":
        decoded(each["mask"])
    outline(each)
    return {**each, "shape_type": kind, "points": documents.coordinates(each["points"]).tolist()}


def outline(each: Shape) -> Doubles:
    """(N, 2) points along a shape, in our coordinates."""
    points = documents.coordinates(each["points"]) - 0.5
    kind = each.get("shape_type")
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
