"""The proposal methods. Each gives (N, 4) corners as left, top, right, bottom; the best first."""

from collections.abc import Callable
from itertools import product
from typing import Literal

import numpy as np

from ..base.arrays import Floats, Pixels
from ..base.opencv import contrib, cv2
from .superpixels import SPARE, combinatorial_grouping, gradient, randomized_prim

Method = Literal[
    "selective_search", "randomized_prim", "edge_boxes", "mcg", "uniform", "gaussian", "sliding_window"
]

#: The shortest side of a box, in working pixels; Proposal Flow's value.
MIN_SIDE = 20
#: Selective search's boxes are drawn with a weight of their area to this power.
SIZE_PREFERENCE = 0.5
#: The blur before edges are measured, in pixels, and the slope that counts as half an edge.
EDGE_BLUR = 1.2
HALF_EDGE = 20.0
#: Sliding windows have sides of these shares of the picture's.
WINDOW_SIDES = (0.12, 0.18, 0.27, 0.4, 0.6, 0.9)


def generate(method: Method, pixels: Pixels, count: int, seed: int) -> Floats:
    """Up to `count` distinct boxes; the whole picture if the method finds none."""
    whole = np.array([[0, 0, *pixels.shape[1::-1]]], np.float32)
    if min(pixels.shape[:2]) < MIN_SIDE:
        return whole
    corners = (
        METHODS[method](pixels, count, np.random.default_rng(seed)).round().clip(0, np.tile(whole[0, 2:], 2))
    )
    corners = corners[(corners[:, 2:] - corners[:, :2] >= MIN_SIDE).all(axis=1)]
    first = np.sort(np.unique(corners, axis=0, return_index=True)[1])[:count]
    return corners[first].astype(np.float32) if len(first) else whole


def _selective_search(pixels: Pixels, _: int, random: np.random.Generator) -> Floats:
    search = contrib("ximgproc.segmentation.createSelectiveSearchSegmentation")()
    search.setBaseImage(cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR))
    search.switchToSelectiveSearchFast(base_k=50, inc_k=50)
    # OpenCV's own order comes from C's rand(), so only the set of boxes is used.
    boxes = np.unique(np.array(search.process()).reshape(-1, 4), axis=0)
    keys = random.exponential(size=len(boxes)) / boxes[:, 2:].prod(axis=1) ** SIZE_PREFERENCE
    return to_corners(boxes[np.argsort(keys, kind="stable")])


def _edge_boxes(pixels: Pixels, count: int, _: np.random.Generator) -> Floats:
    """On thinned gradient edges, in place of the original's trained forest."""
    slopes = gradient(pixels, EDGE_BLUR)
    along_x, along_y = (16 * slopes).transpose(2, 0, 1).astype(np.int16)  # Canny takes integers.
    ridges = cv2.Canny(along_x, along_y, 16, 32, L2gradient=True) > 0
    strength = np.linalg.norm(slopes, axis=2)
    edges = (ridges * strength / (strength + HALF_EDGE)).astype(np.float32)
    normals = np.mod(np.arctan2(slopes[..., 1], slopes[..., 0]), np.pi).astype(np.float32)
    finder = contrib("ximgproc.createEdgeBoxes")(
        maxBoxes=SPARE * count, minBoxArea=MIN_SIDE**2, minScore=0.001
    )
    return to_corners(np.array(finder.getBoundingBoxes(edges, normals)[0]).reshape(-1, 4))


def _sampled(pixels: Pixels, centres: np.ndarray, log_sizes: np.ndarray, log_aspects: np.ndarray) -> Floats:
    size = np.array(pixels.shape[1::-1])
    halves = np.sqrt(size.prod()) * np.exp(log_sizes[:, None] + log_aspects[:, None] * [0.5, -0.5]) / 2
    return np.hstack([centres * size - halves, centres * size + halves]).astype(np.float32)


def _uniform(pixels: Pixels, count: int, random: np.random.Generator) -> Floats:
    """Centres anywhere, sizes from a tenth of the picture to all of it, aspects up to e."""
    draws = random.random((4, SPARE * count))
    return _sampled(pixels, draws[:2].T, np.log(0.1 + 0.9 * draws[2]), 2 * draws[3] - 1)


def _gaussian(pixels: Pixels, count: int, random: np.random.Generator) -> Floats:
    """Objects tend to be central, about 0.4 of the picture across, and roughly square."""
    draws = random.standard_normal((4, SPARE * count))
    return _sampled(pixels, 0.5 + 0.2 * draws[:2].T, np.log(0.4) + 0.5 * draws[2], 0.5 * draws[3])


def _sliding_window(pixels: Pixels, count: int, _: np.random.Generator) -> Floats:
    """The same number of places for each shape of window, the largest shapes first."""
    shapes = sorted(
        (s for s in product(WINDOW_SIDES, repeat=2) if max(s) < 2.5 * min(s)), key=lambda s: -s[0] * s[1]
    )
    places = np.linspace(0, 1, max(int(np.sqrt(count / len(shapes))), 1))
    starts = np.array(list(product(places, repeat=2)))
    windows = [
        np.hstack([starts * np.subtract(1, shape), starts * np.subtract(1, shape) + shape])
        for shape in shapes
    ]
    return np.asarray(np.concatenate(windows) * np.tile(pixels.shape[1::-1], 2), np.float32)


def to_corners(boxes: np.ndarray) -> Floats:
    """(N, 4) boxes as x, y, width, height to left, top, right, bottom."""
    return np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]]).astype(np.float32)


METHODS: dict[str, Callable[[Pixels, int, np.random.Generator], Floats]] = {
    "selective_search": _selective_search,
    "randomized_prim": randomized_prim,
    "edge_boxes": _edge_boxes,
    "mcg": combinatorial_grouping,
    "uniform": _uniform,
    "gaussian": _gaussian,
    "sliding_window": _sliding_window,
}
