"""The three stages: prepare each picture, grow the sub-problems, assemble the networks."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement

from . import _core, features
from .parameters import Parameters
from .pictures import Page, Picture
from .runner import Runner


@dataclass(frozen=True)
class Prepared:
    """A picture with its features."""

    picture: Picture
    #: Equal for pictures that the engine sees alike.
    key: str
    pyramid: _core.Pyramid
    features: _core.Features


def prepare(pages: Sequence[Page], parameters: Parameters, runner: Runner) -> list[Prepared]:
    """Reads each picture and extracts its features."""

    def one(page: Page) -> Prepared:
        loaded = page.read()
        pixels = loaded.blanked()
        pyramid = _core.Pyramid(runner.workers, pixels, loaded.visible, parameters.colour)
        found = features.extract(pixels, pyramid, parameters, runner.workers)
        return Prepared(loaded.picture, loaded.key, pyramid, _core.Features(*found))

    return runner.map("prepare", one, pages)


def grow(prepared: Sequence[Prepared], parameters: Parameters, runner: Runner) -> list[_core.Solution]:
    """Solves the sub-problem of each picture and of each pair."""
    keyed = [(each.pyramid, each.features, int(each.key[:16], 16)) for each in prepared]
    pairs = list(combinations_with_replacement(range(len(prepared)), 2))
    with runner.stage("grow") as progress:
        return _core.grow(runner.workers, keyed, pairs, parameters, runner.seed, progress)


def assemble(
    prepared: Sequence[Prepared], solutions: Sequence[_core.Solution], parameters: Parameters, runner: Runner
) -> tuple[list[_core.Network], list[list[int]]]:
    """The networks, and the pairs of pictures that show one scene."""
    pyramids = [each.pyramid for each in prepared]
    with runner.stage("assemble") as progress:
        return _core.assemble(runner.workers, pyramids, solutions, parameters, runner.seed, progress)
