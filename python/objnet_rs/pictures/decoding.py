"""Picture files to arrays: their pages, their sizes from the header, and their pixels as displayed."""

import importlib.util
import logging
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageFile, ImageOps, TiffImagePlugin, UnidentifiedImageError

from ..base.errors import PictureError

#: The most pixels in a picture; it takes about 20 bytes of memory for each.
MAX_PIXELS = 250_000_000
#: JPEG's own limit, in pixels.
MAX_SIDE = 65_535
#: Pillow reads more, but some of those start other programs.
FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP", "AVIF", "GIF", "PPM", "JPEG2000", "HEIF")
WIDTH, HEIGHT, BITS = ExifTags.Base.ImageWidth, ExifTags.Base.ImageLength, ExifTags.Base.BitsPerSample
_HEIC_BRANDS = (b"heic", b"heix", b"hevc", b"heim", b"heis", b"mif1", b"msf1")
_PILLOW_LIMIT = threading.Lock()


class NotAPictureError(PictureError):
    """The file does not even begin like a picture."""


def check_size(width: int, height: int) -> None:
    """Refuses a picture with no pixel, or with too many."""
    if not 0 < min(width, height) <= max(width, height) <= MAX_SIDE or width * height > MAX_PIXELS:
        raise ValueError(
            f"{width} x {height} px is outside the limits: "
            f"1 to {MAX_SIDE} px a side, and {MAX_PIXELS // 10**6} megapixels"
        )


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Turns whatever a decoder raises on a bad file into one line that names it."""
    try:
        yield
    except (PictureError, MemoryError):
        raise
    except Exception as error:
        cause = getattr(error, "strerror", None) or " ".join(str(error).split()) or "the file is damaged"
        raise PictureError(f"{name}: {cause}") from None


def count_pages(path: str) -> int:
    """The pictures in a file, each checked against the limits. No pixel is decoded."""
    with blaming(path), Path(path).open("rb") as file:
        sizes = [(page[WIDTH], page[HEIGHT]) for page in _tiff_pages(file)] or [_open(file, path).size]
        for size in sizes:
            check_size(*size)
        return len(sizes)


def decode(path: str, page: int) -> NDArray[Any]:
    """One page as (H, W) or (H, W, 3 or 4), at its own depth."""
    with blaming(path), Path(path).open("rb") as file:
        tiff = _tiff_pages(file)
        # Pillow keeps only the top byte of deep colour, which is empty when 12 bits are stored in 16.
        if tiff and np.max(tiff[page].get(BITS, 1)) > 8:
            return _deep_tiff(file, page)
        image = _open(file, path)
        check_size(*image.size)
        if image.format == "PNG" and image.tile[0].args in ("RGB;16B", "RGBA;16B", "LA;16B"):
            return _deep_png(image, path)
        if tiff:
            with _without_pillow_limit():
                image.seek(page)
                image.load()
        return displayed(image)


def displayed(image: Image.Image) -> NDArray[Any]:
    """The pixels of `image`, which this turns upright."""
    ImageOps.exif_transpose(image, in_place=True)
    if image.has_transparency_data and not image.mode.startswith("I"):
        return np.asarray(image.convert("RGBA"))
    is_plain = image.mode in ("RGB", "L", "F") or image.mode.startswith("I")
    return np.asarray(image if is_plain else image.convert("RGB"))


def _open(file: BinaryIO, path: str) -> ImageFile.ImageFile:
    file.seek(0)
    start = file.read(12)
    is_heic = start[4:8] == b"ftyp" and start[8:] in _HEIC_BRANDS
    has_heic = is_heic and _register_heic()
    Image.preinit()
    try:
        with _without_pillow_limit():
            return Image.open(file, formats=[name for name in FORMATS if name != "HEIF" or has_heic])
    except UnidentifiedImageError:
        if is_heic and not has_heic:
            raise PictureError(f"{path}: HEIC needs the [heic] extra: pip install pillow-heif") from None
        raise NotAPictureError(f"{path}: {'not a picture' if start else 'the file is empty'}") from None


@cache
def _register_heic() -> bool:
    if importlib.util.find_spec("pillow_heif") is None:
        return False
    importlib.import_module("pillow_heif").register_heif_opener()
    return True


@contextmanager
def _without_pillow_limit() -> Iterator[None]:
    """Pillow's own limit is lower than ours, and global. It also warns of tags that we never read."""
    with _PILLOW_LIMIT, warnings.catch_warnings(action="ignore"):
        limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        try:
            yield
        finally:
            Image.MAX_IMAGE_PIXELS = limit


def _tiff_pages(file: BinaryIO) -> list[dict[int, Any]]:
    """Each page's width, height and bits, by tag; none unless the file is a TIFF."""
    header = file.read(8)
    if header[:4] not in TiffImagePlugin.PREFIXES:
        return []
    tags = TiffImagePlugin.ImageFileDirectory_v2(header + file.read(8 if header[2] == 43 else 0))
    pages: dict[int, dict[int, Any]] = {}
    while (offset := tags.next) and offset not in pages:
        file.seek(offset)
        with _without_pillow_limit():
            tags.load(file)
        if WIDTH not in tags or HEIGHT not in tags:
            raise ValueError(f"page {len(pages) + 1} is truncated or damaged")
        pages[offset] = {tag: tags[tag] for tag in (WIDTH, HEIGHT, BITS) if tag in tags}
    return list(pages.values())


def _deep_tiff(file: BinaryIO, number: int) -> NDArray[Any]:
    from tifffile import PHOTOMETRIC, TiffFile, logger

    if not logger().handlers:  # Or it would print what it also raises.
        logger().addHandler(logging.NullHandler())

    file.seek(0)
    page = TiffFile(file).pages[number].aspage()
    bands = {PHOTOMETRIC.MINISWHITE: 1, PHOTOMETRIC.MINISBLACK: 1, PHOTOMETRIC.RGB: 3}.get(
        PHOTOMETRIC(page.photometric)
    )
    has_alpha = len(page.extrasamples) == 1 and page.extrasamples[0] != 0
    if bands is None or page.imagedepth > 1 or page.samplesperpixel > 4:
        raise ValueError("a TIFF of more than 8 bits must be grey or RGB")
    pixels = np.moveaxis(page.asarray(squeeze=False)[:, 0], 0, -1).reshape(
        page.imagelength, page.imagewidth, -1
    )
    pixels = pixels[..., : bands + 1 if has_alpha else 3 if pixels.shape[2] >= 3 else 1]
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        pixels[..., 0] = pixels[..., 0].max() - pixels[..., 0]
    return _turned(pixels, page.tags.valueof(ExifTags.Base.Orientation, 1))


def _deep_png(image: Image.Image, path: str) -> NDArray[Any]:
    from imagecodecs import png_decode

    image.load()  # EXIF may follow the pixels.
    return _turned(png_decode(Path(path).read_bytes()), image.getexif().get(ExifTags.Base.Orientation, 1))


def _turned(pixels: NDArray[Any], orientation: int) -> NDArray[Any]:
    """`pixels` under an EXIF orientation."""
    pixels = pixels.swapaxes(0, 1) if orientation in (5, 6, 7, 8) else pixels
    return pixels[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]
