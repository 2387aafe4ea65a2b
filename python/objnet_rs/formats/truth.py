"""Reading COCO truth, as labelling tools really write it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from numbers import Real
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
from pycocotools import mask as rle

from ..base import checks, documents
from ..base.errors import InputError
from ..base.lists import first_indices
from ..pictures.pages import Picture

#: CVAT and supervision set `iscrowd` on any mask. A true crowd is also this many times the area of the
#: largest single object of its category.
MIN_CROWD_AREA = 2.0


@dataclass(frozen=True)
class TrueObject:
    """One annotation."""

    image: int
    category: str
    #: Run lengths, as pycocotools takes them.
    mask: dict[str, Any]
    is_box: bool
    is_marked_crowd: bool


def read_truth(truth: Mapping[str, Any] | Path, pictures: Sequence[Picture]) -> list[TrueObject]:
    """The objects in `pictures`, without crowds."""
    with documents.blaming(truth if isinstance(truth, Path) else "the truth", "not a COCO file"):
        document = documents.read(truth) if isinstance(truth, Path) else truth
        entries = [_entry_for(picture, k, document["images"]) for k, picture in enumerate(pictures)]
        images = first_indices(_id(entry["id"]) for entry in entries)
        objects = []
        for annotation in documents.typed(document["annotations"], list):
            image = images.get(_id(annotation["image_id"]))
            if image is not None:
                objects.append(_object(annotation, image, pictures[image].size))
    largest: dict[str, float] = {}
    for each in objects:
        if not each.is_marked_crowd:
            largest[each.category] = max(largest.get(each.category, 0), rle.area(each.mask))
    return [
        each
        for each in objects
        if rle.area(each.mask) <= MIN_CROWD_AREA * largest.get(each.category, math.inf)
    ]


def _id(value: object) -> str:
    """1, 1.0 and "1" are one id."""
    if not isinstance(value, str | Real):
        raise TypeError(f"{checks.shown(value)} is no id")
    return str(value).removesuffix(".0")


def _entry_for(picture: Picture, image: int, entries: list[dict[str, Any]]) -> dict[str, Any]:
    if picture.path is None:
        best = entries[image : image + 1]
    else:
        ours = Path(picture.source if isinstance(picture.source, str) else picture.path).parts[::-1]
        on_page = [each for each in entries if int(each.get("page") or 0) == picture.page]
        shared = [_common(ours, PureWindowsPath(each["file_name"]).parts[::-1]) for each in on_page]
        most = max([1, *shared])
        best = [each for each, parts in zip(on_page, shared, strict=True) if parts == most]
    width, height = picture.size
    name = picture.path or f"picture {image + 1}"
    if len(best) != 1:
        raise InputError(f"the truth has {len(best)} images for {name}, and must have one")
    if (float(best[0].get("width") or width), float(best[0].get("height") or height)) != picture.size:
        raise InputError(f"the truth gives {name} another size than {width} x {height} px")
    return best[0]


def _common(a: tuple[str, ...], b: tuple[str, ...]) -> int:
    """How many parts the two begin with in common."""
    return sum(1 for _ in takewhile(bool, map(str.__eq__, a, b, strict=False)))


def _object(annotation: dict[str, Any], image: int, size: tuple[int, int]) -> TrueObject:
    shape = annotation.get("segmentation") or []
    mask = _run_lengths(shape, size) if isinstance(shape, Mapping) else _polygons(shape, size)
    is_box = mask is None
    is_crowd = annotation.get("iscrowd") in (1, "1")
    if mask is None:
        corner, sides = documents.coordinates(annotation["bbox"])
        mask = rle.frPyObjects(np.concatenate([corner, sides])[None], *size[::-1])[0]
    return TrueObject(image, _id(annotation["category_id"]), mask, is_box, is_crowd)


def _polygons(rings: Sequence[Any], size: tuple[int, int]) -> dict[str, Any] | None:
    """None if no ring has an area."""
    nested = [rings] if len(rings) and np.ndim(rings[0]) == 0 else rings
    corners = [ring.ravel().tolist() for ring in map(documents.coordinates, nested) if len(ring) >= 3]
    return rle.merge(rle.frPyObjects(corners, *size[::-1])) if corners else None


def _run_lengths(shape: Mapping[str, Any], size: tuple[int, int]) -> dict[str, Any]:
    """pycocotools trusts that runs fill their picture, and may never return if they do not."""
    counts = shape["counts"].encode() if isinstance(shape["counts"], str) else shape["counts"]
    runs = _unpacked(counts) if isinstance(counts, bytes) else [int(run) for run in counts]
    if (
        [int(side) for side in shape["size"][::-1]] != list(size)
        or sum(runs) != math.prod(size)
        or min(runs) < 0
    ):
        raise ValueError("a mask has another size than its picture")
    return dict(rle.frPyObjects({"size": size[::-1], "counts": runs}, *size[::-1]))


def _unpacked(text: bytes) -> list[int]:
    """Each run is signed, in groups of five bits, and after the third is relative to the last but one."""
    runs: list[int] = []
    value = shift = 0
    for code in (character - 48 for character in text):
        value |= (code & 0x1F) << shift
        shift += 5
        if not code & 0x20:
            if code & 0x10:  # The last group carries the sign.
                value -= 1 << shift
            runs.append(value + (runs[-2] if len(runs) > 2 else 0))
            value = shift = 0
    return runs
