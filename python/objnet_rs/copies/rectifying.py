"""The copies of a network, resampled into one upright frame."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..base.arrays import Mask, Pixels
from ..base.opencv import cv2
from .instance import Instance

#: The copies that settle the frame's extent; more would not move it.
MAX_OUTLINES = 9


class Frame:
    """A grid over a network's object, turned so that the object's sides are upright."""

    def __init__(self, instances: Sequence[Instance], max_side: int) -> None:
        largest = sorted(instances, key=lambda each: -each.area)[:MAX_OUTLINES]
        outlines = [_outline_in_frame(each) for each in largest]
        angle = np.radians((cv2.minAreaRect(outlines[0].astype(np.float32))[2] + 45) % 90 - 45)
        self._axes = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        low = np.median([(each @ self._axes.T).min(axis=0) for each in outlines], axis=0)
        high = np.median([(each @ self._axes.T).max(axis=0) for each in outlines], axis=0)
        self._step = max((high - low).max() / max_side, 1.0)
        self._origin = low
        #: Columns and rows.
        self.size: list[int] = np.maximum(np.rint((high - low) / self._step), 2).astype(int).tolist()

    def places(self, instance: Instance, size: Sequence[int] | None = None) -> NDArray[np.float64]:
        """(rows, columns, 2): where each node lies in the copy's picture, on a grid of `size`."""
        counts = size or self.size
        x, y = (np.linspace(0, side - 1, count) for side, count in zip(self.size, counts, strict=True))
        nodes = (np.dstack(np.meshgrid(x, y)) * self._step + self._origin) @ self._axes
        return instance.from_frame(nodes.reshape(-1, 2)).reshape(nodes.shape)

    def resample(self, instance: Instance, pixels: Pixels) -> tuple[Pixels, Mask, float]:
        """The copy's colours and mask on the grid, and its picture's pixels for each node."""
        whole = np.nan_to_num(self.places(instance))
        inside = whole.reshape(-1, 2).clip(0, np.subtract(instance.picture.size, 1))
        (x, y), (right, bottom) = inside.min(axis=0).astype(int), np.ceil(inside.max(axis=0)).astype(int)
        places = (whole - (x, y)).astype(np.float32)
        spacing = float(np.sqrt(abs(np.linalg.det(_jacobian(places)))))
        crop = pixels[y : bottom + 1, x : right + 1]
        if spacing > 1.2:  # Blur first, or fine print would alias.
            crop = np.asarray(cv2.GaussianBlur(crop, (0, 0), 0.45 * min(spacing, max(crop.shape))), np.uint8)
        colours = cv2.remap(crop, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        mask = cv2.remap(
            instance.crop.view(np.uint8),
            (whole - instance.box[:2]).astype(np.float32),
            None,
            cv2.INTER_NEAREST,
        )
        return np.asarray(colours, np.uint8), mask.view(bool), spacing


def _outline_in_frame(instance: Instance) -> NDArray[np.float64]:
    contours, _ = cv2.findContours(instance.crop.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return instance.to_frame(np.concatenate(contours)[:, 0] + instance.box[:2])


def _jacobian(places: NDArray[np.float32]) -> NDArray[np.float32]:
    row, column = (len(places) - 1) // 2, (places.shape[1] - 1) // 2
    return np.array([places[row, column + 1], places[row + 1, column]]) - places[row, column]  # type: ignore[no-any-return]
