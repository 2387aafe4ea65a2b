"""All that the models say of one picture. It is small, so it is cached and sent with the features."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..base import pretrained
from ..base.arrays import Floats, Mask, Pixels
from ..base.opencv import cv2
from . import describing, prompting
from .prompting import Thing

#: The most masks that are described, the best first. The dense search carries them to the rest of a crowd.
MAX_SEGMENTS = 420
#: The most places of the engine's own that are asked.
MAX_PLACES = 150
#: The weight of colour against DINOv2's features, which hardly see it.
COLOUR_WEIGHT = 1.2


class Segments(NamedTuple):
    """N masks. See `prompting.Thing`."""

    extents: Floats
    logits: NDArray[np.int8]
    qualities: Floats
    #: (N, C): half the squared distance between two rows is how unlike their masks look.
    features: Floats


def segment(pixels: Pixels, places: Floats, mask_model: str, feature_model: str) -> Segments:
    """The masks of a picture, given (N, 2) places that may hold objects."""
    with pretrained.inferring():
        things = prompting.things(pixels, places[:MAX_PLACES], mask_model)[:MAX_SEGMENTS]
    return described(pixels, things, feature_model)


def described(pixels: Pixels, things: Sequence[Thing], feature_model: str) -> Segments:
    """Masks of any origin, with their features."""
    with pretrained.inferring():
        features, colours = describing.describe(pixels, things, feature_model)
    return Segments(
        np.array([each.extent for each in things], np.float32).reshape(-1, 4),
        np.array([each.logits for each in things], np.int8).reshape(-1, prompting.GRID, prompting.GRID),
        np.array([each.quality for each in things], np.float32),
        np.hstack([features, colours * np.float32(COLOUR_WEIGHT**0.5)]),
    )


def of_view(pixels: Pixels, visible: Mask | None, feature_model: str) -> Segments:
    """The one mask of an example that the user gave, which is all that is `visible`."""
    mask = (np.ones(pixels.shape[:2], bool) if visible is None else visible).view(np.uint8)
    x, y, width, height = cv2.boundingRect(mask)
    if not width:
        return described(pixels, [], feature_model)
    grid = cv2.resize(mask[y : y + height, x : x + width], (prompting.GRID,) * 2).astype(np.int8)
    return described(
        pixels, [Thing(np.array([x, y, x + width, y + height], float), grid, 1.0)], feature_model
    )
