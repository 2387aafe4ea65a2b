"""The measures of proposal matching: PCK for flows, PCR and mIoU@k for region matches."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..base import checks
from ..base.arrays import Doubles
from ..base.errors import InputError
from ..base.records import Record

#: A box is judged if it holds a keypoint, and lies this much inside the keypoints' box.
MIN_INSIDE = 0.75
#: The points of the two curves: thresholds on 1 - IoU, and the most best matches.
THRESHOLDS = 101
MAX_K = 100


@dataclass(frozen=True, eq=False)
class Curve(Record):
    """A measure along its axis."""

    x: Doubles = field(repr=False)
    y: Doubles = field(repr=False)

    @property
    def auc(self) -> float:
        """The area under it, with the axis scaled to a length of 1."""
        return float(np.trapezoid(self.y, self.x) / np.ptp(self.x))


def pck(predicted: ArrayLike, truth: ArrayLike, alpha: float = 0.1) -> float:
    """The share of (N, 2) `predicted` points that lie near their (N, 2) `truth`, from 0 to 1.

    Near is within `alpha` times the longer side of the true points' box.

    >>> pck([(0, 0), (50, 0)], [(0, 0), (100, 0)])
    0.5
    """
    predicted, truth = _keypoints(predicted, truth, 1)
    errors = np.linalg.norm(predicted - truth, axis=1)
    return float(np.mean(errors < checks.number("alpha", alpha, 0) * np.ptp(truth, axis=0).max()))


def region_ious(
    boxes_a: ArrayLike, boxes_b: ArrayLike, keypoints_a: ArrayLike, keypoints_b: ArrayLike
) -> Doubles:
    """How well each box's match fits its true place, which a spline through the keypoints gives.

    Args:
        boxes_a, boxes_b: (N, 4) boxes and their matches as x, y, width, height, as a `Flow` has them.
        keypoints_a, keypoints_b: (K, 2) points that truly correspond; at least three.

    Returns:
        (M,) IoUs, in the order given. Only the M boxes that hold a keypoint, and lie at least 75% inside
        the keypoints' box, are judged.

    >>> points, boxes = [(0, 0), (90, 0), (0, 90), (50, 50)], [(40, 40, 20, 20)]
    >>> region_ious(boxes, boxes, points, points).round(2).tolist()
    [1.0]
    """
    matched = _corners("boxes_b", boxes_b)
    judged, truth = _true_boxes(boxes_a, keypoints_a, keypoints_b)
    if len(matched) != len(judged):
        raise InputError("there must be as many boxes on each side")
    return _iou(matched[judged], truth)


def upper_bound_ious(
    boxes_a: ArrayLike, candidates_b: ArrayLike, keypoints_a: ArrayLike, keypoints_b: ArrayLike
) -> Doubles:
    """As `region_ious`, for a perfect matcher that must choose among (C, 4) `candidates_b`.

    Returns:
        (M,) the best IoU that each judged box could get, the greatest first.

    >>> points, boxes = [(0, 0), (90, 0), (0, 90), (50, 50)], [(40, 40, 20, 20)]
    >>> upper_bound_ious(boxes, [(40, 40, 20, 10)], points, points).round(2).tolist()
    [0.5]
    """
    truth = _true_boxes(boxes_a, keypoints_a, keypoints_b)[1]
    return -np.sort(-_iou(_corners("candidates_b", candidates_b), truth[:, None]).max(axis=1, initial=0))


def pcr(ious: ArrayLike) -> Curve:
    """The share of (M,) regions with 1 - IoU under each threshold from 0 to 1.

    Returns:
        A curve with (101,) thresholds `x`, (101,) shares `y`, and the area `auc` under it.

    >>> round(pcr([1.0, 0.5]).auc, 1)
    0.7
    """
    values = checks.array("ious", ious, (None,), np.float64)
    thresholds = np.linspace(0, 1, THRESHOLDS)
    return Curve(thresholds, (1 - values < thresholds[:, None]).sum(axis=1) / max(len(values), 1))


def miou_at_k(ious: ArrayLike) -> Curve:
    """The mean of the first k of (M,) `ious`, for k from 1 to 100; of all, if there are fewer.

    Returns:
        A curve with (100,) values of k as `x`, (100,) means `y`, and the area `auc` under it, from 0 to 1.

    >>> miou_at_k([1.0, 0.5]).y[:2].tolist()
    [1.0, 0.75]
    """
    values = checks.array("ious", ious, (None,), np.float64)
    ks = np.arange(1, MAX_K + 1)
    counts = ks.clip(0, len(values))
    return Curve(ks.astype(np.float64), np.cumsum([0, *values])[counts] / counts.clip(1))


def thin_plate(sources: Doubles, targets: Doubles, points: Doubles) -> Doubles:
    """The images of `points` under the thin-plate spline that takes `sources` to `targets`."""
    origin = sources.mean(axis=0)
    unit = np.ptp(sources) or 1

    def basis(places: Doubles) -> Doubles:
        squared = (((places[:, None] - sources) / unit) ** 2).sum(axis=2)
        radial = squared * np.log(np.where(squared == 0, 1, squared))
        return np.hstack([radial, np.ones((len(places), 1)), (places - origin) / unit])

    top = basis(sources)
    system = np.vstack([top, np.pad(top[:, -3:].T, [(0, 0), (0, 3)])])
    return np.asarray(basis(points) @ np.linalg.lstsq(system, np.pad(targets, [(0, 3), (0, 0)]))[0])


def _keypoints(a: ArrayLike, b: ArrayLike, least: int) -> tuple[Doubles, Doubles]:
    a, b = (checks.array("keypoints", each, (None, 2), np.float64) for each in (a, b))
    if (
        len(a) != len(b)
        or len(a) < least
        or not np.isfinite(b).all()
        or (least > 1 and not np.isfinite(a).all())
    ):
        raise InputError(f"there must be as many finite keypoints on each side, and at least {least}")
    return a, b


def _corners(name: str, boxes: ArrayLike) -> Doubles:
    """(N, 2, 2): the low corner and the high one, in the coordinates of points."""
    return np.asarray(checks.array(name, boxes, (None, 4), np.float64).reshape(-1, 2, 2).cumsum(axis=1) - 0.5)


def _true_boxes(
    boxes: ArrayLike, keypoints_a: ArrayLike, keypoints_b: ArrayLike
) -> tuple[NDArray[np.bool_], Doubles]:
    """Which boxes are judged, and where those should go: each side is the mean of two warped corners."""
    corners = _corners("boxes_a", boxes)
    a, b = _keypoints(keypoints_a, keypoints_b, 3)
    holds = np.any(np.all((a >= corners[:, :1]) & (a <= corners[:, 1:]), axis=2), axis=1)
    judged = holds & (
        _shared(corners, np.array([a.min(axis=0), a.max(axis=0)])) >= MIN_INSIDE * _shared(corners, corners)
    )
    four = np.stack(np.broadcast_arrays(corners[judged, None, :, 0], corners[judged, :, None, 1]), axis=3)
    warped = thin_plate(a, b, four.reshape(-1, 2)).reshape(four.shape)
    return judged, np.sort(np.dstack([warped[..., 0].mean(axis=1), warped[..., 1].mean(axis=2)]), axis=1)


def _shared(a: Doubles, b: Doubles) -> Doubles:
    return np.asarray(
        (np.minimum(a[..., 1, :], b[..., 1, :]) - np.maximum(a[..., 0, :], b[..., 0, :]))
        .clip(0)
        .prod(axis=-1)
    )


def _iou(a: Doubles, b: Doubles) -> Doubles:
    return np.asarray(_shared(a, b) / (_shared(a, a) + _shared(b, b) - _shared(a, b)).clip(1e-12))
