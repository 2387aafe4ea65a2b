"""The one reader of pictures: files, arrays and PIL images in, RGB as displayed out."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from .errors import InputError, PictureError

Source: TypeAlias = "str | os.PathLike[str] | NDArray[Any] | Image.Image"
Pixels: TypeAlias = NDArray[np.uint8]

#: JPEG's own limit, in pixels.
MAX_SIDE = 65_535


def as_sources(images: "Source | Iterable[Source]") -> list[Source]:
    """One picture or several, as a list."""
    if isinstance(images, str | os.PathLike | np.ndarray | Image.Image):
        return [images]
    if not isinstance(images, Iterable) or not (sources := list(images)):
        raise InputError(f"expected a picture or a list of pictures, not {images!r}")
    return sources


def path_of(source: Source) -> str | None:
    """The path as given, if the picture is a file."""
    return os.fspath(source) if isinstance(source, str | os.PathLike) else None


def read(source: Source) -> Pixels:
    """(H, W, 3) RGB in C order, with EXIF orientation applied."""
    if isinstance(source, np.ndarray):
        return _from_array(source)
    if not isinstance(source, str | os.PathLike | Image.Image):
        raise InputError(f"a picture must be a path, an array or a PIL image, not {type(source).__name__}")
    name = path_of(source) or "the PIL image"
    try:
        if isinstance(source, Image.Image):
            return _from_image(source.copy())
        with Image.open(source) as image:
            return _from_image(image)
    except UnidentifiedImageError:
        is_empty = Path(name).stat().st_size == 0
        raise PictureError(f"{name}: {'the file is empty' if is_empty else 'not a picture'}") from None
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise PictureError(f"{name}: {getattr(error, 'strerror', None) or error}") from None


def _from_image(image: Image.Image) -> Pixels:
    ImageOps.exif_transpose(image, in_place=True)
    is_plain = image.mode in ("RGB", "L", "F") or image.mode.startswith("I")
    return _from_array(np.asarray(image if is_plain else image.convert("RGBA")))


def _from_array(array: NDArray[Any]) -> Pixels:
    if array.ndim == 2:
        array = array[..., None]
    if array.ndim != 3 or array.shape[2] not in (1, 3, 4) or array.dtype.kind not in "biuf":
        raise PictureError(
            f"a picture must be numbers of shape (H, W) or (H, W, 3 or 4), not {array.dtype} {array.shape}"
        )
    if not 0 < min(array.shape[:2]) <= max(array.shape[:2]) <= MAX_SIDE:
        raise PictureError(f"a picture's sides must be from 1 to {MAX_SIDE} px, not {array.shape[1::-1]}")
    levels = _to_bytes(array[..., :3])
    return np.ascontiguousarray(np.broadcast_to(levels, (*array.shape[:2], 3)))


def _to_bytes(array: NDArray[Any]) -> Pixels:
    """Deeper data rarely fills its type, as with 12 bits stored in 16, so its own range is used."""
    if array.dtype == np.uint8:
        return array
    low, high = min(float(array.min()), 0.0), float(array.max())
    if not np.isfinite(high - low):
        raise PictureError("a picture must not hold NaN or infinity")
    white = 1.0 if high <= 1 else 2.0 ** max(8, int(high).bit_length()) - 1
    return np.rint((array.astype(np.float64) - low) * (255 / (white - low))).astype(np.uint8)
