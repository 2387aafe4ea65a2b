"""Telling when two copies are one object, and bringing a copy into another set's frame."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..base.arrays import Doubles, Floats
from ..base.opencv import cv2
from .gap import Gap
from .instance import Box, Instance

#: Two copies are one object if their boxes share this much of their union.
SAME_PLACE = 0.4
#: Points of a copy through which a map is fitted.
ANCHORS = 200


def ious(a: Sequence[Box], b: Sequence[Box]) -> Doubles:
    """(N, M): the area that each two boxes share, over that of their union."""
    ours, theirs = np.reshape(a, (-1, 1, 4)).astype(float), np.reshape(b, (1, -1, 4)).astype(float)
    far = np.minimum(ours[..., :2] + ours[..., 2:], theirs[..., :2] + theirs[..., 2:])
    shared = (far - np.maximum(ours[..., :2], theirs[..., :2])).clip(0).prod(axis=2)
    return np.asarray(shared / (ours[..., 2:].prod(axis=2) + theirs[..., 2:].prod(axis=2) - shared).clip(1))


def counterparts(ours: Sequence[tuple[int, Box]], theirs: Sequence[tuple[int, Box]]) -> list[int | None]:
    """For each of our (picture, box), the index of the one of theirs that is in the same place."""
    by_image: dict[int, list[int]] = defaultdict(list)
    for number, (image, _) in enumerate(theirs):
        by_image[image].append(number)
    found: list[int | None] = []
    for image, run in groupby(ours, lambda place: place[0]):
        near = by_image[image]
        for row in ious([box for _, box in run], [theirs[k][1] for k in near]):
            found.append(near[row.argmax()] if row.max(initial=0) >= SAME_PLACE else None)
    return found


def places_of(instances: Iterable[Instance | Gap]) -> list[tuple[int, Box]]:
    """Each one's picture and box."""
    return [(each.image, each.box) for each in instances]


def packed(plane: NDArray[Any]) -> Floats:
    """A (3, 3) homography as `Instance.warp`."""
    return np.pad(plane.ravel(), (0, 5)).reshape(-1, 2).astype(np.float32)


def reframed(instance: Instance, twin: Instance, anchor: Instance) -> Instance | None:
    """`instance` in the frame of `anchor`, given that `twin`, of its own frame, is that same object."""
    points = anchor.pixels()[:: math.ceil(anchor.area / ANCHORS)]
    ends = anchor.to_frame(points), twin.carry(points, instance)
    plane = cv2.findHomography(*ends)[0] if len(points) >= 4 and np.isfinite(np.stack(ends)).all() else None
    if plane is None:
        return None
    return replace(
        instance,
        warp=packed(plane),
        view=anchor.view,
        mirrored=instance.mirrored ^ twin.mirrored ^ anchor.mirrored,
    )


def giving_way(instances: Sequence[Instance], known: Sequence[Instance]) -> list[Instance | None]:
    """Each of `instances` less the pixels of the `known` copies; None if that leaves under half of it."""
    by_image: dict[int, list[Instance]] = defaultdict(list)
    for each in known:
        by_image[each.image].append(each)
    left = []
    for image, run in groupby(instances, lambda each: each.image):
        own = list(run)
        near = by_image[image]
        for each, row in zip(own, ious([each.box for each in own], [each.box for each in near]), strict=True):
            left.append(_without(each, [near[k] for k in np.flatnonzero(row)]))
    return left


def _without(instance: Instance, others: Iterable[Instance]) -> Instance | None:
    x, y, width, height = instance.box
    crop = instance.crop.copy()
    for other in others:
        columns, rows = (other.pixels() - (x, y)).T
        inside = (columns >= 0) & (columns < width) & (rows >= 0) & (rows < height)
        crop[rows[inside], columns[inside]] = False
    if 2 * crop.sum() < instance.area:
        return None
    left, top, width, height = cv2.boundingRect(crop.view(np.uint8))
    return replace(
        instance,
        box=(x + left, y + top, width, height),
        crop=crop[top : top + height, left : left + width].copy(),
    )
