"""Saving a result. `docs/formats.md` lays the format out."""

import hashlib
import io
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..base import outputs
from ..pictures import canvas
from . import drawing
from .coco import to_coco
from .readable import Readable, ReadableSet
from .report import Report

FORMAT_VERSION = 2
RESULT = "result.json"
REPORT = "report.html"
_Arrays = dict[str, list[NDArray[Any]]]
_TYPES = {"masks": np.uint8, "warps": np.float32, "regions": np.float32}


def save(
    found: Readable,
    folder: str | os.PathLike[str],
    extras: Iterable[tuple[str, bytes]] = (),
    inputs: Iterable[object] = (),
) -> None:
    """Writes the result, after any `extras` that show it. Until the last rename, the old one stands."""
    networks, flat = _pack(found.networks)
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **flat)
    name = arrays_name(buffer.getvalue())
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


def save_with_pictures(found: Readable, folder: Path, inputs: Iterable[object] = ()) -> None:
    """Also writes the report, and a drawing of each picture."""

    def extras() -> Iterator[tuple[str, bytes]]:
        page = Report(found)
        for image, stem in enumerate(drawing.stems(found.pictures)):
            pixels = found.pictures[image].read()
            page.add(image, pixels)
            yield f"{stem}.sets.jpg", canvas.encode(drawing.draw(found, image, pixels), ".jpg")
        yield REPORT, page.render().encode(errors="replace")

    save(found, folder, extras(), inputs)


def _pack(networks: Sequence[ReadableSet]) -> tuple[list[dict[str, Any]], dict[str, NDArray[Any]]]:
    """Networks as what JSON can hold, and three flat arrays."""
    arrays: _Arrays = {name: [np.zeros(0, kind)] for name, kind in _TYPES.items()}
    entries = [_describe(network, arrays) for network in networks]
    return entries, {name: np.concatenate(parts, axis=None) for name, parts in arrays.items()}


def arrays_name(content: bytes) -> str:
    return f"arrays-{hashlib.sha256(content).hexdigest()[:16]}.npz"


def _describe(network: ReadableSet, arrays: _Arrays) -> dict[str, Any]:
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
