"""`semantic_flow`: a dense map from one object onto a different one of its kind."""

import os
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from ..base import checks
from ..base.arrays import Floats, Pixels
from ..base.errors import InputError
from ..base.opencv import cv2
from ..base.records import Record
from ..base.runner import Progress, Runner, running
from ..pictures import canvas
from ..pictures.pages import Page, Picture, one_page
from ..pictures.sources import Source
from . import descriptors
from .boxes import Method
from .descriptors import Descriptor
from .proposals import COUNT, Proposals, Proposer

Strategy = Literal["nam", "phm", "lom", "alom"]

#: Region matches that are drawn, and the longest side of each panel in pixels.
DRAWN_MATCHES = 12
PANEL_SIDE = 600
#: OpenCV's remap takes sides up to this many pixels.
MAX_WARP_SIDE = 32_766


@dataclass(frozen=True, eq=False, repr=False)
class Flow(Record):
    """A map from the first picture, of H by W pixels, to the second, as `semantic_flow` returns it.

    >>> from objnet_rs import scenes
    >>> small = scenes.design(1)[..., :3]
    >>> large = small.repeat(2, axis=0).repeat(2, axis=1)
    >>> flow = semantic_flow(small, large, method="uniform", count=100)
    >>> flow.transfer([(90, 120), (-5, 0)]).round(-1).tolist()
    [[180.0, 240.0], [nan, nan]]
    >>> flow.field[120, 90].round(-1).tolist()
    [90.0, 120.0]
    >>> flow.confidence.shape, flow.warp(large).shape, flow.draw().shape
    ((240, 180), (240, 180, 3), (720, 540, 3))
    """

    pictures: tuple[Picture, Picture]
    """The first and the second."""
    boxes_a: Floats
    """(N, 4) the boxes of the first picture, as x, y, width, height; the best matched first."""
    boxes_b: Floats
    """(N, 4) the match of each in the second."""
    scores: Floats
    """(N,) appearance times the spatial term."""
    nodes: Floats
    """(rows, columns, 3) on a coarse grid: the point of the second picture, and the confidence."""
    spacing: tuple[float, float]
    """Pixels between those nodes, along x and y. The first is at the picture's corner."""

    @cached_property
    def field(self) -> Floats:
        """(H, W, 2): the displacement of each pixel of the first picture."""
        moved = self._dense(self.nodes[..., :2], self.pictures[0].size)
        moved[..., 0] -= np.arange(moved.shape[1])
        moved[..., 1] -= np.arange(moved.shape[0])[:, None]
        moved.flags.writeable = False
        return moved

    @property
    def confidence(self) -> Floats:
        """(H, W) from 0 to 1: how well the regions over each pixel matched, against the best."""
        return self._dense(self.nodes[..., 2:], self.pictures[0].size)[..., 0]

    def transfer(self, points: ArrayLike) -> NDArray[np.float64]:
        """The (N, 2) places in the second picture of (N, 2) points of the first; NaN for any outside it."""
        edges = checks.array("points", points, (None, 2), np.float64) + 0.5
        inside = ((edges >= 0) & (edges <= self.pictures[0].size)).all(axis=1, keepdims=True)
        across, down = (self._weights(np.where(inside, edges, 0)[:, axis], axis) for axis in range(2))
        carried = np.column_stack([(down @ self.nodes[..., axis] * across).sum(axis=1) for axis in range(2)])
        return np.where(inside, carried, np.nan).astype(np.float64)

    def warp(self, image: Source) -> NDArray[Any]:
        """The second picture, or any array of its size, pulled into the first: (H, W) or (H, W, bands)."""
        values = image if isinstance(image, np.ndarray) else one_page("image", image).read().pixels
        if values.shape[1::-1] != self.pictures[1].size or values.ndim > 3 or values.dtype.kind not in "biuf":
            raise InputError(f"warp takes a picture of the second one's size, {self.pictures[1].size}")
        if max(*self.pictures[0].size, *self.pictures[1].size) > MAX_WARP_SIDE:
            raise InputError(f"warp takes pictures of up to {MAX_WARP_SIDE} px a side")
        return _pulled(values, self._dense(self.nodes[..., :2], self.pictures[0].size))

    def draw(self) -> Pixels:
        """Both pictures with the best matches, over the flow and the warp, as (rows, columns, 3) RGB.

        It reads the photos again.
        """
        (a, scale_a), (b, scale_b) = (canvas.fitted(each.read(), PANEL_SIDE) for each in self.pictures)
        places = self._dense(self.nodes[..., :2], a.shape[1::-1])
        warped = _pulled(b, np.asarray((places + 0.5) * scale_b - 0.5, np.float32))
        origins = np.indices(a.shape[:2])[::-1].transpose(1, 2, 0)
        # As complex numbers, in shares of each picture: the angle gives the hue, the length the saturation.
        moves = (places / self.pictures[1].size - origins / a.shape[1::-1]) @ [1, 1j]
        wheel = [
            np.angle(moves, deg=True) % 360,
            abs(moves) / (abs(moves).max() or 1),
            np.full(moves.shape, 255),
        ]
        colours = cv2.cvtColor(np.dstack(wheel).astype(np.float32), cv2.COLOR_HSV2RGB).astype(np.uint8)
        for sheet, boxes in [(a, self.boxes_a * scale_a), (b, self.boxes_b * scale_b)]:
            for number, box in enumerate(boxes[:DRAWN_MATCHES].round().astype(int).tolist()):
                cv2.rectangle(sheet, box, canvas.colour(number), 2)
        rows = [canvas.side_by_side(row).swapaxes(0, 1) for row in ([a, b], [colours, warped])]
        return np.ascontiguousarray(canvas.side_by_side(rows).swapaxes(0, 1))

    def __repr__(self) -> str:
        return f"Flow({self.pictures[0].size} to {self.pictures[1].size}, {len(self.scores)} region matches)"

    def _weights(self, edges: NDArray[np.float64], axis: int) -> Floats:
        """(N, nodes): linear interpolation along one axis."""
        nodes = np.arange(self.nodes.shape[1 - axis])
        return np.asarray(
            (1 - abs((edges / self.spacing[axis]).clip(0, nodes[-1])[:, None] - nodes)).clip(0), np.float32
        )

    def _dense(self, values: Floats, size: tuple[int, ...]) -> Floats:
        """`values` at each pixel of the first picture, resized to `size`."""
        across, down = (
            self._weights((np.arange(size[k]) + 0.5) * self.pictures[0].size[k] / size[k], k)
            for k in range(2)
        )
        return np.dstack([down @ values[..., band] @ across.T for band in range(values.shape[2])])


def semantic_flow(
    a: Source | Proposals,
    b: Source | Proposals,
    strategy: Strategy = "alom",
    *,
    method: Method = "selective_search",
    descriptor: Descriptor | None = None,
    count: int = COUNT,
    model: str | os.PathLike[str] | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Flow:
    """Matches the regions of `a` to those of `b`, and spreads the matches into a dense flow.

    Args:
        a, b: Pictures of any size, or their `Proposals`.
        strategy: The spatial term: "nam" (none), "phm", "lom" or "alom".
        method, descriptor, count, model: As in `propose`, for a side that is a picture. The
            descriptor is by default that of the other side's `Proposals`, or else "hog".

    Returns:
        A `Flow`. Its `field` is (H, W, 2), for the height and width of `a`.

    >>> from objnet_rs import scenes
    >>> semantic_flow(scenes.design(1), scenes.design(2), method="uniform").field.shape
    (240, 180, 2)
    """
    checks.choice("strategy", strategy, get_args(Strategy))
    if descriptor is not None:
        checks.choice("descriptor", descriptor, get_args(Descriptor))
    kinds = {each.descriptor for each in (a, b) if isinstance(each, Proposals)}
    if descriptor is not None:
        kinds.add(descriptor)
    if len(kinds) > 1:
        raise InputError(f"both sides need one descriptor, not {' and '.join(sorted(kinds))}")
    proposer = Proposer(method, kinds.pop() if kinds else "hog", count, model)
    given = [
        each if isinstance(each, Proposals) else one_page(name, each) for name, each in [("a", a), ("b", b)]
    ]
    with running(seed, threads, progress) as runner:

        def proposed(side: Page | Proposals) -> Proposals:
            return side if isinstance(side, Proposals) else proposer.run(side, runner.seed)

        source, target = runner.map("propose", proposed, given)
        with runner.stage("match"):
            return match_proposals(
                source, target, appearance(source, target, runner), strategy, runner.workers
            )


def appearance(source: Proposals, target: Proposals, runner: Runner) -> Floats:
    """(N, M): how alike each pair of boxes looks."""
    sides = (source, target)
    corners = [each.working_corners for each in sides]
    sizes = [each.working_size for each in sides]
    return descriptors.appearance([each.features for each in sides], corners, sizes, runner)


def match_proposals(
    source: Proposals, target: Proposals, likeness: Floats, strategy: Strategy, workers: _core.Workers
) -> Flow:
    """The flow under one strategy, given the `appearance`."""
    boxes_a, boxes_b = ((each.working_corners, each.working_size) for each in (source, target))
    cells = descriptors.cell_similarity(source.features, target.features)
    with checks.engine_errors():
        chosen, scores, nodes, step = _core.semantic_flow(
            workers, boxes_a, boxes_b, likeness, strategy, cells
        )
    zoom_a, zoom_b = (np.divide(each.picture.size, each.working_size) for each in (source, target))
    nodes[..., :2] = nodes[..., :2] * zoom_b - 0.5
    order = np.argsort(np.negative(scores), kind="stable")
    regions = source.boxes[order], target.boxes[chosen][order], np.array(scores, np.float32)[order]
    return Flow((source.picture, target.picture), *regions, nodes, (step * zoom_a[0], step * zoom_a[1]))


def _pulled(values: NDArray[Any], places: Floats) -> NDArray[Any]:
    """Photos and floats are interpolated; other integers are labels, and are not."""
    if values.dtype in (np.uint8, np.float32, np.float64) and values[0, 0].size <= 4:
        pulled = cv2.remap(np.ascontiguousarray(values), places[..., 0], places[..., 1], cv2.INTER_LINEAR)
        return pulled.reshape(places.shape[:2] + values.shape[2:])
    x, y = places.round().astype(np.intp).clip(-1, values.shape[1::-1]).transpose(2, 0, 1)
    return np.asarray(np.pad(values, [(0, 1), (0, 1)] + [(0, 0)] * (values.ndim - 2))[y, x])
