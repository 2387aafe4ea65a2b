"""The test against chance for reuse: whether two aligned regions share their fine grain.

Cells, bands and letters look alike by nature, so their outlines prove nothing. The grain is what blurs
along both axes take away, which leaves no straight edge or band. It is divided by its own local strength,
so that the faint noise between outlines counts as much as they do. What was drawn does not count at all.

`strength = (atanh(c) - atanh(chance)) · (√area - MIN_SIDE) / UNIT`, for a correlation `c` of the grains.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..base.arrays import Doubles, Floats, Mask
from ..base.opencv import cv2
from ..pictures.pages import Loaded
from . import levelling

#: The blurs, in pixels, between which the grain lies; finer grain does not survive JPEG or resampling.
BLURS = (0.7, 2.0)
#: It is also taken at twice that size, for dark or coloured panels, of which JPEG keeps less.
SCALES = (1.0, 2.0)
#: Grain under this many levels is none, and pixels across which its strength is measured.
FLOOR = 0.08
LOCAL = 5
#: A drawn edge rises by this many levels within three pixels, beside paper that varies by no more than this.
DRAWN_EDGE = 70
PAPER_RANGE = 12
#: Pixels across the square round a drawn edge that its own grain reaches.
DRAWN_MARGIN = 7
#: Paper is as dark or as light as this.
PAPER_LEVELS = (20, 190)
#: Ink is also any such edge beside a level this near to white.
INK_MARGIN = 6
#: On a pale panel it rises by only this many levels, from the median of so many pixels across.
INK_EDGE = 35
INK_GROUND = 15
#: Pixels across the window in which agreement is measured, and the correlation that is agreement.
WINDOW = 11
AGREEING = 0.45
#: An island of agreement away from the seeds counts if it has this share of the largest's area.
MIN_ISLAND = 0.25
#: A region is a panel with margins if this share of it is not white.
MIN_PANEL = 0.55
#: A window with less mean grain than this says nothing.
SILENT = 0.12
#: The correlation that look-alikes reach at each scale, and the strength's unit, in pixels.
CHANCES = {1.0: 0.66, 2.0: 0.72}
UNIT = 8.0
#: They reach only this where nothing but noise is left: where levels range over no more than this.
FLAT_CHANCE = 0.35
FLAT_RANGE = 6
#: Beyond this, a correlation is no surer; and from this, the fine grain shows the whole region.
MAX_CORRELATION = 0.97
EXACT = 0.85
#: Pixels across a region that agrees by chance, as it was chosen for agreeing.
MIN_SIDE = 12.0


class Surface(NamedTuple):
    """What is compared of one picture."""

    levels: Floats
    #: 1 where it was photographed, and 0 where it was drawn.
    counted: Floats
    #: 1 where it may be looked at.
    shown: NDArray[np.uint8]


class Reuse(NamedTuple):
    """A region of the first picture whose pixels appear in the second."""

    #: The top-left pixel of `crop`.
    corner: NDArray[np.intp]
    crop: Mask
    strength: float


def surface(loaded: Loaded) -> Surface:
    """The grey levels of a picture that is not levelled, and which of its pixels count."""
    levels = levelling.grey(loaded.pixels)
    whole = np.rint(levels).astype(np.uint8)
    rises = _range(whole, 3)
    is_white = whole >= 255 - INK_MARGIN
    is_edge = rises >= DRAWN_EDGE
    is_paper = (_range(whole, 5) <= PAPER_RANGE) & ((whole <= PAPER_LEVELS[0]) | (whole >= PAPER_LEVELS[1]))
    is_stroke = is_white & (cv2.medianBlur(whole, INK_GROUND) <= 255 - INK_EDGE)
    is_ink = (is_edge & _near(is_white, 3)) | ((rises >= INK_EDGE) & _near(is_stroke, 3))
    is_drawn = _near((is_edge & _near(is_paper, 13)) | is_ink, DRAWN_MARGIN)
    shown = np.ones(whole.shape, bool) if loaded.visible is None else loaded.visible
    return Surface(levels, (~is_drawn).astype(np.float32), shown.view(np.uint8))


def reuse(
    a: Surface, b: Surface, b_from_a: Doubles, seeds: Floats, window: NDArray[np.intp], side: Doubles | None
) -> Reuse | None:
    """The region round (N, 2) `seeds`, within a `window` of two corners, in which the grains agree.

    `b_from_a` is (2, 3). If a `side` (u, v, w) is given, only points with `u x + v y + w > 0` are taken.
    """
    (left, top), (right, bottom) = window
    shifted = b_from_a @ [[1, 0, left], [0, 1, top], [0, 0, 1]]
    size = (right - left, bottom - top)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    ours = a.levels[top:bottom, left:right]
    theirs = cv2.warpAffine(b.levels, shifted, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    counted = a.counted[top:bottom, left:right] * cv2.warpAffine(b.counted, shifted, size, flags=flags)
    shown = np.logical_and(
        cv2.warpAffine(b.shown, shifted, size, flags=flags), a.shown[top:bottom, left:right]
    )
    if side is not None:
        shown &= (
            np.add.outer(side[1] * np.arange(top, bottom), side[0] * np.arange(left, right)) + side[2] > 0
        )
    is_flat = _is_flat(ours) * counted
    found = []
    for scale in SCALES:
        grains = _grain(ours, scale), _grain(theirs, scale)
        region = _agreement(*grains, shown, seeds - (left, top), scale)
        if region is None:
            continue
        margin = _odd(DRAWN_MARGIN * (scale - 1))
        weights = cv2.erode(counted, np.ones((margin, margin), np.uint8))
        strength, correlation = _measure(*grains, weights * region, CHANCES[scale], scale)
        if scale == 1:
            flat_strength, _ = _measure(*grains, is_flat * region, FLAT_CHANCE, scale)
            strength = max(strength, flat_strength)
        found.append((region, strength))
        if correlation >= EXACT:
            break
    if not found:
        return None
    # Where fine grain survives only in places, the coarser shows how far the region goes.
    region = _without_margins(max((each for each, _ in found), key=np.count_nonzero), ours)
    x, y, width, height = cv2.boundingRect(region.view(np.uint8))
    return Reuse(
        np.array([left + x, top + y]), region[y : y + height, x : x + width], max(each for _, each in found)
    )


def _agreement(ours: Floats, theirs: Floats, shown: Mask, seeds: Floats, scale: float) -> Mask | None:
    """The region round `seeds` in which two grains agree."""
    window = (_odd(WINDOW * scale),) * 2
    product = cv2.blur(ours * theirs, window)
    energy = cv2.blur(ours * ours + theirs * theirs, window) / 2
    is_telling = energy >= SILENT
    agrees = is_telling & (product >= AGREEING * energy)
    return _region(agrees & shown, (agrees | ~is_telling) & shown, seeds)


def _measure(
    ours: Floats, theirs: Floats, weights: NDArray[Any], chance: float, scale: float
) -> tuple[float, float]:
    """The strength and the correlation of two grains, over the pixels that have weight."""
    amount = float(((ours * ours + theirs * theirs) * weights).sum()) / 2
    correlation = min(max(float((ours * theirs * weights).sum()) / max(amount, 1), 0), MAX_CORRELATION)
    side = max(math.sqrt(amount) / scale - MIN_SIDE, 0)
    return (math.atanh(correlation) - math.atanh(chance)) * side / UNIT, correlation


def _is_flat(levels: Floats) -> Mask:
    return np.asarray(_range(cv2.GaussianBlur(levels, (0, 0), 1.0), 7) <= FLAT_RANGE)


def _grain(levels: NDArray[Any], scale: float) -> Floats:
    """What is left of a picture less its blur along x, and then less its blur along y."""
    grain = cv2.GaussianBlur(levels, (0, 0), BLURS[0] * scale)
    side = _odd(5 * BLURS[1] * scale)
    blur = BLURS[1] * scale
    grain = grain - cv2.GaussianBlur(grain, (side, 1), blur)
    grain = grain - cv2.GaussianBlur(grain, (1, side), 0, sigmaY=blur)
    strength = cv2.blur(grain * grain, (_odd(LOCAL * scale),) * 2).clip(0)
    return np.asarray(grain / np.sqrt(strength + FLOOR**2), np.float32)


def _odd(length: float) -> int:
    return round(length) | 1


def _region(agrees: Mask, may_agree: Mask, seeds: Floats) -> Mask | None:
    """What agrees and is joined to the seeds, with all that is silent between."""
    _, pieces = cv2.connectedComponents(may_agree.view(np.uint8), connectivity=4)
    x, y = np.rint(seeds).astype(np.intp).clip(0, np.subtract(pieces.shape[::-1], 1)).T
    votes = np.bincount(pieces[y, x][agrees[y, x] & may_agree[y, x]], minlength=1)
    if not votes.any():
        return None
    own = pieces == votes.argmax()
    solid = cv2.morphologyEx((own & agrees).view(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
    count, islands, facts, _ = cv2.connectedComponentsWithStats(solid)
    if count < 2:
        return None
    is_kept = facts[:, cv2.CC_STAT_AREA] >= MIN_ISLAND * facts[1:, cv2.CC_STAT_AREA].max()
    is_kept[islands[y, x]] = True
    is_kept[0] = False  # The background.
    hull = cv2.convexHull(cv2.findNonZero(is_kept[np.asarray(islands, np.int32)].view(np.uint8)))
    inside = own & (cv2.fillConvexPoly(np.zeros_like(solid), hull, [1]) > 0)
    rings = cv2.findContours(inside.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return np.asarray(cv2.fillPoly(np.zeros_like(solid), list(rings), [1]) > 0)


def _without_margins(region: Mask, levels: Floats) -> Mask:
    """A panel without the white round it and the heading on that. A blot on white stays as it is."""
    on_panel = cv2.morphologyEx(
        (region & (abs(levels) < 255 - INK_MARGIN)).view(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8)
    )
    rings = cv2.findContours(on_panel, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    largest = max(map(cv2.contourArea, rings), default=0)
    panels = cv2.fillPoly(
        np.zeros_like(on_panel),
        [each for each in rings if cv2.contourArea(each) >= MIN_ISLAND * largest],
        [1],
    )
    return np.asarray(panels > 0) if panels.sum() >= MIN_PANEL * region.sum() else region


def _range(levels: NDArray[Any], side: int) -> NDArray[Any]:
    return cv2.morphologyEx(levels, cv2.MORPH_GRADIENT, np.ones((side, side), np.uint8))


def _near(mask: Mask, side: int) -> Mask:
    return np.asarray(cv2.dilate(mask.view(np.uint8), np.ones((side, side), np.uint8)) > 0)
