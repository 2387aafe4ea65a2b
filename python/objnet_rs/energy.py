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
    """(N,) the geometric energy of each match, over its Delaunay neighbours."""
    return Cluster(heads, tails).deformations()


def photometric(image_a: Source, heads: ArrayLike, image_b: Source, tails: ArrayLike) -> Floats:
    """(N,) the dissimilarity `1 - NCC + dRGB / 100` of each match; NCC is 0 on a flat patch."""
    loaded = (one_page("a picture", image).read() for image in (image_a, image_b))
    a, b = (_core.Pyramid(_core.Workers(1), each.pixels, None, colour=True) for each in loaded)
    with checks.engine_errors():
        return _core.photometric(a, checks.regions("heads", heads), b, checks.regions("tails", tails))


class Cluster:
    """A set of matches whose energy is kept up to date. Of two with one head centre, the first stays."""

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
        """The running energy."""
        return self._cluster.energy

    @property
    def matches(self) -> tuple[Floats, Floats, Floats]:
        """The heads, the tails and their dissimilarities."""
        matches = self._cluster.matches
        return matches.heads, matches.tails, matches.dissimilarities

    def deformations(self) -> Floats:
        """(N,) each match's geometric energy."""
        return self._cluster.deformations()

    def expand(
        self, heads: ArrayLike, tails: ArrayLike, dissimilarities: ArrayLike | None = None
    ) -> list[bool]:
        """Offers matches in turn, and says which lowered the energy and so joined."""
        with checks.engine_errors():
            return self._cluster.expand(*_members(heads, tails, dissimilarities))

    def remove(self, index: int) -> None:
        """Takes a match out; the last one takes its index."""
        self._cluster.swap_remove(checks.integer("index", index, 0, len(self) - 1))

    def merge(
        self, other: "Cluster", *, draw: float = 0, spread: float = Parameters.merge_spread
    ) -> "Cluster | None":
        """Takes in the matches of `other` if the merge is proposed at this `draw` and lowers the energy.

        Returns those that split off because their regions were taken, or None if nothing changed.
        """
        checks.instance("other", other, Cluster)
        guests = Cluster(*other.matches) if other is self else other
        draw, spread = checks.number("draw", draw, 0, 1), checks.number("spread", spread, 0.001)
        if (split := self._cluster.merge(guests._cluster, spread, draw)) is None:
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
