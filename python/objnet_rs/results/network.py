"""One set of identical objects, and the maps between its copies."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..base import checks
from ..base.arrays import Doubles
from ..base.records import Record
from ..copies import chains
from ..copies.comparison import Comparison, compare
from ..copies.gap import Gap
from ..copies.instance import Instance, Link
from ..copies.transfer import carry_box, carry_mask, carry_polygon


@dataclass(frozen=True, eq=False)
class Network(Record):
    """One set of identical objects.

    >>> from objnet_rs import discover, scenes
    >>> found = discover(scenes.clutter(seed=1, copies=(3,)).pictures)
    >>> network = found.networks[0]
    >>> middle = network.instances[0].pixels().mean(axis=0)
    >>> network.instances[1].contains(network.transfer([middle], 0, 1)).tolist()
    [True]
    """

    instances: tuple[Instance, ...]
    """Picture by picture, left to right."""
    links: tuple[Link, ...]
    parts: tuple["Network", ...]
    """Networks that repeat inside these objects."""
    lattice: NDArray[np.float32] | None
    """(1, 2) or (2, 2) step vectors if the set is periodic."""
    score: float
    """Roughly the chance that the set is right."""
    name: str | None = None
    gaps: tuple[Gap, ...] = ()
    """The places of its rows and grids that hold no copy."""
    corrected: bool = False
    """Whether the user has named or changed it. It then survives a rerun."""
    samples: tuple[bytes, ...] = field(default=(), repr=False)
    """Cut-outs as PNG files, by which `find` knows it without its photos. Saving makes them."""
    note: str | None = None
    """After `screen`, the change from its first region to its second, in words."""

    def transfer(self, points: ArrayLike, source: int = 0, target: int = 1) -> NDArray[np.float64]:
        """Carries (N, 2) points on instance `source` to the same places on instance `target`.

        A point off the source gives NaN. Where the target is hidden or cut by the frame, the
        result is where the point would be. In a chain of views, one that has turned out of sight gives NaN.
        """
        start, end = self._ends(source, target)
        carried = self.carry(points, source, target)
        is_seen = start.contains(points)
        if self.links and len({each.view for each in self.instances}) > 1:
            is_seen &= end.contains(carried)
        return np.where(is_seen[:, None], carried, np.nan)

    def carry(self, points: ArrayLike, source: int = 0, target: int = 1) -> Doubles:
        """As `transfer`, even for points off the source."""
        self._ends(source, target)
        return chains.carry(self.instances, self.links, points, source, target)

    def transfer_polygon(self, polygon: ArrayLike, source: int = 0, target: int = 1) -> NDArray[np.float64]:
        """Carries (N, 2) corners, which may overhang the source; NaN if the polygon misses it."""
        return carry_polygon(
            self._ends(source, target)[0], partial(self.carry, source=source, target=target), polygon
        )

    def transfer_box(self, box: ArrayLike, source: int = 0, target: int = 1) -> NDArray[np.float64]:
        """The box round the image of a box, both as x, y, width, height; NaN if it misses the source."""
        return carry_box(
            self._ends(source, target)[0], partial(self.carry, source=source, target=target), box
        )

    def transfer_mask(self, mask: ArrayLike, source: int = 0, target: int = 1) -> NDArray[np.bool_]:
        """Carries an (H, W) mask of the source's picture onto the visible pixels of the target."""
        return carry_mask(
            *self._ends(source, target), partial(self.carry, source=target, target=source), mask
        )

    def flow(self, source: int = 0, target: int = 1) -> NDArray[np.float32]:
        """(H, W, 2) displacements from each pixel of the source to the target; NaN off the source."""
        start, _ = self._ends(source, target)
        pixels = start.pixels()
        field = np.full((*start.picture.size[::-1], 2), np.nan, np.float32)
        field[pixels[:, 1], pixels[:, 0]] = self.transfer(pixels, source, target) - pixels
        return field

    def compare(self) -> Comparison:
        """The copies in one frame, their consensus, and how each differs. It reads the photos again."""
        return compare(self.instances)

    def _ends(self, source: int, target: int) -> tuple[Instance, Instance]:
        last = len(self.instances) - 1
        source, target = checks.integer("source", source, 0, last), checks.integer("target", target, 0, last)
        return self.instances[source], self.instances[target]

    def __repr__(self) -> str:
        name = "" if self.name is None else f"{self.name!r}, "
        return f"Network({name}{len(self.instances)} instances, score={self.score:.2f})"
