"""Masks as polygons."""

import numpy as np
from numpy.typing import NDArray

from ..base.opencv import cv2
from .instance import Instance

#: The farthest that a simplified outline strays, in pixels.
TOLERANCE = 0.6
#: A speck has under this share of the largest piece's area.
MIN_PIECE = 0.05


def rings(instance: Instance, holes: bool = False) -> list[NDArray[np.float64]]:
    """The outline of each piece as (N, 2), largest first. They follow pixel edges, not centres."""
    # On a doubled mask, a contour's points lie a quarter of a pixel inside the true edge.
    doubled = instance.crop.view(np.uint8).repeat(2, axis=0).repeat(2, axis=1)
    contours, _ = cv2.findContours(
        doubled, cv2.RETR_LIST if holes else cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    found = []
    for contour in sorted(contours, key=cv2.contourArea, reverse=True):
        simple = cv2.approxPolyDP(contour, 2 * TOLERANCE, closed=True)
        corners = (simple if len(simple) >= 3 else contour)[:, 0]
        found.append((corners + 1) // 2 - 0.5 + instance.box[:2])
    return found


def pieces(instance: Instance) -> list[NDArray[np.float64]]:
    """As `rings`, without the specks that a person would not draw."""
    found = rings(instance)
    areas = [cv2.contourArea(ring.astype(np.float32)) for ring in found]
    return [ring for ring, area in zip(found, areas, strict=True) if area >= MIN_PIECE * max(areas)]


def one_ring(instance: Instance) -> NDArray[np.float64]:
    """All the pieces as one polygon, joined by cuts of no width, for formats that take no more."""
    ring, *others = pieces(instance)
    for other in others:
        here, there = np.unravel_index(
            np.linalg.norm(ring[:, None] - other, axis=2).argmin(), (len(ring), len(other))
        )
        ring = np.concatenate([ring[: here + 1], other[there:], other[: there + 1], ring[here:]])
    return ring


def svg_path(instance: Instance) -> str:
    """Its outline and holes, in pixels from the picture's corner."""
    return "".join(
        "M" + " ".join(map(str, (ring + 0.5).astype(int).ravel().tolist())) + "Z"
        for ring in rings(instance, holes=True)
    )
