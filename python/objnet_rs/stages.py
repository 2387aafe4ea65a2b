"""The three stages: prepare each picture, grow the sub-problems, assemble the networks."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial

import numpy as np

from . import _core, features
from .parameters import Parameters
from .pictures import Page, Picture
from .runner import Runner

Extracted = tuple[features.Floats, features.Floats]
#: Regions and descriptors, by the digest of their picture.
KnownFeatures = dict[str, Future[Extracted]]


@dataclass(frozen=True)
class Prepared:
    """A picture with its features."""

    picture: Picture
    #: Equal for pictures that the engine sees alike.
    key: str
    pyramid: _core.Pyramid
    features: _core.Features


def prepare(pages: Sequence[Page], parameters: Parameters, runner: Runner, known: KnownFeatures | None = None) -> list[Prepared]:
    """Reads each picture and extracts its features, unless `known` has them."""
    extracted = {} if known is None else known

    def one(page: Page) -> Prepared:
        loaded = page.read()
        pyramid = _core.Pyramid(runner.workers, loaded.pixels, loaded.visible, parameters.colour)
        extract = partial(features.extract, loaded.pixels, pyramid, parameters, runner.workers)
        regions, descriptors = _once(extracted, loaded.picture.digest, extract)
        if loaded.visible is not None:
            x, y = regions[:, :, 2].round().astype(int).clip(0, np.subtract(loaded.picture.size, 1)).T
            regions, descriptors = regions[loaded.visible[y, x]], descriptors[loaded.visible[y, x]]
        return Prepared(loaded.picture, loaded.key, pyramid, _core.Features(regions, descriptors))

    return runner.map("prepare", one, pages)


def _once(known: KnownFeatures, digest: str, extract: Callable[[], Extracted]) -> Extracted:
    """The first thread to ask does the work, and any other waits for it."""
    mine: Future[Extracted] = Future()
    if (first := known.setdefault(digest, mine)) is mine:
        try:
            mine.set_result(extract())
        except BaseException as error:
            mine.set_exception(error)
    return first.result()


def grow(
    prepared: Sequence[Prepared],
    pairs: Sequence[tuple[int, int]],
    parameters: Parameters,
    runner: Runner,
    progress: Callable[[int, int], object] | None = None,
) -> list[_core.Solution]:
    """Solves the sub-problem of each pair; a pair may name one picture twice."""
    keyed = [(each.pyramid, each.features, int(each.key[:16], 16)) for each in prepared]
    return _core.grow(runner.workers, keyed, pairs, parameters, runner.seed, progress)


def assemble(
    prepared: Sequence[Prepared], solutions: Sequence[_core.Solution], parameters: Parameters, runner: Runner
) -> tuple[list[_core.Network], list[list[int]]]:
    """The networks, and the pairs of pictures that show one scene."""
    pyramids = [each.pyramid for each in prepared]
    with runner.stage("assemble") as progress:
        return _core.assemble(runner.workers, pyramids, solutions, parameters, runner.seed, progress)
