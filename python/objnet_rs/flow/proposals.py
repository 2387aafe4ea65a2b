"""`propose`: a picture's candidate boxes, with their raw features."""

import os
from dataclasses import dataclass, field
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike

from ..base import checks
from ..base.arrays import Floats
from ..base.errors import InputError
from ..base.records import Record
from ..base.runner import Progress, running
from ..pictures import canvas
from ..pictures.pages import Page, Picture, one_page
from ..pictures.sources import Source
from . import boxes as methods
from . import descriptors
from .deep import MODELS
from .descriptors import Descriptor, Features

#: Every picture is worked on with this longer side, in pixels, which the constants suit.
WORKING_SIDE = 300
COUNT = 1000
#: The appearance of every pair is held at once: 100 MB at this many boxes on each side.
MAX_COUNT = 5000


@dataclass(frozen=True, eq=False)
class Proposals(Record):
    """N boxes in one picture, as `propose` returns them."""

    picture: Picture
    descriptor: Descriptor
    boxes: Floats = field(repr=False)
    """(N, 4) as x, y, width, height, in the picture at its full size."""
    features: Features = field(repr=False)
    """The raw features, by the name of each part of the descriptor."""

    @property
    def working_size(self) -> tuple[int, int]:
        """The width and height at which the features were taken."""
        return _working_size(self.picture)

    @property
    def working_corners(self) -> Floats:
        """(N, 4): the boxes at `working_size`, as left, top, right, bottom."""
        return methods.to_corners(self.boxes / _zoom(self.picture))


@dataclass(frozen=True)
class Proposer:
    """The checked options of `propose`."""

    method: methods.Method
    descriptor: Descriptor
    count: int
    model: str | os.PathLike[str] | None

    def __post_init__(self) -> None:
        checks.choice("method", self.method, methods.METHODS)
        checks.choice("descriptor", self.descriptor, get_args(Descriptor))
        checks.integer("count", self.count, 1, MAX_COUNT)
        if self.model is None:
            return
        checks.path("model", self.model)
        if self.descriptor not in MODELS:
            raise InputError(f"a model needs the descriptor {' or '.join(MODELS)}, not {self.descriptor}")

    def run(self, page: Page, seed: int, given: Floats | None = None) -> Proposals:
        """Finds boxes, unless they are `given`, and describes them."""
        loaded = page.read()
        pixels = canvas.resized(loaded.pixels, _working_size(loaded.picture))
        zoom = _zoom(loaded.picture)
        if given is None:
            corners = methods.generate(self.method, pixels, self.count, seed)
            given = np.hstack([corners[:, :2], corners[:, 2:] - corners[:, :2]]) * zoom
        model = None if self.model is None else os.fspath(self.model)
        features = descriptors.describe(self.descriptor, pixels, methods.to_corners(given / zoom), model)
        return Proposals(loaded.picture, self.descriptor, given, features)


def propose(
    image: Source,
    method: methods.Method = "selective_search",
    descriptor: Descriptor = "hog",
    *,
    boxes: ArrayLike | None = None,
    count: int = COUNT,
    model: str | os.PathLike[str] | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Proposals:
    """Candidate boxes for `semantic_flow`, the same on every run. Keep them to match a picture often.

    Args:
        image: A path, an RGB array or a PIL image.
        method: "selective_search", "randomized_prim", "edge_boxes", "mcg", or the baselines
            "uniform", "gaussian" and "sliding_window".
        descriptor: "hog", "lbp", "spm", the fusions "rich1" to "rich3", or with the `deep` extra
            "convnet" and "dinov2".
        boxes: Your own (N, 4) boxes as x, y, width, height, in place of a method's.
        count: The most boxes that the method gives.
        model: Another model's name or folder, for a deep descriptor.

    Returns:
        `Proposals`, whose `boxes` are (N, 4) as x, y, width, height.

    >>> from objnet_rs import scenes
    >>> propose(scenes.design(1), "uniform", count=50).boxes.shape
    (50, 4)
    """
    proposer = Proposer(method, descriptor, count, model)
    page = one_page("image", image)
    given = None if boxes is None else checks.array("boxes", boxes, (None, 4), np.float32).copy()
    if given is not None and not (
        1 <= len(given) <= MAX_COUNT and (abs(given) < 1e5).all() and (given[:, 2:] >= 1).all()
    ):
        raise InputError(f"boxes must be 1 to {MAX_COUNT} finite boxes, each at least a pixel wide and tall")
    with running(seed, threads, progress) as runner:
        return runner.map("propose", lambda page: proposer.run(page, runner.seed, given), [page])[0]


def _working_size(picture: Picture) -> tuple[int, int]:
    width, height = (max(round(side * WORKING_SIDE / max(picture.size)), 1) for side in picture.size)
    return width, height


def _zoom(picture: Picture) -> Floats:
    return np.tile(np.divide(picture.size, _working_size(picture)), 2).astype(np.float32)
