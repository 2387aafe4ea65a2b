"""Spreading the LabelMe shapes of one copy to every copy."""

import base64
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from ..base import places
from ..base.arrays import Doubles, Pixels
from ..base.errors import InputError
from ..base.opencv import cv2
from ..copies import transfer
from ..copies.instance import Instance
from ..formats import labelme
from ..formats.labelme import Shape
from ..pictures import canvas
from ..pictures.pages import Page
from .discovery import Discovery
from .network import Network

#: A shape belongs to the copy that holds most of it, if that is this share; a loose box holds little.
MIN_OVERLAP = 0.25
#: LabelMe compresses the photo that it embeds. At this many pixels across, that changes no level by more
#: than this many standard deviations.
THUMBNAIL_SIDE = 48
MAX_CHANGE = 0.4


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
    numbers = count(
        1 + max((group for each in strays if isinstance(group := each.get("group_id"), int)), default=0)
    )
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
            if (
                carried := each
                if copy == source
                else is_wanted and _carried(each, found.networks[number], source, copy)
            ):
                yield target, carried


def flags(found: Discovery, documents: Sequence[dict[str, Any]]) -> dict[int, object]:
    """The flags of each annotated picture, which belong to it alone."""
    return {_picture_of(found, document): document["flags"] for document in documents}


def _picture_of(found: Discovery, document: dict[str, Any]) -> int:
    """Cameras reuse names, so the picture that was labelled is compared wherever it can be seen."""
    path = document["imagePath"]
    files = {k: Path(each.source) for k, each in enumerate(found.pictures) if isinstance(each.source, str)}
    same = [k for k, file in files.items() if places.real(file) == places.real(path)][:1]
    named = same or [k for k, file in files.items() if file.name == path.name]
    shown = document["imageData"] or (path if not same and os.path.isfile(path) else None)  # noqa: PTH113
    if named and shown is not None:
        labelled = Page(shown).read().pixels
        named = [k for k in named if _look_alike(found.pictures[k].read(), labelled)][:1]
        if not named:
            raise InputError(f"the labels were drawn on another photo than the result's {path.name}")
    if len(named) != 1:
        raise InputError(f"the labels are for {path.name}, and {len(named)} of the photos have that name")
    size = found.pictures[named[0]].size
    if any(given not in (0, side) for given, side in zip(document["size"], size, strict=True)):
        raise InputError(
            f"the labels were drawn on {path.name} at another size than {size[0]} x {size[1]} px"
        )
    return named[0]


def _look_alike(a: Pixels, b: Pixels) -> bool:
    def thumbnail(pixels: Pixels) -> Doubles:
        grey = cv2.resize(pixels, (THUMBNAIL_SIDE,) * 2, interpolation=cv2.INTER_AREA).mean(axis=2)
        return np.asarray((grey - grey.mean()) / (grey.std() + 1))

    return a.shape == b.shape and bool(abs(thumbnail(a) - thumbnail(b)).max() <= MAX_CHANGE)


def _host(found: Discovery, image: int, each: Shape) -> tuple[int, int] | None:
    outline = labelme.outline(each)
    shares = [
        (transfer.overlap(instance, outline), number, copy)
        for number, copy, instance in found.instances_in(image)
    ]
    return max(shares)[1:] if shares and max(shares)[0] >= MIN_OVERLAP else None


def _carried(each: Shape, network: Network, source: int, target: int) -> Shape | None:
    """The shape on `target`; None if it falls outside the picture."""
    kind, size = each["shape_type"], np.array(network.instances[target].picture.size)
    points = network.carry(labelme.outline(each), source, target) + 0.5
    if kind == "mask":
        return _carried_mask(each, network, source, target)
    if np.isnan(points).any() or not ((points >= 0) & (points <= size)).all(axis=1).any():
        return None
    if kind == "rectangle":
        points = np.array([points.min(axis=0), points.max(axis=0)])
    kind = "polygon" if kind == "circle" else kind
    return {**each, "shape_type": kind, "points": points.clip(0, size).round(2).tolist()}


def _carried_mask(each: Shape, network: Network, source: int, target: int) -> Shape | None:
    whole = Image.new("L", network.instances[source].picture.size)
    piece = labelme.decoded(each["mask"]).convert("L")
    whole.paste(piece, (int(each["points"][0][0]), int(each["points"][0][1])))
    carried = network.transfer_mask(np.asarray(whole), source, target).view(np.uint8)
    x, y, width, height = cv2.boundingRect(carried)
    if not width:
        return None
    packed = base64.b64encode(canvas.encode(carried[y : y + height, x : x + width], ".png")).decode()
    return {**each, "points": [[x, y], [x + width - 1, y + height - 1]], "mask": packed}
