"""A picture before it is read, in memory, and as a result remembers it."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ..base import places
from ..base.arrays import Mask, Pixels
from ..base.errors import InputError, PictureError
from . import decoding, levels, pdf
from .areas import Area, Areas, areas_for, mask_of
from .pdf import Place
from .sources import Source, Sources, list_sources, samples_of


@dataclass(frozen=True)
class Picture:
    """One of the pictures given, as a result remembers it.

    >>> from objnet_rs import discover, scenes
    >>> [picture] = discover(scenes.table(0, (64, 48))).pictures
    >>> picture.size, picture.read().shape
    ((64, 48), (48, 64, 3))
    >>> pixels, file = picture.locate()
    >>> file, picture.page_to_read().read().picture == picture
    (None, True)
    """

    path: str | None
    """As given; None for an array or a PIL image."""
    page: int
    """The page within its file, from 0."""
    size: tuple[int, int]
    """Width and height."""
    digest: str = field(repr=False)
    """SHA-256 of its size and RGB bytes."""
    source: str | Pixels | None = field(repr=False, compare=False)
    """Its absolute path, or its (H, W, 3) pixels if it came from no file. Saving does not keep those."""
    part: int = field(default=0, repr=False)
    """In a PDF, its number among the pictures of its page."""
    place: Place | None = None
    """In a PDF, its x, y, width and height on the page, in points."""

    def read(self) -> Pixels:
        """Its pixels again, as (H, W, 3) RGB; `PictureError` if the file has moved or changed."""
        return self.locate()[0]

    def page_to_read(self) -> Page:
        """The input by which a new run reads the same pixels; `PictureError` as for `read`."""
        pixels, path = self.locate()
        return Page(pixels) if path is None else Page(path, self.page, part=self.part, place=self.place)

    def locate(self) -> tuple[Pixels, str | None]:
        """The (H, W, 3) pixels that `read` gives, and the file that they came from, or None."""
        if isinstance(self.source, np.ndarray):
            return self.source, None
        files = [file for file in (self.source, self.path) if file and os.path.isfile(file)]  # noqa: PTH113
        if not files:
            gone = f"{self.source}: the photo has moved" if self.source else "a picture came from no file"
            raise PictureError(f"{gone}; name it again with load(folder, images=...) or --photos")
        for file in dict.fromkeys(files):
            loaded = Page(file, self.page, part=self.part, place=self.place).read()
            if loaded.picture.digest == self.digest:
                return loaded.pixels, file
        raise PictureError(f"{files[0]}: the photo has changed since this result was made")


@dataclass(frozen=True)
class Loaded:
    """A picture in memory."""

    picture: Picture
    pixels: Pixels
    #: The pixels that count; None if all do.
    visible: Mask | None
    #: Whether `pixels` are other than the picture's own.
    is_treated: bool = False

    @property
    def key(self) -> str:
        """Equal for pictures that the engine sees alike."""
        if self.visible is not None:
            return digest_of(self.pixels, self.visible)
        return digest_of(self.pixels) if self.is_treated else self.picture.digest


@dataclass(frozen=True, eq=False)
class Page:
    """A picture that is yet to be read."""

    source: Source
    page: int = 0
    region: Area | None = None
    ignore: Area | None = None
    #: Where relative paths start, which another process may not share.
    home: Path = field(default_factory=Path.cwd)
    #: As in `Picture`.
    part: int = 0
    place: Place | None = None

    @property
    def path(self) -> str | None:
        return os.fspath(self.source) if isinstance(self.source, str | os.PathLike) else None

    def all_pages(self) -> list[Page]:
        """Every picture in the same file."""
        if self.path is not None and pdf.is_pdf(self._reachable(self.source)):
            return [replace(self, **each._asdict()) for each in pdf.embedded(self._reachable(self.source))]
        count = 1 if self.path is None else decoding.count_pages(self._reachable(self.source))
        return [replace(self, page=page) for page in range(count)]

    def read(self) -> Loaded:
        """Its pixels as displayed, in C order."""
        with decoding.blaming(self.path or "a picture in memory"):
            pixels, visible = levels.to_rgb(self._samples())
        size = (pixels.shape[1], pixels.shape[0])
        for area, wanted in [(self.region, True), (self.ignore, False)]:
            if area is not None:
                allowed = mask_of(self._reachable(area), size) == wanted
                visible = allowed if visible is None else allowed & visible
        return Loaded(self.as_picture(size, digest_of(pixels), pixels), pixels, visible)

    def as_picture(self, size: tuple[int, int], digest: str, pixels: Pixels | None = None) -> Picture:
        """How a result remembers it. The `pixels` are kept only if it has no file."""
        source = pixels if self.path is None else str(self.home / self.path)
        return Picture(self.path, self.page, size, digest, source, self.part, self.place)

    def fingerprint(self) -> str:
        """Changes whenever `read` would give something else, and costs no decoding."""
        parts = [
            self.page,
            self.part,
            *(_fingerprint(self._reachable(each)) for each in (self.source, self.region, self.ignore)),
        ]
        return hashlib.sha256(repr(parts).encode()).hexdigest()

    def _samples(self) -> NDArray[Any]:
        source = self._reachable(self.source)
        if self.place is None:
            return samples_of(source, self.page)
        return pdf.decode(source, self.page, self.part)

    def _reachable(self, given: Any) -> Any:
        if isinstance(given, list):
            return [self._reachable(each) for each in given]
        if not isinstance(given, str | os.PathLike):
            return given
        return os.fspath(given if self.home == Path.cwd() else self.home / given)


def list_pages(
    images: Sources | Picture | Sequence[Picture], region: Areas = None, ignore: Areas = None
) -> list[Page]:
    """Every picture in `images`, with folders and multi-page files opened out."""
    given = [images] if isinstance(images, Picture) else images
    if isinstance(given, list | tuple) and given and all(isinstance(each, Picture) for each in given):
        pages = [each.page_to_read() for each in given]
    else:
        pages = [page for source in list_sources(cast(Sources, given)) for page in Page(source).all_pages()]
    if not pages:
        raise PictureError("no PDF that was given holds a picture")
    regions, ignored = areas_for("region", region, len(pages)), areas_for("ignore", ignore, len(pages))
    return [replace(p, region=r, ignore=i) for p, r, i in zip(pages, regions, ignored, strict=True)]


def one_page(name: str, image: Source | Picture) -> Page:
    """The picture of an argument that takes exactly one."""
    pages = list_pages(image if isinstance(image, Picture) else [image])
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
    if isinstance(given, list):
        return [_fingerprint(each) for each in given]
    if isinstance(given, str):
        with decoding.blaming(given):
            status = Path(given).stat()
            return _file_digest(places.real(given), status.st_size, status.st_ctime_ns)
    if isinstance(given, np.ndarray | Image.Image):
        with decoding.blaming("a picture in memory"):
            samples = levels.checked(samples_of(given))
        return samples.dtype.str, digest_of(samples)
    return given


@lru_cache(16)
def _file_digest(path: Path, *_version: int) -> str:
    """Cached, so that a file of many pages is hashed once. `_version` makes a changed file miss the cache."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
