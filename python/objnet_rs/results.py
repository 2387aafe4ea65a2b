"""What `discover` returns. Everything here is immutable and picklable.

Coordinates are x, y in the picture as displayed, at its full size. The centre of the top-left
pixel is (0, 0).
"""

import os
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core, checks
from .pictures import Picture

if TYPE_CHECKING:
    from .comparison import Comparison
    from .exports import Format

Basis = Literal["print", "outline", "model", "user"]
Reason = Literal["chance", "group", "overlap", "surface"]
Box = tuple[int, int, int, int]

#: Each reason for which a candidate loses, in words.
REASONS: dict[Reason, str] = {
    "chance": "no more alike than chance would make them",
    "group": "each is a row or group of smaller copies",
    "overlap": "another set explains the same pixels better",
    "surface": "lettering or a pattern, not objects",
}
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


@dataclass(frozen=True, eq=False)
class Instance(Record):
    """One copy of an object."""

    #: The index of its picture in `Discovery.pictures`.
    image: int
    #: x, y, width and height, in whole pixels.
    box: Box
    #: From 0 to 1: its network's score, and less if it fits the network poorly.
    score: float
    #: Whether it is the mirror image of its network's first instance.
    mirrored: bool
    #: The mask within `box`, as (height, width) bool.
    crop: NDArray[np.bool_] = field(repr=False)
    #: `Discovery.pictures[image]`.
    picture: Picture = field(repr=False)
    #: The map from its network's frame, packed as `docs/formats.md` says.
    warp: NDArray[np.float32] = field(repr=False)
    #: After `find`, which of its object's views matched best. That view is its frame.
    view: int = field(default=0, repr=False)
    #: What shows it to be a copy: matched "print", its "outline" and look, or the "user", who pointed at it.
    basis: Basis = "print"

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
        return np.argwhere(self.crop)[:, ::-1] + self.box[:2]

    def to_frame(self, points: ArrayLike) -> NDArray[np.float64]:
        """Takes (N, 2) points of its picture into the frame that its network's copies share."""
        given = checks.array("points", points, (None, 2), np.float32)
        return _core.Warp(self.warp).frame_from_picture(given).astype(np.float64)

    def from_frame(self, points: ArrayLike) -> NDArray[np.float64]:
        """The inverse of `to_frame`."""
        given = checks.array("points", points, (None, 2), np.float32)
        return _core.Warp(self.warp).picture_from_frame(given).astype(np.float64)

    def carry(self, points: ArrayLike, target: "Instance") -> NDArray[np.float64]:
        """The same places on another copy, even for points off this one; NaN if the frames differ."""
        carried = target.from_frame(self.to_frame(points))
        return carried if self.view == target.view else np.full_like(carried, np.nan)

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
    #: From 0 to 1, rising with the matches' evidence against chance.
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
    #: Roughly the chance that the set is right.
    score: float
    name: str | None = None

    def transfer(self, points: ArrayLike, source: int = 0, target: int = 1) -> NDArray[np.float64]:
        """Carries (N, 2) points on instance `source` to the same places on instance `target`.

        A point off the source gives NaN. Where the target is hidden or cut by the frame, the
        result is where the point would be.
        """
        start, end = self._ends(source, target)
        return np.where(start.contains(points)[:, None], start.carry(points, end), np.nan)

    def transfer_polygon(self, polygon: ArrayLike, source: int = 0, target: int = 1) -> NDArray[np.float64]:
        """Carries (N, 2) corners, which may overhang the source; NaN if the polygon misses it."""
        from .labels import carry_polygon

        return carry_polygon(*self._ends(source, target), polygon)

    def transfer_box(self, box: ArrayLike, source: int = 0, target: int = 1) -> NDArray[np.float64]:
        """The box round the image of a box, both as x, y, width, height; NaN if it misses the source."""
        from .labels import carry_box

        return carry_box(*self._ends(source, target), box)

    def transfer_mask(self, mask: ArrayLike, source: int = 0, target: int = 1) -> NDArray[np.bool_]:
        """Carries an (H, W) mask of the source's picture onto the visible pixels of the target."""
        from .labels import carry_mask

        return carry_mask(*self._ends(source, target), mask)

    def flow(self, source: int = 0, target: int = 1) -> NDArray[np.float32]:
        """(H, W, 2) displacements from each pixel of the source to the target; NaN off the source."""
        start, end = self._ends(source, target)
        pixels = start.pixels()
        field = np.full((*start.picture.size[::-1], 2), np.nan, np.float32)
        field[pixels[:, 1], pixels[:, 0]] = start.carry(pixels, end) - pixels
        return field

    def compare(self) -> "Comparison":
        """The copies in one frame, their consensus, and how each differs. It reads the photos again."""
        from .comparison import compare

        return compare(self)

    def _ends(self, source: int, target: int) -> tuple[Instance, Instance]:
        last = len(self.instances) - 1
        source, target = checks.integer("source", source, 0, last), checks.integer("target", target, 0, last)
        return self.instances[source], self.instances[target]

    def __repr__(self) -> str:
        name = "" if self.name is None else f"{self.name!r}, "
        return f"Network({name}{len(self.instances)} instances, score={self.score:.2f})"


@dataclass(frozen=True)
class Rejection:
    """A candidate set that lost."""

    #: The index of its picture in `Discovery.pictures`.
    image: int
    #: x, y, width and height of each of its copies.
    boxes: tuple[Box, ...] = field(repr=False)
    #: What it would have scored as a set.
    score: float
    #: Why it is none; `explanation` puts that in words.
    reason: Reason

    @property
    def explanation(self) -> str:
        """Its reason, in words."""
        return REASONS[self.reason]


@dataclass(frozen=True, eq=False)
class Discovery(Record):
    """Everything found in a list of pictures."""

    #: In the order given.
    pictures: tuple[Picture, ...]
    #: Best first.
    networks: tuple[Network, ...]
    #: Pairs of indices into `pictures` that show the same scene.
    scenes: tuple[tuple[int, int], ...]
    #: Why there is no network, or none but the example that `find` was given; else None.
    reason: str | None
    #: The strongest candidates that lost, best first; up to six for each picture.
    rejected: tuple[Rejection, ...] = ()

    @property
    def names(self) -> list[str]:
        """Each network's name, or else "set 1", "set 2" and so on."""
        return [network.name or f"set {number}" for number, network in enumerate(self.networks, 1)]

    def to_coco(self) -> dict[str, Any]:
        """A COCO data set: a category for each network, and an RLE mask for each instance."""
        from .coco import to_coco

        return to_coco(self)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Writes `result.json` and its arrays into `folder`, for `objnet_rs.load`."""
        from .storage import save

        save(self, folder)

    def export(self, format: "Format", folder: str | os.PathLike[str]) -> list[Path]:
        """Writes the result in another tool's format, and returns the files."""
        from .exports import export

        return export(self, format, folder)

    def to_supervision(self, image: int = 0) -> Any:
        """The instances in one picture as `supervision.Detections`."""
        from .exports import to_supervision

        return to_supervision(self, image)

    def draw(self, image: int = 0) -> NDArray[np.uint8]:
        """One picture with its sets outlined and linked, as RGB. It reads the photo again."""
        from .drawing import draw

        return draw(self, checks.integer("image", image, 0, len(self.pictures) - 1))

    def to_html(self) -> str:
        """A self-contained report. It reads the photos again."""
        from .report import to_html

        return to_html(self)

    def instances_in(self, image: int) -> list[tuple[int, int, Instance]]:
        """The instances in one picture, each after the index of its network and its index there."""
        return self._by_picture.get(image, [])

    @cached_property
    def _by_picture(self) -> dict[int, list[tuple[int, int, Instance]]]:
        found: dict[int, list[tuple[int, int, Instance]]] = {}
        for number, network in enumerate(self.networks):
            for copy, instance in enumerate(network.instances):
                found.setdefault(instance.image, []).append((number, copy, instance))
        return found

    def _repr_png_(self) -> bytes | None:
        from .drawing import overview

        return overview(self)

    def __repr__(self) -> str:
        sizes = [len(network.instances) for network in self.networks]
        found = f"networks of {sizes} instances" if sizes else self.reason
        return f"Discovery({len(self.pictures)} picture{'s' * (len(self.pictures) != 1)}, {found})"
