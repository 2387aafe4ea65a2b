"""Saving a result. `docs/formats.md` lays the format out."""

import hashlib
import io
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ..base import checks, documents, manifest, outputs, places
from ..base.errors import PictureError
from ..base.manifest import Manifest
from ..copies import samples
from ..pictures import canvas
from ..pictures.pages import digest_of
from . import coco, drawing
from .coco import to_coco
from .pages import page_for
from .readable import Readable, ReadableSet

FORMAT_VERSION = 2
RESULT = "result.json"
REPORT = "report.html"
DRAWING = ".sets.jpg"
JOB = "result"
ARCHIVE = "corrected"
_Arrays = dict[str, list[NDArray[Any]]]
_TYPES = {"masks": np.uint8, "warps": np.float32, "regions": np.float32}


def save(
    found: Readable,
    folder: str | os.PathLike[str],
    *,
    report: Literal["draw", "refresh", "drop"] = "refresh",
    inputs: Iterable[object] = (),
    archive: bool | None = None,
) -> None:
    """Writes the result. Until its last rename, the old one stands, and then its exports are removed.

    Args:
        report: Whether to draw the report and the drawings; to do so if the folder has those of another
            result, and the photos can be read; or to remove them.
        inputs: Further paths that must survive.
        archive: Whether a corrected result in the folder is first copied to a folder inside it. By default
            it is, unless `found` is corrected too.
    """
    folder = checks.path("folder", folder)
    inputs = [*inputs, *_sources(found)]
    result = _files(found, folder)
    about = fingerprint(found)
    with outputs.holding(folder):
        written = manifest.read(folder)
        before = written[RESULT].about if RESULT in written else about
        is_shown = report == "refresh" and manifest.is_ours(folder, REPORT, written)
        shown: outputs.Files = ()
        if report == "draw":
            shown = _drawings(found)
        elif is_shown and (before == about or (not before and _has_masks_of(found, written))):
            shown = _kept_drawings(folder, written)
        elif is_shown:
            with suppress(PictureError):
                shown = list(_drawings(found))
        if archive is None:
            archive = not found.corrected
        if archive and before != about:
            _archive(folder, before)
        outputs.write(folder, JOB, chain(shown, result), inputs, about)
        if before not in (about, ""):
            outputs.remove(folder, lambda entry: entry.about == before and entry.job != JOB, inputs)


def _archive(folder: Path, about: str) -> None:
    """Copies the folder's result to a folder inside it, if it holds corrections."""
    if not manifest.is_ours(folder, RESULT, manifest.read(folder)):
        return
    document = documents.read(folder / RESULT)
    details = document["objnet"]
    if not details.get("corrected"):
        return
    for picture in details["pictures"]:
        if picture["location"] and not picture["location"].startswith("~/"):
            picture["location"] = "../" + picture["location"]
    files = [
        (details["arrays"], (folder / details["arrays"]).read_bytes()),
        (RESULT, json.dumps(document).encode()),
    ]
    outputs.write(folder / f"{ARCHIVE}-{about[:8]}", ARCHIVE, files)


def discard(folder: Path) -> None:
    """Removes the result in `folder`, with all that describes it."""
    written = manifest.read(folder)
    if RESULT in written:
        _archive(folder, written[RESULT].about)
        outputs.remove(folder, lambda entry: entry.about == written[RESULT].about and entry.job != ARCHIVE)


def write_about(
    found: Readable,
    folder: str | os.PathLike[str],
    job: str,
    files: outputs.Files,
    inputs: Iterable[object] = (),
) -> list[Path]:
    """Writes files that describe a result, and that go when another replaces it."""
    return outputs.write(folder, job, files, [*inputs, *_sources(found)], fingerprint(found))


def fingerprint(found: Readable) -> str:
    """Equal for results that say the same of the same pictures, wherever those lie."""
    networks, flat = _pack(found.networks)
    pictures = [(each.digest, Path(each.path or "").name) for each in found.pictures]
    return hashlib.sha256(
        json.dumps([pictures, networks, found.removed, digest_of(*flat.values())]).encode()
    ).hexdigest()


def _sources(found: Readable) -> list[object]:
    return [picture.source for picture in found.pictures]


def _files(found: Readable, folder: Path) -> list[tuple[str, bytes]]:
    networks, flat = _pack(found.networks)
    made = samples.of_sets([() if each.samples else each.instances for each in found.networks])
    kept = [network.samples or new for network, new in zip(found.networks, made, strict=True)]
    flat["samples"] = np.frombuffer(b"".join(chain(*kept)), np.uint8)
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **flat)
    name = arrays_name(buffer.getvalue())
    pictures = [
        {
            "digest": each.digest,
            "part": each.part,
            "place": each.place,
            "location": places.relative(each.source, folder) if isinstance(each.source, str) else None,
            "shortened": each.path is not None and Path(file) != Path(each.path),
        }
        for each, file in zip(found.pictures, coco.file_names(found.pictures), strict=True)
    ]
    details = {
        "arrays": name,
        "pictures": pictures,
        "networks": networks,
        "samples": [[len(sample) for sample in own] for own in kept],
        "corrected": found.corrected,
        "removed": found.removed,
        "scenes": found.scenes,
        "reason": found.reason,
        "rejected": [asdict(each) for each in found.rejected],
    }
    document = {"format_version": FORMAT_VERSION, **to_coco(found), "objnet": details}
    return [(name, buffer.getvalue()), (RESULT, json.dumps(document).encode())]


def _drawings(found: Readable) -> Iterator[tuple[str, bytes]]:
    page = page_for(found)
    for image, stem in enumerate(drawing.stems(found.pictures)):
        pixels = found.pictures[image].read()
        page.add(image, pixels)
        yield stem + DRAWING, canvas.encode(drawing.draw(found, image, pixels), ".jpg")
    yield REPORT, page.render().encode(errors="replace")


def _has_masks_of(found: Readable, written: Manifest) -> bool:
    """0.1.0 kept no fingerprint, so its result is known by its arrays."""
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **_pack(found.networks)[1])
    return not found.corrected and arrays_name(buffer.getvalue()) in written


def _kept_drawings(folder: Path, written: Manifest) -> Iterator[tuple[str, bytes]]:
    for name in written:
        if (name == REPORT or name.endswith(DRAWING)) and manifest.is_ours(folder, name, written):
            yield name, (folder / name).read_bytes()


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
        "note": network.note,
        "corrected": network.corrected,
        "gaps": [asdict(each) for each in network.gaps],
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
