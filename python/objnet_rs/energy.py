"""The energy that growing lowers, and its moves, as the engine runs them.

A match is a head and a tail region, each a (2, 3) array `[A | c]`: the image of the unit disc.

>>> heads = np.array([[[8, 0, x], [0, 8, y]] for x, y in [(0, 0), (8, 0), (4, 7)]])
>>> round(Cluster(heads, 2 * heads).energy, 4)  # Three matches and one triangle.
-4.0
"""

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from .base import checks
from .base.arrays import Floats
from .discovery.parameters import Parameters
from .pictures.pages import one_page
from .pictures.sources import Source


def geometric(heads: ArrayLike, tails: ArrayLike) -> Floats:
    """(N,) the geometric energy of each match between (N, 2, 3) regions, over its Delaunay neighbours.

    It is 0 where they all follow one affine map.

    >>> heads = np.array([[[8, 0, x], [0, 8, y]] for x, y in [(0, 0), (8, 0), (4, 7)]])
    >>> tails = 2 * heads
    >>> geometric(heads, tails).round(3).tolist()
    [0.0, 0.0, 0.0]
    >>> tails[2, 0, 2] += 8
    >>> int(geometric(heads, tails).argmax())
    2
    """
    return Cluster(heads, tails).deformations()


def photometric(image_a: Source, heads: ArrayLike, image_b: Source, tails: ArrayLike) -> Floats:
    """(N,) the dissimilarity `1 - NCC + dRGB / 100` of (N, 2, 3) `heads` and `tails`, each in its picture.

    NCC is 0 on a flat patch.

    >>> from objnet_rs import scenes
    >>> picture, here, there = scenes.design(1), [[20, 0, 60], [0, 20, 60]], [[20, 0, 120], [0, 20, 160]]
    >>> same, other = photometric(picture, [here, here], picture, [here, there]).tolist()
    >>> same < 0.01, other > 0.5
    (True, True)
    """
    loaded = (one_page("a picture", image).read() for image in (image_a, image_b))
    a, b = (_core.Pyramid(_core.Workers(1), each.pixels, None, colour=True) for each in loaded)
    with checks.engine_errors():
        return _core.photometric(a, checks.regions("heads", heads), b, checks.regions("tails", tails))


class Cluster:
    """A set of matches whose energy is kept up to date. Of two with one head centre, the first stays.

    `heads` and `tails` are (N, 2, 3) regions. `dissimilarities` are (N,), as `photometric` gives them, and
    0 by default.

    >>> heads = np.array([[[8, 0, x], [0, 8, y]] for x, y in [(0, 0), (8, 0), (4, 7), (12, 7), (8, 14)]])
    >>> cluster = Cluster(heads[:3], 2 * heads[:3])
    >>> cluster.expand(heads[3:], [2 * heads[3], -heads[4]])  # The second does not follow the map.
    [True, False]
    >>> cluster.deformations().round(3).tolist()
    [0.0, 0.0, 0.0, 0.0]
    >>> cluster.remove(0)
    >>> cluster.matches[0][:, :, 2].tolist()
    [[12.0, 7.0], [8.0, 0.0], [4.0, 7.0]]
    >>> split_off = cluster.merge(Cluster(heads[3:], 2 * heads[3:]))  # It has the first already.
    >>> len(cluster), len(split_off)
    (4, 1)
    """

    def __init__(
        self,
        heads: ArrayLike = (),
        tails: ArrayLike = (),
        dissimilarities: ArrayLike | None = None,
        *,
        photometric_weight: float = Parameters.photometric_weight,
    ) -> None:
        weight = checks.number("photometric_weight", photometric_weight, 0, 1000)
        with checks.engine_errors():
            self._cluster = _core.Cluster(*_members(heads, tails, dissimilarities), weight)

    def __len__(self) -> int:
        return len(self._cluster)

    @property
    def energy(self) -> float:
        """The energy of all its matches and triangles; lower is better."""
        return self._cluster.energy

    @property
    def matches(self) -> tuple[Floats, Floats, Floats]:
        """The (N, 2, 3) heads, the (N, 2, 3) tails, and their (N,) dissimilarities."""
        matches = self._cluster.matches
        return matches.heads, matches.tails, matches.dissimilarities

    def deformations(self) -> Floats:
        """(N,) each match's geometric energy."""
        return self._cluster.deformations()

    def expand(
        self, heads: ArrayLike, tails: ArrayLike, dissimilarities: ArrayLike | None = None
    ) -> list[bool]:
        """Offers M matches between (M, 2, 3) regions in turn; returns which lowered the energy and joined."""
        with checks.engine_errors():
            return self._cluster.expand(*_members(heads, tails, dissimilarities))

    def remove(self, index: int) -> None:
        """Takes a match out; the last one takes its index."""
        self._cluster.swap_remove(checks.integer("index", index, 0, len(self) - 1))

    def merge(
        self, other: Cluster, *, draw: float = 0, spread: float = Parameters.merge_spread
    ) -> Cluster | None:
        """Takes in the matches of `other` if the merge is proposed at this `draw` and lowers the energy.

        Returns:
            A cluster of the matches that split off because their regions were taken, which may be empty;
            or None if nothing changed.
        """
        checks.instance("other", other, Cluster)
        guests = Cluster(*other.matches) if other is self else other
        draw = checks.number("draw", draw, 0, 1)
        spread = checks.number("spread", spread, 0.001)
        split = self._cluster.merge(guests._cluster, spread, draw)
        if split is None:
            return None
        rest = Cluster()
        rest._cluster = split
        return rest


def _members(
    heads: ArrayLike, tails: ArrayLike, dissimilarities: ArrayLike | None
) -> tuple[Floats, Floats, Floats]:
    heads, tails = checks.regions("heads", heads), checks.regions("tails", tails)
    given = np.zeros(len(heads)) if dissimilarities is None else dissimilarities
    return heads, tails, checks.array("dissimilarities", given, (None,), np.float32)
