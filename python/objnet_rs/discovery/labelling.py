"""Labelling one copy in LabelMe, and getting the rest."""

import base64
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from ..base import places
from ..base.arrays import Doubles, Pixels
from ..base.errors import InputError, PictureError
from ..base.opencv import cv2
from ..copies import overlaps, transfer
from ..copies.instance import Box, Instance
from ..formats import labelme
from ..formats.labelme import Shape
from ..pictures import canvas
from ..pictures.pages import Page
from ..results.discovery import Discovery
from ..results.network import Network
from .finding import View, find

#: A shape belongs to the copy that holds most of it, if that is this share; a loose box holds little.
MIN_OVERLAP = 0.25
#: LabelMe compresses the photo that it embeds. At this many pixels across, that changes no level by more
#: than this many standard deviations.
THUMBNAIL_SIDE = 48
MAX_CHANGE = 0.4
#: A shape marks a whole copy if their boxes share this much of their union; less, if it holds the copy to
#: within so many pixels.
MIN_TIGHT_BOX = 0.6
MIN_LOOSE_BOX = 0.12
SLACK = 3
_AREAS = ("rectangle", "polygon", "circle", "mask")

Document = dict[str, Any]


class Labelled(NamedTuple):
    """What labelling gives."""

    #: With its sets named, and the objects that were searched for.
    found: Discovery
    #: For each picture.
    shapes: list[list[Shape]]
    flags: dict[int, Any]
    #: The labels of the shapes that lie on no copy, and stay as they were.
    strays: list[str]


def label(found: Discovery, documents: Sequence[Document]) -> Labelled:
    """Names the sets whose copies are labelled whole, searches for labelled objects that are in none, and
    spreads every shape to the other copies of the one that it lies on."""
    drawn = [(_picture_of(found, document), each) for document in documents for each in document["shapes"]]
    for image, each in drawn:
        found = _with_its_object(found, image, each)
    shapes: list[list[Shape]] = [[] for _ in found.pictures]
    hosted: list[tuple[Shape, tuple[int, int]]] = []
    for image, each in drawn:
        host = _host(found, image, each)
        if host is not None:
            hosted.append((each, host))
        else:
            shapes[image].append(each)
    strays = [each for own in shapes for each in own]
    taken = [each.get("group_id") for each in strays]
    first = 1 + max((group for group in taken if isinstance(group, int)), default=0)
    groups = {
        each: first + k
        for image in range(len(shapes))
        for k, (*_, each) in enumerate(found.instances_in(image))
    }
    for target, each in _on_every_copy(found, hosted):
        shapes[target.image].append({**each, "group_id": groups[target]})
    flags = {_picture_of(found, document): document["flags"] for document in documents}
    return Labelled(found, shapes, flags, [each["label"] for each in strays])


def with_earlier(labelled: Labelled, earlier: Sequence[Document]) -> Labelled:
    """With the shapes of an earlier command, but for those that are drawn again in the same place."""
    shapes = [list(own) for own in labelled.shapes]
    flags = dict(labelled.flags)
    for document in earlier:
        with suppress(InputError):  # It is of a photo that the result no longer has.
            image = _picture_of(labelled.found, document)
            new = labelled.shapes[image]
            is_same = (
                overlaps.ious([_box(each) for each in document["shapes"]], [_box(each) for each in new])
                >= overlaps.SAME_PLACE
            )
            old = [
                each
                for each, row in zip(document["shapes"], is_same, strict=True)
                if all(new[k]["label"] != each["label"] for k in np.flatnonzero(row))
            ]
            shapes[image] = old + new
            flags[image] = document["flags"] | flags.get(image, {})
    return labelled._replace(shapes=shapes, flags=flags)


def _with_its_object(found: Discovery, image: int, each: Shape) -> Discovery:
    """`found`, in which the object that a shape marks has the shape's name."""
    if not each["label"].strip():
        return found
    host = _host(found, image, each)
    if host is not None:
        number, copy = host
        network = found.networks[number]
        names_it = _marks_whole(each, network.instances[copy]) or (
            each["shape_type"] == "point" and not network.name
        )
        return found.rename(number, each["label"]) if names_it and network.name != each["label"] else found
    if each["shape_type"] not in _AREAS:
        return found
    try:
        sought = find({each["label"]: View(found.pictures[image], _box(each))}, found.pictures)
    except PictureError:
        raise
    except InputError:  # The shape holds no pixel.
        return found
    return found.add(sought) if sum(len(network.instances) for network in sought.networks) > 1 else found


def _box(each: Shape) -> Box:
    outline = labelme.outline(each) + 0.5
    x, y, width, height = (
        np.rint([*outline.min(axis=0), *np.ptp(outline, axis=0).clip(1)]).astype(int).tolist()
    )
    return x, y, width, height


def _marks_whole(each: Shape, instance: Instance) -> bool:
    """Whether a shape marks the whole copy, and not a part of it."""
    x, y, width, height = _box(each)
    left, top, columns, rows = instance.box
    holds_it = (
        x - SLACK <= left
        and y - SLACK <= top
        and left + columns <= x + width + SLACK
        and top + rows <= y + height + SLACK
    )
    least = MIN_LOOSE_BOX if holds_it else MIN_TIGHT_BOX
    return each["shape_type"] in _AREAS and bool(overlaps.ious([_box(each)], [instance.box])[0, 0] >= least)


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
            if copy == source:
                yield target, each
            elif spreads and ((number, copy), each["label"]) not in drawn:
                carried = _carried(each, found.networks[number], source, copy)
                if carried is not None:
                    yield target, carried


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
    """The network and copy that a shape marks whole, or else that holds most of it."""
    members = found.instances_in(image)
    outline = labelme.outline(each)
    fits = overlaps.ious([_box(each)], [instance.box for *_, instance in members])[0]
    if members and _marks_whole(each, members[fits.argmax()][2]):
        return members[int(fits.argmax())][:2]
    shares = [(transfer.overlap(instance, outline), number, copy) for number, copy, instance in members]
    return max(shares)[1:] if shares and max(shares)[0] >= MIN_OVERLAP else None


def _carried(each: Shape, network: Network, source: int, target: int) -> Shape | None:
    """The shape on `target`; None if it falls outside the picture."""
    kind = each["shape_type"]
    size = np.array(network.instances[target].picture.size)
    if (
        kind == "rectangle"
        and _marks_whole(each, network.instances[source])
        and network.instances[source].basis != "user"
    ):
        x, y, width, height = network.instances[target].box
        return {**each, "points": [[x, y], [x + width, y + height]]}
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
