"""What scenes are drawn from: packs, plain objects, micrographs and grounds."""

from collections.abc import Callable
from string import ascii_uppercase
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from ..base.arrays import Pixels
from ..base.opencv import cv2

#: Width and height of a pack's artwork, in pixels.
DESIGN_SIZE = (180, 240)
Shape = Literal["tablet", "oval", "capsule", "brick", "key"]
_SHAPES: dict[Shape, Callable[[Pixels], Any]] = {
    "tablet": lambda blank: cv2.circle(blank, (120, 120), 118, [255], cv2.FILLED),
    "oval": lambda blank: cv2.ellipse(blank, ((120, 120), (150, 236), 0), [255], cv2.FILLED),
    "capsule": lambda blank: cv2.line(blank, (120, 46), (120, 194), [255], 88),
    "brick": lambda blank: cv2.rectangle(blank, (50, 2), (190, 237), [255], cv2.FILLED),
    "key": lambda blank: cv2.polylines(
        cv2.circle(blank, (120, 56), 54, [255], cv2.FILLED),
        [np.array([(120, 60), (120, 218), (160, 218)], np.int32)],
        False,
        [255],
        36,
    ),
}


def design(seed: int, size: tuple[int, int] = DESIGN_SIZE) -> Pixels:
    """The (H, W, 4) RGBA artwork of a made-up pack: blots and words on a coloured ground.

    >>> design(1).shape
    (240, 180, 4)
    """
    random = np.random.default_rng([seed, 1])
    width, height = size
    artwork = np.full((height, width, 3), _paint(random), np.uint8)
    for _ in range(22):
        _scribble(artwork, random, min(size) * random.uniform(0.06, 0.3))
    for row in (0.25, 0.55, 0.85):
        word = "".join(random.choice(list(ascii_uppercase), 4, replace=False))
        ink = int(random.choice([15, 245]))
        scale = width * random.uniform(0.6, 0.85) / cv2.getTextSize(word, cv2.FONT_HERSHEY_DUPLEX, 1, 2)[0][0]
        corner = (int(width * random.uniform(0.04, 0.14)), int(height * row))
        cv2.putText(
            artwork,
            word,
            corner,
            cv2.FONT_HERSHEY_DUPLEX,
            scale,
            (ink,) * 3,
            max(width // 60, 2),
            cv2.LINE_AA,
        )
    return np.dstack([artwork, np.full((height, width), 255, np.uint8)])


def backdrop(seed: int, size: tuple[int, int]) -> Pixels:
    """(H, W, 3) RGB clutter in which nothing repeats: clouds of colour at every scale, and faint blots.

    >>> backdrop(1, (64, 48)).shape
    (48, 64, 3)
    """
    random = np.random.default_rng([seed, 2])
    clouds = np.zeros((size[1], size[0], 3), np.float32)
    for cell, contrast in [(400, 32), (120, 20), (40, 12), (14, 8), (5, 4)]:
        coarse = random.standard_normal((size[1] // cell + 2, size[0] // cell + 2, 4), np.float32)
        clouds += contrast * cv2.resize(
            coarse[..., :1] + 0.4 * coarse[..., 1:], size, interpolation=cv2.INTER_CUBIC
        )
    blots = np.full_like(clouds, 120, np.uint8)
    for _ in range(size[0] * size[1] // 5000):
        _scribble(blots, random, random.uniform(8, 60))
    return np.asarray((clouds + 80 + 0.3 * blots).clip(0, 255), np.uint8)


def plain(shape: Shape, colour: ArrayLike = (235, 235, 230), gloss: float = 0.0) -> Pixels:
    """The (H, W, 4) RGBA artwork of an object with no print: domed, with a highlight as bright as `gloss`.

    >>> tablet = plain("tablet", colour=(200, 40, 40))
    >>> tablet.shape, tablet[120, 120].tolist(), int(tablet[0, 0, 3])
    ((241, 241, 4), [200, 40, 40, 255], 0)
    """
    inside = _SHAPES[shape](np.zeros((DESIGN_SIZE[1], DESIGN_SIZE[1]), np.uint8))
    x, y, width, height = cv2.boundingRect(inside)
    inside = np.pad(inside[y : y + height, x : x + width], 2)
    depth = cv2.distanceTransform(inside, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    dome = np.sqrt(1 - (1 - depth / depth.max()) ** 2)[..., None]
    spot = np.exp(-(((np.indices(inside.shape).T - (0.4 * height, 0.4 * width)) / 14) ** 2).sum(axis=2).T)
    shaded = np.asarray(colour) * (0.72 + 0.28 * dome)
    return np.dstack([shaded + gloss * spot[..., None] * (255 - shaded), inside]).astype(np.uint8)


def micrograph(seed: int, size: tuple[int, int] = (260, 200), colour: ArrayLike = (1, 1, 1)) -> Pixels:
    """(H, W, 3) RGB cells that all look alike, under a camera's noise. `colour` is each band's gain.

    >>> green = micrograph(1, colour=(0, 1, 0))
    >>> green.shape, green.any(axis=(0, 1)).tolist()
    ((200, 260, 3), [False, True, False])
    """
    random = np.random.default_rng([seed, 9])
    cells = np.zeros(size[::-1], np.float32)
    for x, y, turn in random.uniform(0, (*size, 180), (size[0] * size[1] // 1500, 3)):
        cv2.ellipse(cells, ((x, y), (24, 17), turn), [1], cv2.FILLED)
    texture = cv2.GaussianBlur(np.asarray(random.standard_normal(cells.shape, np.float32)), (0, 0), 1.2)
    levels = 30 + cv2.GaussianBlur(cells, (0, 0), 1.5) * (130 + 40 * texture) + 12 * texture
    return np.asarray(np.multiply(levels[..., None], colour).clip(0, 255), np.uint8)


def table(seed: int, size: tuple[int, int], colour: ArrayLike = (90, 100, 115)) -> Pixels:
    """A plain surface under uneven light, as (H, W, 3) RGB.

    >>> table(1, (64, 48)).shape
    (48, 64, 3)
    """
    light = np.random.default_rng([seed, 7]).uniform(0.85, 1.1, (3, 3)).astype(np.float32)
    field = cv2.resize(light, size, interpolation=cv2.INTER_CUBIC)[..., None]
    return np.asarray((np.asarray(colour) * field).clip(0, 255), np.uint8)


def _paint(random: np.random.Generator) -> list[int]:
    return [int(level) for level in random.integers(10, 246, 3)]


def _scribble(canvas: Pixels, random: np.random.Generator, radius: float) -> None:
    """One irregular blot."""
    corners = int(random.integers(3, 9))
    turns = np.exp(2j * np.pi * np.sort(random.random(corners))) * radius * random.uniform(0.5, 1.3, corners)
    points = np.column_stack([turns.real, turns.imag]) + random.random(2) * canvas.shape[1::-1]
    cv2.fillPoly(canvas, [points.astype(np.int32)], _paint(random), cv2.LINE_AA)
