"""Pictures of results."""

import colorsys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import outputs
from .errors import PictureError
from .opencv import cv2
from .pictures import Picture, Pixels
from .results import Discovery, Instance

#: The longest side of a drawing, in pixels: enough for a screen, and quick to encode.
MAX_SIDE = 2400
#: The same in a notebook, and the most pictures shown there.
OVERVIEW_SIDE = 900
OVERVIEW_PICTURES = 4
#: The share of a set's colour that is mixed into its copies.
TINT = 0.2
JPEG_QUALITY = 88
#: Pixels: one line of small text.
CAPTION_HEIGHT = 21
#: A turn of the colour wheel that keeps any run of sets far apart.
GOLDEN_TURN = 0.381966


def colour(number: int) -> tuple[int, int, int]:
    """The RGB of a set."""
    red, green, blue = colorsys.hsv_to_rgb((0.52 + number * GOLDEN_TURN) % 1, 0.85, 1)
    return round(255 * red), round(255 * green), round(255 * blue)


def fitted(pixels: Pixels, side: int) -> tuple[Pixels, float]:
    """A copy of `pixels` no longer than `side`, and its scale."""
    scale = min(side / max(pixels.shape[:2]), 1.0)
    size = [max(round(length * scale), 1) for length in pixels.shape[1::-1]]
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), np.uint8), scale


def encode(pixels: NDArray[Any], suffix: str) -> bytes:
    """Grey, RGB or RGBA pixels as a ".jpg" or ".png" file."""
    order = None if pixels.ndim == 2 else {3: cv2.COLOR_RGB2BGR, 4: cv2.COLOR_RGBA2BGRA}[pixels.shape[2]]
    options = [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY] if suffix == ".jpg" else []
    return cv2.imencode(suffix, pixels if order is None else cv2.cvtColor(pixels, order), options)[
        1
    ].tobytes()


def side_by_side(pictures: Sequence[Pixels]) -> Pixels:
    """The pictures in a row, tops aligned."""
    height = max(len(each) for each in pictures)
    return np.hstack([np.pad(each, [(0, height - len(each)), (0, 0), (0, 0)]) for each in pictures])


def captioned(tiles: Pixels, captions: Sequence[str]) -> Pixels:
    """A row of equal tiles with a caption under each."""
    canvas, width = np.pad(tiles, [(0, CAPTION_HEIGHT), (0, 0), (0, 0)]), tiles.shape[1] // len(captions)
    for number, text in enumerate(captions):
        corner, size = (number * width + 2, len(canvas) - CAPTION_HEIGHT // 3), min(width / 200, 0.5)
        cv2.putText(canvas, text, corner, cv2.FONT_HERSHEY_SIMPLEX, size, (255, 255, 255), 1, cv2.LINE_AA)
    return canvas


def stems(pictures: Sequence[Picture]) -> list[str]:
    """A distinct file stem for each picture."""
    return outputs.stems([(picture.path, picture.page) for picture in pictures])


def draw(found: Discovery, image: int, pixels: Pixels | None = None, side: int = MAX_SIDE) -> Pixels:
    """One picture with a colour for each set: outlines, numbers, and the links within it."""
    canvas, scale = fitted(found.pictures[image].read() if pixels is None else pixels, side)
    width = max(round(max(canvas.shape) / 600), 1)
    members = found.instances_in(image)
    centres = {(n, copy): _outline(canvas, each, scale, colour(n), width) for n, copy, each in members}
    for number in dict.fromkeys(number for number, _ in centres):
        for link in found.networks[number].links:
            if (start := centres.get((number, link.source))) and (end := centres.get((number, link.target))):
                cv2.line(canvas, start, end, colour(number), max(width // 2, 1), cv2.LINE_AA)
    for number, copy, instance in members:
        radius = round(min(7 * width, 0.2 * scale * min(instance.box[2:])))
        _badge(canvas, str(number + 1), centres[number, copy], radius, colour(number))
    return canvas


def overview(found: Discovery) -> bytes | None:
    """A PNG of the first pictures; None if they cannot be read."""
    shown = range(min(len(found.pictures), OVERVIEW_PICTURES))
    try:
        return encode(side_by_side([draw(found, image, side=OVERVIEW_SIDE) for image in shown]), ".png")
    except PictureError:
        return None


def _outline(
    canvas: Pixels, instance: Instance, scale: float, rgb: tuple[int, int, int], width: int
) -> tuple[int, int]:
    """Tints and outlines a copy, and returns its middle."""
    x, y, columns, rows = instance.box
    left, top = int(x * scale), int(y * scale)
    window = canvas[top : top + max(round(rows * scale), 1), left : left + max(round(columns * scale), 1)]
    if not window.size:
        return left, top
    mask = cv2.resize(
        instance.crop.view(np.uint8), window.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT
    )
    tinted = cv2.transform(window, np.column_stack([np.eye(3) * (1 - TINT), np.multiply(rgb, TINT)]))
    window[...] = cv2.copyTo(tinted, mask, window.copy())
    contours, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE, offset=(left, top))
    cv2.drawContours(canvas, contours, -1, rgb, width, cv2.LINE_AA)
    return left + window.shape[1] // 2, top + window.shape[0] // 2


def _badge(
    canvas: Pixels, text: str, centre: tuple[int, int], radius: int, rgb: tuple[int, int, int]
) -> None:
    cv2.circle(canvas, centre, radius, rgb, cv2.FILLED, cv2.LINE_AA)
    size = radius / (14 + 4 * len(text))
    (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, size, 1)
    corner = (centre[0] - width // 2, centre[1] + height // 2)
    cv2.putText(canvas, text, corner, cv2.FONT_HERSHEY_SIMPLEX, size, (0, 0, 0), 1, cv2.LINE_AA)
