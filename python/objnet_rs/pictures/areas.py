"""Parts of a picture: boxes and masks."""

from functools import reduce
from numbers import Real
from typing import Any

import numpy as np

from ..base import checks
from ..base.arrays import Mask
from ..base.errors import InputError
from . import decoding, levels
from .sources import Source, path_of, samples_of

#: A mask of the picture's size, set where not zero; a box as x, y, width, height; or several together.
type Area = Source | tuple[float, float, float, float] | list["Area"]
#: One area for all pictures, or one for each.
type Areas = Area | list[Area | None] | None

#: In a lossy file, levels under this share of the greatest are the ringing round an edge.
RINGING_SHARE = 0.25


def areas_for(name: str, areas: Areas, count: int) -> list[Area | None]:
    """The area of each of `count` pictures. A list of another length is one area, in pieces."""
    given = as_area(areas)
    if isinstance(given, list) and len(given) == count:
        return given
    if isinstance(given, list) and (not given or any(each is None for each in given)):
        raise InputError(f"{name} must be areas for all the pictures, or one for each of the {count}")
    return [given] * count


def as_area(given: Any) -> Any:
    """With each box as a tuple, though it came as a list or an array."""
    is_row = isinstance(given, list | tuple) or (isinstance(given, np.ndarray) and given.ndim == 1)
    if is_row and len(given) and all(isinstance(x, Real) for x in given):
        return tuple(given)
    if isinstance(given, list | tuple):
        return [as_area(each) for each in given]
    if given is not None:
        path_of(given)
    return given


def mask_of(area: Area, size: tuple[int, int]) -> Mask:
    """The pixels of `area` in a picture of that width and height."""
    if isinstance(area, list):
        return reduce(np.logical_or, (mask_of(each, size) for each in area), np.zeros(size[::-1], bool))
    if isinstance(area, tuple):
        return _box(area, size)
    path = path_of(area)
    with decoding.blaming(path or "a mask"):
        if path is not None and decoding.count_pages(path) > 1:
            raise ValueError("a mask must be one picture")
        colours, visible = levels.split(samples_of(area))
        if colours.shape[1::-1] != size:
            raise ValueError(f"it has size {colours.shape[1::-1]}, its picture {size}")
    if visible is not None and colours.dtype.kind != "f":
        return visible
    least = RINGING_SHARE * colours.max() if path and decoding.is_lossy(path) else 0
    return np.asarray(((colours > least) | (colours < 0)).any(axis=2))


def _box(area: tuple[float, ...], size: tuple[int, int]) -> Mask:
    box = checks.array("a box", area, (4,), np.float64)
    x, y = np.arange(size[0]) - box[0] + 0.5, np.arange(size[1])[:, None] - box[1] + 0.5
    mask: Mask = (x > 0) & (x <= box[2]) & (y > 0) & (y <= box[3])
    if np.count_nonzero(mask) <= 1:
        raise InputError(f"the box {area}, in pixels, holds nothing of a picture of {size[0]} x {size[1]}")
    return mask
