"""The random choices that drawing makes."""

import math
from collections.abc import Mapping

import numpy as np

from objnet_rs.base.arrays import Floats
from objnet_rs.base.opencv import cv2


class Dice(np.random.Generator):
    """A seeded generator, with short names for the common throws."""

    def __init__(self, *seed: int) -> None:
        super().__init__(np.random.PCG64(seed))

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def between(self, low: float, high: float) -> float:
        return low + (high - low) * self.random()

    def scale(self, low: float, high: float) -> float:
        """Uniform in the logarithm."""
        return low * math.exp(math.log(high / low) * self.random())

    def count(self, low: int, high: int) -> int:
        """From `low` to `high`, both included."""
        return low + int((high - low + 1) * self.random())

    def angle(self) -> float:
        return math.tau * self.random()

    def pick[Option](self, weights: Mapping[Option, float]) -> Option:
        ends = np.cumsum(list(weights.values()))
        return list(weights)[int(np.searchsorted(ends, ends[-1] * self.random()))]

    def colour(self) -> Floats:
        """RGB from 0 to 1. Greys and browns are common, as they are among real things."""
        if self.chance(0.36):
            grey = self.between(*self.pick({(0.02, 0.2): 1, (0.2, 0.7): 1, (0.7, 1.0): 2}))
            return (grey * self.normal(1, 0.04, 3)).clip(0, 1).astype(np.float32)
        hue = self.between(10, 55) if self.chance(0.3) else self.between(0, 360)
        hsv = np.array([[[hue, self.between(0.15, 1), self.between(0.25, 1)]]], np.float32)
        return np.asarray(cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB)[0, 0])

    def noise(self, side: int, across: float, down: float | None = None) -> Floats:
        """(side, side) smooth noise of unit deviation, with so many bumps each way."""
        coarse = self.standard_normal((int(down or across) + 1, int(across) + 1), np.float32)
        return np.asarray(cv2.resize(coarse, (side, side), interpolation=cv2.INTER_CUBIC))

    def fractal(self, side: int, roughness: float) -> Floats:
        """(side, side) noise of unit deviation at every scale; each octave is `roughness` times the last."""
        total, gain = self.standard_normal((3, 3), np.float32), 1.0
        while len(total) < side:
            finer, gain = min(2 * len(total), side), gain * roughness
            total = np.asarray(cv2.resize(total, (finer, finer), interpolation=cv2.INTER_CUBIC))
            total += gain * self.standard_normal(total.shape, np.float32)
        return np.asarray((total - total.mean()) / total.std())
