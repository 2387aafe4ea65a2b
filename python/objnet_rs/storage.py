"""Saving and loading a `Discovery`. `docs/formats.md` lays the format out."""

import hashlib
import io
import json
import math
import os
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, TypeVar, get_args

import numpy as np
from numpy.typing import NDArray

from . import _core, checks, drawing, outputs
from .coco import to_coco
from .errors import ResultError
from .pictures import Picture, Sources, list_pages
from .report import Report
from .results import Basis, Discovery, Instance, Link, Network, Reason, Rejection

FORMAT_VERSION = 2
RESULT = "result.json"
REPORT = "report.html"
_Value = TypeVar("_Value")
_Arrays = dict[str, list[NDArray[Any]]]
_TYPES = {"masks": np.uint8, "warps": np.float32, "regions": np.float32}


def save(
    found: Discovery,
    folder: str | os.PathLike[str],
    extras: Iterable[tuple[str, bytes]] = (),
    inputs: Iterable[object] = (),
) -> None:
    """Writes the result, after any `extras` that show it. Until the last rename, the old one stands."""
    networks, flat = _pack(found.networks)
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **flat)
    name = _arrays_name(buffer.getvalue())
    pictures = [
        {"digest": picture.digest, "location": picture.source if isinstance(picture.source, str) else None}
        for picture in found.pictures
    ]
    details = {
        "arrays": name,
        "pictures": pictures,
        "networks": networks,
        "scenes": found.scenes,
        "reason": found.reason,
        "rejected": [asdict(each) for each in found.rejected],
    }
    document = {"format_version": FORMAT_VERSION, **to_coco(found), "objnet": details}
    result = [(name, buffer.getvalue()), (RESULT, json.dumps(document).encode())]
    files = (file for part in (extras, result) for file in part)
    outputs.write(folder, "result", files, [*inputs, *(picture.source for picture in found.pictures)])


def save_with_pictures(found: Discovery, folder: Path, inputs: Iterable[object] = ()) -> None:
    """Also writes the report, and a drawing of each picture."""

    def extras() -> Iterator[tuple[str, bytes]]:
        page = Report(found)
        for image, stem in enumerate(drawing.stems(found.pictures)):
            pixels = found.pictures[image].read()
            page.add(image, pixels)
            yield f"{stem}.sets.jpg", drawing.encode(drawing.draw(found, image, pixels), ".jpg")
        yield REPORT, page.render().encode(errors="replace")

    save(found, folder, extras(), inputs)


def load(folder: str | os.PathLike[str], *, images: Sources | None = None) -> Discovery:
    """Reads what `Discovery.save` wrote. The photos are not needed.

    Args:
        folder: The folder, or the `result.json` in it.
        images: Where the photos are now, in any order, if they have moved or were arrays.

    Raises:
        ResultError: The result is missing, damaged, or from a newer release.
    """
    path = Path(folder, RESULT) if checks.path("folder", folder).is_dir() else Path(folder)
    if path.name == RESULT and not path.exists() and (inner := next(path.parent.glob(f"*/{RESULT}"), None)):
        raise ResultError(f"{path.parent} is not a result itself; name one inside it, such as {inner.parent}")
    given = [] if images is None else [page.read().picture for page in list_pages(images)]
    try:
        return _restore(path, {picture.digest: picture for picture in given})
    except OSError as error:
        raise ResultError(f"{error.filename or path}: {error.strerror}") from None
    except (
        ValueError,
        TypeError,
        LookupError,
        OverflowError,
        RecursionError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise ResultError(f"{path}: the result is damaged ({type(error).__name__}: {error})") from None


def _pack(networks: Sequence[Network]) -> tuple[list[dict[str, Any]], dict[str, NDArray[Any]]]:
    """Networks as what JSON can hold, and three flat arrays."""
    arrays: _Arrays = {name: [np.zeros(0, kind)] for name, kind in _TYPES.items()}
    entries = [_describe(network, arrays) for network in networks]
    return entries, {name: np.concatenate(parts, axis=None) for name, parts in arrays.items()}


def _unpack(
    entries: list[dict[str, Any]], arrays: Mapping[str, NDArray[Any]], pictures: Sequence[Picture]
) -> list[Network]:
    """The inverse of `_pack`."""
    reader = _Reader(dict(arrays), pictures)
    networks = [reader.network(entry) for entry in entries]
    if any(len(rest) for rest in reader.arrays.values()):
        raise ValueError("the arrays do not fit the networks")
    return networks


def _arrays_name(content: bytes) -> str:
    return f"arrays-{hashlib.sha256(content).hexdigest()[:16]}.npz"


def _describe(network: Network, arrays: _Arrays) -> dict[str, Any]:
    arrays["masks"] += [np.packbits(each.crop) for each in network.instances]
    arrays["warps"] += [each.warp for each in network.instances]
    arrays["regions"] += [
        side for link in network.links for side in (link.source_regions, link.target_regions)
    ]
    return {
        "name": network.name,
        "score": network.score,
        "lattice": None if network.lattice is None else network.lattice.tolist(),
        "instances": [
            {
                "image": each.image,
                "box": each.box,
                "score": each.score,
                "mirrored": each.mirrored,
                "warp_rows": len(each.warp),
                "view": each.view,
                "basis": each.basis,
            }
            for each in network.instances
        ],
        "links": [
            {
                "source": link.source,
                "target": link.target,
                "score": link.score,
                "matches": len(link.source_regions),
            }
            for link in network.links
        ],
        "parts": [_describe(part, arrays) for part in network.parts],
    }


def _restore(path: Path, moved: Mapping[str, Picture]) -> Discovery:
    document = json.loads(path.read_bytes())
    if not isinstance(document, dict) or "format_version" not in document:
        raise ResultError(f"{path}: not a result of objnet")
    if (version := document["format_version"]) > FORMAT_VERSION:
        raise ResultError(
            f"{path}: format version {version} is newer than this release reads; upgrade objnet_rs"
        )
    details = _from_version_1(document["objnet"]) if version == 1 else document["objnet"]
    content = path.with_name(details["arrays"]).read_bytes()
    if _arrays_name(content) != details["arrays"]:
        raise ValueError(f"{details['arrays']} has changed")
    pictures = tuple(_pictures(document["images"], details["pictures"], moved))
    networks = tuple(_unpack(details["networks"], np.load(io.BytesIO(content)), pictures))
    scenes = tuple((int(a), int(b)) for a, b in details["scenes"])
    rejected = tuple(_rejection(each, len(pictures)) for each in details["rejected"])
    return Discovery(pictures, networks, scenes, details["reason"], rejected)


def _from_version_1(details: dict[str, Any]) -> dict[str, Any]:
    """Every copy was then found by its print, and no loser was kept."""

    def network(entry: dict[str, Any]) -> dict[str, Any]:
        instances = [{**each, "basis": "print"} for each in entry["instances"]]
        return {**entry, "instances": instances, "parts": [network(part) for part in entry["parts"]]}

    return {**details, "networks": [network(each) for each in details["networks"]], "rejected": []}


def _rejection(entry: dict[str, Any], pictures: int) -> Rejection:
    boxes = tuple((int(x), int(y), int(width), int(height)) for x, y, width, height in entry["boxes"])
    reason = _one_of(entry["reason"], get_args(Reason))
    return Rejection(_one_of(entry["image"], range(pictures)), boxes, float(entry["score"]), reason)


def _one_of(value: object, allowed: Sequence[_Value]) -> _Value:
    return allowed[allowed.index(value)]


def _pictures(images: list[Any], details: list[Any], moved: Mapping[str, Picture]) -> Iterator[Picture]:
    for image, more in zip(images, details, strict=True):
        size = (int(image["width"]), int(image["height"]))
        picture = Picture(
            image["file_name"] or None, int(image["page"]), size, more["digest"], more["location"]
        )
        now = moved.get(picture.digest)
        yield picture if now is None else replace(now, path=now.path or picture.path)


class _Reader:
    """Takes the flat arrays apart, in the order in which `_describe` laid them."""

    def __init__(self, arrays: dict[str, NDArray[Any]], pictures: Sequence[Picture]) -> None:
        self.arrays, self.pictures = arrays, pictures

    def network(self, entry: dict[str, Any]) -> Network:
        instances = tuple(self._instance(each) for each in entry["instances"])
        links = tuple(self._link(each, len(instances)) for each in entry["links"])
        lattice = None if entry["lattice"] is None else np.array(entry["lattice"], np.float32)
        parts = tuple(self.network(each) for each in entry["parts"])
        return Network(instances, links, parts, lattice, float(entry["score"]), entry["name"])

    def _instance(self, entry: dict[str, Any]) -> Instance:
        (x, y, width, height), image = map(int, entry["box"]), range(len(self.pictures)).index(entry["image"])
        picture = self.pictures[image]
        if min(x, y, width - 1, height - 1, picture.size[0] - x - width, picture.size[1] - y - height) < 0:
            raise ValueError("a box lies outside its picture")
        bits = np.unpackbits(self._take("masks", math.ceil(width * height / 8)), count=width * height)
        warp = self._take("warps", entry["warp_rows"], 2)
        _core.Warp(warp)
        crop, box = bits.reshape(height, width).view(bool), (x, y, width, height)
        return Instance(
            image,
            box,
            float(entry["score"]),
            bool(entry["mirrored"]),
            crop,
            picture,
            warp,
            int(entry["view"]),
            _one_of(entry["basis"], get_args(Basis)),
        )

    def _link(self, entry: dict[str, Any], instances: int) -> Link:
        source, target = (range(instances).index(entry[end]) for end in ("source", "target"))
        return Link(source, target, float(entry["score"]), *self._take("regions", 2, entry["matches"], 2, 3))

    def _take(self, name: str, *shape: int) -> NDArray[Any]:
        taken, self.arrays[name] = np.split(self.arrays[name], [math.prod(shape)])
        return taken.reshape(shape)
