"""Reading a saved result of any version. `docs/formats.md` lays the format out."""

import io
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..base import checks, documents, places
from ..base.errors import ResultError
from ..copies.gap import Gap
from ..copies.instance import Basis, Box, Instance, Link
from ..copies.rejection import Reason, Rejection
from ..formats.saving import FORMAT_VERSION, RESULT, arrays_name
from ..pictures.limits import check_size
from ..pictures.pages import Picture, list_pages
from ..pictures.sources import Sources
from . import editing
from .discovery import Discovery
from .network import Network


def load(folder: str | os.PathLike[str], *, images: Sources | None = None) -> Discovery:
    """Reads what `Discovery.save` wrote. The photos are not needed.

    Args:
        folder: The folder, or the `result.json` in it.
        images: Where the photos are now, in any order, if they have moved or were arrays.

    Returns:
        The `Discovery` as it was saved, with its masks, maps and corrections.

    Raises:
        ResultError: The result is missing, damaged, or from a newer release.

    >>> import tempfile
    >>> from objnet_rs import discover, scenes
    >>> found = discover(scenes.clutter(seed=1, copies=(3,)).pictures)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     found.save(folder)
    ...     load(folder)
    Discovery(1 picture, networks of [3] instances)
    """
    path = checks.path("folder", folder)
    moved = _by_digest(images)
    with documents.blaming(path, "the result is damaged", ResultError):
        path = path / RESULT if path.is_dir() else path
        if path.name == RESULT and not path.exists():
            inner = next(path.parent.glob(f"*/{RESULT}"), None)
            if inner is not None:
                raise ResultError(
                    f"{path.parent} is not a result itself; name one inside it, such as {inner.parent}"
                )
        return _restore(path, moved)


def load_batch(folder: str | os.PathLike[str], *, images: Sources | None = None) -> Discovery:
    """As `load`; but the folder of a `discover_each` gives all its results as one."""
    path = checks.path("folder", folder)
    with documents.blaming(path, "the batch is damaged", ResultError):
        inner = [] if (path / RESULT).exists() else sorted(path.glob(f"*/{RESULT}"))
    if not inner:
        return load(folder, images=images)
    moved = _by_digest(images)
    results = []
    for each in inner:
        with documents.blaming(each, "the result is damaged", ResultError):
            results.append(_restore(each, moved))
    return Discovery(*editing.concatenated([(each.pictures, each.networks) for each in results]), (), None)


def _by_digest(images: Sources | None) -> dict[str, Picture]:
    given = [] if images is None else [page.read().picture for page in list_pages(images)]
    return {picture.digest: picture for picture in given}


def _restore(path: Path, moved: Mapping[str, Picture]) -> Discovery:
    document = documents.read(path)
    if not isinstance(document, dict) or "format_version" not in document:
        raise ResultError(f"{path}: not a result of objnet")
    version = document["format_version"]
    if version > FORMAT_VERSION:
        raise ResultError(
            f"{path}: format version {version} is newer than this release reads; upgrade objnet_rs"
        )
    details = _from_version_1(document["objnet"]) if version == 1 else document["objnet"]
    content = path.with_name(details["arrays"]).read_bytes()
    if arrays_name(content) != details["arrays"]:
        raise ValueError(f"{details['arrays']} has changed")
    pictures = tuple(_pictures(document["images"], details["pictures"], path.parent, moved))
    reader = _Reader({"samples": np.zeros(0, np.uint8), **np.load(io.BytesIO(content))}, pictures)
    networks = tuple(
        replace(
            reader.network(entry), samples=tuple(reader.take("samples", size).tobytes() for size in sizes)
        )
        for entry, sizes in zip(details["networks"], details["samples"], strict=True)
    )
    if any(len(rest) for rest in reader.arrays.values()):
        raise ValueError("the arrays do not fit the networks")
    images = range(len(pictures))
    scenes = tuple((_one_of(a, images), _one_of(b, images)) for a, b in details["scenes"])
    rejected = tuple(_rejection(each, len(pictures)) for each in details["rejected"])
    removed = tuple((_one_of(image, images), _box(box)) for image, box in details["removed"])
    return Discovery(pictures, networks, scenes, _text_or_none(details["reason"]), rejected, removed)


def _from_version_1(details: dict[str, Any]) -> dict[str, Any]:
    """Every copy was then found by its print, paths were whole, and no loser, gap or sample was kept."""

    def network(entry: dict[str, Any]) -> dict[str, Any]:
        instances = [{**each, "basis": "print"} for each in entry["instances"]]
        return {
            **entry,
            "instances": instances,
            "gaps": [],
            "note": None,
            "corrected": False,
            "parts": [network(part) for part in entry["parts"]],
        }

    pictures = [{**each, "shortened": False, "part": 0, "place": None} for each in details["pictures"]]
    return {
        **details,
        "pictures": pictures,
        "networks": [network(each) for each in details["networks"]],
        "rejected": [],
        "removed": [],
        "samples": [[] for _ in details["networks"]],
    }


def _rejection(entry: dict[str, Any], pictures: int) -> Rejection:
    boxes = tuple(map(_box, entry["boxes"]))
    reason = _one_of(entry["reason"], get_args(Reason))
    return Rejection(_one_of(entry["image"], range(pictures)), boxes, _score(entry), reason)


def _box(values: Any) -> Box:
    x, y, width, height = documents.coordinates(values).astype(int).ravel().tolist()
    return x, y, width, height


def _one_of[Value](value: object, allowed: Sequence[Value]) -> Value:
    """The member of `allowed` that equals `value`, so 1 for 1.0; `ValueError` if there is none."""
    return allowed[allowed.index(value)]


def _text_or_none(value: object) -> str | None:
    return None if value is None else documents.typed(value, str)


def _score(entry: dict[str, Any]) -> float:
    if not math.isfinite(entry["score"]):
        raise ValueError("a score is not finite")
    return float(entry["score"])


def _pictures(
    images: list[Any], details: list[Any], folder: Path, moved: Mapping[str, Picture]
) -> Iterator[Picture]:
    if not images:
        raise ValueError("it has no picture")
    for image, more in zip(images, details, strict=True):
        size = (int(image["width"]), int(image["height"]))
        way = _text_or_none(more["location"])
        check_size(*size)
        source = None if way is None else places.absolute(way, folder)
        path = source if more["shortened"] and source else _text_or_none(image["file_name"]) or None
        if "\0" in f"{source}{path}" or image["page"] < 0:
            raise ValueError("a picture's file or page cannot exist")
        place = (
            None if more["place"] is None else tuple(documents.coordinates(more["place"]).reshape(4).tolist())
        )
        picture = Picture(
            path,
            int(image["page"]),
            size,
            documents.typed(more["digest"], str),
            source,
            int(more["part"]),
            place,
        )
        now = moved.get(picture.digest)
        yield picture if now is None else replace(now, path=now.path or picture.path)


class _Reader:
    """Takes the flat arrays apart, in the order in which `saving._describe` laid them."""

    def __init__(self, arrays: dict[str, NDArray[Any]], pictures: Sequence[Picture]) -> None:
        self.arrays = arrays
        self.pictures = pictures

    def network(self, entry: dict[str, Any]) -> Network:
        instances = tuple(self._instance(each) for each in entry["instances"])
        links = tuple(self._link(each, len(instances)) for each in entry["links"])
        if not instances:
            raise ValueError("a set has no copy")
        lattice = (
            None if entry["lattice"] is None else documents.coordinates(entry["lattice"]).astype(np.float32)
        )
        parts = tuple(self.network(each) for each in entry["parts"])
        images = range(len(self.pictures))
        gaps = tuple(
            Gap(_one_of(each["image"], images), _box(each["box"]), bool(each["foreign"]))
            for each in entry["gaps"]
        )
        return Network(
            instances,
            links,
            parts,
            lattice,
            _score(entry),
            _text_or_none(entry["name"]),
            gaps,
            bool(entry["corrected"]),
            note=_text_or_none(entry["note"]),
        )

    def _instance(self, entry: dict[str, Any]) -> Instance:
        x, y, width, height = map(int, entry["box"])
        image = _one_of(entry["image"], range(len(self.pictures)))
        picture = self.pictures[image]
        if min(x, y, width - 1, height - 1, picture.size[0] - x - width, picture.size[1] - y - height) < 0:
            raise ValueError("a box lies outside its picture")
        bits = np.unpackbits(self.take("masks", math.ceil(width * height / 8)), count=width * height)
        warp = self.take("warps", entry["warp_rows"], 2)
        _core.Warp(warp)  # It raises if the warp is malformed.
        crop = bits.reshape(height, width).view(bool)
        box = (x, y, width, height)
        return Instance(
            image,
            box,
            _score(entry),
            bool(entry["mirrored"]),
            crop,
            picture,
            warp,
            int(entry["view"]),
            _one_of(entry["basis"], get_args(Basis)),
        )

    def _link(self, entry: dict[str, Any], instances: int) -> Link:
        source, target = (_one_of(entry[end], range(instances)) for end in ("source", "target"))
        return Link(source, target, _score(entry), *self.take("regions", 2, entry["matches"], 2, 3))

    def take(self, name: str, *shape: int) -> NDArray[Any]:
        taken, self.arrays[name] = np.split(self.arrays[name], [math.prod(shape)])
        return taken.reshape(shape)
