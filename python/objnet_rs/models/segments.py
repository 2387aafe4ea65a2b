"""SAM's masks of one picture. They are small, so they are cached and sent with the features."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..base import pretrained
from ..base.arrays import Floats, Pixels
from . import prompting

#: The most masks that are kept, and the most of the detector's things at which SAM is asked; the best first.
MAX_SEGMENTS, MAX_PLACES = 420, 150
#: Poorer things are not worth DINOv2's time.
MIN_QUALITY = 0.3


class Segments(NamedTuple):
    """N masks. See `prompting.Thing`."""

    extents: Floats
    logits: NDArray[np.int8]
    qualities: Floats

    def merged_with(
        self, detected: _core.Things, pyramid: _core.Pyramid, workers: _core.Workers
    ) -> _core.Things:
        """These and the detector's things, each object once."""
        covers = 1 / (1 + np.exp(self.logits / np.float32(-prompting.LOGIT_STEPS)))
        own = _core.Things.covering(
            pyramid, list(zip(covers, self.extents.tolist(), self.qualities.tolist(), strict=True))
        )
        things = _core.Things.merged(workers, [detected, own])
        return things.only(np.flatnonzero(things.qualities() >= MIN_QUALITY).tolist())


def segment(pixels: Pixels, detected: _core.Things, model: str) -> Segments:
    """The masks of a picture. The places of the `detected` things are asked first."""
    places = detected.extents()[:MAX_PLACES].reshape(-1, 2, 2).mean(axis=1) - np.float32(0.5)
    with pretrained.inferring():
        things = prompting.things(pixels, places, model)[:MAX_SEGMENTS]
    return Segments(
        np.array([each.extent for each in things], np.float32).reshape(-1, 4),
        np.array([each.logits for each in things], np.int8).reshape(-1, prompting.GRID, prompting.GRID),
        np.array([each.quality for each in things], np.float32),
    )
