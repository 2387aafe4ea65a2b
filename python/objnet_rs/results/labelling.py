"""Spreading the LabelMe shapes of one copy to every copy."""

import base64
import io
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from ..base.errors import InputError
from ..base.opencv import cv2
from ..copies import transfer
from ..copies.instance import Instance
from ..formats import labelme
from ..formats.labelme import Shape
from ..pictures import canvas
from .discovery import Discovery

#: A shape belongs to the copy that holds most of it, if that is this share; a loose box holds little.
MIN_OVERLAP = 0.25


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
    outline = labelme.outline(each)
    shares = [
        (transfer.overlap(instance, outline), number, copy)
        for number, copy, instance in found.instances_in(image)
    ]
    return max(shares)[1:] if shares and max(shares)[0] >= MIN_OVERLAP else None


def _carried(each: Shape, source: Instance, target: Instance) -> Shape | None:
    """The shape on `target`; None if it falls outside the picture."""
    kind, size = each.get("shape_type") or "polygon", np.array(target.picture.size)
    points = source.carry(labelme.outline(each), target) + 0.5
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
    carried = transfer.carry_mask(source, target, np.asarray(whole)).view(np.uint8)
    x, y, width, height = cv2.boundingRect(carried)
    if not width:
        return None
    packed = base64.b64encode(canvas.encode(carried[y : y + height, x : x + width], ".png")).decode()
    return {**each, "points": [[x, y], [x + width - 1, y + height - 1]], "mask": packed}
