"""Carrying boxes, polygons and masks from one copy to another."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..base import checks
from ..base.arrays import Doubles
from ..base.opencv import cv2
from .instance import Instance

#: Takes (N, 2) points from one copy to another.
Carry = Callable[[ArrayLike], Doubles]

#: Points along each side of a box, so that its image holds a bent side too.
POINTS_PER_SIDE = 16
#: Nodes across a shape at which its overlap with a copy is measured.
PROBES = 24


def overlap(instance: Instance, polygon: NDArray[np.float64]) -> float:
    """The share of a polygon that lies on `instance`; of its corners, if it has no area."""
    low, high = polygon.min(axis=0), polygon.max(axis=0)
    x, y, width, height = instance.box
    if (
        not np.isfinite(polygon).all()
        or (high < (x - 3, y - 3)).any()
        or (low > (x + width + 3, y + height + 3)).any()
    ):
        return 0.0
    if len(polygon) < 3 or (high == low).any():
        return float(instance.contains(polygon).mean())
    step = (high - low) / (PROBES - 1)
    inside = cv2.fillPoly(
        np.zeros((PROBES, PROBES), np.uint8), [np.rint((polygon - low) / step).astype(np.int32)], [1]
    )
    return float(instance.contains(low + np.argwhere(inside)[:, ::-1] * step).mean())


def carry_polygon(source: Instance, carry: Carry, polygon: ArrayLike) -> NDArray[np.float64]:
    """The images of the corners, even of those just off `source`; NaN if the polygon misses it."""
    corners = checks.array("polygon", polygon, (None, 2), np.float64)
    if not len(corners) or not overlap(source, corners):
        return np.full_like(corners, np.nan)
    return carry(corners)


def outline_of_box(low: ArrayLike, high: ArrayLike) -> NDArray[np.float64]:
    """Points round the rectangle between two corners."""
    corners = np.where([[0, 0], [1, 0], [1, 1], [0, 1]], high, low).astype(np.float64)
    sides = np.linspace(corners, np.roll(corners, -1, axis=0), POINTS_PER_SIDE, endpoint=False)
    return sides.swapaxes(0, 1).reshape(-1, 2)


def carry_box(source: Instance, carry: Carry, box: ArrayLike) -> NDArray[np.float64]:
    """Boxes count whole pixels, so their sides lie half a pixel outside the outermost centres."""
    corner, size = checks.array("box", box, (4,), np.float64).reshape(2, 2)
    outline = carry_polygon(source, carry, outline_of_box(corner - 0.5, corner + size - 0.5))
    return np.concatenate([outline.min(axis=0) + 0.5, np.ptp(outline, axis=0)])


def carry_mask(source: Instance, target: Instance, carry_back: Carry, mask: ArrayLike) -> NDArray[np.bool_]:
    """Each pixel of `target` takes the value at its place on `source`."""
    given = checks.array("mask", mask, source.picture.size[::-1], np.bool_)
    pixels = target.pixels()
    places = carry_back(pixels)
    x, y = np.rint(np.nan_to_num(places)).clip(0, np.subtract(source.picture.size, 1)).astype(int).T
    carried = np.zeros(target.picture.size[::-1], bool)
    carried[pixels[:, 1], pixels[:, 0]] = (given[y, x] != 0) & source.contains(places)
    return carried
