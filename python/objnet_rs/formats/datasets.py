"""Results as data sets for training: the pictures, their labels, and a split."""

import json
import math
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from ..base import outputs
from ..base.arrays import Doubles
from ..base.lists import first_indices
from ..base.opencv import cv2
from ..copies import outlines
from ..copies.instance import Instance
from ..pictures import canvas, decoding
from . import coco, drawing
from .readable import Readable

#: The share of scenes that are held out.
VALIDATION_SHARE = 0.2


def coco_set(found: Readable, _: Path) -> outputs.Files:
    """`coco.json` has every picture, and `train.json` and `val.json` each a side of the split."""
    document = coco.to_coco(found)
    sides = _split(found)
    names = []
    for name, content in _pictures(found, sides):
        names.append(name)
        yield name, content
    document["images"] = [
        {**each, "file_name": name, "page": 0} for each, name in zip(document["images"], names, strict=True)
    ]
    yield "coco.json", json.dumps(document).encode()
    for side in ("train", "val"):
        own = side if side in sides else "train"
        images = [each for each in document["images"] if sides[each["id"] - 1] == own]
        annotations = [each for each in document["annotations"] if sides[each["image_id"] - 1] == own]
        yield f"{side}.json", json.dumps({**document, "images": images, "annotations": annotations}).encode()


def yolo_set(shape: Callable[[Instance], Doubles], found: Readable, _folder: Path) -> outputs.Files:
    """In Ultralytics' layout. `shape` gives a copy's (N, 2) numbers, in pixels from the picture's corner."""
    import yaml

    names, numbers = coco.classes(found)
    sides = _split(found)
    yield from _pictures(found, sides)
    for image, stem in enumerate(drawing.stems(found.pictures)):
        lines = []
        for number, _, instance in found.instances_in(image):
            shares = (shape(instance) / instance.picture.size).clip(0, 1)
            lines.append(f"{numbers[number]} {' '.join(f'{share:.6f}' for share in shares.flat)}\n")
        yield f"labels/{sides[image]}/{stem}.txt", "".join(lines).encode()
    folders = {"train": "images/train", "val": "images/val" if "val" in sides else "images/train"}
    yield "data.yaml", yaml.safe_dump({**folders, "nc": len(names), "names": names}, sort_keys=False).encode()


def centre_and_size(instance: Instance) -> Doubles:
    """The centre of its box, then its width and height."""
    x, y, width, height = instance.box
    return np.array([[x + width / 2, y + height / 2], [width, height]])


def ring(instance: Instance) -> Doubles:
    """One polygon round all its pieces."""
    return outlines.one_ring(instance) + 0.5


def turned_box(instance: Instance) -> Doubles:
    """The corners of the smallest rectangle round it."""
    return np.asarray(cv2.boxPoints(cv2.minAreaRect(ring(instance).astype(np.float32))), np.float64)


def _split(found: Readable) -> list[str]:
    """Each picture's side. Pictures of one scene, and the pages of one file, stay together."""
    groups = [{k} for k in range(len(found.pictures))]
    first_pages = first_indices(each.path for each in found.pictures)
    first_twins = first_indices(each.digest for each in found.pictures)
    pages = [(first_pages[each.path], k) for k, each in enumerate(found.pictures) if each.path]
    twins = [(first_twins[each.digest], k) for k, each in enumerate(found.pictures)]
    for a, b in [*found.scenes, *pages, *twins]:
        if groups[a] is not groups[b]:
            groups[a] |= groups[b]
            for member in list(groups[b]):
                groups[member] = groups[a]
    # A group is known by its least digest, so that the order of the pictures does not change the split.
    keys: dict[int, str] = {}
    for k, group in enumerate(groups):
        if k not in keys:
            keys |= dict.fromkeys(group, min(found.pictures[member].digest for member in group))
    ranked = sorted(set(keys.values()))
    held_out = set(ranked[: math.ceil(VALIDATION_SHARE * len(ranked))]) if len(ranked) > 1 else set()
    return ["val" if keys[k] in held_out else "train" for k in range(len(groups))]


def _pictures(found: Readable, sides: Sequence[str]) -> outputs.Files:
    """A file that every reader shows as we do is copied; any other becomes a PNG."""
    for picture, stem, side in zip(found.pictures, drawing.stems(found.pictures), sides, strict=True):
        pixels, path = picture.locate()
        if path is not None and decoding.is_plain(path):
            yield f"images/{side}/{stem}{Path(path).suffix.lower()}", Path(path).read_bytes()
        else:
            yield f"images/{side}/{stem}.png", canvas.encode(pixels, ".png")
