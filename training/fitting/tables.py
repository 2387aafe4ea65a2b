"""Each scorer's features for one sample, with the right answers."""

import numpy as np
from numpy.typing import NDArray

from objnet_rs import _core

from .gathering import Sample
from .model import Table

#: A group teaches what belongs to it if it has this F1. The set scorer deals with the rest.
MIN_GROUP_F1 = 0.35
#: A place is a mere piece of its object if it has under this share of the IoU of the best place there.
PIECE = 0.55
#: A place's fit falls to 1/e when its IoU is this far under that of the best place on its object.
FIT_SCALE = 0.15
#: The weight of a place with print on it against another, in `find`: they are few, and matter most.
PRINT_WEIGHT = 3
#: A set is right from this F1 on. It is real as the F1 goes through this range.
RIGHT, REAL = 0.9, (0.3, 0.62)
#: The factor on the worth of a set whose count is not exact.
INEXACT = 0.85
#: The weight of what lies away from incomplete labels: it is mostly wrong, but not surely.
UNSURE_WEIGHT = 0.1


def _of_places(
    sample: Sample,
    features: NDArray[np.float32],
    places: NDArray[np.intp],
    kinds: NDArray[np.intp],
    weights: NDArray[np.floating],
) -> Table:
    """Whether each place is of the kind that is sought there, and its fit if so."""
    hits = sample.hits
    best = np.zeros(len(sample.truth.kinds) + 1)
    np.maximum.at(best, hits.objects, hits.ious)
    is_whole = (hits.objects >= 0) & (hits.ious >= PIECE * best[hits.objects])
    belongs = (hits.kinds[places] == kinds) & is_whole[places]
    is_sure = hits.is_on_labels[places] | sample.truth.is_complete
    weights = weights * ~hits.is_doubtful[places] * np.where(is_sure, 1, 0.5)
    fits = np.exp((hits.ious - best[hits.objects]) / FIT_SCALE)[places]
    return Table(features, np.column_stack([belongs, fits]), np.column_stack([weights, weights * belongs]))


def of_copies(sample: Sample, workers: _core.Workers) -> Table:
    features, about = _core.Scorers.copy_table(workers, sample.pool)
    groups, places = np.array(about, np.intp).reshape(-1, 2).T
    is_member = features[:, _core.Scorers.features()[0].index("member")] > 0
    kinds, weights = np.zeros_like(groups), np.zeros(len(groups))
    for rows in np.split(np.arange(len(groups)), np.flatnonzero(np.diff(groups)) + 1):
        kind, f1, _ = sample.truth.grade(sample.hits, places[rows[is_member[rows]]])
        if f1 >= MIN_GROUP_F1:
            kinds[rows], weights[rows] = kind, f1**2 / np.sqrt(len(rows))
    kept = weights > 0
    return _of_places(sample, features[kept], places[kept], kinds[kept], weights[kept] / weights.sum())


def of_sets(sample: Sample, scorers: _core.Scorers, workers: _core.Workers) -> Table:
    features, about = scorers.set_table(workers, sample.pool)
    sets = [np.array(places) for places in about]
    _, f1, credited = np.array([sample.truth.grade(sample.hits, places) for places in sets]).reshape(-1, 3).T
    is_judged = np.array([sample.truth.judges(sample.hits, places) for places in sets], bool)
    weights = np.where(is_judged, 1, UNSURE_WEIGHT) / np.sqrt(len(sets) + 10)
    return Table(
        features,
        np.column_stack(
            [np.interp(f1, REAL, (0, 1)), credited**2 * np.where(f1 == 1, 1, INEXACT), f1 >= RIGHT]
        ),
        np.column_stack([weights, weights, weights * is_judged]),
    )


def of_examples(sample: Sample, scorers: _core.Scorers, workers: _core.Workers) -> Table:
    assert sample.examples is not None
    features, about = scorers.example_table(workers, sample.pool, sample.examples)
    kinds, places = np.array(about, np.intp).reshape(-1, 2).T
    has_print = features[:, _core.Scorers.features()[2].index("print_overlap")] > 0
    return _of_places(
        sample, features, places, kinds, np.where(has_print, PRINT_WEIGHT, 1) / np.sqrt(len(places) + 10)
    )
