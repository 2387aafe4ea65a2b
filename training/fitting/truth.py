"""What a picture really holds, and how right a place or a set is."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from objnet_rs.base.arrays import Doubles, Floats

Numbers = NDArray[np.intp]

#: The kind of a region in which nothing is judged.
DOUBTFUL = -1
#: A place counts an object if its centre is in that one's box, and its area within these factors.
AREA_RATIOS = (0.2, 2.5)
#: Or, where objects are dots, if it holds the dot and at most so many in all.
MAX_DOTS = 3
#: The credit for counting an object, by their IoU: that of masks where the truth has them, and else of boxes.
CREDIT = ((0.25, 0.5, 0.65, 0.97), (0.45, 0.8, 0.9, 1.0))


class Hits(NamedTuple):
    """For each place."""

    #: The object that it counts, or -1; and that one's kind.
    objects: Numbers
    kinds: Numbers
    ious: Doubles
    #: Whether it lies on a doubtful region alone, and whether on any named object.
    is_doubtful: NDArray[np.bool_]
    is_on_labels: NDArray[np.bool_]


@dataclass(frozen=True)
class Truth:
    """Of one picture."""

    extents: Doubles
    """(N, 4): left, top, right and bottom. A dot has no area."""
    kinds: Numbers
    repeated: frozenset[int]
    """The kinds of which there are several copies, here or in the case's other pictures."""
    is_complete: bool
    """Whether everything that repeats is labelled."""

    def hits(self, places: Floats) -> Hits:
        """Of the places with (N, 4) extents."""
        true = np.vstack([self.extents, np.full(4, -1)])[None]
        kinds, found = np.append(self.kinds, DOUBTFUL), places[:, None]
        true_areas, areas = _areas(true), _areas(found)
        is_on = np.where(true_areas > 0, _holds(true, found), _holds(found, true))
        is_sized = (areas > AREA_RATIOS[0] * true_areas) & (areas < AREA_RATIOS[1] * true_areas)
        counts = (
            is_on
            & (kinds != DOUBTFUL)
            & np.where(true_areas > 0, is_sized, is_on.sum(axis=1, keepdims=True) <= MAX_DOTS)
        )
        common = _areas(np.dstack([np.maximum(true, found)[..., :2], np.minimum(true, found)[..., 2:]]))
        ious = np.where(
            true_areas > 0,
            common / (areas + true_areas - common),
            0.8 / is_on.sum(axis=1, keepdims=True).clip(1),
        )
        objects = np.where(counts.any(axis=1), (ious * counts).argmax(axis=1), -1)
        is_on_labels = (is_on & (kinds != DOUBTFUL)).any(axis=1)
        return Hits(
            objects,
            kinds[objects],
            (ious * counts).max(axis=1),
            is_on.any(axis=1) & ~is_on_labels,
            is_on_labels,
        )

    def grade(self, hits: Hits, places: Numbers) -> tuple[int, float, float]:
        """The kind that a set serves best, its F1 against that kind, and the same with each copy's credit."""
        places = places[~hits.is_doubtful[places]]
        by_credit = places[np.argsort(-hits.ious[places])]
        distinct = by_credit[np.unique(hits.objects[by_credit], return_index=True)[1]]
        grades = [(DOUBTFUL, 0.0, 0.0)]
        for kind in self.repeated.intersection(hits.kinds[distinct].tolist()):
            credits = np.interp(hits.ious[distinct[hits.kinds[distinct] == kind]], *CREDIT)
            both = len(places) + np.count_nonzero(self.kinds == kind)
            grades.append((kind, 2 * len(credits) / both, 2 * credits.sum() / both))
        return max(grades, key=lambda grade: grade[2])

    def judges(self, hits: Hits, places: Numbers) -> bool:
        """Whether a set is surely right or wrong. Away from incomplete labels, it may be a true repeat."""
        judged = places[~hits.is_doubtful[places]]
        return 2 * len(judged) > len(places) and (
            self.is_complete or bool(hits.is_on_labels[judged].mean() >= 1 / 3)
        )


def _areas(extents: NDArray[np.floating]) -> Doubles:
    return np.asarray((extents[..., 2:] - extents[..., :2]).clip(0).prod(axis=-1))


def _holds(outer: NDArray[np.floating], inner: NDArray[np.floating]) -> NDArray[np.bool_]:
    centres = (inner[..., :2] + inner[..., 2:]) / 2
    return np.asarray(((outer[..., :2] <= centres) & (centres <= outer[..., 2:])).all(axis=-1))


def mask_ious(hits: Hits, places: Floats, masks: NDArray[np.bool_], labels: NDArray[np.integer]) -> Doubles:
    """With their objects. Each of `masks` fills the square round its place; label k + 1 is object k."""
    side, spans = masks.shape[1], (places[:, 2:] - places[:, :2]).max(axis=1)
    offsets = spans[:, None] * ((np.arange(side) + 0.5) / side - 0.5)
    x, y = (
        (places[:, [k, k + 2]].mean(axis=1)[:, None] + offsets).astype(int).clip(0, labels.shape[1 - k] - 1)
        for k in (0, 1)
    )
    common = (masks & (labels[y[:, :, None], x[:, None]] == hits.objects[:, None, None] + 1)).mean(
        axis=(1, 2)
    ) * spans**2
    areas = (
        masks.mean(axis=(1, 2)) * spans**2
        + np.bincount(labels.ravel(), minlength=hits.objects.max(initial=0) + 2)[hits.objects + 1]
    )
    return np.asarray((common / (areas - common).clip(1)).clip(0, 1) * (hits.objects >= 0))
