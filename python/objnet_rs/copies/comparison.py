"""Finding the copy that differs.

Each copy is brought to the light of the consensus, which is the median of them all. Its difference
at a pixel is the distance to the range of colours that the consensus has nearby, so that a slight
misalignment or blur counts for nothing, in units of what the other copies show there. All is then
divided by the set's own spread, so that 1 parts ordinary from odd on shiny bottles as on flat print.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from ..base.arrays import Doubles, Floats, Mask
from ..base.errors import InputError
from ..base.opencv import cv2
from ..base.records import Record
from ..pictures import canvas
from .instance import Instance
from .rectifying import Frame

#: The longest side of the frame, in pixels: a defect of 1% of the area is still 25 across.
MAX_SIDE = 256
#: The copies that make the consensus; a median of more is no steadier.
MAX_VOTERS = 31
#: Light varies as a quadratic across a copy. It is fitted to one pixel in this many.
LIGHT_STRIDE = 7
#: An error of this many levels halves a pixel's weight in that fit, so that a defect does not sway it.
LIGHT_TOLERANCE = 8.0
#: The rim that is left out, in the copy's own pixels: there the background bleeds in.
RIM = 2.5
#: The difference, in levels, that noise and compression give between perfect copies.
NOISE_LEVELS = 4.0
#: Differences are pooled over this share of the frame's size: a little less than a small defect.
POOLING = 0.02
#: A copy differs beyond this many times its set's median score, plus this many median deviations.
USUAL_FACTOR = 2.75
DEVIATIONS = 5.0
#: The copies that are drawn, and the least difference that is drawn at full heat.
MAX_DRAWN = 7
HOTTEST = 4.0


@dataclass(frozen=True, eq=False)
class Comparison(Record):
    """The N copies of a network in one frame of H by W pixels, as `Network.compare` returns them.

    >>> from objnet_rs import discover, scenes
    >>> scene, stain = scenes.with_defect(1, "stain")
    >>> network = discover(scene.pictures).networks[0]
    >>> comparison = network.compare()
    >>> odd = comparison.ranking[0]
    >>> bool(comparison.scores[odd] > 1), network.instances[odd].contains([stain.mean(axis=0)]).tolist()
    (True, [True])
    >>> comparison.draw().shape[1] == comparison.consensus.shape[1] * (1 + len(network.instances))
    True
    """

    copies: NDArray[np.uint8] = field(repr=False)
    """(N, H, W, 3) RGB, as photographed."""
    masks: NDArray[np.bool_] = field(repr=False)
    """(N, H, W): where each copy is seen."""
    consensus: NDArray[np.uint8] = field(repr=False)
    """(H, W, 3) RGB: the median copy under one light."""
    differences: Floats = field(repr=False)
    """(N, H, W): how far each copy is from the consensus; under 1 is ordinary."""
    scores: Floats
    """(N,): each map's greatest value."""
    peaks: Floats = field(repr=False)
    """(N, 2): where that lies in the copy's own picture."""

    @property
    def ranking(self) -> list[int]:
        """The copies' indices, the most different first."""
        return np.argsort(-self.scores, kind="stable").tolist()  # type: ignore[no-any-return]

    def draw(self) -> NDArray[np.uint8]:
        """The consensus and up to seven copies, the most different first, as (rows, columns, 3) RGB.

        Under each copy are its map of differences, its number from 1, and its score.
        """
        shown = self.ranking[:MAX_DRAWN]
        differences = np.hstack([np.zeros_like(self.differences[0]), *self.differences[shown]])
        heat = differences * 255 / max(self.scores.max(), HOTTEST)
        maps = cv2.applyColorMap(heat.astype(np.uint8), cv2.COLORMAP_INFERNO)[..., ::-1]
        tiles = np.vstack([np.hstack([self.consensus, *self.copies[shown]]), maps])
        captions = ["consensus", *(f"{copy + 1}: {self.scores[copy]:.1f}" for copy in shown)]
        return canvas.captioned(tiles, captions)


def compare(instances: Sequence[Instance], good: Sequence[Instance] = ()) -> Comparison:
    """Compares every copy with their consensus, or with that of the `good` ones, which share their frame."""
    if len({instance.view for instance in instances}) > 1:
        raise InputError("these copies were found from different views, so they share no frame")
    frame = Frame(good or instances, MAX_SIDE)
    everyone = [*instances, *good]
    resampled = []
    for picture, run in groupby(everyone, lambda instance: instance.picture):
        pixels = picture.read()
        own = list(run)
        owners = _owners(own)
        resampled += [
            (*frame.resample(each, pixels), _unhidden(frame.places(each), owners, k))
            for k, each in enumerate(own, 1)
        ]
    copies, masks, spacings, unhidden = (np.array(column) for column in zip(*resampled, strict=True))
    rims = RIM / spacings.clip(1e-3, 1)
    inner = np.array([_shrunk(mask, rim) for mask, rim in zip(masks, rims, strict=True)])
    first = len(instances) if good else 0
    voters = first + np.argsort(-inner[first:].sum(axis=(1, 2)), kind="stable")[:MAX_VOTERS]
    consensus = copies[voters[0]].astype(np.float32)
    for _ in range(2):
        consensus = _median(np.array([_relit(copies[k], consensus, inner[k]) for k in voters]), masks[voters])
    # What a copy's mask leaves out is compared too: it is where the copy differs most.
    usual = 2 * masks[voters].sum(axis=0) > len(voters)
    compared = [_shrunk(usual & seen, max(rim, RIM)) for seen, rim in zip(unhidden, rims, strict=True)]
    raw = np.array(
        [_difference(*each, consensus) for each in zip(copies, inner, compared, spacings, strict=True)]
    )
    differences = raw / (NOISE_LEVELS + np.median(raw[voters], axis=0))
    count = len(instances)
    differences = differences[:count] / np.float32(_spread(differences[voters].max(axis=(1, 2))))
    flat = differences.reshape(count, -1)
    peaks = [frame.places(each).reshape(-1, 2)[k] for each, k in zip(instances, flat.argmax(1), strict=True)]
    levels = consensus.clip(0, 255).astype(np.uint8)
    return Comparison(
        copies[:count], masks[:count], levels, differences, flat.max(axis=1), np.array(peaks, np.float32)
    )


def _spread(scores: Floats) -> float:
    """The score that this set's good copies stay under, and at least 1."""
    usual = float(np.median(scores))
    return max(1.0, USUAL_FACTOR * usual + DEVIATIONS * float(np.median(abs(scores - usual))))


def _owners(instances: Sequence[Instance]) -> NDArray[np.int32]:
    """(H, W): the number, from 1, of the copy that has each pixel of their picture."""
    owners = np.zeros(instances[0].picture.size[::-1], np.int32)
    for number, each in enumerate(instances, 1):
        x, y, width, height = each.box
        owners[y : y + height, x : x + width][each.crop] = number
    return owners


def _unhidden(places: Doubles, owners: NDArray[np.int32], own: int) -> Mask:
    """Whether each place lies in the picture, and on no other copy."""
    pixels = np.rint(np.nan_to_num(places, nan=-1)).clip(-1, owners.shape[::-1]).astype(np.intp)
    inside = pixels.clip(0, np.subtract(owners.shape[::-1], 1))
    return np.asarray(
        (pixels == inside).all(axis=2) & np.isin(owners[inside[..., 1], inside[..., 0]], (0, own))
    )


def _shrunk(mask: NDArray[np.bool_], pixels: float) -> NDArray[np.bool_]:
    return np.asarray(
        cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1] > pixels
    )


def _median(colours: Floats, masks: NDArray[np.bool_]) -> Floats:
    """Over the copies that show each pixel; over all, where none does."""
    shown = masks | ~masks.any(axis=0)
    ordered = np.sort(np.where(shown[..., None], colours, np.inf), axis=0)
    count = shown.sum(axis=0)[None, ..., None]
    low, high = (np.take_along_axis(ordered, rank, axis=0)[0] for rank in ((count - 1) // 2, count // 2))
    return np.asarray((low + high) / 2, np.float32)


def _relit(copy: NDArray[np.uint8], reference: Floats, mask: NDArray[np.bool_]) -> Floats:
    """Each band times a smooth gain, plus a smooth bias, fitted robustly to `reference`."""
    y, x = np.meshgrid(*(np.linspace(-1, 1, side, dtype=np.float32) for side in mask.shape), indexing="ij")
    fields = np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], axis=-1).reshape(-1, 6)
    chosen = np.flatnonzero(mask)[::LIGHT_STRIDE]
    relit = copy.astype(np.float32).reshape(-1, 3)
    # Fitting blurred pictures keeps a soft copy from being taken for a pale one.
    ours, theirs = (
        cv2.blur(each, (5, 5)).reshape(-1, 3)[chosen] for each in (relit.reshape(copy.shape), reference)
    )
    for band in range(3):
        terms = np.hstack([fields[chosen] * ours[:, band, None], 128 * fields[chosen, :3]])
        change = theirs[:, band] - ours[:, band]
        weights = np.ones(len(chosen))
        for _ in range(3):
            fit = np.linalg.solve(
                (terms.T * weights) @ terms + 128**2 * np.eye(9), (terms.T * weights) @ change
            )
            weights = 1 / (1 + ((terms @ fit - change) / LIGHT_TOLERANCE) ** 2)
        relit[:, band] += relit[:, band] * (fields @ fit[:6]) + 128 * fields[:, :3] @ fit[6:]
    return relit.reshape(copy.shape).clip(0, 255)


def _difference(
    copy: NDArray[np.uint8], inner: Mask, compared: Mask, spacing: float, consensus: Floats
) -> Floats:
    relit = _relit(copy, consensus, inner)
    reach = np.ones((2 * round(1 / np.clip(spacing, 0.2, 1)) + 1,) * 2, np.uint8)
    excess = np.maximum(relit - cv2.dilate(consensus, reach), cv2.erode(consensus, reach) - relit).clip(0)
    distance = np.linalg.norm(excess, axis=2) * compared
    return np.asarray(
        cv2.GaussianBlur(distance, (0, 0), POOLING * np.sqrt(inner.size)) * compared, np.float32
    )
