"""Things, from the built-in detector.

It knows objects of about 8 to 160 px, so it sees a picture at several sizes, each half the last. A size is
the side of a square of that area.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from ..base.arrays import Floats
from ..base.opencv import cv2
from ..copies.instance import Box
from ..pictures import canvas
from ..pictures.pages import Loaded
from . import weights

#: The detector takes sides that are multiples of this many pixels.
SIDE_STEP = 32
#: The first size, in pixels, as most photos show their objects well at it; and the smallest.
USUAL_SIZE, SMALLEST_SIZE = 560, 56
#: A picture is enlarged at most, and first reduced at most, by these factors.
MAX_ZOOM, MIN_ZOOM = 2, 1 / 3
#: The greatest size, in pixels, which bounds memory.
LARGEST_SIZE = 3200
#: The size is doubled while so many likely things are under so many of the detector's pixels across.
MANY, SMALL = 8, 16
LIKELY_QUALITY = 0.35
#: The detector sees this share of a region's sides beyond it, as it needs an object's surroundings.
MARGIN = 0.25
#: The sizes, in pixels, at which it sees an example with those surroundings.
VIEW_SIZES = (160, 80)
#: A thing stands for a boxed example from this IoU of their boxes. Below it, the whole box comes first.
FITTING_IOU = 0.45
#: Nodes across the grid that holds an example's own mask.
VIEW_NODES = 192


def detect(loaded: Loaded, pyramid: _core.Pyramid, workers: _core.Workers) -> _core.Things:
    """Each object once, the best first."""
    window = _window(loaded)
    side = math.sqrt(math.prod(window[2:]))
    size = min(max(min(USUAL_SIZE, MAX_ZOOM * side), MIN_ZOOM * side), LARGEST_SIZE)
    halvings = max(int(math.log2(size / SMALLEST_SIZE)), 0)
    levels = [
        _at_size(loaded, window, size / 2**level, pyramid, workers) for level in range(halvings, -1, -1)
    ]
    # A picture that shows next to nothing may hold only things too small to see.
    likely = sum(np.count_nonzero(level.qualities() >= LIKELY_QUALITY) for level in levels[-2:])
    goes_finer = (2 * likely < MANY and size < side) or _has_many_under(levels[-1], SMALL * side / size)
    while goes_finer and 2 * size <= min(MAX_ZOOM * side, LARGEST_SIZE):
        size *= 2
        levels.append(_at_size(loaded, window, size, pyramid, workers))
        goes_finer = _has_many_under(levels[-1], SMALL * side / size)
    return _core.Things.merged(workers, [*levels, _core.Things.figures(workers, pyramid)])


def of_view(loaded: Loaded, is_boxed: bool, pyramid: _core.Pyramid, workers: _core.Workers) -> _core.Things:
    """An example's cut-outs, the likelier first: all that is visible and, in a box, the thing there."""
    mask = (
        np.ones(loaded.pixels.shape[:2], np.uint8)
        if loaded.visible is None
        else loaded.visible.view(np.uint8)
    )
    x, y, width, height = cv2.boundingRect(mask)
    if not width:
        return _core.Things.covering(pyramid, [])
    extent = [x, y, x + width, y + height]
    cover = canvas.fitted(255 * mask[y : y + height, x : x + width], VIEW_NODES)[0].astype(np.float32) / 255
    whole = _core.Things.covering(pyramid, [(cover, extent, 0)])
    if not is_boxed:
        return whole
    levels = [_at_size(loaded, _window(loaded), size, pyramid, workers) for size in VIEW_SIZES]
    things = _core.Things.merged(workers, [*levels, _core.Things.figures(workers, pyramid)])
    ious = _ious(things.extents(), extent)
    best = np.argsort(-things.qualities() * ious**2)[:1].tolist()
    return things.only(best) + whole if (ious[best] >= FITTING_IOU).any() else whole + things.only(best)


def box_at(point: ArrayLike, things: _core.Things) -> Box | None:
    """That of the best of the likely `things` whose box holds the point."""
    extents = things.extents()
    corner = np.add(point, 0.5)
    holds = ((extents[:, :2] <= corner) & (corner <= extents[:, 2:])).all(axis=1)
    for left, top, right, bottom in (
        extents[holds & (things.qualities() >= LIKELY_QUALITY)].round().astype(int).tolist()
    ):
        return left, top, right - left, bottom - top
    return None


def _window(loaded: Loaded) -> Box:
    """The part of the picture that the detector sees."""
    height, width = loaded.pixels.shape[:2]
    if loaded.visible is None or not loaded.visible.any():
        return 0, 0, width, height
    corner, sides = np.reshape(cv2.boundingRect(loaded.visible.view(np.uint8)), (2, 2))
    left, top = (corner - MARGIN * sides).clip(0).astype(int).tolist()
    right, bottom = (corner + (1 + MARGIN) * sides).clip(None, (width, height)).astype(int).tolist()
    return left, top, right - left, bottom - top


def _at_size(
    loaded: Loaded, window: Box, size: float, pyramid: _core.Pyramid, workers: _core.Workers
) -> _core.Things:
    workers.check()
    x, y, width, height = window
    sides = [
        SIDE_STEP * max(round(side * size / math.sqrt(width * height) / SIDE_STEP), 1)
        for side in (width, height)
    ]
    pixels = canvas.resized(loaded.pixels[y : y + height, x : x + width], sides)
    maps = weights.run("detector", pixels=pixels[None])[0]
    return _core.Things.detected(workers, pyramid, maps, [x, y, x + width, y + height])


def _has_many_under(things: _core.Things, size: float) -> bool:
    """Whether most of the likely ones are under `size` pixels, and those are many."""
    extents = things.extents()[things.qualities() >= LIKELY_QUALITY]
    small = np.count_nonzero((extents[:, 2:] - extents[:, :2]).prod(axis=1) < size**2)
    return bool(small >= max(MANY, len(extents) / 2))


def _ious(extents: Floats, other: list[int]) -> Floats:
    common = (
        (np.minimum(extents[:, 2:], other[2:]) - np.maximum(extents[:, :2], other[:2])).clip(0).prod(axis=1)
    )
    areas = (extents[:, 2:] - extents[:, :2]).prod(axis=1) + (other[2] - other[0]) * (other[3] - other[1])
    return np.asarray(common / (areas - common), np.float32)
