"""The record, in each output folder, of the files that we wrote there."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path, PurePath
from typing import NamedTuple

from . import documents, places
from .errors import InputError

#: Holds the manifest, the lock and the staged files. No name in it is one that other tools read.
HIDDEN = ".objnet"
#: Where 0.1.0 kept its manifest.
_FIRST_PLACE = ".objnet-files.json"


class Written(NamedTuple):
    """One file of ours."""

    job: str
    #: The SHA-256 that it may have: two, while it is being replaced.
    digests: list[str]
    #: The fingerprint of the result that it describes, if any.
    about: str = ""


#: By path within the folder.
Manifest = dict[str, Written]


def read(folder: Path) -> Manifest:
    """With no sound manifest, no file is ours."""
    for place in (folder / HIDDEN / "manifest", folder / _FIRST_PLACE):
        with suppress(InputError), documents.blaming(place, "damaged"):
            entries = {name: Written(*entry) for name, entry in documents.read(place).items()}
            return {name: entry for name, entry in entries.items() if _is_sound(folder, name, entry)}
    return {}


def write(folder: Path, staging: Path, entries: Manifest) -> None:
    """Replaces the manifest in one step."""
    stage(staging / "manifest", json.dumps(entries).encode())
    (staging / "manifest").replace(folder / HIDDEN / "manifest")
    (folder / _FIRST_PLACE).unlink(missing_ok=True)


def stage(path: Path, content: bytes) -> str:
    """Writes a file through to the disk, and returns its digest."""
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    return hashlib.sha256(content).hexdigest()


def is_ours(folder: Path, name: str, entries: Manifest) -> bool:
    """Whether a file is just as we wrote it."""
    path = folder / name
    if name not in entries or path.is_symlink() or not path.is_file():
        return False
    return hashlib.sha256(path.read_bytes()).hexdigest() in entries[name].digests


def _is_sound(folder: Path, name: str, entry: Written) -> bool:
    """A manifest may come from someone else, so it must not lead out of its folder."""
    parent = PurePath(name).parent
    is_inside = name == PurePath(name).name or places.real(folder / parent).is_relative_to(
        places.real(folder)
    )
    return is_inside and "\0" not in name and isinstance(entry.digests, list)
