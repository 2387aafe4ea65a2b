"""What `discover` returns. Everything here is immutable and picklable.

Coordinates are x, y in the picture as displayed, at its full size. The centre of the top-left
pixel is (0, 0).
"""

import os
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core, checks

#: A point up to this many pixels off a mask is still on its instance: outlines are no more exact.
OUTLINE_TOLERANCE = 2


@dataclass(frozen=True, eq=False)
class Record:
    """A frozen dataclass whose arrays are read-only too, also after unpickling."""

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False

    def __reduce__(self) -> tuple[type["Record"], tuple[object, ...]]:
        return type(self), tuple(getattr(self, each.name) for each in fields(self))


@dataclass(frozen=True)
class Picture:
    """One of the pictures given."""

    #: As given; None for an array or a PIL image.
    path: str | None
    #: The page within its file, from 0.
    page: int
    #: Width and height.
    size: tuple[int, int]
    #: SHA-256 of its RGB bytes.
    digest: str = field(repr=False)


@dataclass(frozen=True, eq=False)
class Instance(Record):
    """One copy of an object."""

    #: The index of its picture in `Discovery.pictures`.
    image: int
    #: x, y, width and height, in whole pixels.
    box: tuple[int, int, int, int]
    #: From 0 to 1, rising with the evidence against chance.
    score: float
    #: Whether it is the mirror image of its network's first instance.
    mirrored: bool
    #: The mask within `box`, as (height, width) bool.
    crop: NDArray[np.bool_] = field(repr=False)
    #: Its picture's width and height.
    picture_size: tuple[int, int] = field(repr=False)
    #: The map from its network's frame, packed as `docs/formats.md` says.
    warp: NDArray[np.float32] = field(repr=False)

    @property
    def mask(self) -> NDArray[np.bool_]:
        """Its visible pixels, as (H, W) bool; made anew on each request."""
        x, y, width, height = self.box
        mask = np.zeros(self.picture_size[::-1], bool)
        mask[y : y + height, x : x + width] = self.crop
        return mask

    @property
    def area(self) -> int:
        """The number of its visible pixels."""
        return int(np.count_nonzero(self.crop))

    def contains(self, points: ArrayLike) -> NDArray[np.bool_]:
        """Whether each of (N, 2) points lies on it, to within the accuracy of its outline."""
        margin = OUTLINE_TOLERANCE + 1
        near = np.pad(self.crop, margin)
        for _ in range(OUTLINE_TOLERANCE):
            near[1:-1, 1:-1] |= near[:-2, 1:-1] | near[2:, 1:-1] | near[1:-1, :-2] | near[1:-1, 2:]
        pixels = np.rint(checks.array("points", points, (None, 2), np.float64) - self.box[:2] + margin)
        x, y = np.nan_to_num(pixels).clip(0, np.subtract(near.shape[::-1], 1)).astype(int).T
        return np.asarray(near[y, x])


@dataclass(frozen=True, eq=False)
class Link(Record):
    """The matches grown between two instances."""

    #: The two instances, as indices into `Network.instances`.
    source: int
    target: int
    #: As `Instance.score`.
    score: float
    #: (N, 2, 3) matched regions on each, as `[A | c]`: the image `A u + c` of the unit disc.
    source_regions: NDArray[np.float32] = field(repr=False)
    target_regions: NDArray[np.float32] = field(repr=False)

    @property
    def matches(self) -> NDArray[np.float32]:
        """(N, 2, 2): each match's point on the source, then on the target."""
        return np.stack([self.source_regions[:, :, 2], self.target_regions[:, :, 2]], axis=1)


@dataclass(frozen=True, eq=False)
class Network(Record):
    """One set of identical objects."""

    #: Picture by picture, left to right.
    instances: tuple[Instance, ...]
    links: tuple[Link, ...]
    #: Networks that repeat inside these objects.
    parts: tuple["Network", ...]
    #: (1, 2) or (2, 2) step vectors if the set is periodic.
    lattice: NDArray[np.float32] | None
    #: That of its best link.
    score: float
    name: str | None = None

    def transfer(self, points: ArrayLike, source: int = 0, target: int = 1) -> NDArray[np.float64]:
        """Carries (N, 2) points on instance `source` to the same places on instance `target`.

        A point off the source gives NaN. Where the target is hidden or cut by the frame, the
        result is where the point would be.
        """
        last = len(self.instances) - 1
        start = self.instances[checks.integer("source", source, 0, last)]
        end = self.instances[checks.integer("target", target, 0, last)]
        given = checks.array("points", points, (None, 2), np.float32)
        carried = _core.Warp(end.warp).picture_from_frame(_core.Warp(start.warp).frame_from_picture(given))
        return np.where(start.contains(given)[:, None], carried.astype(np.float64), np.nan)

    def __repr__(self) -> str:
        name = "" if self.name is None else f"{self.name!r}, "
        return f"Network({name}{len(self.instances)} instances, score={self.score:.2f})"


@dataclass(frozen=True, eq=False)
class Discovery(Record):
    """Everything found in a list of pictures."""

    #: In the order given.
    pictures: tuple[Picture, ...]
    #: Best first.
    networks: tuple[Network, ...]
    #: Pairs of indices into `pictures` that show the same scene.
    scenes: tuple[tuple[int, int], ...]
    #: Why there is no network; None if there is one.
    reason: str | None

    def to_coco(self) -> dict[str, Any]:
        """A COCO data set: a category for each network, and an RLE mask for each instance."""
        from .coco import to_coco

        return to_coco(self)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Writes `result.json` and its arrays into `folder`, for `objnet_rs.load`."""
        from .storage import save

        save(self, folder)

    def __repr__(self) -> str:
        sizes = [len(network.instances) for network in self.networks]
        found = f"networks of {sizes} instances" if sizes else self.reason
        return f"Discovery({len(self.pictures)} picture{'s' * (len(self.pictures) != 1)}, {found})"
