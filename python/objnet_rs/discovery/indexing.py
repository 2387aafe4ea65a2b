"""Choosing which pairs of a collection's pictures to grow.

All the descriptors are searched at once. Like features vote for a pair of pictures together with a
pose, and each area of each picture keeps its few best partners: of k copies, a connected few pairs
determine the rest.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..base.arrays import Floats
from .stages import Engine, Pair, Prepared

#: The partners that each feature chooses, and their greatest distance: closer than a seed's.
PARTNERS = 5
MAX_DISTANCE = 0.36
#: A vote's pose is its turn, in this many bins, and its areas in both pictures, this many across.
TURNS = 8
AREAS = 4
#: The fewest votes for one pose that chance seldom gives.
MIN_VOTES = 3
#: The pictures that each area is grown against.
PARTNERS_PER_AREA = 3
#: A partner with this share of the weight of an area's best serves it about as well.
AS_GOOD = 0.15
#: Pictures whose votes are counted at once, which bounds memory.
BLOCK = 16


def choose_pairs(pictures: Sequence[Prepared], engine: Engine) -> list[Pair]:
    """Pairs of different pictures, the lower number first."""
    descriptors = np.concatenate([each.descriptors for each in pictures])
    pairs = _core.neighbours(engine.workers, descriptors, PARTNERS, MAX_DISTANCE, engine.parameters.mirrored)
    del descriptors
    areas = np.concatenate([number * AREAS**2 + _areas(each) for number, each in enumerate(pictures)])
    angles = np.concatenate([np.arctan2(each.regions[:, 1, 0], each.regions[:, 0, 0]) for each in pictures])
    ends = np.cumsum([len(each.regions) for each in pictures])
    blocks = np.split(pairs, np.searchsorted(pairs[:, 0], ends[BLOCK - 1 :: BLOCK]))
    a, b, votes = np.hstack([_poses(block, areas, angles, len(pictures)) for block in blocks])
    own, partner = np.concatenate([a, b]), np.concatenate([b, a]) // AREAS**2
    return _best(own, partner, np.tile(votes, 2), len(pictures))


def _poses(
    pairs: NDArray[np.uint32], areas: NDArray[np.intp], angles: Floats, pictures: int
) -> NDArray[np.intp]:
    """(3, N): the two areas and the votes of each pose that enough of the `pairs` of features vote for."""
    first, second, mirrored = pairs.T
    turns = (angles[first] - np.where(mirrored, -1, 1) * angles[second]) * TURNS / (2 * np.pi)
    shape = (pictures * AREAS**2,) * 2 + (2, TURNS)
    across = areas[first] // AREAS**2 != areas[second] // AREAS**2
    poses = np.ravel_multi_index(
        (areas[first], areas[second], mirrored, turns.round().astype(np.intp) % TURNS), shape
    )
    poses, votes = np.unique(poses[across], return_counts=True)
    a, b, *_ = np.unravel_index(poses[votes >= MIN_VOTES], shape)
    return np.array([a, b, votes[votes >= MIN_VOTES]], np.intp)


def _areas(prepared: Prepared) -> NDArray[np.intp]:
    cells = (prepared.regions[:, :, 2] * AREAS / prepared.picture.size).astype(np.intp).clip(0, AREAS - 1)
    return np.asarray(cells @ [1, AREAS])


def _best(
    areas: NDArray[np.intp], partners: NDArray[np.intp], votes: NDArray[np.intp], pictures: int
) -> list[Pair]:
    """Among partners that serve an area about as well, it takes those that serve its whole picture best.

    So the areas of one of many frames of a shelf agree, and do not each bring in other frames.
    """
    keys, which = np.unique(areas * pictures + partners, return_inverse=True)
    (areas, partners), weights = np.divmod(keys, pictures), np.bincount(which, votes**2)
    greatest = np.zeros(pictures * AREAS**2)
    np.maximum.at(greatest, areas, weights)
    pair = np.unique(areas // AREAS**2 * pictures + partners, return_inverse=True)[1]
    ranks = np.where(weights >= AS_GOOD * greatest[areas], np.bincount(pair, weights)[pair], weights)
    order = np.lexsort([-ranks, areas])
    areas, partners = areas[order], partners[order]
    kept = np.arange(len(areas)) - np.searchsorted(areas, areas) < PARTNERS_PER_AREA
    pairs = np.unique(np.sort(np.column_stack([areas[kept] // AREAS**2, partners[kept]]), axis=1), axis=0)
    return [(a, b) for a, b in pairs.tolist()]
