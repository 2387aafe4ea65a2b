"""Choosing the views of a large catalogue that a scene may hold. Growing each would cost far more."""

from collections.abc import Sequence

import numpy as np

from . import features
from .stages import Prepared

#: Up to this many views, all are grown.
MAX_UNLISTED = 12
#: The largest features of a view, which survive distance and blur, stand for it.
FEATURES = 80
#: A scene's feature votes for the view of its nearest, within this distance between unit descriptors.
MAX_DISTANCE = 0.45
#: The fewest votes that chance seldom gives to a view, from as many of its features.
MIN_VOTES = 3
#: Features of the scene that are compared at once, which bounds memory.
BLOCK = 256


class Shortlist:
    """An index over the views of known objects."""

    def __init__(self, views: Sequence[Prepared], always: Sequence[bool]) -> None:
        """Views that have too few features to vote for are `always` listed."""
        self._always = np.logical_or(always, len(views) <= MAX_UNLISTED)
        chosen = [
            each.descriptors[np.argsort(-abs(np.linalg.det(each.regions[:, :, :2])))[:FEATURES]]
            for each in views
        ]
        self._descriptors = np.concatenate(chosen).astype(np.float32) / features.DESCRIPTOR_UNIT
        self._owners = np.repeat(np.arange(len(views)), [len(each) for each in chosen])

    def of(self, scene: Prepared) -> list[int]:
        """The numbers of the views that are worth growing against `scene`."""
        voted = np.zeros(len(self._owners), bool)
        for start in range(0, 0 if self._always.all() else len(scene.descriptors), BLOCK):
            cosines = scene.descriptors[start : start + BLOCK].astype(np.float32) @ self._descriptors.T
            nearest = cosines.argmax(axis=1)
            is_near = cosines[np.arange(len(nearest)), nearest] >= features.DESCRIPTOR_UNIT * (
                1 - MAX_DISTANCE**2 / 2
            )
            voted[nearest[is_near]] = True
        votes = np.bincount(self._owners[voted], minlength=len(self._always))
        return [int(view) for view in np.flatnonzero(self._always | (votes >= MIN_VOTES))]
