"""Scoring a result against COCO truth, in which a category is a set of identical objects."""

import os
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from math import comb, nan
from typing import Any

import numpy as np
from pycocotools import mask as rle

from ..base import checks
from ..base.errors import InputError
from ..copies.instance import Instance
from ..formats.coco import segmentation
from ..formats.truth import TrueObject, read_truth
from .discovery import Discovery

#: An instance is a true object from this IoU on.
MIN_IOU = 0.5


@dataclass(frozen=True)
class Evaluation:
    """What `evaluate` returns. Each figure is from 0 to 1, or NaN where there is nothing to measure."""

    precision: float
    """The share of the pairs of instances within a network that are two true copies of one object."""
    recall: float
    """The share of the pairs of true copies that one network holds."""
    f1: float
    """The harmonic mean of those two."""
    hit: float
    """The share of repeated objects' pixels that were found."""
    background: float
    """The share of found pixels that lie on no repeated object."""
    iou: float
    """The mean over true copies of the best IoU; 0 for a miss."""
    counts: float
    """The share of true sets that one network holds exactly."""


def evaluate(found: Discovery, truth: Mapping[str, Any] | str | os.PathLike[str]) -> Evaluation:
    """Scores `found` against a COCO file or dictionary, by masks where it has them and else by boxes.

    Pictures are matched by file name, or in order if they came from no file. An instance is a true object
    if their IoU is at least 0.5.

    Returns:
        An `Evaluation`: seven figures, each over all the pictures.

    >>> from objnet_rs import discover, scenes
    >>> scene = scenes.clutter(seed=1, copies=(3,))
    >>> evaluate(discover(scene.pictures), scene.to_coco()).f1
    1.0
    """
    if not isinstance(found, Discovery):
        raise InputError(f"found must be a Discovery, as discover and load give, not {type(found).__name__}")
    objects = read_truth(truth if isinstance(truth, Mapping) else checks.path("truth", truth), found.pictures)
    sizes = Counter(each.category for each in objects)
    repeated = [each for each in objects if sizes[each.category] > 1]
    by_image: dict[int, list[int]] = {}
    for number, each in enumerate(repeated):
        by_image.setdefault(each.image, []).append(number)
    best = np.zeros(len(repeated))
    right: set[tuple[int, int]] = set()
    exact: set[str] = set()
    for network in found.networks:
        held: dict[str, set[int]] = {}
        for instance in network.instances:
            near = by_image.get(instance.image, [])
            ious = _ious(instance, [repeated[number] for number in near])
            best[near] = np.maximum(best[near], ious)
            if near and max(ious) >= MIN_IOU:
                number = near[int(np.argmax(ious))]
                held.setdefault(repeated[number].category, set()).add(number)
        right |= {(a, b) for group in held.values() for a in group for b in group if a < b}
        exact |= {name for name, group in held.items() if len(group) == len(network.instances) == sizes[name]}
    claimed = sum(comb(len(network.instances), 2) for network in found.networks)
    true = sum(comb(size, 2) for size in sizes.values())
    shared, true_area, found_area = _areas(found, repeated)
    return Evaluation(
        precision=_ratio(len(right), claimed),
        recall=_ratio(len(right), true),
        f1=_ratio(2 * len(right), claimed + true),
        hit=_ratio(shared, true_area),
        background=_ratio(found_area - shared, found_area),
        iou=_ratio(best.sum(), len(best)),
        counts=_ratio(len(exact), sum(size > 1 for size in sizes.values())),
    )


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else nan


def _ious(instance: Instance, objects: list[TrueObject]) -> list[float]:
    """With each object: of their masks, or of their boxes if the truth gives only that."""
    if not objects:
        return []
    width, height = instance.picture.size
    shapes = [segmentation(instance), rle.frPyObjects(np.array([instance.box], float), height, width)[0]]
    of_mask, of_box = rle.iou(shapes, [each.mask for each in objects], [0] * len(objects))
    return [float(of_box[k] if each.is_box else of_mask[k]) for k, each in enumerate(objects)]


def _areas(found: Discovery, objects: list[TrueObject]) -> tuple[int, int, int]:
    """The pixels in both the truth and the result, in the truth, and in the result."""
    totals = np.zeros(3, np.int64)
    for image, picture in enumerate(found.pictures):
        width, height = picture.size
        empty = rle.frPyObjects({"size": [height, width], "counts": [width * height]}, height, width)
        true = rle.merge([empty, *(each.mask for each in objects if each.image == image)])
        ours = rle.merge([empty, *(segmentation(each) for *_, each in found.instances_in(image))])
        totals += rle.area([rle.merge([true, ours], intersect=True), true, ours])
    return int(totals[0]), int(totals[1]), int(totals[2])
