"""The change from a region to its copy, in words."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..base.arrays import Doubles

#: Smaller changes than these go unmentioned: of scale, as a ratio; of angle, in degrees; of contrast, as a
#: ratio; and of colour, as a distance between unit vectors of the bands' contrasts.
LEAST_ZOOM = 1.03
LEAST_TURN = 1.5
LEAST_GAIN = 1.12
LEAST_HUE = 0.2
#: A merged panel has a band that follows the channel this closely, and another that does so less than this.
SAME_BAND = 0.9
OTHER_BAND = 0.6
#: That other band has at least this share of the first one's contrast.
MIN_OTHER_BAND = 0.15
#: A point this white on either region is margin or lettering, and is left out when tones are compared.
WHITE = 200

EXPECTED = "expected: a merged panel and one of its channels"


def note(linear: Doubles, ours: NDArray[Any], theirs: NDArray[Any]) -> str:
    """`linear` is the (2, 2) map, and the others are the (N, 3) colours of the same points on each region."""
    is_photographed = np.maximum(ours.min(axis=1), theirs.min(axis=1)) < WHITE
    if is_photographed.mean() > 0.5:
        ours, theirs = ours[is_photographed], theirs[is_photographed]
    words = _geometry(linear)
    if not words and (_is_channel_of(ours, theirs) or _is_channel_of(theirs, ours)):
        return EXPECTED
    return ", ".join([*(words or ["shifted"]), *_tone(ours, theirs)])


def _geometry(linear: Doubles) -> list[str]:
    words = []
    if np.linalg.det(linear) < 0:
        is_upside_down = linear[1, 1] < linear[0, 0]
        words.append("mirrored top to bottom" if is_upside_down else "mirrored")
        linear = linear * ([1, -1] if is_upside_down else [-1, 1])
    turn = math.degrees(math.atan2(linear[1, 0] - linear[0, 1], linear[0, 0] + linear[1, 1]))
    if abs(turn) >= LEAST_TURN:
        phrase = f"turned {abs(turn):.0f}°"
        if abs(turn) <= 180 - LEAST_TURN:
            phrase += " clockwise" if turn > 0 else " anticlockwise"
        words.append(phrase)
    wide, tall = np.linalg.norm(linear, axis=0)
    zooms = (
        {"wide": wide, "tall": tall}
        if _differs(wide / tall, LEAST_ZOOM)
        else {"large": math.sqrt(wide * tall)}
    )
    return words + [
        f"{zoom:.3g} times as {name}" for name, zoom in zooms.items() if _differs(zoom, LEAST_ZOOM)
    ]


def _tone(ours: NDArray[Any], theirs: NDArray[Any]) -> list[str]:
    words = ["inverted"] if _correlation(ours.mean(axis=1), theirs.mean(axis=1)) < 0 else []
    spreads = np.array([_spreads(ours), _spreads(theirs)]) + 1e-3
    sizes = np.linalg.norm(spreads, axis=1)
    is_grey = [np.ptp(each, axis=1).mean() < 3 for each in (ours, theirs)]
    if is_grey[0] != is_grey[1] or np.linalg.norm(np.diff(spreads / sizes[:, None], axis=0)) >= LEAST_HUE:
        return [*words, "in another colour"]
    gain = sizes[1] / sizes[0]
    if _differs(gain, LEAST_GAIN):
        words.append(f"{gain:.1f} times the contrast")
    return words


def _is_channel_of(channel: NDArray[Any], merged: NDArray[Any]) -> bool:
    grey = channel.mean(axis=1)
    likeness = np.array([_correlation(grey, band) for band in merged.T])
    own_spreads, merged_spreads = _spreads(channel), _spreads(merged)
    is_present = merged_spreads >= MIN_OTHER_BAND * merged_spreads[likeness.argmax()]
    own_bands = channel.T[own_spreads >= MIN_OTHER_BAND * own_spreads.max()]
    is_pure = all(_correlation(grey, band) >= SAME_BAND for band in own_bands)
    return is_pure and bool(likeness.max() >= SAME_BAND and (is_present & (likeness <= OTHER_BAND)).any())


def _spreads(colours: NDArray[Any]) -> Doubles:
    """Each band's contrast, by percentiles, as the rims of lettering would dominate a deviation."""
    return np.asarray(np.ptp(np.percentile(colours, [5, 95], axis=0), axis=0))


def _correlation(a: NDArray[Any], b: NDArray[Any]) -> float:
    return float(((a - a.mean()) * (b - b.mean())).mean() / (a.std() * b.std() + 1e-9))


def _differs(ratio: float, least: float) -> bool:
    return bool(max(ratio, 1 / ratio) >= least)
