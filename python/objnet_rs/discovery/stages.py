"""The stages as tasks: prepare a picture, grow sub-problems, assemble their sets, judge a picture.

Each is a pure function of picklable arguments, so it can be cached, or run in another process.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal

import numpy as np

from .. import _core
from ..base.arrays import Floats
from ..base.errors import PictureError
from ..models import describing, detecting, segments, weights
from ..models.segments import Segments
from ..pictures.pages import Loaded, Page, Picture
from . import features
from .parameters import Parameters

Pair = tuple[int, int]
Extracted = tuple[Floats, features.Descriptors]
#: Regions and descriptors, by the digest of their picture.
KnownFeatures = dict[str, Future[Extracted]]
Report = Callable[[int, int], object] | None
#: What the networks look for while a picture is prepared: all its things, or its one object.
Sight = Literal["scene", "view"] | None
#: A picture, the grown sets in it, and its solution with itself.
Evidence = tuple["Prepared", Sequence[_core.Offer], _core.Solution | None]


@dataclass(frozen=True, eq=False)
class Prepared:
    """A picture with its features."""

    page: Page
    picture: Picture
    #: Equal for pictures that the engine sees alike.
    key: str
    regions: Floats
    descriptors: features.Descriptors
    #: The masks of `deep`.
    segments: Segments | None = None
    #: Kept only in a small run, and never sent to another process; else the picture is read again.
    pyramid: _core.Pyramid | None = None
    #: Likewise, if they were sought early.
    things: Future[_core.Things] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "pyramid": None, "things": None}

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

    def with_both_hands(self) -> Engine:
        """For growing in `discover`: a thing is like its mirror image, and only a map tells them apart."""
        parameters = self.parameters
        return replace(
            self, parameters=replace(parameters, mirrored=parameters.mirrored or parameters.judged)
        )

    def prepare(
        self,
        page: Page,
        keep: bool = True,
        known: KnownFeatures | None = None,
        sight: Sight = None,
    ) -> Prepared:
        """Reads a picture, and extracts its features unless they are `known`."""
        loaded = page.read()
        beside = ThreadPoolExecutor(1)
        pyramid = beside.submit(
            _core.Pyramid, self.workers, loaded.pixels, loaded.visible, self.parameters.colour
        )
        masks = self._segments(loaded, pyramid.result()) if self.parameters.deep and sight != "view" else None
        # Things are not needed until the judge, so they fill whatever time the stages before leave idle.
        things = (
            beside.submit(lambda: self._see(page, loaded, pyramid.result(), masks, sight)) if sight else None
        )
        beside.shutdown(wait=self.workers.threads == 1)
        extract = partial(features.extract, loaded.pixels, pyramid, self.parameters, self.workers)
        regions, descriptors = extract() if known is None else _once(known, loaded.picture.digest, extract)
        if loaded.visible is not None:
            x, y = regions[:, :, 2].round().astype(int).clip(0, np.subtract(loaded.picture.size, 1)).T
            regions, descriptors = regions[loaded.visible[y, x]], descriptors[loaded.visible[y, x]]
        kept = (pyramid.result(), things) if keep else (None, None)
        return Prepared(page, loaded.picture, loaded.key, regions, descriptors, masks, *kept)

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
        sets, scenes = _core.propose(self.workers, pyramids, solutions, self.parameters, self.seed, report)
        return sets, [(a, b) for a, b in scenes]

    def judge(self, job: Evidence, report: Report = None) -> _core.Verdict:
        """What one picture holds."""
        pool, pyramid = self.pool(job)
        scorers = weights.scorers(self.parameters.deep) if self.parameters.judged else None
        return _core.decide(self.workers, pyramid, pool, scorers, self.parameters, report)

    def pool(self, job: Evidence) -> tuple[_core.Pool, _core.Pyramid]:
        """A picture's things and grown copies together, and its pixels."""
        picture, offers, within = job
        grown = _core.Things.grown(offers)
        if not self.parameters.judged:
            pyramid = self.pyramid(picture)
            return _core.Pool.of(self.workers, pyramid, grown.only([]), offers, grown, None), pyramid
        if picture.things and picture.pyramid:
            pyramid = picture.pyramid
            grown, things = self._described(grown, pyramid), picture.things.result()
        else:
            loaded, pyramid = self._read(picture)
            things = self._see(picture.page, loaded, pyramid, picture.segments, "scene")
            grown = self._described(grown, pyramid)
        return _core.Pool.of(self.workers, pyramid, things, offers, grown, within), pyramid

    def _see(
        self, page: Page, loaded: Loaded, pyramid: _core.Pyramid, masks: Segments | None, sight: Sight
    ) -> _core.Things:
        if sight == "view":
            is_boxed = isinstance(page.region, tuple) or loaded.visible is None
            return self._described(detecting.of_view(loaded, is_boxed, pyramid, self.workers), pyramid)
        things = detecting.detect(loaded, pyramid, self.workers)
        if masks is not None:
            things = masks.merged_with(things, pyramid, self.workers)
        return self._described(things, pyramid)

    def _described(self, things: _core.Things, pyramid: _core.Pyramid) -> _core.Things:
        model = self.parameters.feature_model if self.parameters.deep else None
        return describing.described(things, pyramid, self.workers, model)

    def _segments(self, loaded: Loaded, pyramid: _core.Pyramid) -> Segments:
        things = detecting.detect(loaded, pyramid, self.workers)
        return segments.segment(loaded.pixels, things, self.parameters.mask_model)

    def pyramid(self, prepared: Prepared) -> _core.Pyramid:
        """A prepared picture's pixels."""
        return prepared.pyramid or self._read(prepared)[1]

    def _read(self, prepared: Prepared) -> tuple[Loaded, _core.Pyramid]:
        if (loaded := prepared.page.read()).key != prepared.key:
            raise PictureError(f"{prepared.page.path}: the file changed during the run")
        return loaded, _core.Pyramid(self.workers, loaded.pixels, loaded.visible, self.parameters.colour)


def _once(known: KnownFeatures, digest: str, extract: Callable[[], Extracted]) -> Extracted:
    """The first thread to ask does the work, and any other waits for it."""
    mine: Future[Extracted] = Future()
    if (first := known.setdefault(digest, mine)) is mine:
        try:
            mine.set_result(extract())
        except BaseException as error:
            mine.set_exception(error)
    return first.result()
