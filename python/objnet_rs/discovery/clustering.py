"""`cluster_matches`: object-level clusters among any matcher's matches."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from ..base import checks
from ..base.errors import InputError
from ..base.opencv import cv2
from ..base.runner import Progress, running
from ..linkage import SHARE, SUPPORTERS, Linkage, as_partial

#: Clusters merge up to this share of the picture's diagonal.
THRESHOLD = 0.02
#: The most that unlike appearance adds to a distance, in thresholds, for the worst match given.
PHOTOMETRIC_WEIGHT = 0.0
#: Outliers form clusters of up to about seven by chance.
MIN_SIZE = 8


def cluster_matches(
    points_a: ArrayLike | Sequence[cv2.KeyPoint],
    points_b: ArrayLike | Sequence[cv2.KeyPoint],
    matches: Sequence[cv2.DMatch] | Sequence[Sequence[cv2.DMatch]] | None = None,
    *,
    frames_a: ArrayLike | None = None,
    frames_b: ArrayLike | None = None,
    size: tuple[float, float] | None = None,
    dissimilarities: ArrayLike | None = None,
    photometric_weight: float = PHOTOMETRIC_WEIGHT,
    linkage: Linkage = "partial",
    supporters: int = SUPPORTERS,
    share: float = SHARE,
    threshold: float = THRESHOLD,
    min_size: int = MIN_SIZE,
    one_to_one: bool = False,
    same_picture: bool = False,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> NDArray[np.int64]:
    """Groups any matcher's N matches by object, and marks the outliers.

    Args:
        points_a, points_b: (N, 2) points, or OpenCV keypoints.
        matches: `cv2.DMatch` objects that pair them; without it they pair in order. The lists of
            `knnMatch` are taken one after another.
        frames_a, frames_b: (N, 2, 2) affine frames of the points. Without them, each match's map
            is estimated from its neighbours, which also corrects keypoints for tilt.
        size: The width and height of the pictures; by default, the extent of the points.
        dissimilarities: (N,) how unlike each match looks; by default, `DMatch.distance`.
        photometric_weight: What the worst dissimilarity adds to a distance, in thresholds.
        linkage, supporters, share: See `objnet_rs.linkage.agglomerate`.
        threshold: The linkage at which merging stops, over the pictures' diagonal.
        min_size: Smaller clusters are outliers.
        one_to_one: Whether a point may be in only one cluster. Leave it off if objects repeat.
        same_picture: Whether both sides are one picture, so that a match and its reverse are one.
        seed: Unused, as nothing here is random.

    Returns:
        (N,) the cluster of each match: 0 for the largest, and -1 for an outlier.

    >>> grid = np.mgrid[0:200:40, 0:200:40].reshape(2, -1).T
    >>> set(cluster_matches(grid, 1.5 * grid + 30).tolist())
    {0}
    """
    a, b = _ends("a", points_a, frames_a), _ends("b", points_b, frames_b)
    if a.ndim != b.ndim:
        raise InputError("give frames for both sides, or for neither")
    if matches is not None:
        a, b, distances = _paired(a, b, matches)
        dissimilarities = distances if dissimilarities is None else dissimilarities
    if len(a) != len(b):
        raise InputError(f"there must be as many points on each side, not {len(a)} and {len(b)}")
    limit = checks.number("threshold", threshold, 0, 10) * _diagonal(a, b, size)
    if dissimilarities is None:
        dissimilarities = np.zeros(len(a))
    unlike = checks.array("dissimilarities", dissimilarities, (None,), np.float32)
    worst = float(unlike.max(initial=0)) or 1
    weight = checks.number("photometric_weight", photometric_weight, 0, 1000) * limit / worst
    options = (
        as_partial(linkage, supporters, share),
        limit,
        checks.integer("min_size", min_size, 1, 2**31),
        checks.flag("one_to_one", one_to_one),
        checks.flag("same_picture", same_picture),
    )
    with (
        running(seed, threads, progress) as runner,
        runner.stage("cluster") as report,
        checks.engine_errors(),
    ):
        return _core.cluster_matches(runner.workers, (a, b), unlike * np.float32(weight), options, report)


def _ends(side: str, points: Any, frames: ArrayLike | None) -> NDArray[np.float32]:
    """(N, 2) points, or (N, 2, 3) regions."""
    if isinstance(points, Sequence) and points and all(isinstance(each, cv2.KeyPoint) for each in points):
        points = cv2.KeyPoint.convert(points)
    if isinstance(points, np.ndarray) and points.shape[1:] == (1, 2):  # As OpenCV's own functions take them.
        points = points[:, 0]
    centres = checks.array(f"points_{side}", points, (None, 2), np.float32)
    if not np.isfinite(centres).all():
        raise InputError(f"points_{side} holds NaN or infinity")
    if frames is None:
        return centres
    shapes = checks.array(f"frames_{side}", frames, (None, 2, 2), np.float32)
    if len(shapes) != len(centres):
        raise InputError(f"frames_{side} must have one frame for each of the {len(centres)} points")
    return np.dstack([shapes, centres])


def _paired(
    a: NDArray[np.float32], b: NDArray[np.float32], matches: Any
) -> tuple[NDArray[np.float32], NDArray[np.float32], list[float]]:
    try:
        flat = [each for entry in matches for each in (entry if isinstance(entry, Sequence) else [entry])]
        rows = np.array([(each.queryIdx, each.trainIdx) for each in flat], np.intp).reshape(-1, 2)
    except TypeError, AttributeError:
        raise InputError("matches must be a list of cv2.DMatch, or of lists of them") from None
    if (rows < 0).any() or (rows >= (len(a), len(b))).any():
        raise InputError("a match names a keypoint that is not there")
    return a[rows[:, 0]], b[rows[:, 1]], [each.distance for each in flat]


def _diagonal(a: NDArray[np.float32], b: NDArray[np.float32], size: tuple[float, float] | None) -> float:
    if size is not None:
        sides = checks.array("size", size, (2,), np.float64)
        return math.hypot(*(checks.number("size", side, 1, 1e6) for side in sides))
    if not len(a):
        return 1.0
    centres = [ends if ends.ndim == 2 else ends[:, :, 2] for ends in (a, b)]
    return float(np.mean([np.hypot(*np.ptp(each.astype(np.float64), axis=0)) for each in centres]))
