"""The one reader of pictures: files, folders, arrays and PIL images in, RGB as displayed out."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from numbers import Real
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ..base import checks, outputs
from ..base.arrays import Mask, Pixels
from ..base.errors import InputError, PictureError
from . import decoding

Source: TypeAlias = str | os.PathLike[str] | NDArray[Any] | Image.Image
Sources: TypeAlias = Source | Iterable[Source]
#: Part of a picture: a mask of its size, set where not zero, or a box as x, y, width, height.
Area: TypeAlias = Source | tuple[float, float, float, float]
Areas: TypeAlias = Area | list[Area | None] | None

#: Lone pixels are hot if no two neighbours reach this share of their level.
HOT_SHARE = 0.25
#: What transparent pixels become, whatever they held.
BLANK_LEVEL = 128


@dataclass(frozen=True)
class Picture:
    """One of the pictures given."""

    #: As given; None for an array or a PIL image.
    path: str | None
    #: The page within its file, from 0.
    page: int
    #: Width and height.
    size: tuple[int, int]
    #: SHA-256 of its size and RGB bytes.
    digest: str = field(repr=False)
    #: Its absolute path, or its pixels if it came from no file.
    source: str | Pixels | None = field(repr=False, compare=False)

    def read(self) -> Pixels:
        """Its pixels again, as (H, W, 3) RGB; `PictureError` if the file has moved or changed."""
        return self.locate()[0]

    def locate(self) -> tuple[Pixels, str | None]:
        """As `read`, with the file that they came from."""
        if isinstance(self.source, np.ndarray):
            return self.source, None
        places = [place for place in (self.source, self.path) if place and Path(place).is_file()]
        if not places:
            gone = f"{self.source}: the photo has moved" if self.source else "a picture came from no file"
            raise PictureError(f"{gone}; name it again with load(folder, images=...) or --photos")
        for place in dict.fromkeys(places):
            if digest_of(pixels := Page(place, self.page).read().pixels) == self.digest:
                return pixels, place
        raise PictureError(f"{places[0]}: the photo has changed since this result was made")


@dataclass(frozen=True)
class Loaded:
    """A picture in memory."""

    picture: Picture
    pixels: Pixels
    #: The pixels that count; None if all do.
    visible: Mask | None

    @property
    def key(self) -> str:
        """Equal for pictures that the engine sees alike."""
        return self.picture.digest if self.visible is None else digest_of(self.pixels, self.visible)


@dataclass(frozen=True, eq=False)
class Page:
    """A picture that is yet to be read."""

    source: Source
    page: int = 0
    region: Area | None = None
    ignore: Area | None = None
    #: Where relative paths start, which another process may not share.
    home: Path = field(default_factory=Path.cwd)

    @property
    def path(self) -> str | None:
        return os.fspath(self.source) if isinstance(self.source, str | os.PathLike) else None

    def all_pages(self) -> list["Page"]:
        """Every picture in the same file."""
        count = 1 if self.path is None else decoding.count_pages(self._reachable(self.source))
        return [replace(self, page=page) for page in range(count)]

    def read(self) -> Loaded:
        """Its pixels as displayed, in C order."""
        with decoding.blaming(self.path or "a picture in memory"):
            pixels, visible = _split(self._array())
        size = (pixels.shape[1], pixels.shape[0])
        for area, wanted in [(self.region, True), (self.ignore, False)]:
            if area is not None:
                visible = (_mask_of(self._reachable(area), size) == wanted) & (
                    True if visible is None else visible
                )
        source = pixels if self.path is None else str(self.home / self.path)
        return Loaded(Picture(self.path, self.page, size, digest_of(pixels), source), pixels, visible)

    def fingerprint(self) -> str:
        """Changes whenever `read` would give something else, and costs no decoding."""
        parts = [
            self.page,
            *(_fingerprint(self._reachable(each)) for each in (self.source, self.region, self.ignore)),
        ]
        return hashlib.sha256(repr(parts).encode()).hexdigest()

    def _reachable(self, given: Any) -> Any:
        if not isinstance(given, str | os.PathLike):
            return given
        return os.fspath(given if self.home == Path.cwd() else self.home / given)

    def _array(self) -> NDArray[Any]:
        if isinstance(self.source, np.ndarray):
            return np.array(self.source)
        if isinstance(self.source, Image.Image):
            decoding.check_size(*self.source.size)
            return decoding.displayed(self.source.copy())
        return decoding.decode(self._reachable(self.source), self.page)


def list_pages(images: Sources, region: Areas = None, ignore: Areas = None) -> list[Page]:
    """Every picture in `images`, with folders and multi-page files opened out."""
    pages = [page for source in list_sources(images) for page in Page(source).all_pages()]
    regions, ignored = areas_for("region", region, len(pages)), areas_for("ignore", ignore, len(pages))
    return [replace(p, region=r, ignore=i) for p, r, i in zip(pages, regions, ignored, strict=True)]


def one_page(name: str, image: Source) -> Page:
    """The picture of an argument that takes exactly one."""
    pages = list_pages([image])
    if len(pages) > 1:
        raise InputError(f"{image}: {name} must be one picture, and this holds {len(pages)}")
    return pages[0]


def digest_of(*arrays: NDArray[Any]) -> str:
    """SHA-256 of the arrays' shapes and bytes."""
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(np.array(array.shape, "<u8").data)
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def _fingerprint(given: Area | None) -> object:
    if isinstance(given, str):
        with decoding.blaming(given), Path(given).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    return Page(given).read().key if isinstance(given, np.ndarray | Image.Image) else given


def areas_for(name: str, areas: Areas, count: int) -> list[Area | None]:
    """The area of each of `count` pictures."""
    if not isinstance(areas := as_area(areas), list):
        return [areas] * count
    if len(areas) != count:
        raise InputError(f"{name} must be one area, or a list of one for each of the {count} pictures")
    return [as_area(area) for area in areas]


def as_area(given: Any) -> Any:
    """A box as a tuple, though it came as a list or an array; anything else as it is."""
    is_row = isinstance(given, list) or (isinstance(given, np.ndarray) and given.ndim == 1)
    return tuple(given) if is_row and len(given) and all(isinstance(x, Real) for x in given) else given


def _mask_of(area: Area, size: tuple[int, int]) -> Mask:
    if isinstance(area, tuple):
        box = checks.array("a box", area, (4,), np.float64)
        x, y = np.arange(size[0]) - box[0] + 0.5, np.arange(size[1])[:, None] - box[1] + 0.5
        mask: Mask = (x > 0) & (x <= box[2]) & (y > 0) & (y <= box[3])
        if np.count_nonzero(mask) <= 1:
            raise InputError(
                f"the box {area}, in pixels, holds nothing of a picture of {size[0]} x {size[1]}"
            )
        return mask
    loaded = one_page("a mask", area).read()
    if loaded.picture.size != size:
        raise InputError(
            f"{loaded.picture.path or 'a mask'} has size {loaded.picture.size}, its picture {size}"
        )
    if loaded.visible is not None:
        return loaded.visible
    levels = loaded.pixels.max(axis=2)
    return np.asarray(levels > levels.max() // 2)


def _split(array: NDArray[Any]) -> tuple[Pixels, Mask | None]:
    """8-bit RGB, and which pixels are opaque."""
    array = array[..., None] if array.ndim == 2 else array
    if array.ndim != 3 or not 1 <= array.shape[2] <= 4 or array.dtype.kind not in "biuf":
        raise ValueError(
            f"expected numbers of shape (H, W) or (H, W, 1 to 4), not {array.dtype} {array.shape}"
        )
    decoding.check_size(array.shape[1], array.shape[0])
    has_alpha = array.shape[2] in (2, 4)
    colours = _to_bytes(array[..., :-1] if has_alpha else array)
    pixels = np.ascontiguousarray(np.broadcast_to(colours, (*array.shape[:2], 3)))
    if not has_alpha or (visible := _to_bytes(array[..., -1]) >= 128).all():
        return pixels, None
    return np.where(visible[..., None], pixels, np.uint8(BLANK_LEVEL)), visible


def _to_bytes(array: NDArray[Any]) -> Pixels:
    """Deeper data rarely fills its type, as with 12 bits stored in 16, so its own range is used."""
    if array.dtype == np.uint8:
        return array
    low, peak = min(float(array.min()), 0.0), float(array.max())
    if not np.isfinite(peak - low):
        raise ValueError("it holds NaN or infinity")
    high = _brightest(array, peak)
    white = 2.0 ** int(high).bit_length() - 1 if high >= 128 else high
    if array.dtype.kind == "f" and 0.5 <= high <= 1:
        white = 1.0
    levels = np.empty(array.shape, np.uint8)
    for row, out in zip(array, levels, strict=True):  # A row at a time, to spare memory.
        out[...] = np.rint((row.astype(np.float64) - low) / (max(white, high) - low or 1) * 255).clip(0, 255)
    return levels


def _brightest(array: NDArray[Any], peak: float) -> float:
    """The greatest level, but for a sensor's hot pixels and lines, which would leave the rest black."""
    if min(array.shape[:2]) < 2:
        return peak
    solid = float(np.minimum(array[1:, 1:], array[:-1, :-1]).max())
    return solid if 0 < solid < HOT_SHARE * peak else peak


#: In a folder, a file with one of these endings must be a picture; any other may be.
SUFFIXES = {".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp", ".bmp", ".avif", ".heic", ".heif", ".gif"}


def _is_source(value: object) -> bool:
    return isinstance(value, str | os.PathLike | np.ndarray | Image.Image)


def list_sources(images: Sources) -> list[Source]:
    """One picture or several, as a list in which each folder is replaced by its pictures."""
    given = [images] if _is_source(images) or not isinstance(images, Iterable) else list(images)
    sources: list[Source] = []
    for source in given:
        if not _is_source(source):
            raise InputError(
                f"a picture must be a path, an array or a PIL image, not {type(source).__name__}"
            )
        is_folder = isinstance(source, str | os.PathLike) and os.path.isdir(source)  # noqa: PTH112
        sources += _folder(Path(source)) if is_folder else [source]  # type: ignore[arg-type, list-item]
    if not sources:
        raise InputError("no picture was given")
    return sources


def _folder(folder: Path) -> list[str]:
    with decoding.blaming(str(folder)):
        ours = outputs.files_written(folder)
        files = [
            f for f in sorted(folder.iterdir()) if f.name[0] != "." and f.name not in ours and f.is_file()
        ]
    if not (found := list(_pictures_among(files))):
        raise PictureError(
            f"{folder}: the folder holds no picture" + " but objnet's own outputs" * bool(ours)
        )
    return found


def _pictures_among(files: list[Path]) -> Iterator[str]:
    for file in files:
        try:
            if file.suffix.lower() not in SUFFIXES:
                decoding.count_pages(str(file))
        except decoding.NotAPictureError:
            continue
        except PictureError:
            pass  # It is reported when it is read.
        yield str(file)
