"""Pictures of results."""

from collections.abc import Sequence

import numpy as np

from ..base import places
from ..base.arrays import Pixels
from ..base.errors import PictureError
from ..base.opencv import cv2
from ..copies.instance import Instance
from ..pictures import canvas
from ..pictures.pages import Picture
from .readable import Readable

#: The longest side of a drawing in a notebook, in pixels, and the most pictures shown there.
OVERVIEW_SIDE = 900
OVERVIEW_PICTURES = 4
#: The share of a set's colour that is mixed into its copies.
TINT = 0.2
#: More links than this would bury the photo, so none is drawn.
MAX_LINES = 6


def stems(pictures: Sequence[Picture]) -> list[str]:
    """A distinct file stem for each picture."""
    return places.stems([(picture.path, picture.page) for picture in pictures])


def draw(found: Readable, image: int, pixels: Pixels | None = None, side: int = canvas.MAX_SIDE) -> Pixels:
    """One picture with a colour for each set: outlines, numbers, and the links if they are few."""
    sheet, scale = canvas.fitted(found.pictures[image].read() if pixels is None else pixels, side)
    width = max(round(max(sheet.shape) / 600), 1)
    members = found.instances_in(image)
    centres = {(n, copy): _outline(sheet, each, scale, canvas.colour(n), width) for n, copy, each in members}
    lines = [
        (number, centres[number, link.source], centres[number, link.target])
        for number in dict.fromkeys(number for number, _ in centres)
        for link in found.networks[number].links
        if (number, link.source) in centres and (number, link.target) in centres
    ]
    if len(lines) <= MAX_LINES:
        for number, start, end in lines:
            cv2.line(sheet, start, end, canvas.colour(number), max(width // 2, 1), cv2.LINE_AA)
    for number, copy, instance in members:
        radius = round(min(7 * width, 0.2 * scale * min(instance.box[2:])))
        _badge(sheet, str(number + 1), centres[number, copy], radius, canvas.colour(number))
    return sheet


def overview(found: Readable) -> bytes | None:
    """A PNG of the first pictures; None if they cannot be read."""
    shown = range(min(len(found.pictures), OVERVIEW_PICTURES))
    try:
        return canvas.encode(
            canvas.side_by_side([draw(found, image, side=OVERVIEW_SIDE) for image in shown]), ".png"
        )
    except PictureError:
        return None


def _outline(
    sheet: Pixels, instance: Instance, scale: float, rgb: tuple[int, int, int], width: int
) -> tuple[int, int]:
    """Tints and outlines a copy, and returns its middle."""
    x, y, columns, rows = instance.box
    left, top = int(x * scale), int(y * scale)
    window = sheet[top : top + max(round(rows * scale), 1), left : left + max(round(columns * scale), 1)]
    if not window.size:
        return left, top
    mask = cv2.resize(
        instance.crop.view(np.uint8), window.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT
    )
    tinted = cv2.transform(window, np.column_stack([np.eye(3) * (1 - TINT), np.multiply(rgb, TINT)]))
    window[...] = cv2.copyTo(tinted, mask, window.copy())
    contours, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE, offset=(left, top))
    cv2.drawContours(sheet, contours, -1, rgb, width, cv2.LINE_AA)
    return left + window.shape[1] // 2, top + window.shape[0] // 2


def _badge(sheet: Pixels, text: str, centre: tuple[int, int], radius: int, rgb: tuple[int, int, int]) -> None:
    cv2.circle(sheet, centre, radius, rgb, cv2.FILLED, cv2.LINE_AA)
    size = radius / (14 + 4 * len(text))
    (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, size, 1)
    corner = (centre[0] - width // 2, centre[1] + height // 2)
    cv2.putText(sheet, text, corner, cv2.FONT_HERSHEY_SIMPLEX, size, (0, 0, 0), 1, cv2.LINE_AA)
