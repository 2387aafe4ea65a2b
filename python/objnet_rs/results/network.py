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

    `source` and `target` are indices into `instances`. Points are x, y in each copy's own picture.

    >>> from objnet_rs import discover, scenes
    >>> network = discover(scenes.clutter(seed=1, copies=(3,)).pictures).networks[0]
    >>> first, second, _ = network.instances
    >>> middle = first.pixels().mean(axis=0)
    >>> second.contains(network.transfer([middle], 0, 1)).tolist()
    [True]

    Only `carry` takes a point that is off the source:

    >>> beside = [first.box[:2]]
    >>> network.transfer(beside).tolist(), bool(np.isfinite(network.carry(beside)).all())
    ([[nan, nan]], True)

    Shapes, masks and every pixel at once:

    >>> triangle = middle + [(0, 0), (20, 0), (0, 20)]
    >>> second.contains(network.transfer_polygon(triangle)).tolist()
    [True, True, True]
    >>> x, y, width, height = network.transfer_box([*middle, 20, 20])
    >>> second.contains([(x + width / 2, y + height / 2)]).tolist()
    [True]
    >>> round(int(network.transfer_mask(first.mask).sum()) / second.area, 1)
    1.0
    >>> network.flow().shape
    (768, 1024, 2)
    """

    instances: tuple[Instance, ...]
    """Picture by picture, left to right."""
    links: tuple[Link, ...]
    """The matches between pairs of its instances; none if they were not found by growing."""
    parts: tuple[Network, ...]
    """Networks that repeat inside these objects."""
    lattice: NDArray[np.float32] | None
    """(1, 2) or (2, 2) step vectors if the set is periodic."""
    score: float
    """Roughly the chance that the set is right."""
    name: str | None = None
    """As given to `find` or `Discovery.rename`."""
    gaps: tuple[Gap, ...] = ()
    """The places of its rows and grids that hold no copy."""
    corrected: bool = False
    """Whether the user has named or changed it. It then survives a rerun."""
    samples: tuple[bytes, ...] = field(default=(), repr=False)
    """Cut-outs as PNG files, by which `find` knows it without its photos. Saving makes them."""
    note: str | None = None
    """After `screen`, the change from its first region to its second, in words."""

    def transfer(self, points: ArrayLike, source: int = 0, target: int = 1) -> NDArray[np.float64]:
        """The (N, 2) places on instance `target` that are the same as (N, 2) points on instance `source`.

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
        """As `transfer`, from (N, 2) points to (N, 2) places, even for points off the source."""
        self._ends(source, target)
        return chains.carry(self.instances, self.links, points, source, target)

    def transfer_polygon(self, polygon: ArrayLike, source: int = 0, target: int = 1) -> NDArray[np.float64]:
        """The (N, 2) places of (N, 2) corners, which may overhang the source; NaN if the shape misses it."""
        start, _ = self._ends(source, target)
        return carry_polygon(start, partial(self.carry, source=source, target=target), polygon)

    def transfer_box(self, box: ArrayLike, source: int = 0, target: int = 1) -> NDArray[np.float64]:
        """The (4,) box round the image of a box, both as x, y, width, height; NaN if it misses the source."""
        start, _ = self._ends(source, target)
        return carry_box(start, partial(self.carry, source=source, target=target), box)

    def transfer_mask(self, mask: ArrayLike, source: int = 0, target: int = 1) -> NDArray[np.bool_]:
        """Carries an (H, W) mask of the source's picture onto the visible pixels of the target.

        It returns a bool mask of the size of the target's picture.
        """
        start, end = self._ends(source, target)
        return carry_mask(start, end, partial(self.carry, source=target, target=source), mask)

    def flow(self, source: int = 0, target: int = 1) -> NDArray[np.float32]:
        """(H, W, 2): how far each pixel of the source's picture moves in x and y; NaN off the source."""
        start, _ = self._ends(source, target)
        pixels = start.pixels()
        field = np.full((*start.picture.size[::-1], 2), np.nan, np.float32)
        field[pixels[:, 1], pixels[:, 0]] = self.transfer(pixels, source, target) - pixels
        return field

    def compare(self) -> Comparison:
        """The copies in one frame, their consensus, and how each differs. It reads the photos again.

        See `Comparison` for an example. Copies of different views share no frame, and raise `InputError`.
        """
        return compare(self.instances)

    def _ends(self, source: int, target: int) -> tuple[Instance, Instance]:
        last = len(self.instances) - 1
        source, target = checks.integer("source", source, 0, last), checks.integer("target", target, 0, last)
        return self.instances[source], self.instances[target]

    def __repr__(self) -> str:
        name = "" if self.name is None else f"{self.name!r}, "
        return f"Network({name}{len(self.instances)} instances, score={self.score:.2f})"
