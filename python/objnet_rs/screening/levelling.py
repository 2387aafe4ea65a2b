"""Pictures as the engine is shown them for screening: with no colour, and with even contrast everywhere.

So a blue or faint panel has features, and a copy in another colour or contrast looks like its original.
"""

from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from .. import _core
from ..base.arrays import Floats, Pixels
from ..base.opencv import cv2
from ..discovery.stages import Engine, Prepared
from ..pictures.pages import Loaded, Page

#: Pixels over which the mean and the contrast are taken.
REACH = 17
#: Contrast under this many levels is not raised further.
FLOOR = 0.25
#: Nor is noise raised to the contrast of cells nearby: this share of that within so many pixels is added.
WIDE_SHARE = 0.15
WIDE_REACH = 81
#: The blur, in pixels, that takes off what JPEG makes differently in each copy.
NOISE_BLUR = 0.7
#: Levels that one unit of contrast becomes.
GAIN = 55


@dataclass(frozen=True, eq=False)
class LevelledPage(Page):
    """A page that reads levelled, or as the negative of that."""

    is_inverted: bool = False

    def read(self) -> Loaded:
        loaded = super().read()
        levels = levelled(grey(loaded.pixels))
        pixels = cv2.cvtColor(~levels if self.is_inverted else levels, cv2.COLOR_GRAY2RGB)
        return replace(loaded, pixels=np.asarray(pixels, np.uint8), is_treated=True)

    def original(self) -> Loaded:
        """The picture without levelling."""
        return super().read()


def grey(pixels: Pixels) -> Floats:
    """The mean of the bands, in which blue counts as much as green."""
    return np.asarray(cv2.transform(pixels.astype(np.float32), np.full((1, 3), 1 / 3)), np.float32)


def levelled(levels: Floats) -> Pixels:
    """Each pixel's distance from the mean round it, over the contrast there."""
    levels = np.asarray(cv2.GaussianBlur(levels, (0, 0), NOISE_BLUR), np.float32)
    detail = levels - _spread(levels)
    contrast = _spread(abs(detail))
    contrast += WIDE_SHARE * cv2.blur(contrast, (WIDE_REACH, WIDE_REACH))
    return np.asarray(
        cv2.add(cv2.divide(detail, contrast + FLOOR, scale=GAIN), 127.5, dtype=cv2.CV_8U),
        np.uint8,
    )


def inverted(prepared: Prepared, engine: Engine) -> Prepared:
    """The negative of a picture. Its features are the same, turned half round."""
    page = replace(cast(LevelledPage, prepared.page), is_inverted=True)
    parts = (
        prepared.descriptors.reshape(-1, 2, 2, 4, 8)[:, :, :, ::-1][..., -np.arange(8)]
        * np.array([1, -1], np.int8)[:, None, None, None]
    )
    loaded = page.read()
    pyramid = None
    if prepared.pyramid is not None:
        pyramid = _core.Pyramid(engine.workers, loaded.pixels, loaded.visible, colour=False)
    regions = prepared.regions * np.array([-1, -1, 1], np.float32)
    return Prepared(
        page,
        prepared.picture,
        loaded.key,
        regions,
        np.ascontiguousarray(parts.reshape(-1, 128)),
        pyramid=pyramid,
    )


def _spread(levels: Floats) -> Floats:
    return np.asarray(cv2.blur(cv2.blur(levels, (REACH, REACH)), (REACH, REACH)), np.float32)
