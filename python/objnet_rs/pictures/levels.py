"""Samples of any type and depth as 8-bit RGB."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..base.arrays import Mask, Pixels
from .limits import check_size

#: What transparent pixels become, whatever they held.
BLANK_LEVEL = 128
#: Levels are outliers if all others lie within this share of the way to them.
OUTLIER_SHARE = 0.25
#: The pixels that may be hot without lying in lines: fewer than the smallest object covers.
MAX_HOT = 64
#: Data that spans less than this share of the way from black to white, as temperatures do, is stretched.
MIN_SPAN = 0.125


def checked(array: NDArray[Any]) -> NDArray[Any]:
    """(H, W, 1 to 4) real numbers, within the limits on size."""
    array = array[..., None] if array.ndim == 2 else array
    if array.ndim != 3 or not 1 <= array.shape[2] <= 4 or array.dtype.kind not in "biuf":
        raise ValueError(
            f"expected numbers of shape (H, W) or (H, W, 1 to 4), not {array.dtype} {array.shape}"
        )
    check_size(array.shape[1], array.shape[0])
    return array


def split(array: NDArray[Any]) -> tuple[NDArray[Any], Mask | None]:
    """The colour bands, and which pixels are opaque and hold data; None if all do."""
    array = checked(array)
    has_alpha = array.shape[2] in (2, 4)
    colours = array[..., :-1] if has_alpha else array
    visible = None
    if array.dtype.kind == "f":
        visible = np.isfinite(array).all(axis=2)
        if not visible.any():
            raise ValueError("it holds only NaN or infinity")
    if has_alpha:
        alpha = array[..., -1]
        opaque = alpha >= 128 if alpha.dtype == np.uint8 else alpha > np.nanmax(alpha) / 2
        visible = opaque if visible is None else opaque & visible
    return colours, None if visible is None or visible.all() else visible


def to_rgb(array: NDArray[Any]) -> tuple[Pixels, Mask | None]:
    """(H, W, 3) bytes in C order, and the visible pixels as `split` gives them."""
    colours, visible = split(array)
    pixels = np.ascontiguousarray(np.broadcast_to(_to_bytes(colours), (*colours.shape[:2], 3)))
    if visible is not None:
        pixels = np.where(visible[..., None], pixels, np.uint8(BLANK_LEVEL))
    return pixels, visible


def _to_bytes(array: NDArray[Any]) -> Pixels:
    """Deeper data rarely fills its type, as with 12 bits stored in 16, so its own range is used."""
    if array.dtype == np.uint8:
        return array
    levels = np.empty(array.shape, np.uint8)
    with np.errstate(over="ignore", invalid="ignore"):
        black, white = _black_and_white(array)
        for row, out in zip(array, levels, strict=True):  # A row at a time, to spare memory.
            out[...] = np.rint(
                np.nan_to_num((row.astype(np.float64) - black) / (white - black or 1) * 255)
            ).clip(0, 255)
    return levels


def _black_and_white(array: NDArray[Any]) -> tuple[float, float]:
    is_data = _without_markers(array)
    low, high = _range(array, is_data)
    black = min(low, 0.0)
    solid = _solid_peak(np.where(is_data, array, array.dtype.type(low)))
    if solid > low and solid - black < OUTLIER_SHARE * (high - black):
        high = solid
    white = 2.0 ** int(high).bit_length() - 1 if 128 <= high < 2**64 else high
    if array.dtype.kind == "f" and 0.5 <= high <= 1:
        white = 1.0
    white = max(white, high)
    return (low, high) if 0 < high - low < MIN_SPAN * (white - black) else (black, white)


def _without_markers(array: NDArray[Any]) -> Mask:
    """The samples that are data. A lone level far from all others marks saturation, or a lack of data."""
    is_finite: Mask = np.isfinite(array)
    if not is_finite.any():
        raise ValueError("it holds only NaN or infinity")
    ends = _range(array, is_finite)
    inner = is_finite & (array != ends[0]) & (array != ends[1])
    if not inner.any():
        return is_finite
    low, high = _range(array, inner)
    reach = (high - low) / OUTLIER_SHARE or math.inf
    for end in ends:
        if max(high - end, end - low) > reach:
            is_finite &= array != end
    return is_finite


def _range(array: NDArray[Any], where: Mask) -> tuple[float, float]:
    first = array.flat[where.argmax()]
    return float(array.min(where=where, initial=first)), float(array.max(where=where, initial=first))


def _solid_peak(array: NDArray[Any]) -> float:
    """The greatest level but for a sensor's hot lines and small glints, which would leave the rest black."""
    if min(array.shape[:2]) <= MAX_HOT:
        return float(array.max())
    solid = np.minimum(array[1:, 1:], array[:-1, :-1]).max(axis=2).ravel()
    solid.partition(-MAX_HOT)
    return float(solid[-MAX_HOT])
