"""Pictures of surfaces, which hold no object."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ..base.arrays import Pixels
from ..base.opencv import cv2
from .artwork import backdrop, table
from .scene import Scene

Texture = Literal["text", "spreadsheet", "bricks", "checkerboard", "halftone", "rails", "noise"]


def texture(kind: Texture, size: tuple[int, int] = (1024, 768)) -> Pixels:
    """An (H, W, 3) RGB picture in which nearly everything matches, or nothing does.

    >>> texture("bricks", (160, 120)).shape
    (120, 160, 3)
    """
    levels = _TEXTURES[kind](size, np.random.default_rng(4))
    picture = np.broadcast_to(np.atleast_3d(levels), (*size[::-1], 3)).clip(0, 255).astype(np.uint8)
    return Scene([picture]).photographed().pictures[0]


def _text(size: tuple[int, int], random: np.random.Generator) -> NDArray[Any]:
    page = np.full(size[::-1], 245, np.uint8)
    for baseline in range(30, size[1], 26):
        line = "".join(random.choice(list("eeetttaaooiinnsshrdlcumwfgypb      "), size[0] // 7))
        cv2.putText(page, line, (20, baseline), cv2.FONT_HERSHEY_SIMPLEX, 0.6, [20], 1, cv2.LINE_AA)
    return page


def _spreadsheet(size: tuple[int, int], random: np.random.Generator) -> NDArray[Any]:
    page = np.full(size[::-1], 250, np.uint8)
    for x, y in np.mgrid[: size[0] : 128, : size[1] : 28].reshape(2, -1).T.tolist():
        entry = random.choice(["Open", "Closed", "On hold", f"{random.integers(10**4)}"])
        cv2.rectangle(page, (x, y), (x + 128, y + 28), [190])
        cv2.putText(page, entry, (x + 6, y + 20), cv2.FONT_HERSHEY_SIMPLEX, 0.5, [20], 1, cv2.LINE_AA)
    return page


def _bricks(size: tuple[int, int], random: np.random.Generator) -> NDArray[Any]:
    y, x = np.indices(size[::-1])
    column, along = np.divmod(x + 40 * (y // 32 % 2), 80)
    shades = random.uniform(0.8, 1.1, (size[1] // 32 + 1, size[0] // 80 + 2, 1))[y // 32, column]
    grain = cv2.GaussianBlur(random.normal(0, 40, x.shape), (0, 0), 1.5)[..., None]
    return np.asarray(np.where(((along < 5) | (y % 32 < 5))[..., None], 190, shades * (170, 85, 65)) + grain)


def _checkerboard(size: tuple[int, int], _: np.random.Generator) -> NDArray[Any]:
    return np.asarray(30 + 190 * ((np.indices(size[::-1]) // 48).sum(axis=0) % 2))


def _halftone(size: tuple[int, int], _: np.random.Generator) -> NDArray[Any]:
    y, x = np.indices(size[::-1]) * (2 * np.pi / 9)
    screen = 127 + 63 * (np.cos(x) + np.cos(y))
    dots = 255.0 * (screen < backdrop(4, size).mean(axis=2))
    return np.asarray(cv2.GaussianBlur(dots, (0, 0), 0.8))


def _rails(size: tuple[int, int], random: np.random.Generator) -> NDArray[Any]:
    """Empty shelves."""
    profile = np.resize(np.repeat([70, 90, 230, 190, 230, 40], [90, 50, 6, 22, 6, 12]), size[1])
    return np.asarray(
        profile[:, None, None] * table(int(random.integers(100)), size, (200, 200, 190)).astype(float) / 200
    )


_TEXTURES: dict[Texture, Callable[[tuple[int, int], np.random.Generator], NDArray[Any]]] = {
    "text": _text,
    "spreadsheet": _spreadsheet,
    "bricks": _bricks,
    "checkerboard": _checkerboard,
    "halftone": _halftone,
    "rails": _rails,
    "noise": lambda size, random: random.integers(0, 256, (*size[::-1], 3)),
}
