"""`match`: the objects that two photos share."""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..base.arrays import Pixels
from ..base.opencv import cv2
from ..base.records import Record
from ..base.runner import Progress, running
from ..pictures import canvas
from ..pictures.pages import Picture, one_page
from ..pictures.sources import Source
from .parameters import Parameters, Preset, resolve
from .stages import Engine

#: The most matches of a cluster that are joined by lines; more would hide the pictures.
MAX_LINES = 12


@dataclass(frozen=True, eq=False)
class Matching(Record):
    """N matches between two pictures, as `match` returns them.

    >>> from objnet_rs import scenes
    >>> photo = scenes.backdrop(1, (320, 240))
    >>> matching = match(photo[:, :280], photo[:, 40:])
    >>> np.median(matching.points_a - matching.points_b, axis=0).round().astype(int).tolist()
    [40, 0]
    >>> matching.draw().shape
    (240, 560, 3)
    """

    pictures: tuple[Picture, Picture]
    """The first and the second."""
    points_a: NDArray[np.float32] = field(repr=False)
    """(N, 2) x and y in the first picture."""
    points_b: NDArray[np.float32] = field(repr=False)
    """(N, 2) their partners in the second."""
    labels: NDArray[np.int64] = field(repr=False)
    """(N,) the cluster of each match, the surest being 0. An outlier would be -1; none is listed."""

    def draw(self) -> Pixels:
        """The pictures side by side, with a colour for each cluster, as (rows, columns, 3) RGB.

        It reads the photos again.
        """
        (a, scale_a), (b, scale_b) = (
            canvas.fitted(each.read(), canvas.MAX_SIDE // 2) for each in self.pictures
        )
        sheet = canvas.side_by_side([a, b])
        places = [self.points_a * scale_a, self.points_b * scale_b + (a.shape[1], 0)]
        ends = np.stack(places, axis=1).round().astype(np.int32)
        for label in np.unique(self.labels).tolist():
            own = ends[self.labels == label]
            colour = canvas.colour(label)
            cv2.polylines(sheet, list(own.reshape(-1, 1, 2)), True, colour, 3)
            lines = own[:: math.ceil(len(own) / MAX_LINES)]
            cv2.polylines(sheet, list(lines), False, colour, 1, cv2.LINE_AA)
        return sheet

    def __repr__(self) -> str:
        return f"Matching(clusters of {np.bincount(self.labels).tolist()} matches)"


def match(
    a: Source,
    b: Source,
    *,
    strictness: float = 0.5,
    mirrored: bool | None = None,
    colour: bool | None = None,
    preset: Preset | Parameters = "pair",
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Matching:
    """Dense matches between two pictures, with a cluster for each object or surface that they share.

    Seeds are clustered by adaptive partial linkage, and then grown. The options are `discover`'s.

    Returns:
        A `Matching`, with (N, 2) points in each picture and (N,) labels. N is 0 if they share nothing.

    >>> from objnet_rs import scenes
    >>> photo = scenes.clutter(seed=1, copies=(3,)).pictures[0]
    >>> set(match(scenes.design(1000), photo).labels.tolist())
    {0, 1, 2}
    """
    parameters = resolve(preset, strictness, mirrored, colour)
    pages = [one_page("a", a), one_page("b", b)]
    with running(seed, threads, progress) as runner:
        engine = Engine(parameters, runner.seed, runner.workers)
        prepared = runner.map("prepare", engine.prepare, pages)
        with runner.stage("grow") as report:
            [solution] = engine.grow((prepared, [(0, 1)]), report)
        clusters = _core.correspondences(
            runner.workers, [engine.pyramid(each) for each in prepared], solution, parameters
        )
    none = np.zeros((0, 2), np.float32)
    return Matching(
        (prepared[0].picture, prepared[1].picture),
        np.concatenate([none, *(each.heads[:, :, 2] for each in clusters)]),
        np.concatenate([none, *(each.tails[:, :, 2] for each in clusters)]),
        np.repeat(np.arange(len(clusters)), [len(each.heads) for each in clusters]),
    )
