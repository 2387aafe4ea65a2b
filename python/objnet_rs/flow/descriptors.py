"""How alike two boxes look, under each descriptor.

`describe` gives what one picture can know alone. Whatever two must share is fitted on the pair.
"""

from collections.abc import Mapping
from typing import Literal

import numpy as np

from .. import _core
from ..base.arrays import Floats, Pixels
from ..base.runner import Runner
from . import deep, histograms, hog

Descriptor = Literal["hog", "lbp", "spm", "rich1", "rich2", "rich3", "convnet", "dinov2"]
Features = Mapping[str, Floats]

#: A fusion's likeness is the mean of its parts'.
FUSIONS = {"rich1": ("lbp", "hog"), "rich2": ("lbp", "spm"), "rich3": ("spm", "hog")}
#: Cells across a box over which deep features are pooled, and the principal components kept.
DEEP_CELLS = 4
DEEP_COMPONENTS = 96
#: Cosines are raised to this power, as nearly all pairs look a little alike.
CONTRAST = 2.0


def describe(descriptor: Descriptor, pixels: Pixels, corners: Floats, model: str | None) -> Features:
    """The raw features of each part of `descriptor`."""

    def raw(kind: str) -> Floats:
        if kind in deep.MODELS:
            return deep.feature_map(pixels, kind, model)
        if kind == "spm":
            return histograms.dense_sift(pixels)
        if kind == "hog":
            return hog.describe(pixels, corners)
        return histograms.local_binary_patterns(pixels, corners)

    return {kind: raw(kind) for kind in FUSIONS.get(descriptor, (descriptor,))}


def appearance(
    features: list[Features], corners: list[Floats], sizes: list[tuple[int, int]], runner: Runner
) -> Floats:
    """(N, M), from 0 to 1. Each list has the source's entry, then the target's."""

    def likeness(kind: str) -> Floats:
        a, b = (each[kind] for each in features)
        if kind == "spm":
            return _standardised(
                _core.chi_squared(runner.workers, *histograms.spatial_pyramids([a, b], corners))
            )
        if kind in deep.MODELS:
            a, b = (_pooled(*each) for each in zip(_reduced(a, b), corners, sizes, strict=True))
        elif kind == "hog":
            a, b = hog.whitened(a, b)
        else:
            mean = np.concatenate([a, b]).mean(axis=0)
            a, b = hog.unit_rows(a - mean), hog.unit_rows(b - mean)
        return np.asarray((a @ b.T).clip(0) ** np.float32(CONTRAST))

    parts = [likeness(kind) for kind in features[0]]
    return parts[0] if len(parts) == 1 else np.mean([part / (part.max() or 1) for part in parts], axis=0)


def cell_similarity(a: Features, b: Features) -> Floats | None:
    """(rows, columns, rows, columns) cosines between deep features; None for other descriptors."""
    kind = next(iter(a))
    return np.tensordot(a[kind], b[kind], (2, 2)) if kind in deep.MODELS else None


def _standardised(kernel: Floats) -> Floats:
    """Large boxes fill every bin and so resemble everything; each box's mean is taken off."""
    return np.asarray(
        (kernel - kernel.mean(axis=0) - kernel.mean(axis=1, keepdims=True) + kernel.mean()).clip(0)
    )


def _reduced(a: Floats, b: Floats) -> list[Floats]:
    rows = np.concatenate([each.reshape(-1, each.shape[2]) for each in (a, b)])
    mean = rows.mean(axis=0)
    components = np.linalg.eigh((rows - mean).T @ (rows - mean))[1][:, -DEEP_COMPONENTS:]
    return [(each - mean) @ components for each in (a, b)]


def _pooled(cells: Floats, corners: Floats, size: tuple[int, int]) -> Floats:
    scale = np.tile(np.divide(cells.shape[1::-1], size), 2).astype(np.float32)
    return hog.unit_rows(hog.pool(cells, corners * scale, DEEP_CELLS))
