"""Choosing where to ask for masks, and keeping the good ones.

Places are asked in waves: first those that the engine proposes, then those whose features recur
elsewhere in the picture. A place that a good mask covers is not asked.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..base.arrays import Doubles, Floats, Pixels, unit_vectors
from ..base.opencv import cv2
from .segmenter import NODES_PER_CELL, Encoded


class Scale(NamedTuple):
    """One size at which a picture is encoded."""

    #: Of a square of that area, in pixels.
    side: int
    #: Cells across the window of each prompt, and the least between the prompts of one wave.
    window: int
    spacing: int
    waves: int


#: Large objects need the whole picture, and small ones fine cells.
COARSE = Scale(side=512, window=48, spacing=4, waves=3)
FINE = Scale(side=1024, window=20, spacing=3, waves=16)
#: A picture of under so many pixels has no detail for the fine scale, and one between serves for both.
MIN_FINE_PIXELS = 300**2
MIDDLE = Scale(side=768, window=48, spacing=4, waves=3)
#: Prompts that are decoded at once.
WAVE = 32
#: The least quality of a mask that is kept, and of one that spares its places from being asked. The model
#: doubts one bottle of a row, as the point may mean its label or the row; like masks will vouch for it.
MIN_QUALITY = 0.3
COVERING_QUALITY = 0.7
#: An object has at least this many nodes and pixels, and at most this share of the picture.
MIN_NODES = 9
MIN_PIXELS = 60
MAX_SHARE = 0.5
#: Its largest piece is this share of its mask, and fills this share of its own hull.
MIN_PIECE = 0.75
MIN_SOLIDITY = 0.6
#: Two masks are one object if their boxes share this much of their union.
SAME_BOX = 0.75
#: Nodes across the grid on which a mask's logits are kept, and steps of a byte for each unit of them.
GRID = 48
LOGIT_STEPS = 8
#: Features recur if a cell more than this many cells away is like theirs.
NEARBY = 3


class Thing(NamedTuple):
    """One mask."""

    #: Left, top, right and bottom of its grid, in pixels from the picture's corner.
    extent: Doubles
    #: (GRID, GRID), positive inside.
    logits: NDArray[np.int8]
    quality: float


def things(pixels: Pixels, places: Floats, model: str) -> list[Thing]:
    """Distinct masks, the best first. The (N, 2) `places`, in pixels, are asked before any other."""
    scales = [COARSE, FINE] if pixels[..., 0].size >= MIN_FINE_PIXELS else [MIDDLE]
    found = [each for scale in scales for each in _ask(Encoded(pixels, scale.side, model), scale, places)]
    boxes = [[*each.extent[:2], *(each.extent[2:] - each.extent[:2])] for each in found]
    return [found[k] for k in cv2.dnn.NMSBoxes(boxes, [each.quality for each in found], 0, SAME_BOX)]


def _ask(encoded: Encoded, scale: Scale, places: Floats) -> Iterator[Thing]:
    urges = _recurrence(encoded.features())
    points = np.dstack(np.meshgrid(*map(np.arange, encoded.cells))) + 0.5
    proposed = ((places + 0.5) / encoded.step / NODES_PER_CELL).clip(0, encoded.cells - 0.5)[::-1]
    x, y = proposed.astype(np.intp).T
    points[y, x] = proposed
    urges[y, x] = np.linspace(2, 3, len(proposed))  # Above any cosine, so these are asked first.
    for _ in range(scale.waves):
        x, y = _wave(urges, scale.spacing).T
        if not len(x):
            return
        answers = encoded.decode(points[y, x], scale.window)
        for column, row, logits, corner, qualities in zip(
            x, y, answers.logits, answers.corners, answers.qualities, strict=True
        ):
            urges[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2] -= 1
            urges[row, column] = -np.inf
            _spare(urges, logits[qualities >= COVERING_QUALITY] > 0, corner // NODES_PER_CELL)
            for own, quality in zip(logits, qualities.tolist(), strict=True):
                if quality >= MIN_QUALITY:
                    thing = _thing(own, corner, quality, encoded)
                    if thing is not None:
                        yield thing


def _recurrence(features: Floats) -> Floats:
    """(rows, columns): the greatest cosine of each cell with every second one that is not nearby."""
    units = unit_vectors(features - features.mean(axis=(0, 1)))
    rows, columns = (
        abs(np.arange(side)[:, None] - np.arange(0, side, 2)) <= NEARBY for side in features.shape[:2]
    )
    cosines = np.tensordot(units, units[::2, ::2], (2, 2))
    cosines[rows[:, None, :, None] & columns[:, None]] = -1
    return np.asarray(cosines.max(axis=(2, 3)), np.float32)


def _wave(urges: Floats, spacing: int) -> NDArray[np.intp]:
    """(N, 2): the most urgent cells that lie apart."""
    left = urges.copy()
    cells: list[tuple[int, int]] = []
    while len(cells) < WAVE and left.max() > -1:
        y, x = divmod(int(left.argmax()), left.shape[1])
        left[max(y - spacing, 0) : y + spacing + 1, max(x - spacing, 0) : x + spacing + 1] = -np.inf
        cells.append((x, y))
    return np.array(cells, np.intp).reshape(-1, 2)


def _spare(urges: Floats, masks: NDArray[np.bool_], corner: NDArray[np.intp]) -> None:
    """Only the smallest mask counts, as a larger one may be a group."""
    if len(masks):
        smallest = masks[masks.sum(axis=(1, 2)).argmin()]
        covered = smallest[NODES_PER_CELL // 2 :: NODES_PER_CELL, NODES_PER_CELL // 2 :: NODES_PER_CELL]
        urges[corner[1] :, corner[0] :][: len(covered), : covered.shape[1]][covered] = -np.inf


def _thing(logits: Floats, corner: NDArray[np.intp], quality: float, encoded: Encoded) -> Thing | None:
    """None unless the mask is one whole, compact object."""
    inside = (logits > 0).view(np.uint8)
    nodes = encoded.cells * NODES_PER_CELL
    rings = cv2.findContours(inside, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    if not rings:
        return None
    ring = max(rings, key=cv2.contourArea)
    filled = cv2.fillPoly(np.zeros_like(inside), [ring], [1])
    area = int(inside[filled > 0].sum())
    box = np.array(cv2.boundingRect(ring)).reshape(2, 2)
    at_window = np.array([box[0] == 0, box.sum(axis=0) == logits.shape[::-1]])
    at_picture = at_window & [corner == 0, corner + logits.shape[::-1] == nodes]
    is_whole = (at_window == at_picture).all() and at_picture.sum() <= 2 and area >= MIN_PIECE * inside.sum()
    is_sized = max(MIN_NODES, MIN_PIXELS / encoded.step.prod()) <= area <= MAX_SHARE * nodes.prod()
    if not (is_whole and is_sized and area >= MIN_SOLIDITY * cv2.contourArea(cv2.convexHull(ring))):
        return None
    (left, top), (width, height) = box
    own = np.pad(np.where(filled, abs(logits), -abs(logits)), 1, constant_values=-1)[
        top : top + height + 2, left : left + width + 2
    ]
    grid = (cv2.resize(own, (GRID, GRID)) * LOGIT_STEPS).round().clip(-127, 127).astype(np.int8)
    extent = (corner + np.array([box[0] - 1, box.sum(axis=0) + 1])) * encoded.step
    return Thing(extent.ravel(), grid, quality)
