"""The stages as tasks: prepare a picture, grow sub-problems, assemble their sets, judge a picture.

Each is a pure function of picklable arguments, so it can be cached, or run in another process.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from .. import _core
from ..base.arrays import Floats, Pixels
from ..base.errors import PictureError
from ..models import segments
from ..models.segments import Segments
from ..pictures.pages import Page, Picture
from . import features
from .parameters import Parameters

Pair = tuple[int, int]
Extracted = tuple[Floats, features.Descriptors]
#: Regions and descriptors, by the digest of their picture.
KnownFeatures = dict[str, Future[Extracted]]
Report = Callable[[int, int], object] | None


@dataclass(frozen=True, eq=False)
class Prepared:
    """A picture with its features."""

    page: Page
    picture: Picture
    #: Equal for pictures that the engine sees alike.
    key: str
    regions: Floats
    descriptors: features.Descriptors
    #: What the models see in it, if they are used.
    segments: Segments | None = None
    #: Kept only in a small run, and never sent to another process; else the picture is read again.
    pyramid: _core.Pyramid | None = None
    #: Likewise, if they were proposed early.
    outlined: Future[_core.Outlined | None] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "pyramid": None, "outlined": None}

    def without_features(self) -> Prepared:
        """All that the stages after growing need."""
        return replace(self, regions=self.regions[:0].copy(), descriptors=self.descriptors[:0].copy())


@dataclass(frozen=True)
class Engine:
    """The stages, under one set of parameters."""

    parameters: Parameters
    seed: int
    workers: _core.Workers = field(compare=False)

    @property
    def advice(self) -> str:
        """What ends the reason for an empty result."""
        return "" if self.parameters.deep else "; try --deep, or deep=True"

    def prepare(
        self,
        page: Page,
        keep: bool = True,
        known: KnownFeatures | None = None,
        outline: bool = False,
        is_view: bool = False,
    ) -> Prepared:
        """Reads a picture. Extracts its features unless they are `known`, and with `outline` its outlines."""
        loaded, segmented = page.read(), self.parameters.deep and not is_view
        beside = ThreadPoolExecutor(1)
        pyramid = beside.submit(
            _core.Pyramid, self.workers, loaded.pixels, loaded.visible, self.parameters.colour
        )
        # Outlines are not needed until the judge, so they fill whatever time the stages before leave idle.
        outlined = beside.submit(lambda: self._outlined(pyramid.result())) if outline or segmented else None
        beside.shutdown(wait=self.workers.threads == 1)
        extract = partial(features.extract, loaded.pixels, pyramid, self.parameters, self.workers)
        regions, descriptors = extract() if known is None else _once(known, loaded.picture.digest, extract)
        if loaded.visible is not None:
            x, y = regions[:, :, 2].round().astype(int).clip(0, np.subtract(loaded.picture.size, 1)).T
            regions, descriptors = regions[loaded.visible[y, x]], descriptors[loaded.visible[y, x]]
        seen = self._segments(loaded.pixels, outlined.result()) if segmented and outlined else None
        if self.parameters.deep and is_view:
            seen = segments.of_view(loaded.pixels, loaded.visible, self.parameters.feature_model)
        kept = (pyramid.result(), outlined) if keep else (None, None)
        return Prepared(page, loaded.picture, loaded.key, regions, descriptors, seen, *kept)

    def grow(
        self, job: tuple[Sequence[Prepared], Sequence[Pair]], report: Report = None
    ) -> list[_core.Solution]:
        """Solves the sub-problem of each pair of the pictures; a pair may name one twice."""
        pictures, pairs = job
        keyed = [
            (self.pyramid(each), _core.Features(each.regions, each.descriptors), int(each.key[:16], 16))
            for each in pictures
        ]
        return _core.grow(self.workers, keyed, pairs, self.parameters, self.seed, report)

    def assemble(
        self, job: tuple[Sequence[Prepared], Sequence[_core.Solution]], report: Report = None
    ) -> tuple[list[_core.GrownSet], list[Pair]]:
        """The sets that growing proposes, and the pairs of pictures that show one scene."""
        pictures, solutions = job
        pyramids = [self.pyramid(each) for each in pictures]
        sets, scenes = _core.propose_grown(
            self.workers, pyramids, solutions, self.parameters, self.seed, report
        )
        return sets, [(a, b) for a, b in scenes]

    def judge(self, job: tuple[Prepared, Sequence[_core.Candidate]], report: Report = None) -> _core.Verdict:
        """What one picture holds, of the grown sets in it and the sets that its outlines propose."""
        picture, grown = job
        pyramid = self.pyramid(picture)
        outlined = picture.outlined.result() if picture.outlined else self._outlined(pyramid)
        return _core.decide(
            self.workers, pyramid, grown, (outlined, picture.segments), self.parameters, report
        )

    def _segments(self, pixels: Pixels, outlined: _core.Outlined | None) -> Segments:
        places = np.zeros((0, 2), np.float32) if outlined is None else outlined.places()
        return segments.segment(pixels, places, self.parameters.mask_model, self.parameters.feature_model)

    def _outlined(self, pyramid: _core.Pyramid) -> _core.Outlined | None:
        return _core.propose_outlined(self.workers, pyramid) if self.parameters.judged else None

    def pyramid(self, prepared: Prepared) -> _core.Pyramid:
        """A prepared picture's pixels."""
        if prepared.pyramid is not None:
            return prepared.pyramid
        if (loaded := prepared.page.read()).key != prepared.key:
            raise PictureError(f"{prepared.page.path}: the file changed during the run")
        return _core.Pyramid(self.workers, loaded.pixels, loaded.visible, self.parameters.colour)


def _once(known: KnownFeatures, digest: str, extract: Callable[[], Extracted]) -> Extracted:
    """The first thread to ask does the work, and any other waits for it."""
    mine: Future[Extracted] = Future()
    if (first := known.setdefault(digest, mine)) is mine:
        try:
            mine.set_result(extract())
        except BaseException as error:
            mine.set_exception(error)
    return first.result()
