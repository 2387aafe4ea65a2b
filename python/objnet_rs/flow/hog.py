"""Felzenszwalb's 31-channel HOG for many boxes at once, and its whitening."""

import numpy as np

from ..base.arrays import Floats, Pixels, unit_vectors
from ..base.opencv import cv2
from .superpixels import gradient

#: Cells across a box, and signed directions.
CELLS = 8
DIRECTIONS = 18
#: A box is padded by this share of its size on each side, to take in its outline.
PADDING = 0.125
#: Each box reads the gradients whose blur, in pixels, is nearest to this share of its cells' size.
BLURS = (0.5, 1.0, 2.0)
BLUR_PER_CELL = 0.08
#: Normalised bins are capped here; Felzenszwalb's value.
CAP = 0.2
#: The slope, in levels a pixel, below which a block is flat and is not normalised up.
FLAT_SLOPE = 0.5
#: Added to the eigenvalues in whitening, as a share of their mean: across channels, and across cells.
CHANNEL_RIDGE = 1.5
SPATIAL_RIDGE = 0.15


def pool(values: Floats, corners: Floats, cells: int) -> Floats:
    """(N, cells, cells, C): the mean of (H, W, C) `values` in each cell of each box; 0 outside."""
    total = np.pad(values, [(1, 0), (1, 0), (0, 0)]).cumsum(axis=0).cumsum(axis=1)
    lines = np.linspace(corners[:, :2], corners[:, 2:], cells + 1, axis=1, dtype=np.float32)
    inside = lines.clip(0, np.array(values.shape[1::-1], np.float32) - 1e-3)
    whole = inside.astype(np.intp)
    x, y = whole.transpose(2, 0, 1)
    across, down = (inside - whole).astype(np.float32).transpose(2, 0, 1)
    index = y[:, :, None] * total.shape[1] + x[:, None]
    flat = total.reshape(-1, values.shape[2])
    # The running total is bilinear within a pixel, so cells need not fall on pixel edges.
    sums = np.zeros((*index.shape, values.shape[2]), np.float32)
    for row, row_weight in [(0, 1 - down), (total.shape[1], down)]:
        for column, column_weight in [(0, 1 - across), (1, across)]:
            sums += (
                flat.take(index + row + column, axis=0)
                * (row_weight[:, :, None] * column_weight[:, None])[..., None]
            )
    areas = (corners[:, 2:] - corners[:, :2]).prod(axis=1) / cells**2
    return np.asarray(np.diff(np.diff(sums, axis=1), axis=2) / areas[:, None, None, None], np.float32)


def describe(pixels: Pixels, corners: Floats) -> Floats:
    """(N, 8, 8, 31) features."""
    sizes = (corners[:, 2:] - corners[:, :2]) * (1 + 2 * PADDING)
    # One more cell on each side serves the normalisation.
    centres = (corners[:, :2] + corners[:, 2:]) / 2
    reach = sizes * (0.5 + 1 / CELLS)
    outer = np.hstack([centres - reach, centres + reach])
    wanted = BLUR_PER_CELL * np.sqrt(sizes.prod(axis=1)) / CELLS
    levels = np.abs(np.log(wanted[:, None] / BLURS)).argmin(axis=1)
    histograms = np.empty((len(corners), CELLS + 2, CELLS + 2, DIRECTIONS), np.float32)
    for level in np.unique(levels):
        histograms[levels == level] = pool(_votes(pixels, BLURS[level]), outer[levels == level], CELLS + 2)
    return _normalised(histograms.clip(0))


def whitened(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """Both sets as unit rows, whitened against the pair's own boxes.

    The covariance is taken as a product over channels, rows and columns: a full one would need
    more boxes than there are.
    """
    both = np.concatenate([a, b])
    both -= both.mean(axis=(0, 1, 2))
    for axis, ridge in [(3, CHANNEL_RIDGE), (1, SPATIAL_RIDGE), (2, SPATIAL_RIDGE)]:
        rows = np.moveaxis(both, axis, -1)
        flat = rows.reshape(-1, rows.shape[-1])
        values, vectors = np.linalg.eigh(flat.T @ flat)
        whitening = vectors / np.sqrt(values / (values.mean() or 1) + ridge) @ vectors.T
        both = np.moveaxis((flat @ whitening).reshape(rows.shape), -1, axis)
    units = unit_rows(both)
    return units[: len(a)], units[len(a) :]


def unit_rows(features: Floats) -> Floats:
    """Each box's features as one row of unit length, or of zeros."""
    return unit_vectors(features.reshape(len(features), -1))


def _votes(pixels: Pixels, blur: float) -> Floats:
    """(H, W, 18): each pixel's slope, shared between its two nearest directions and its neighbours."""
    slopes = gradient(pixels, blur)
    strength = np.linalg.norm(slopes, axis=2, keepdims=True)
    place = np.mod(np.arctan2(slopes[..., 1:], slopes[..., :1]) * DIRECTIONS / (2 * np.pi), DIRECTIONS)
    votes = np.zeros((*pixels.shape[:2], DIRECTIONS), np.float32)
    lower = place.astype(np.intp)
    np.put_along_axis(votes, lower % DIRECTIONS, strength * (1 - (place - lower)), axis=2)
    np.put_along_axis(votes, (lower + 1) % DIRECTIONS, strength * (place - lower), axis=2)
    side = 2 * round(3 * blur) + 1
    return np.asarray(cv2.blur(votes, (side, side)), np.float32)


def _normalised(histograms: Floats) -> Floats:
    unsigned = histograms[..., :9] + histograms[..., 9:]
    energy = (unsigned**2).sum(axis=3, keepdims=True)
    blocks = (
        energy[:, 1:, 1:] + energy[:, 1:, :-1] + energy[:, :-1, 1:] + energy[:, :-1, :-1] + FLAT_SLOPE**2
    ) ** -0.5
    cells = np.concatenate([histograms, unsigned], axis=3)[:, 1:-1, 1:-1]
    features = np.zeros((*cells.shape[:3], 31), np.float32)
    for number, (row, column) in enumerate(np.ndindex(2, 2)):
        capped = np.minimum(cells * blocks[:, row : row + CELLS, column : column + CELLS], CAP)
        features[..., :27] += 0.5 * capped
        features[..., 27 + number] = capped[..., :DIRECTIONS].sum(axis=3) / np.sqrt(DIRECTIONS)
    return features
