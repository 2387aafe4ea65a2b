"""From the clusters that growing left between two pictures, to regions that are reused."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..base.arrays import Doubles, Floats
from ..base.opencv import cv2
from . import grain
from .grain import Reuse, Surface

#: Clusters are tested in the order of how far their matches are under this dissimilarity. Testing ends after
#: this many failures, and each finding buys this many more.
CLOSE_MATCH = 0.2
PATIENCE = 20
REWARD = 3
#: The fewest matches that fix a map.
MIN_MATCHES = 5
#: Pixels within which a match fits a map.
TOLERANCE = 1.0
#: And within which two maps are one.
SAME_MAP = 4.0
#: A region is first sought this many pixels beyond its matches, and farther if it has this strength there.
REACH = 24
PROMISING = 0.5
#: A region and its copy share at most this much of their area; more is a symmetry, or a row.
MAX_OVERLAP = 0.3
#: A cluster adds nothing if this share of its matches lies in a finding with the same map.
MIN_EXPLAINED = 0.5
#: The greatest change of scale along any axis.
MAX_ZOOM = 6.0


@dataclass(frozen=True)
class Finding:
    """A reused region, as a task returns it."""

    #: Whether the region lies in the pair's second picture, and its copy in the first.
    is_reversed: bool
    #: (2, 3): from the region to its copy.
    transform: Doubles
    reuse: Reuse
    #: (2, N, 2, 3): the matched regions on each.
    matches: Floats

    def holds(self, points: NDArray[Any]) -> NDArray[np.bool_]:
        """Whether each of (N, 2) points lies on the region."""
        x, y = (np.rint(points - self.reuse.corner).clip(-1, self.reuse.crop.shape[::-1]) + 1).astype(int).T
        return np.asarray(np.pad(self.reuse.crop, 1)[y, x])


def findings(
    surfaces: Sequence[Surface], solution: _core.Solution, is_one_picture: bool, bar: float
) -> list[Finding]:
    """Those of one pair of pictures whose strength reaches `bar`."""
    grown = zip((each for each, _ in solution.clusters), solution.reversals(), strict=True)
    found: list[Finding] = []
    patience = PATIENCE
    for cluster, is_reversed in sorted(
        grown, key=lambda each: -(CLOSE_MATCH - each[0].dissimilarities).clip(0).sum()
    ):
        matches = np.stack([cluster.heads, cluster.tails])
        if matches.shape[1] < MIN_MATCHES or any(
            _explains(each, matches, is_reversed, is_one_picture) for each in found
        ):
            continue
        finding = _tested(surfaces[::-1] if is_reversed else surfaces, matches, is_reversed, is_one_picture)
        if finding and finding.reuse.strength >= bar and not (is_one_picture and _overlaps_itself(finding)):
            found.append(finding)
            patience += REWARD
        else:
            patience -= 1
        if patience == 0:
            break
    return found


def _tested(
    surfaces: Sequence[Surface], matches: Floats, is_reversed: bool, is_one_picture: bool
) -> Finding | None:
    heads, tails = matches
    transform, inliers = cv2.estimateAffine2D(
        heads[:, :, 2].copy(), tails[:, :, 2].copy(), ransacReprojThreshold=TOLERANCE
    )
    if transform is None or not np.isfinite(transform).all():
        return None
    zooms = np.linalg.svd(transform[:, :2], compute_uv=False)
    if zooms[0] > MAX_ZOOM or zooms[1] < 1 / MAX_ZOOM:
        return None
    matches = matches[:, inliers.ravel() > 0]
    plane = np.asarray(transform, np.float64)
    side = _one_side(matches, plane) if is_one_picture else None
    if side is not None:
        matches = np.where(
            (matches[0, :, :, 2] @ side[:2] + side[2] > 0)[:, None, None], matches, matches[::-1]
        )
    reuse = _widening(surfaces, plane, matches[0, :, :, 2], side)
    return None if reuse is None else Finding(is_reversed, plane, reuse, matches)


def _widening(
    surfaces: Sequence[Surface], transform: Doubles, seeds: Floats, side: Doubles | None
) -> Reuse | None:
    """The region round `seeds`, in a window that grows for as long as a promising region reaches its edge."""
    bounds = np.array([seeds.min(axis=0), seeds.max(axis=0)])
    reach = REACH
    size = surfaces[0].levels.shape[::-1]
    while True:
        window = (bounds + np.array([[-reach], [reach]])).clip(0, size).astype(np.intp)
        reuse = grain.reuse(surfaces[0], surfaces[1], transform, seeds, window, side)
        if reuse is None or reuse.strength < PROMISING:
            return reuse
        bounds = np.array([reuse.corner, reuse.corner + reuse.crop.shape[::-1]])
        is_cut = (abs(bounds - window) < REACH / 4) & (window != [(0, 0), size])
        if not is_cut.any() or reach > max(size):
            return reuse
        reach *= 3


def _one_side(matches: Floats, transform: Doubles) -> Doubles | None:
    """A map that is its own inverse matches a region and its copy as one. This is the line between them."""
    heads, tails = matches[..., 2]
    if np.abs(_mapped(transform, tails) - heads).mean() > SAME_MAP:
        return None
    across = np.linalg.eigh((heads - tails).T @ (heads - tails))[1][:, -1]
    return np.append(across, -across @ (heads + tails).mean(axis=0) / 2)


def _explains(finding: Finding, matches: Floats, is_reversed: bool, is_one_picture: bool) -> bool:
    forward = matches[..., 2]
    if is_one_picture:
        directions = [forward, forward[::-1]]
    elif is_reversed == finding.is_reversed:
        directions = [forward]
    else:
        directions = [forward[::-1]]
    for heads, tails in directions:
        slips = np.linalg.norm(_mapped(finding.transform, heads) - tails, axis=1)
        if np.mean(finding.holds(heads) & (slips <= SAME_MAP)) >= MIN_EXPLAINED:
            return True
    return False


def _overlaps_itself(finding: Finding) -> bool:
    points = np.argwhere(finding.reuse.crop[::3, ::3])[:, ::-1] * 3 + finding.reuse.corner
    return bool(finding.holds(_mapped(finding.transform, points)).mean() > MAX_OVERLAP)


def _mapped(transform: Doubles, points: NDArray[Any]) -> Doubles:
    """(N, 2) points under a (2, 3) map."""
    return np.asarray(points @ transform[:, :2].T + transform[:, 2])
