"""What may be given as a picture, and which files of a folder are pictures."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ..base import checks, manifest
from ..base.errors import InputError, PictureError
from . import decoding
from .limits import check_size

type Source = str | os.PathLike[str] | NDArray[Any] | Image.Image
type Sources = Source | Iterable[Source]

#: In a folder, a file with one of these endings must be a picture; any other may be.
SUFFIXES = {".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp", ".bmp", ".avif", ".heic", ".heif", ".gif"}
#: Cameras and GDAL keep thumbnails, overviews and masks beside a picture under these.
SIDECAR_SUFFIXES = {".thm", ".ovr", ".msk"}


def list_sources(images: Sources, suffixes: Collection[str] = SUFFIXES) -> list[Source]:
    """One picture or several, as a list in which each folder is replaced by its pictures."""
    is_many = isinstance(images, Iterable) and not isinstance(images, str | np.ndarray)
    sources: list[Source] = []
    for source in images if is_many else [images]:  # type: ignore[union-attr]
        path = path_of(source)
        sources += _folder(Path(path), suffixes) if path and os.path.isdir(path) else [source]  # type: ignore[list-item] # noqa: PTH112
    if not sources:
        raise InputError("no picture was given")
    return sources


def path_of(source: object) -> str | None:
    """None for a picture in memory."""
    if isinstance(source, np.ndarray | Image.Image):
        return None
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"a picture must be a path, an array or a PIL image, not {type(source).__name__}")
    checks.path("a picture", source)
    return str(os.fspath(source))


def samples_of(source: Source, page: int = 0) -> NDArray[Any]:
    """A picture as displayed, at its own depth, in memory that is not the caller's."""
    if isinstance(source, np.ndarray):
        return np.array(source)
    if isinstance(source, Image.Image):
        check_size(*source.size)
        return decoding.displayed(source.copy())
    return decoding.decode(os.fspath(source), page)


def _folder(folder: Path, suffixes: Collection[str]) -> list[str]:
    with decoding.blaming(str(folder)):
        ours = manifest.read(folder)
        files = [
            f for f in sorted(folder.iterdir()) if f.name[0] != "." and f.name not in ours and f.is_file()
        ]
    found = [str(file) for file in files if file.suffix.lower() in suffixes or _is_picture(file)]
    if found:
        return found
    message = f"{folder}: the folder holds no picture"
    if any(file.suffix.lower() in decoding.RAW_SUFFIXES for file in files):
        message += " but RAW files"
    elif ours:
        message += " but objnet's own outputs"
    raise PictureError(message)


def _is_picture(file: Path) -> bool:
    if file.suffix.lower() in SIDECAR_SUFFIXES:
        return False
    try:
        decoding.count_pages(str(file))
    except PictureError as error:  # A damaged picture is reported when it is read.
        return not isinstance(error, decoding.NotAPictureError)
    return True
