"""Picture files to arrays: their pages, their sizes from the header, and their pixels as displayed.

Each format is read whole by one library: TIFF by tifffile, JPEG 2000 by imagecodecs, and the rest by
Pillow. Pillow keeps one byte of deep colour, so imagecodecs reads that in PNG, and OpenCV in PPM.
"""

import importlib.util
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageFile

from ..base import checks
from ..base.errors import ObjnetError, PictureError
from ..base.opencv import cv2
from .limits import check_size

#: Pillow's readers that are used. It has more, but some of those start other programs.
PLUGINS = {
    "JPEG": "Jpeg",
    "PNG": "Png",
    "WEBP": "WebP",
    "BMP": "Bmp",
    "GIF": "Gif",
    "PPM": "Ppm",
    "JPEG2000": "Jpeg2K",
    "AVIF": "Avif",
}
LOSSY = ("JPEG", "MPO", "WEBP", "AVIF", "HEIF", "JPEG2000")
#: Cameras' RAW files. Most begin like a TIFF, whose first page is a thumbnail.
_RAW = "3fr arw cr2 cr3 crw dcr dng erf fff gpr iiq kdc mef mos mrw nef nrw orf pef raf raw rw2 rwl sr2 srw"
RAW_SUFFIXES = {f".{each}" for each in _RAW.split()}
_TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_HEIC_BRANDS = (b"heic", b"heix", b"hevc", b"heim", b"heis", b"mif1", b"msf1")


class NotAPictureError(PictureError):
    """The file does not even begin like a picture."""


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Turns whatever a decoder raises on a bad file into one line that names it."""
    try:
        yield
    except ObjnetError, MemoryError:
        raise
    except Exception as error:
        cause = getattr(error, "strerror", None) or " ".join(str(error).split()) or "the file is damaged"
        raise PictureError(f"{name}: {cause}") from None


def count_pages(path: str) -> int:
    """The pictures in a file, each checked against the limits. No pixel is decoded."""
    with _opened(path) as (file, image):
        if image is not None:
            return 1
        from . import tiff

        return tiff.count_pages(file)


def decode(path: str, page: int) -> NDArray[Any]:
    """One page as (H, W) or (H, W, 1 to 4), at its own depth."""
    with _opened(path) as (file, image):
        if image is None:
            from . import tiff

            return _turned(*tiff.decode(file, page))
        if image.format == "JPEG2000":
            from imagecodecs import jpeg2k_decode

            pixels = jpeg2k_decode(Path(path).read_bytes())
            return displayed(Image.fromarray(pixels, "CMYK")) if image.mode == "CMYK" else pixels
        if image.format == "PNG" and image.tile[0].args in ("RGB;16B", "RGBA;16B", "LA;16B"):
            from imagecodecs import png_decode

            image.load()  # EXIF may follow the pixels.
            return _turned(png_decode(Path(path).read_bytes()), _orientation(image))
        if image.format == "PPM" and image.mode == "RGB" and _has_deep_samples(image):
            return _deep_ppm(path)
        return displayed(image)


def is_plain(path: str) -> bool:
    """Whether a file is an upright 8-bit JPEG or PNG, and named so, which any program reads alike."""
    with _opened(path) as (_, image):
        if image is None or image.mode not in ("RGB", "L") or image.has_transparency_data:
            return False
        suffixes = {"JPEG": (".jpg", ".jpeg"), "PNG": (".png",)}.get(image.format or "", ())
        if Path(path).suffix.lower() not in suffixes:
            return False
        return image.tile[0].args != "RGB;16B" and _orientation(image) in (None, 1)


def is_lossy(path: str) -> bool:
    """Whether a file's format may have changed its levels."""
    with _opened(path) as (_, image):
        return image is not None and image.format in LOSSY


def displayed(image: Image.Image) -> NDArray[Any]:
    """The pixels of `image`, turned upright."""
    image.load()
    if image.mode.startswith("I"):
        plain = image
    elif image.has_transparency_data:
        plain = image.convert("RGBA")
    else:
        plain = image if image.mode in ("RGB", "L", "F") else image.convert("RGB")
    return _turned(np.asarray(plain), _orientation(image))


@contextmanager
def _opened(path: str) -> Iterator[tuple[BinaryIO, ImageFile.ImageFile | None]]:
    """The file, and Pillow's reader of it unless it is a TIFF."""
    if checks.path("a picture", path).suffix.lower() in RAW_SUFFIXES:
        raise NotAPictureError(f"{path}: a camera's RAW file; export it as JPEG or TIFF")
    with blaming(path), Path(path).open("rb") as file:
        start = file.read(16)
        file.seek(0)
        image = None if start.startswith(_TIFF_STARTS) else _header(file, start, path)
        yield file, image


def _header(file: BinaryIO, start: bytes, path: str) -> ImageFile.ImageFile:
    try:
        image: ImageFile.ImageFile = _reader(start, path)(file, "")
    except SyntaxError as error:  # Pillow's word for a header that is not of its format after all.
        raise NotAPictureError(f"{path}: not a picture ({error})") from None
    check_size(*image.size)
    return image


def _reader(start: bytes, path: str) -> Any:
    """`Image.open` would apply Pillow's limit on size, which is lower than ours and is the host's to set."""
    if start[4:8] == b"ftyp" and start[8:12] in _HEIC_BRANDS:
        if importlib.util.find_spec("pillow_heif") is None:
            raise PictureError(f"{path}: HEIC needs the [heic] extra: pip install pillow-heif")
        return importlib.import_module("pillow_heif").HeifImageFile
    for name, plugin in PLUGINS.items():
        importlib.import_module(f"PIL.{plugin}ImagePlugin")
        reader, accepts = Image.OPEN[name]
        if accepts and accepts(start) is True:
            return reader
    raise NotAPictureError(f"{path}: {'not a picture' if start else 'the file is empty'}")


def _has_deep_samples(ppm: ImageFile.ImageFile) -> bool:
    """Pillow's arguments end in the file's greatest level, unless that is 255."""
    arguments = ppm.tile[0].args
    return isinstance(arguments, tuple) and arguments[-1] > 255


def _deep_ppm(path: str) -> NDArray[Any]:
    pixels = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise ValueError("the file is truncated")
    return pixels[..., ::-1]


def _orientation(image: Image.Image) -> object:
    return image.getexif().get(ExifTags.Base.Orientation)


def _turned(pixels: NDArray[Any], orientation: object) -> NDArray[Any]:
    """`pixels` under an EXIF orientation. As in a browser, one that is no number from 2 to 8 does nothing."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    return pixels
