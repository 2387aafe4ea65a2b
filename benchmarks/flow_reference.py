"""The equations of proposal matching in plain NumPy: the tests' oracle, and the yardstick for speed."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating]
Size = tuple[int, int]

# The constants of the `flow` crate, where their reasons are.
SCALE_WEIGHT, BIN, BINS, LOCAL_SPREAD, STEPS, SOFTENING = 0.2, 0.05, (49, 49, 21), 0.17, 12, 0.002
NODES, SHARPNESS, AREA_POWER, FADE = 64, 1.5, -2.0, 1.4


def scores(a: Array, size_a: Size, b: Array, size_b: Size, appearance: Array, strategy: str) -> Array:
    """(N, M): appearance times the spatial term, for boxes given by their corners."""
    aspect_a, aspect_b = (np.log((each[:, 2] - each[:, 0]) / (each[:, 3] - each[:, 1])) for each in (a, b))
    allowed: Array = appearance * (abs(aspect_a[:, None] - aspect_b) <= np.log(2))
    offsets = _places(b, size_b) - _places(a, size_a)[:, None]
    first = allowed * _hough(allowed, offsets) if strategy in ("phm", "alom") else allowed
    if strategy in ("nam", "phm"):
        return first
    rows, best = np.arange(len(a)), first.argmax(axis=1)
    overlaps = np.all((a[:, None, :2] < a[:, 2:]) & (a[:, :2] < a[:, None, 2:]), axis=2)
    weights = overlaps * (first[rows, best] if strategy == "alom" else first[rows, best] > 0)
    medians = _weiszfeld(offsets[rows, best], np.asarray(weights, float))
    nearness = np.exp(-((offsets - medians[:, None]) ** 2).sum(axis=2) / (2 * LOCAL_SPREAD**2))
    return np.asarray(allowed * nearness * (overlaps @ appearance[rows, best] / len(a))[:, None])


def dense(a: Array, size_a: Size, matched: Array, score: Array) -> Array:
    """(rows, columns, 2): the target point of each node, given each box's match and score."""
    step = max(size_a) / NODES
    nodes = np.dstack(np.meshgrid(*(np.arange(np.ceil(side / step) + 1) * step for side in size_a)))
    sides = a[:, 2:] - a[:, :2]
    across = (nodes[:, :, None] - (a[:, :2] + a[:, 2:]) / 2) / sides
    merits = score**SHARPNESS * sides.prod(axis=1) ** AREA_POWER
    weights = ((1 + (2 * across / FADE) ** 4) ** -2).prod(axis=3) * merits
    images = (matched[:, :2] + matched[:, 2:]) / 2 + across * (matched[:, 2:] - matched[:, :2])
    return np.asarray((images * weights[..., None]).sum(axis=2) / weights.sum(axis=2, keepdims=True))


def _places(boxes: Array, size: Size) -> Array:
    unit = np.sqrt(np.prod(size))
    scale = np.log(np.sqrt((boxes[:, 2:] - boxes[:, :2]).prod(axis=1)) / unit)
    return np.column_stack(
        [((boxes[:, :2] + boxes[:, 2:]) / 2 - np.divide(size, 2)) / unit, SCALE_WEIGHT * scale]
    )


def _hough(appearance: Array, offsets: Array) -> Array:
    """Each pair's smoothed vote. A source adds only its best vote to a bin."""
    cells = (offsets / BIN + np.divide(BINS, 2)).clip(0, np.subtract(BINS, 1)).astype(int)
    bins = np.ravel_multi_index(tuple(cells.transpose(2, 0, 1)), BINS)
    keys = (bins + np.prod(BINS) * np.arange(len(bins))[:, None]).ravel()
    order = np.argsort(keys)
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    votes = np.maximum.reduceat(appearance.ravel()[order], starts)
    volume = np.bincount(bins.ravel()[order][starts], votes, np.prod(BINS)).reshape(BINS) / len(bins)
    for axis, side in enumerate(BINS):
        kernel = sum(weight * np.eye(side, k=tap - 2) for tap, weight in enumerate([1, 4, 6, 4, 1])) / 16
        volume = np.moveaxis(np.tensordot(kernel, volume, (1, axis)), 0, axis)
    return np.asarray(volume.ravel()[bins])


def _weiszfeld(points: Array, weights: Array) -> Array:
    pulls = weights
    for _ in range(STEPS + 1):
        medians: Array = pulls @ points / pulls.sum(axis=1, keepdims=True).clip(1e-30)
        pulls = weights / np.sqrt(((points - medians[:, None]) ** 2).sum(axis=2) + SOFTENING**2)
    return medians
