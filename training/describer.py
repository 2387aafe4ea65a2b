"""The network that gives each thing a vector, and what it learns from.

It sees a cut-out, so its vectors do not depend on the size at which a thing was found, or on who found it.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.ndimage import find_objects
from torch import Tensor, nn
from torch.nn import functional

from objnet_rs import _core
from objnet_rs.base.arrays import Floats, Pixels
from objnet_rs.base.opencv import cv2
from objnet_rs.models.describing import SIDE

from .augment import recoloured
from .drawing.dice import Dice
from .drawing.scene import Scene
from .layers import Residual, centred, convolution
from .loop import Lesson

#: The length of a vector.
LENGTH = 32
#: The most kinds, and copies of each, that a batch takes from one scene.
KINDS, COPIES = 7, 5
#: Two things are as likely copies as not at this distance, which is one less their cosine. The log odds
#: fall by `STEEPNESS` for each unit of it. The engine counts on this scale.
EVEN_DISTANCE, STEEPNESS = 0.2, 22.0
#: The least share of a piece that shows, and its fewest pixels.
MIN_SHOWN, MIN_AREA = 0.45, 50


class Describer(nn.Module):
    """From (N, 32, 32, 4) cut-outs and their (N,) log elongations to (N, 32) unit vectors."""

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(convolution(4, 24, 2), convolution(24, 48, 2), convolution(48, 48))
        self.coarse = nn.Sequential(convolution(48, 80, 2), Residual(80))
        self.head = nn.Sequential(nn.Linear(48 + 2 * 80 + 1, 160), nn.ReLU(), nn.Linear(160, LENGTH))

    def forward(self, cut_outs: Tensor, elongations: Tensor) -> Tensor:
        fine = self.fine(centred(cut_outs))
        coarse = self.coarse(fine)
        pooled = [fine.mean((2, 3)), coarse.mean((2, 3)), coarse.amax((2, 3)), 2 * elongations[:, None]]
        with torch.autocast(cut_outs.device.type, enabled=False):
            return functional.normalize(self.head(torch.cat(pooled, dim=1).float()))


@cache
def _workers() -> _core.Workers:
    return _core.Workers(1)


def _cover(
    dice: Dice, labels: NDArray[np.uint16], label: int, window: tuple[slice, slice]
) -> tuple[Floats, list[float], float]:
    """A piece's mask as the detector might give it: coarse, ragged, and a little off."""
    mask = np.pad(labels[window] == label, 3).astype(np.float32)
    cell = max(np.sqrt(mask.sum()) / dice.scale(4, 20), 1)
    coarse = cv2.resize(
        mask,
        np.maximum(np.divide(mask.shape[::-1], cell), 3).astype(int).tolist(),
        interpolation=cv2.INTER_AREA,
    )
    coarse = coarse * dice.between(0.9, 1.25) + dice.between(0, 0.15) * dice.standard_normal(
        coarse.shape, np.float32
    ) * (coarse > 0)
    extent = np.array([window[1].start - 3, window[0].start - 3, window[1].stop + 3, window[0].stop + 3])
    return np.asarray(coarse, np.float32), (extent + dice.normal(0, 0.15 * cell, 4)).tolist(), 0


def _chosen(dice: Dice, scene: Scene, labels: NDArray[np.uint16]) -> list[int]:
    """A few copies of each of a few kinds. Emptied pockets, which are no objects, are among them."""
    areas = np.bincount(labels[::2, ::2].ravel(), minlength=len(scene.kinds)) * 4
    is_usable = (
        (scene.shown >= MIN_SHOWN) & (areas >= MIN_AREA) & (scene.is_object | (areas < labels.size / 60))
    )
    is_usable[0] = False
    kinds = dice.permutation(np.unique(scene.kinds[is_usable]))[:KINDS]
    copies = (dice.permutation(np.flatnonzero(is_usable & (scene.kinds == kind)))[:COPIES] for kind in kinds)
    return [int(label) for each in copies for label in each]


def _sample(dice: Dice, scene: Scene) -> tuple[Pixels, Floats, NDArray[np.int16]]:
    """Cut-outs, their elongations and their kinds."""
    labels = scene.labels()
    picture = _core.Pyramid(_workers(), recoloured(dice, scene.picture()), None, colour=True)
    windows, chosen = find_objects(labels), _chosen(dice, scene, labels)
    things = _core.Things.covering(
        picture, [_cover(dice, labels, label, windows[label - 1]) for label in chosen]
    )
    kinds = scene.kinds[chosen] if len(things) == len(chosen) else scene.kinds[:0]
    cut_outs = things.cut_outs(_workers(), picture, (0, len(kinds)), SIDE, upright=False)
    return cut_outs, things.elongations()[: len(kinds)], kinds


def _varied(dice: Dice, cut_outs: Pixels) -> Pixels:
    """Each flipped at random; and some blurred or in another light, as if from another photo."""
    count = len(cut_outs)
    for axis in (1, 2):
        flips = dice.random(count) < 0.5
        cut_outs[flips] = np.flip(cut_outs[flips], axis)
    for k in np.flatnonzero(dice.random(count) < 0.12):
        cut_outs[k] = cv2.GaussianBlur(cut_outs[k], (0, 0), dice.between(0.4, 1.3))
    relit = np.flatnonzero(dice.random(count) < 0.35)
    changes = dice.normal(0, 0.1, (len(relit), 1, 1, 1)) + dice.normal(0, 0.025, (len(relit), 1, 1, 3))
    colours, covers = np.split(cut_outs[relit].astype(np.float32), [3], axis=3)
    cut_outs[relit, ..., :3] = (colours + changes.astype(np.float32) * (colours - 128 + covers / 2)).clip(
        0, 255
    )
    return cut_outs


def _hardness(scene: Scene) -> int:
    return len(set(scene.kinds[scene.is_object].tolist()))


def _batch(
    scenes: Sequence[Scene], dice: Dice, size: int
) -> tuple[Pixels, Floats, NDArray[np.int16], NDArray[np.int64]]:
    """`size` cut-outs, their elongations, kinds and scenes. Scenes with more kinds are likelier."""
    samples: list[tuple[Pixels, Floats, NDArray[np.int16]]] = []
    while sum(len(kinds) for _, _, kinds in samples) < size:
        samples.append(
            _sample(dice, max((scenes[k] for k in dice.integers(0, len(scenes), 2)), key=_hardness))
        )
    cut_outs, elongations, kinds = (np.concatenate(each)[:size] for each in zip(*samples, strict=True))
    owners = np.repeat(np.arange(len(samples)), [len(sample[2]) for sample in samples])
    return _varied(dice, cut_outs), elongations, kinds, owners[:size]


def _mean_where(values: Tensor, chosen: Tensor) -> Tensor:
    return (values * chosen).sum() / chosen.sum().clamp(min=1)


def _losses(
    network: nn.Module, cut_outs: Tensor, elongations: Tensor, kinds: Tensor, owners: Tensor
) -> dict[str, Tensor]:
    vectors = network(cut_outs, elongations)
    with torch.autocast(vectors.device.type, enabled=False):
        odds = STEEPNESS * (EVEN_DISTANCE - 1 + vectors @ vectors.T)
    together = owners[:, None] == owners
    same = together & (kinds[:, None] == kinds)
    return {
        "copies": _mean_where(functional.softplus(-odds), same.triu(1)),
        "neighbours": _mean_where(functional.softplus(odds), together & ~same),
        "strangers": 3 * _mean_where(functional.softplus(odds), ~together),
    }


LESSON = Lesson(Describer, _batch, _losses)
