"""One drawn scene as a camera saves it, with its truth."""

import zlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from objnet_rs.base.arrays import Floats, Pixels
from objnet_rs.base.opencv import cv2

from . import flat
from .dice import Dice
from .layouts import LAYOUTS
from .render import SIDE, render

#: The share of the scenes that are flat artwork, pasted with no light or shadow.
PASTED_SHARE = 0.12


@dataclass(frozen=True)
class Scene:
    """Compressed, so that tens of thousands fit in memory. Label 0 is the ground, and label k + 1 piece k."""

    jpeg: bytes
    packed_labels: bytes
    kinds: NDArray[np.int16]
    """By label: equal for copies."""
    is_object: NDArray[np.bool_]
    """By label."""
    shown: Floats
    """By label: the share of it that nothing hides."""

    def picture(self) -> Pixels:
        return np.asarray(cv2.imdecode(np.frombuffer(self.jpeg, np.uint8), cv2.IMREAD_COLOR_RGB))

    def labels(self) -> NDArray[np.uint16]:
        return np.frombuffer(zlib.decompress(self.packed_labels), np.uint16).reshape(SIDE, SIDE)


def _photographed(dice: Dice, picture: Floats) -> bytes:
    """Uneven light, glare, blur, sharpening, a tone curve, noise and compression."""
    exposure = np.exp(dice.between(0, 0.17) * dice.noise(48, dice.count(2, 5)) + dice.normal(0, 0.15))
    balance = np.exp(dice.normal(0, 0.05, 3)).astype(np.float32)
    picture = picture * cv2.resize(exposure[..., None] * balance, (SIDE, SIDE))
    if dice.chance(0.25):
        picture += dice.between(0.05, 0.2) * dice.noise(SIDE, 3).clip(0)[..., None]
    picture = np.asarray(
        cv2.GaussianBlur(picture, (0, 0), dice.scale(0.5, 1.0) if dice.chance(0.8) else dice.between(1, 2))
    )
    if dice.chance(0.3):
        amount = dice.between(0.2, 1.5)
        picture = np.asarray(
            cv2.addWeighted(picture, 1 + amount, cv2.GaussianBlur(picture, (0, 0), 1.8), -amount, 0)
        )
    picture += dice.scale(0.002, 0.025) * dice.standard_normal((SIDE, SIDE, 1), np.float32)
    curve = (255 * np.linspace(0, 1, 256) ** dice.between(0.7, 1.25)).astype(np.uint8)
    levels = cv2.LUT(cv2.convertScaleAbs(np.maximum(picture, 0), alpha=255), curve)
    quality = [cv2.IMWRITE_JPEG_QUALITY, dice.count(45, 96)]
    return cv2.imencode(".jpg", cv2.cvtColor(levels, cv2.COLOR_RGB2BGR), quality)[1].tobytes()


def _pasted(dice: Dice) -> Scene:
    """A square of a flat scene."""
    drawn = dice.pick(flat.LAYOUTS)(dice).scene
    picture, labels = drawn.pictures[0], (drawn.labels[0] + 1).astype(np.uint16)
    side = min(labels.shape)
    x = dice.count(0, labels.shape[1] - side)
    picture = np.asarray(cv2.resize(picture[:side, x : x + side], (SIDE, SIDE), interpolation=cv2.INTER_AREA))
    labels = np.asarray(
        cv2.resize(labels[:side, x : x + side], (SIDE, SIDE), interpolation=cv2.INTER_NEAREST_EXACT)
    )
    kinds = np.array([-1] + [copy.name for copy in drawn.copies], np.int16)
    areas = np.bincount(labels.ravel(), minlength=len(kinds))
    shown = np.array(
        [area / max(areas[kinds == kind].max(), 1) for area, kind in zip(areas, kinds, strict=True)],
        np.float32,
    )
    return Scene(
        _photographed(dice, picture * np.float32(1 / 255)),
        zlib.compress(labels.tobytes(), 1),
        kinds,
        kinds >= 0,
        shown,
    )


def draw(*seed: int) -> Scene:
    """The same seed always draws the same scene."""
    dice = Dice(*seed)
    if dice.chance(PASTED_SHARE):
        return _pasted(dice)
    layout = dice.pick(LAYOUTS)(dice)
    picture, owners, areas = render(dice, layout)
    count = len(layout.pieces)
    labels = np.where(owners < count, owners + 1, 0).astype(np.uint16)
    numbers = {kind: number for number, kind in enumerate(dict.fromkeys(each.kind for each in layout.pieces))}
    seen = np.bincount(labels.ravel(), minlength=count + 1)
    return Scene(
        _photographed(dice, picture),
        zlib.compress(labels.tobytes(), 1),
        np.array([-1] + [numbers[piece.kind] for piece in layout.pieces], np.int16),
        np.array([False] + [piece.kind.is_object for piece in layout.pieces]),
        (seen / np.append(SIDE**2, areas[:count]).clip(1)).astype(np.float32),
    )
