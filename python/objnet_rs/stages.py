"""The three stages: prepare each picture, grow the sub-problems, assemble the networks."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement

from . import _core, features, pictures
from .parameters import Parameters
from .results import Picture
from .runner import Runner


@dataclass(frozen=True)
class Prepared:
    """A picture with its features."""

    picture: Picture
    pyramid: _core.Pyramid
    features: _core.Features


def prepare(sources: Sequence[pictures.Source], parameters: Parameters, runner: Runner) -> list[Prepared]:
    """Reads each picture and extracts its features."""

    def one(source: pictures.Source) -> Prepared:
        pixels = pictures.read(source)
        pyramid = _core.Pyramid(runner.workers, pixels, parameters.colour)
        found = features.extract(pixels, pyramid, parameters, runner.workers)
        size = (pixels.shape[1], pixels.shape[0])
        picture = Picture(pictures.path_of(source), 0, size, hashlib.sha256(pixels.data).hexdigest())
        return Prepared(picture, pyramid, _core.Features(*found))

    return runner.map("prepare", one, sources)


def grow(prepared: Sequence[Prepared], parameters: Parameters, runner: Runner) -> list[_core.Solution]:
    """Solves the sub-problem of each picture and of each pair."""
    keyed = [(each.pyramid, each.features, int(each.picture.digest[:16], 16)) for each in prepared]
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
