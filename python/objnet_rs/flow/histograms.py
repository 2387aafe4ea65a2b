"""The two histogram descriptors: local binary patterns, and a spatial pyramid of SIFT words."""

import math

import numpy as np
from numpy.typing import NDArray

from ..base.arrays import Floats, Pixels
from ..base.opencv import cv2
from .hog import unit_rows

#: Cells across a box.
CELLS = 3
#: Pixels between dense SIFT descriptors, and their OpenCV size: each sees 16 px across.
SIFT_STEP = 4
SIFT_SIZE = 16 / 6
#: Words in the codebook, which is fitted on each pair, and its rounds of k-means.
WORDS = 1000
ROUNDS = 3


def local_binary_patterns(pixels: Pixels, corners: Floats) -> Floats:
    """(N, 9 * 256) unit rows: the root of each cell's histogram of 3 by 3 patterns, unmapped."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(grey, 1, "edge"), (3, 3))
    brighter = np.delete((windows > grey[..., None, None]).reshape(*grey.shape, 9), 4, axis=2)
    return unit_rows(np.sqrt(_by_cell(np.packbits(brighter, axis=2)[..., 0], 256, corners)))


def dense_sift(pixels: Pixels) -> Floats:
    """(rows, columns, 128) descriptors, one for each square of `SIFT_STEP` pixels."""
    y, x = np.mgrid[: pixels.shape[0] : SIFT_STEP, : pixels.shape[1] : SIFT_STEP] + SIFT_STEP // 2
    keypoints = [cv2.KeyPoint(u, v, SIFT_SIZE, 0) for u, v in np.dstack([x, y]).reshape(-1, 2).tolist()]
    descriptors = cv2.SIFT.create().compute(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), keypoints)[1]
    return unit_rows(np.sqrt(descriptors, dtype=np.float32)).reshape(*x.shape, 128)


def spatial_pyramids(sifts: list[Floats], corners: list[Floats]) -> list[Floats]:
    """For each picture, (N, 10 * words): the whole box's histogram and its cells', summing to 1."""
    rows = np.concatenate([each.reshape(-1, 128) for each in sifts])
    words = rows[:: math.ceil(len(rows) / WORDS)]
    for _ in range(ROUNDS):
        sums = np.zeros_like(words)
        np.add.at(sums, (rows @ words.T).argmax(axis=1), rows)
        words = unit_rows(sums)
    pyramids = []
    for sift, boxes in zip(sifts, corners, strict=True):
        cells = _by_cell((sift @ words.T).argmax(axis=2), len(words), boxes / np.float32(SIFT_STEP))
        levels = np.concatenate([cells.sum(axis=1, keepdims=True), cells], axis=1).reshape(len(boxes), -1)
        pyramids.append(np.divide(levels, levels.sum(axis=1, keepdims=True).clip(1), out=levels))
    return pyramids


def _by_cell(codes: NDArray[np.integer], count: int, corners: NDArray[np.floating]) -> Floats:
    """(N, 9, count): how often each code occurs in each cell of each box."""
    histograms = np.zeros((len(corners), CELLS**2 * count), np.float32)
    for histogram, (left, top, right, bottom) in zip(
        histograms, corners.round().clip(0).astype(int), strict=True
    ):
        window = codes[top:bottom, left:right]
        rows, columns = (np.arange(side) * CELLS // max(side, 1) for side in window.shape)
        histogram += np.bincount(
            ((rows[:, None] * CELLS + columns) * count + window).ravel(), minlength=len(histogram)
        )
    return histograms.reshape(len(corners), CELLS**2, count)
