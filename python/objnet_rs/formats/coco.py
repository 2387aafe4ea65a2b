"""Results as COCO data sets, and COCO's run-length masks."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as rle

from ..base import places
from ..copies.instance import Instance
from ..pictures.pages import Picture
from .readable import Readable


def to_coco(found: Readable) -> dict[str, Any]:
    """A category for each network and an annotation for each instance, numbered from 1."""
    members = [
        (number, each) for number, network in enumerate(found.networks, 1) for each in network.instances
    ]
    return {
        "info": {"description": "Sets of identical objects, model-labelled by objnet_rs"},
        "licenses": [],
        "images": images(found.pictures),
        "categories": [{"id": number, "name": name} for number, name in enumerate(found.names, 1)],
        "annotations": [_annotation(number, *member) for number, member in enumerate(members, 1)],
    }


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
    return encode(instance.crop, instance.box[:2], instance.picture.size)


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
