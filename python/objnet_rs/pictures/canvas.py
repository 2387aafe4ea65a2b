"""Resizing, laying out and encoding pictures that are drawn for people."""

import colorsys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..base.arrays import Pixels
from ..base.opencv import cv2

#: The longest side of a drawing, in pixels: enough for a screen, and quick to encode.
MAX_SIDE = 2400
JPEG_QUALITY = 88
#: Pixels: one line of small text.
CAPTION_HEIGHT = 21
#: A turn of the colour wheel that keeps any run of sets far apart.
GOLDEN_TURN = 0.381966


def colour(number: int) -> tuple[int, int, int]:
    """The RGB of a set."""
    red, green, blue = colorsys.hsv_to_rgb((0.52 + number * GOLDEN_TURN) % 1, 0.85, 1)
    return round(255 * red), round(255 * green), round(255 * blue)


def resized(pixels: Pixels, size: Sequence[int]) -> Pixels:
    """`pixels` at a width and height, with no aliasing."""
    blend = cv2.INTER_AREA if size[0] < pixels.shape[1] else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(pixels, size, interpolation=blend), np.uint8)


def fitted(pixels: Pixels, side: int) -> tuple[Pixels, float]:
    """A copy of `pixels` no longer than `side`, and its scale."""
    scale = min(side / max(pixels.shape[:2]), 1.0)
    size = [max(round(length * scale), 1) for length in pixels.shape[1::-1]]
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), np.uint8), scale


def encode(pixels: NDArray[Any], suffix: str) -> bytes:
    """Grey, RGB or RGBA pixels as a ".jpg" or ".png" file."""
    if pixels.ndim == 3:
        pixels = cv2.cvtColor(pixels, {3: cv2.COLOR_RGB2BGR, 4: cv2.COLOR_RGBA2BGRA}[pixels.shape[2]])
    options = [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY] if suffix == ".jpg" else []
    _, content = cv2.imencode(suffix, pixels, options)
    return content.tobytes()


def side_by_side(pictures: Sequence[Pixels]) -> Pixels:
    """The pictures in a row, tops aligned."""
    height = max(len(each) for each in pictures)
    return np.hstack([np.pad(each, [(0, height - len(each)), (0, 0), (0, 0)]) for each in pictures])


def captioned(tiles: Pixels, captions: Sequence[str]) -> Pixels:
    """A row of equal tiles with a caption under each."""
    canvas = np.pad(tiles, [(0, CAPTION_HEIGHT), (0, 0), (0, 0)])
    width = tiles.shape[1] // len(captions)
    for number, text in enumerate(captions):
        corner = (number * width + 2, len(canvas) - CAPTION_HEIGHT // 3)
        size = min(width / 200, 0.5)
        cv2.putText(canvas, text, corner, cv2.FONT_HERSHEY_SIMPLEX, size, (255, 255, 255), 1, cv2.LINE_AA)
    return canvas
