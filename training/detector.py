"""The network that finds things, and what it learns from.

Each cell of four by four pixels says whether it lies on an object, and describes that object as an
ellipse: the mean and the covariance of its visible pixels. Cells that agree make one thing, so a mask may
have any shape. `rust/things/src/votes.rs` reads these maps, and defines them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numba import njit
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from objnet_rs.base.arrays import Floats, Pixels
from objnet_rs.base.opencv import cv2

from .augment import recoloured
from .drawing.dice import Dice
from .drawing.scene import Scene
from .layers import Residual, centred, convolution
from .loop import Lesson

#: Pixels to a cell, and to the side of a training picture.
CELL, SIDE = 4, 224
#: The log deviation, in pixels, of the object that an untrained network sees.
TYPICAL_LOG_SIZE = 1.8
#: A vote's quality falls to 1/e when its centre is off by so many deviations, or its log shape by so much.
CENTRE_TOLERANCE, SHAPE_TOLERANCE = 0.8, 0.45
#: Quality rises from 0 to 1 as the share of an object that shows goes through this range.
SHOWN = (0.15, 0.5)


class Detector(nn.Module):
    """A U-Net from (N, H, W, 3) bytes to (N, 7, H/4, W/4) maps. H and W are multiples of 32."""

    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            [
                nn.Sequential(convolution(3, 16, 2), convolution(16, 32, 2), convolution(32, 32)),
                nn.Sequential(convolution(32, 64, 2), Residual(64)),
                nn.Sequential(convolution(64, 96, 2), Residual(96)),
                nn.Sequential(convolution(96, 160, 2), Residual(160), Residual(160)),
            ]
        )
        self.narrow = nn.ModuleList([convolution(a, b, side=1) for a, b in [(160, 96), (96, 64), (64, 32)]])
        self.up = nn.ModuleList([Residual(96), convolution(64, 64), convolution(32, 32)])
        self.head = nn.Conv2d(32, 7, 1)
        with torch.no_grad():
            self.head.weight *= 0.2
            self.head.get_parameter("bias").copy_(torch.tensor([-1, -2, 0, 0, TYPICAL_LOG_SIZE, 0, 0]))

    def forward(self, pixels: Tensor) -> Tensor:
        features, skips = centred(pixels), []
        for stage in self.down:
            features = stage(features)
            skips.append(features)
        for narrow, stage, skip in zip(self.narrow, self.up, skips[-2::-1], strict=True):
            features = stage(skip + functional.interpolate(narrow(features), scale_factor=2, mode="bilinear"))
        with torch.autocast(pixels.device.type, enabled=False):
            maps: Tensor = self.head(features.float())
        return maps


@njit(cache=True)
def _ellipses(labels: NDArray[np.uint16], count: int) -> Floats:
    """By label: its area, its centre, and the log of the root of its covariance, as size and stretch."""
    sums = np.zeros((count, 6))
    for y, x in np.ndindex(labels.shape):
        if labels[y, x]:
            for k, term in enumerate((1, x, y, x * x, x * y, y * y)):
                sums[labels[y, x], k] += term
    ellipses = np.zeros((count, 6), np.float32)
    for label in np.flatnonzero(sums[:, 0]):
        _, x, y, xx, xy, yy = sums[label] / sums[label, 0]
        xx, xy, yy = xx - x * x + 0.3, xy - x * y, yy - y * y + 0.3
        mean, spread = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy) + 1e-9
        long, short = np.log(mean + spread) / 2, np.log(mean - spread) / 2
        stretch = (long - short) / 2 / spread
        ellipses[label] = (sums[label, 0], x, y, (long + short) / 2, stretch * (xx - yy) / 2, stretch * xy)
    return ellipses


@njit(cache=True)
def _cell_targets(labels: NDArray[np.uint16], ellipses: Floats, worth: Floats) -> Floats:
    """(8, rows, columns): cover, the most quality, the vote, and the cell's weight."""
    targets = np.zeros((8, labels.shape[0] // CELL, labels.shape[1] // CELL), np.float32)
    counts = np.zeros(len(worth), np.int64)
    for row, column in np.ndindex(targets.shape[1:]):
        cell = labels[CELL * row : CELL * (row + 1), CELL * column : CELL * (column + 1)]
        owner, most, covered = 0, 0, 0
        for label in cell.flat:
            if label:
                covered, counts[label] = covered + 1, counts[label] + 1
                if counts[label] > most:
                    owner, most = int(label), counts[label]
        for label in cell.flat:
            counts[label] = 0
        if owner:
            area, x, y = ellipses[owner, :3]
            share, middle = most / CELL**2, (CELL - 1) / 2
            target = targets[:, row, column]
            target[:2] = covered / CELL**2, worth[owner] * min(2 * share, 1)
            target[2:4] = x - CELL * column - middle, y - CELL * row - middle
            target[4:7] = ellipses[owner, 3:]
            # Small objects count for more than their area, but less than large ones.
            target[7] = share * min(max(np.sqrt(500 / area), 0.25), 2.5) * max(worth[owner], 0.2)
    return targets


def _sample(dice: Dice, scene: Scene) -> tuple[Pixels, Floats]:
    """A part of the scene, stretched, flipped and recoloured, with its targets."""
    picture, labels = scene.picture(), scene.labels()
    sides = len(picture) * dice.between(0.6, 1.3) * np.exp(dice.normal(0, 0.2, 2) * dice.chance(0.3))
    width, height = sides.clip(SIDE, len(picture)).astype(int)
    x, y = dice.count(0, len(picture) - width), dice.count(0, len(picture) - height)
    window = np.s_[y : y + height, x : x + width]
    picture = np.asarray(cv2.resize(picture[window], (SIDE, SIDE), interpolation=cv2.INTER_LINEAR))
    labels = np.asarray(cv2.resize(labels[window], (SIDE, SIDE), interpolation=cv2.INTER_NEAREST_EXACT))
    labels = (np.arange(len(scene.kinds), dtype=np.uint16) * scene.is_object).take(labels)
    if dice.chance(0.5):
        picture, labels = np.asarray(cv2.flip(picture, 1)), labels[:, ::-1]
    if dice.chance(0.2):
        picture, labels = np.asarray(cv2.transpose(picture)), labels.T
    labels = np.ascontiguousarray(labels)
    worth = np.interp(scene.shown, SHOWN, (0, 1)).astype(np.float32)
    targets = _cell_targets(labels, _ellipses(labels, len(worth)), worth)
    return recoloured(dice, picture), targets


class _Errors(NamedTuple):
    centre: Tensor
    shape: Tensor


def _errors(votes: Tensor, truth: Tensor) -> _Errors:
    """Of each cell's vote. A centre is measured in the true ellipse's own deviations."""
    size, along, across = truth[:, 2:].unbind(1)
    dx, dy = (votes[:, :2] * votes[:, 2:3].detach().clamp(-1, 5).exp() - truth[:, :2]).unbind(1)
    stretch = torch.hypot(along, across) + 1e-6
    even, odd = stretch.cosh(), stretch.sinh() / stretch
    whitened = torch.stack(
        [even * dx - odd * (along * dx + across * dy), even * dy - odd * (across * dx - along * dy)]
    )
    centre = (whitened.square().sum(0) + 1e-4).sqrt() * (-size).exp()
    return _Errors(centre, ((votes[:, 2:] - truth[:, 2:]).square().sum(1) + 1e-4).sqrt())


def _batch(scenes: Sequence[Scene], dice: Dice, size: int) -> tuple[Pixels, Floats]:
    pictures, targets = zip(
        *(_sample(dice, scenes[k]) for k in dice.integers(0, len(scenes), size)), strict=True
    )
    return np.stack(pictures), np.stack(targets)


def _losses(network: nn.Module, pixels: Tensor, targets: Tensor) -> dict[str, Tensor]:
    maps = network(pixels)
    cover, worth, weight = targets[:, 0], targets[:, 1], targets[:, 7]
    errors = _errors(maps[:, 2:], targets[:, 2:7])
    total = weight.sum() + 100
    accuracy = (-((errors.centre / CENTRE_TOLERANCE) ** 2) - (errors.shape / SHAPE_TOLERANCE) ** 2).exp()
    misjudged = functional.binary_cross_entropy_with_logits(
        maps[:, 1], worth * accuracy.detach(), reduction="none"
    )
    return {
        "cover": 1.5 * functional.binary_cross_entropy_with_logits(maps[:, 0], cover),
        "quality": (misjudged * weight.clamp(min=0.5)).sum() / (total + 0.1 * weight.numel()),
        "centre": 1.5 * (errors.centre.log1p() * weight).sum() / total,
        "shape": 1.5 * (errors.shape * weight).sum() / total,
    }


LESSON = Lesson(Detector, _batch, _losses)
