"""Results as COCO data sets, and COCO's run-length masks."""

from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as rle

from ..base import places
from ..copies.instance import Instance
from ..pictures.pages import Picture
from .readable import Readable

#: Every edit saves the result, and leaves nearly all its copies as they were.
_ENCODED: WeakKeyDictionary[Instance, dict[str, Any]] = WeakKeyDictionary()


def to_coco(found: Readable) -> dict[str, Any]:
    """A category for each name and an annotation for each instance, numbered from 1."""
    names, numbers = classes(found)
    members = [
        (number + 1, each)
        for number, network in zip(numbers, found.networks, strict=True)
        for each in network.instances
    ]
    return {
        "info": {"description": "Sets of identical objects, model-labelled by objnet_rs"},
        "licenses": [],
        "images": images(found.pictures),
        "categories": [{"id": number, "name": name} for number, name in enumerate(names, 1)],
        "annotations": [_annotation(number, *member) for number, member in enumerate(members, 1)],
    }


def classes(found: Readable) -> tuple[list[str], list[int]]:
    """The distinct names, and the number among them of each network's."""
    places: dict[str, int] = {}
    numbers = [places.setdefault(name, len(places)) for name in found.names]
    return list(places), numbers


def images(pictures: Sequence[Picture]) -> list[dict[str, Any]]:
    """COCO's entry for each picture."""
    return [
        {
            "id": number,
            "file_name": name,
            "page": each.page,
            "width": each.size[0],
            "height": each.size[1],
        }
        for number, (each, name) in enumerate(zip(pictures, file_names(pictures), strict=True), 1)
    ]


def file_names(pictures: Sequence[Picture]) -> list[str]:
    """What outputs call each picture's file."""
    return places.names([picture.path for picture in pictures])


def encode(crop: NDArray[np.bool_], corner: Sequence[int], size: Sequence[int]) -> dict[str, Any]:
    """The RLE of a mask that is `crop` at `corner` of a picture; it costs only the crop's area."""
    width, height = size
    columns, rows = np.nonzero(np.diff(crop.T, axis=1, prepend=False, append=False))
    places, times = np.unique((columns + corner[0]) * height + rows + corner[1], return_counts=True)
    # A run that ends one column and starts the next is one run.
    counts = np.trim_zeros(np.diff(places[times == 1], prepend=0, append=width * height), "b")
    packed = rle.frPyObjects({"size": [height, width], "counts": counts.tolist()}, height, width)
    return {"size": [height, width], "counts": packed["counts"].decode()}


def segmentation(instance: Instance) -> dict[str, Any]:
    """The RLE of an instance's mask."""
    if instance not in _ENCODED:
        _ENCODED[instance] = encode(instance.crop, instance.box[:2], instance.picture.size)
    return dict(_ENCODED[instance])


def _annotation(number: int, category: int, instance: Instance) -> dict[str, Any]:
    return {
        "id": number,
        "image_id": instance.image + 1,
        "category_id": category,
        "bbox": list(instance.box),
        "area": instance.area,
        "iscrowd": 0,
        "score": instance.score,
        "mirrored": instance.mirrored,
        "segmentation": segmentation(instance),
    }
