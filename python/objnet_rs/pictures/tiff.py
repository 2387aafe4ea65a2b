"""The pictures in a TIFF, without its overviews, thumbnails and masks."""

import logging
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from tifffile import PHOTOMETRIC, TiffFile, TiffPage, logger

from .limits import MAX_PIXELS, check_size

#: In one directory, which is decoded whole: those of the largest picture in CMYK with alpha.
MAX_SAMPLES = 5 * MAX_PIXELS
#: Bands of colour; any others are alpha or unnamed.
_BANDS = {
    PHOTOMETRIC.MINISWHITE: 1,
    PHOTOMETRIC.MINISBLACK: 1,
    PHOTOMETRIC.PALETTE: 1,
    PHOTOMETRIC.RGB: 3,
    PHOTOMETRIC.YCBCR: 3,
    PHOTOMETRIC.CIELAB: 3,
    PHOTOMETRIC.SEPARATED: 4,
}
#: The colour spaces that Pillow converts.
_MODES = {PHOTOMETRIC.YCBCR: "YCbCr", PHOTOMETRIC.CIELAB: "LAB", PHOTOMETRIC.SEPARATED: "CMYK"}

# With no handler, it would print what it also raises.
logger().addHandler(logging.NullHandler())


def count_pages(file: BinaryIO) -> int:
    """The number of pictures, each checked against the limits."""
    return len(_planes(TiffFile(file)))


def decode(file: BinaryIO, number: int) -> tuple[NDArray[Any], object]:
    """One picture as (H, W, 1 to 4), and its EXIF orientation."""
    tiff = TiffFile(file)
    page, plane = _planes(tiff)[number]
    if plane < page.imagedepth:
        samples = page.asarray(squeeze=False)[:, plane]
    else:
        tiff.filehandle.seek(page.dataoffsets[0] + plane * page.nbytes)
        stored = tiff.filehandle.read_array(np.dtype(page.dtype).newbyteorder(tiff.byteorder), page.size)
        samples = stored.reshape(page.shaped)[:, 0]
    pixels = np.moveaxis(samples, 0, -1).reshape(page.imagelength, page.imagewidth, -1)
    return _with_alpha(_colours(pixels, page), pixels, page), page.tags.valueof("Orientation")


def _planes(tiff: TiffFile) -> list[tuple[TiffPage, int]]:
    """Each picture's directory, and its place among that directory's planes."""
    pages = [page.aspage() for page in tiff.pages]
    whole = [
        page
        for page in pages
        if not (page.is_reduced or page.is_mask or page.photometric == PHOTOMETRIC.MASK)
    ]
    if not pages or (not whole and pages[0].subifds):
        raise ValueError("it holds only a preview, as a RAW file does" if pages else "the file is truncated")
    for page in whole or pages[:1]:
        check_size(page.imagewidth, page.imagelength)
        if page.size > MAX_SAMPLES:
            raise ValueError(f"one of its directories holds over {MAX_SAMPLES:,} samples")
    # A large stack from ImageJ has one directory, and its planes follow each other.
    if len(pages) == 1 and pages[0].is_contiguous and tiff.series[0].is_truncated:
        stack = tiff.series[0]
        if pages[0].dataoffsets[0] + stack.nbytes > tiff.filehandle.size:
            raise ValueError("the stack is truncated")
        return [(pages[0], plane) for plane in range(stack.size // pages[0].size)]
    return [(page, plane) for page in whole or pages[:1] for plane in range(page.imagedepth)]


def _colours(pixels: NDArray[Any], page: TiffPage) -> NDArray[Any]:
    """One band of grey, or RGB."""
    space = PHOTOMETRIC(page.photometric)
    if space not in _BANDS:
        raise ValueError(f"its colours are of the kind {space.name}; save it as grey or RGB")
    if space == PHOTOMETRIC.PALETTE and page.colormap is not None:
        palette = page.colormap // 256 if page.colormap.max() > 255 else page.colormap
        return palette.T.astype(np.uint8)[pixels[..., 0].astype(np.intp)]
    if _BANDS[space] == 1:
        # Three bands that are called grey are shown as RGB by every viewer.
        return _grey(pixels[..., : 3 if pixels.shape[2] >= 3 else 1], page)
    if space == PHOTOMETRIC.RGB or (space == PHOTOMETRIC.YCBCR and "JPEG" in page.compression.name):  # type: ignore[attr-defined]
        return pixels[..., :3]
    levels = (pixels[..., : _BANDS[space]] >> (page.bitspersample - 8)).astype(np.uint8)
    return np.asarray(Image.frombytes(_MODES[space], pixels.shape[1::-1], levels.tobytes()).convert("RGB"))


def _grey(levels: NDArray[Any], page: TiffPage) -> NDArray[Any]:
    is_deep = page.bitspersample > 8 or levels.dtype.kind == "i"
    if not is_deep:
        levels = levels.astype(np.uint8) * np.uint8(255 // (2**page.bitspersample - 1))
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        return np.asarray((np.nanmax(levels) if is_deep else 255) - levels)
    return levels


def _with_alpha(colours: NDArray[Any], pixels: NDArray[Any], page: TiffPage) -> NDArray[Any]:
    has_alpha = len(page.extrasamples) == 1 and page.extrasamples[0] != 0
    return np.dstack([colours, pixels[..., -1]]) if has_alpha and colours.dtype == pixels.dtype else colours
