"""LabelMe files: writing them, and spreading one copy's shapes to every copy.

LabelMe's origin is the corner of the top-left pixel, half a pixel from ours.
"""

import base64
import io
import json
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from . import drawing, labels
from .errors import InputError
from .opencv import cv2
from .pictures import Picture
from .results import Discovery, Instance

Shape = dict[str, Any]
Points = NDArray[np.float64]

#: The release of LabelMe whose layout is written.
VERSION = "5.5.0"
#: A shape belongs to the copy that holds most of it, if that is this share; a loose box holds little.
MIN_OVERLAP = 0.25
#: Corners of the polygon that stands for a circle.
CIRCLE_CORNERS = 32


def shape(label: str, kind: str, points: Points, group: int) -> Shape:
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
            "imageData": None if path else base64.b64encode(drawing.encode(pixels, ".png")).decode(),
            "imageWidth": picture.size[0],
            "imageHeight": picture.size[1],
        }
        yield f"{stem}.json", json.dumps(document, indent=1).encode()


def read(path: Path) -> dict[str, Any]:
    """A LabelMe file, checked, with `imagePath` resolved from its folder."""
    try:
        document = json.loads(path.read_bytes())
        for each in document["shapes"]:
            if not np.isfinite(_outline(each)).all() or not isinstance(each["label"], str):
                raise ValueError("a shape is malformed")
        return {**document, "imagePath": path.parent / PureWindowsPath(document["imagePath"]).as_posix()}
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    except (ValueError, TypeError, LookupError, AttributeError) as error:
        raise InputError(f"{path}: not a LabelMe file ({type(error).__name__}: {error})") from None


def spread(found: Discovery, documents: Sequence[dict[str, Any]]) -> tuple[list[list[Shape]], list[str]]:
    """The shapes of each picture, and the labels of those that lay on no copy and stay as they were."""
    shapes: list[list[Shape]] = [[] for _ in found.pictures]
    hosted: list[tuple[Shape, tuple[int, int]]] = []
    for document in documents:
        image = _picture_of(found, document)
        for each in document["shapes"]:
            if host := _host(found, image, each):
                hosted.append((each, host))
            else:
                shapes[image].append(each)
    strays = [each for own in shapes for each in own]
    numbers = count(1 + max((each.get("group_id") or 0 for each in strays), default=0))
    groups: dict[Instance, int] = defaultdict(numbers.__next__)
    for target, each in _on_every_copy(found, hosted):
        shapes[target.image].append({**each, "group_id": groups[target]})
    return shapes, [each["label"] for each in strays]


def _on_every_copy(
    found: Discovery, hosted: list[tuple[Shape, tuple[int, int]]]
) -> Iterator[tuple[Instance, Shape]]:
    """A label that the user drew on several copies is kept on each, and spread from the first."""
    drawn = {(host, each["label"]) for each, host in hosted}
    first_host: dict[tuple[int, str], int] = {}
    for each, (number, source) in hosted:
        instances = found.networks[number].instances
        spreads = first_host.setdefault((number, each["label"]), source) == source
        for copy, target in enumerate(instances):
            is_wanted = spreads and ((number, copy), each["label"]) not in drawn
            if carried := each if copy == source else is_wanted and _carried(each, instances[source], target):
                yield target, carried


def flags(found: Discovery, documents: Sequence[dict[str, Any]]) -> dict[int, object]:
    """The flags of each annotated picture, which belong to it alone."""
    return {_picture_of(found, document): document.get("flags") or {} for document in documents}


def _picture_of(found: Discovery, document: dict[str, Any]) -> int:
    path = document["imagePath"]
    places = {k: Path(each.source) for k, each in enumerate(found.pictures) if isinstance(each.source, str)}
    same = [k for k, place in places.items() if place.resolve() == path.resolve()][:1]
    named = same or [k for k, place in places.items() if place.name == path.name]
    if len(named) != 1:
        raise InputError(f"the labels are for {path.name}, and {len(named)} of the photos have that name")
    size = found.pictures[named[0]].size
    if (document.get("imageWidth") or size[0], document.get("imageHeight") or size[1]) != size:
        raise InputError(
            f"the labels were drawn on {path.name} at another size than {size[0]} x {size[1]} px"
        )
    return named[0]


def _host(found: Discovery, image: int, each: Shape) -> tuple[int, int] | None:
    outline = _outline(each)
    shares = [
        (labels.overlap(instance, outline), number, copy)
        for number, copy, instance in found.instances_in(image)
    ]
    return max(shares)[1:] if shares and max(shares)[0] >= MIN_OVERLAP else None


def _outline(each: Shape) -> Points:
    points, kind = np.array(each["points"], np.float64).reshape(-1, 2) - 0.5, each.get("shape_type")
    if not len(points):
        raise ValueError("a shape has no point")
    if kind in ("rectangle", "mask"):
        return labels.outline_of_box(points.min(axis=0), points.max(axis=0))
    if kind == "circle":
        turns = np.exp(2j * np.pi * np.arange(CIRCLE_CORNERS) / CIRCLE_CORNERS)
        return np.asarray(
            points[0] + np.linalg.norm(points[1] - points[0]) * np.column_stack([turns.real, turns.imag])
        )
    return points


def _carried(each: Shape, source: Instance, target: Instance) -> Shape | None:
    """The shape on `target`; None if it falls outside the picture."""
    kind, size = each.get("shape_type") or "polygon", np.array(target.picture.size)
    points = source.carry(_outline(each), target) + 0.5
    if kind == "mask":
        return _carried_mask(each, source, target)
    if not ((points >= 0) & (points <= size)).all(axis=1).any():
        return None
    if kind == "rectangle":
        points = np.array([points.min(axis=0), points.max(axis=0)])
    kind = "polygon" if kind == "circle" else kind
    return {**each, "shape_type": kind, "points": points.clip(0, size).round(2).tolist()}


def _carried_mask(each: Shape, source: Instance, target: Instance) -> Shape | None:
    whole = Image.new("L", source.picture.size)
    try:
        piece = Image.open(io.BytesIO(base64.b64decode(each["mask"])), formats=["PNG"]).convert("L")
    except (OSError, ValueError, TypeError, KeyError):
        raise InputError(f"the mask of the shape {each['label']!r} is damaged") from None
    whole.paste(piece, (int(each["points"][0][0]), int(each["points"][0][1])))
    carried = labels.carry_mask(source, target, np.asarray(whole)).view(np.uint8)
    x, y, width, height = cv2.boundingRect(carried)
    if not width:
        return None
    packed = base64.b64encode(drawing.encode(carried[y : y + height, x : x + width], ".png")).decode()
    return {**each, "points": [[x, y], [x + width - 1, y + height - 1]], "mask": packed}
