"""The agglomerative engine that networking and `cluster_matches` run, on a matrix of distances.

>>> tree = agglomerate([[0, 1, 9], [1, 0, 5], [9, 5, 0]], "average")
>>> tree.merges.tolist()
[[0.0, 1.0, 1.0, 2.0], [2.0, 3.0, 7.0, 3.0]]
>>> tree.labels(threshold=2).tolist()
[0, 0, 1]
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from .base import checks
from .base.records import Record

Linkage = Literal["single", "complete", "average", "knn", "partial"]

#: k_AP and r_AP, as published.
SUPPORTERS = 10
SHARE = 0.05


@dataclass(frozen=True, eq=False)
class Dendrogram(Record):
    """A merge history, as `agglomerate` returns it."""

    items: int
    """How many items were clustered."""
    merges: NDArray[np.float64]
    """(M, 4) as in SciPy: two clusters, their linkage, their total size. Step k makes cluster `items + k`."""

    def labels(self, threshold: float) -> NDArray[np.intp]:
        """(items,): each one's cluster just before the first merge above `threshold`. Heights need not rise.

        >>> agglomerate([[0, 1, 9], [1, 0, 5], [9, 5, 0]], "single").labels(threshold=2).tolist()
        [0, 0, 1]
        """
        steps = [((int(a), int(b)), height) for a, b, height, _ in self.merges.tolist()]
        with checks.engine_errors():
            return np.array(_core.cut(self.items, steps, checks.number("threshold", threshold, 0)), np.intp)


def agglomerate(
    distances: ArrayLike, linkage: Linkage = "partial", *, supporters: int = SUPPORTERS, share: float = SHARE
) -> Dendrogram:
    """Clusters N items, given the upper triangle of their (N, N) distances.

    Of n cross distances, "knn" averages the `supporters` smallest, and "partial" the smallest
    `max(supporters, ceil(share * n))`. Ties go to the lowest cluster numbers. Clusters that are
    infinitely far apart never merge.

    Returns:
        A `Dendrogram`, whose `merges` are (M, 4), for M of at most N - 1.

    >>> distances = [[0, 1, 9], [1, 0, 5], [9, 5, 0]]
    >>> [agglomerate(distances, linkage).merges[:, 2].tolist() for linkage in ("single", "complete")]
    [[1.0, 5.0], [1.0, 9.0]]
    """
    matrix = checks.array("distances", distances, (None, None), np.float64)
    rule = as_partial(linkage, supporters, share)
    with checks.engine_errors():
        steps = _core.agglomerate(_core.Workers(1), matrix, rule)
    return Dendrogram(
        len(matrix), np.array([(*pair, *rest) for pair, *rest in steps], np.float64).reshape(-1, 4)
    )


def projection_distances(
    regions_a: ArrayLike, regions_b: ArrayLike, penalties: ArrayLike | None = None
) -> NDArray[np.float32]:
    """The (N, N) mutual projection distances of N matches between (N, 2, 3) regions `[A | c]`.

    Each distance also gains the greater of its two matches' (N,) photometric `penalties`, in pixels.

    >>> regions = np.array([[[8, 0, x], [0, 8, 0]] for x in (0, 20, 40)])
    >>> moved = regions.copy()
    >>> moved[:, 0, 2] += [100, 100, 105]  # The last moves 5 px farther than the others.
    >>> projection_distances(regions, moved)[0].round(3).tolist()
    [0.0, 0.0, 5.0]
    """
    a, b = checks.regions("regions_a", regions_a), checks.regions("regions_b", regions_b)
    extra = checks.array(
        "penalties", np.zeros(len(a)) if penalties is None else penalties, (None,), np.float32
    )
    with checks.engine_errors():
        return _core.projection_distances((a, b), extra)


def as_partial(linkage: Linkage, supporters: int, share: float) -> tuple[int, float] | None:
    """The `supporters` and `share` that make a partial linkage equal `linkage`; None for "complete".

    >>> as_partial("knn", 10, 0.05)
    (10, 0.0)
    """
    supporters = checks.integer("supporters", supporters, 1, 2**62)
    share = checks.number("share", share, 0, 1)
    rules = {
        "single": (1, 0.0),
        "complete": None,
        "average": (1, 1.0),
        "knn": (supporters, 0.0),
        "partial": (supporters, share),
    }
    return rules[checks.choice("linkage", linkage, rules)]
