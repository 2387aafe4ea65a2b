"""One copy, and the matches between two.

Coordinates are x, y in the picture as displayed, at its full size. The centre of the top-left
pixel is (0, 0).
"""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from ..base import checks
from ..base.records import Record
from ..pictures.pages import Picture

Basis = Literal["print", "outline", "model", "user"]
Box = tuple[int, int, int, int]

#: A point up to this many pixels off a mask is still on its instance: outlines are no more exact.
OUTLINE_TOLERANCE = 2


@dataclass(frozen=True, eq=False)
class Instance(Record):
    """One copy of an object.

    Points are x, y in the picture as displayed, and the centre of its top-left pixel is (0, 0).

    >>> from objnet_rs import discover, scenes
    >>> first, second, _ = discover(scenes.clutter(seed=1, copies=(3,)).pictures).networks[0].instances
    >>> first.mask.shape, first.pixels().shape == (first.area, 2)
    ((768, 1024), True)
    >>> middle = first.pixels().mean(axis=0)
    >>> first.contains([middle, (-5, -5)]).tolist()
    [True, False]
    >>> there = first.carry([middle], second)
    >>> second.contains(there).tolist()
    [True]
    >>> np.allclose(second.from_frame(first.to_frame([middle])), there)
    True
    """

    image: int
    """The index of its picture in `Discovery.pictures`."""
    box: Box
    """x, y, width and height, in whole pixels."""
    score: float
    """From 0 to 1: its network's score, and less if it fits the network poorly."""
    mirrored: bool
    """Whether it is the mirror image of its network's first instance."""
    crop: NDArray[np.bool_] = field(repr=False)
    """The mask within `box`, as (height, width) bool."""
    picture: Picture = field(repr=False)
    """`Discovery.pictures[image]`."""
    warp: NDArray[np.float32] = field(repr=False)
    """The map from its network's frame, packed as `docs/formats.md` says."""
    view: int = field(default=0, repr=False)
    """The number of its frame; only copies with the same number share one. After `find`, it is the view of
    the object that matched best. An object seen from many sides has a frame for each run of like views."""
    basis: Basis = "print"
    """What shows it to be a copy: matched "print", its "outline" and look, a pretrained "model" (with
    `deep`), or the "user", who pointed at it."""

    @property
    def mask(self) -> NDArray[np.bool_]:
        """Its visible pixels, as (H, W) bool; made anew on each request."""
        x, y, width, height = self.box
        mask = np.zeros(self.picture.size[::-1], bool)
        mask[y : y + height, x : x + width] = self.crop
        return mask

    @property
    def area(self) -> int:
        """The number of its visible pixels."""
        return int(np.count_nonzero(self.crop))

    def pixels(self) -> NDArray[np.intp]:
        """(N, 2): the x and y of each of its visible pixels."""
        return np.asarray(np.argwhere(self.crop)[:, ::-1] + self.box[:2])

    def to_frame(self, points: ArrayLike) -> NDArray[np.float64]:
        """The (N, 2) places of (N, 2) points of its picture in the frame that its view's copies share."""
        given = checks.array("points", points, (None, 2), np.float32)
        return _core.Warp(self.warp).frame_from_picture(given).astype(np.float64)

    def from_frame(self, points: ArrayLike) -> NDArray[np.float64]:
        """The (N, 2) places in its picture of (N, 2) points of the frame: the inverse of `to_frame`."""
        given = checks.array("points", points, (None, 2), np.float32)
        return _core.Warp(self.warp).picture_from_frame(given).astype(np.float64)

    def carry(self, points: ArrayLike, target: Instance) -> NDArray[np.float64]:
        """The (N, 2) places on another copy of (N, 2) points, even off this one; NaN if the views differ."""
        carried = checks.instance("target", target, Instance).from_frame(self.to_frame(points))
        return carried if self.view == target.view else np.full_like(carried, np.nan)

    def contains(self, points: ArrayLike) -> NDArray[np.bool_]:
        """(N,): whether each of (N, 2) points lies on it, or within 2 px of its outline."""
        margin = OUTLINE_TOLERANCE + 1
        near = np.pad(self.crop, margin)
        for _ in range(OUTLINE_TOLERANCE):
            near[1:-1, 1:-1] |= near[:-2, 1:-1] | near[2:, 1:-1] | near[1:-1, :-2] | near[1:-1, 2:]
        pixels = np.rint(checks.array("points", points, (None, 2), np.float64) - self.box[:2] + margin)
        x, y = np.nan_to_num(pixels).clip(0, np.subtract(near.shape[::-1], 1)).astype(int).T
        return np.asarray(near[y, x])


@dataclass(frozen=True, eq=False)
class Link(Record):
    """The matches grown between two instances.

    >>> from objnet_rs import discover, scenes
    >>> network = discover(scenes.clutter(seed=1, copies=(3,)).pictures).networks[0]
    >>> link = network.links[0]
    >>> on_target = network.instances[link.target].contains(link.matches[:, 1])
    >>> bool(on_target.mean() > 0.9)
    True
    """

    source: int
    """The index of one instance in `Network.instances`."""
    target: int
    """That of the other."""
    score: float
    """From 0 to 1, rising with the matches' evidence against chance."""
    source_regions: NDArray[np.float32] = field(repr=False)
    """(N, 2, 3) matched regions on the source, as `[A | c]`: the image `A u + c` of the unit disc."""
    target_regions: NDArray[np.float32] = field(repr=False)
    """(N, 2, 3) their partners on the target."""

    @property
    def matches(self) -> NDArray[np.float32]:
        """(N, 2, 2): each match's point on the source, then on the target."""
        return np.stack([self.source_regions[:, :, 2], self.target_regions[:, :, 2]], axis=1)
