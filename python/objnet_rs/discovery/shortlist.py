"""Choosing the views of a large catalogue that a scene may hold. Growing each would cost far more."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from ..base.runner import Runner
from ..pictures.pages import Page
from . import features
from .stages import Engine, KnownFeatures, Prepared

#: Up to this many views, all are grown: a bent or half hidden object may get too few votes.
MAX_UNLISTED = 48
#: With fewer features than this, a view is plain: it may get no vote, and is sought by its outline too.
MAX_PLAIN_FEATURES = 60
#: The largest features of a view, which survive distance and blur, stand for it.
FEATURES = 80
#: A scene's feature votes for its nearest, within this distance between unit descriptors.
MAX_DISTANCE = 0.45
#: The fewest features of a view that get a vote; chance seldom gives so many.
MIN_VOTES = 3
#: Features of the scene that are compared at once, which bounds memory.
BLOCK = 256


class Shortlist:
    """An index over the views of known objects."""

    def __init__(self, pages: Sequence[Page], engine: Engine, runner: Runner, known: KnownFeatures) -> None:
        self._prepare = lru_cache(None)(lambda view: engine.prepare(pages[view], known=known, is_view=True))
        self._always = np.ones(len(pages), bool)
        if len(pages) <= MAX_UNLISTED:
            runner.map("prepare", self._prepare, range(len(pages)))
            return
        quick = replace(engine, parameters=replace(engine.parameters, detectors=("dog",), deep=False))
        views = runner.map("index", partial(quick.prepare, keep=False), pages)
        chosen = [
            each.descriptors[np.argsort(-abs(np.linalg.det(each.regions[:, :, :2])))[:FEATURES]]
            for each in views
        ]
        self._always = np.array([len(each) < MAX_PLAIN_FEATURES / 2 for each in chosen])
        self._descriptors = np.concatenate(chosen).astype(np.float32) / features.DESCRIPTOR_UNIT
        self._owners = np.repeat(np.arange(len(views)), [len(each) for each in chosen])

    def of(self, scene: Prepared) -> dict[int, Prepared]:
        """The views that are worth growing against `scene`, by number."""
        is_listed = self._always if self._always.all() else self._always | (self._votes(scene) >= MIN_VOTES)
        return {view: self._prepare(view) for view in np.flatnonzero(is_listed).tolist()}

    def _votes(self, scene: Prepared) -> NDArray[np.intp]:
        voted = np.zeros(len(self._owners), bool)
        for start in range(0, len(scene.descriptors), BLOCK):
            cosines = scene.descriptors[start : start + BLOCK].astype(np.float32) @ self._descriptors.T
            is_near = cosines.max(axis=1) >= features.DESCRIPTOR_UNIT * (1 - MAX_DISTANCE**2 / 2)
            voted[cosines[is_near].argmax(axis=1)] = True
        return np.bincount(self._owners[voted], minlength=len(self._always))
