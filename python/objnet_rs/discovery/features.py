"""Interest regions and their descriptors.

A region is a (2, 3) array `[A | c]`: the image `A u + c` of the unit disc, in full-size pixels.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..base.arrays import Floats, Pixels
from ..base.opencv import contrib, cv2
from .parameters import Parameters

type Descriptors = NDArray[np.int8]

#: A picture is reduced toward this many pixels: growing needs only a few seeds.
SEARCHED_PIXELS = 100_000
#: Within these scales. The least still seeds 32 px copies. SIFT doubles its input, so past the
#: greatest it finds little but noise.
SCALES = (0.5, 0.75)
#: A larger picture is searched in tiles of up to this side: SIFT takes 60 bytes for each pixel.
TILE_SIDE = 900
MAX_TILES_AT_ONCE = 4
#: Tiles give regions up to this radius, and overlap by enough to describe them.
MAX_TILED_RADIUS = 24
TILE_MARGIN = 40
#: Larger regions come from the picture reduced by this factor again.
LEVEL_STEP = 0.25
#: The length of a descriptor, whose entries are bytes; as in the `imaging` crate.
DESCRIPTOR_UNIT = 256
#: The radius of a blob's region over OpenCV's `size`: two thirds of what its descriptor sees.
RADIUS_PER_SIZE = 2.0
#: An MSER's region over its ellipse of equal moments: the outline and some surroundings.
MSER_MAGNIFICATION = 1.6
#: A Harris-Laplace region's radius over OpenCV's `size`.
HARRIS_RADIUS_PER_SIZE = 1.0
#: Pixels across the upright patch from which an affine region is described.
PATCH_SIDE = 32
#: A SIFT descriptor is 4 cells of 1.5 `size` across; this leaves half a cell of margin each side.
PATCH_SIZES = 7.5
#: Patches in a row of the sheet that OpenCV describes in one call.
SHEET_COLUMNS = 64


class _Tile(NamedTuple):
    """Part of one level of a picture."""

    grey: Pixels
    #: Its top-left pixel in that level, and the picture's pixels for each of the level's.
    corner: NDArray[np.intp]
    zoom: NDArray[np.float64]
    #: The regions that are its to give: their centres' bounds within it, and their radii's.
    core: NDArray[np.intp]
    radii: tuple[float, float]


def extract(
    pixels: Pixels, pyramid: Future[_core.Pyramid], parameters: Parameters, workers: _core.Workers
) -> tuple[Floats, Descriptors]:
    """(N, 2, 3) regions and their (N, 128) descriptors. Only affine regions wait for `pyramid`."""

    def search(detector: str, tile: _Tile) -> tuple[Floats, Descriptors]:
        workers.check()
        regions, histograms = (
            _core.blobs(workers, tile.grey)
            if detector == "dog"
            else (_AFFINE_DETECTORS[detector](tile.grey), None)
        )
        sizes, centres = np.sqrt(abs(np.linalg.det(regions[:, :, :2]))), regions[:, :, 2]
        is_own = ((centres >= tile.core[0]) & (centres < tile.core[1])).all(axis=1)
        kept = is_own & (tile.radii[0] <= sizes) & (sizes < tile.radii[1])
        centres += tile.corner
        regions = _to_full_size(regions[kept], tile.zoom)
        if histograms is not None:
            return regions, _even_and_odd(_root(histograms[kept]))
        regions = pyramid.result().normalise(workers, regions, adapt=detector == "harris")
        return regions, _even_and_odd(_root(_describe(regions, pyramid.result(), workers)))

    jobs = list(product(parameters.detectors, _tiles(pixels, parameters.coarse_features)))
    with ThreadPoolExecutor(min(workers.threads, MAX_TILES_AT_ONCE)) as pool:
        found = list((map if len(jobs) == 1 else pool.map)(search, *zip(*jobs, strict=True)))
    regions, descriptors = (np.concatenate(columns) for columns in zip(*found, strict=True))
    return regions, descriptors


def _tiles(pixels: Pixels, coarse: bool) -> Iterator[_Tile]:
    """Overlapping tiles of ever smaller grey pictures, until one tile holds the whole."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    scale = np.clip((SEARCHED_PIXELS / grey.size) ** 0.5, *SCALES) if coarse else 1
    radii = (0.0, 0.0)
    while radii[1] < np.inf:
        size = [max(round(side * scale), 1) for side in grey.shape[::-1]]
        grey, scale = cv2.resize(grey, size, interpolation=cv2.INTER_AREA), LEVEL_STEP
        radii = (radii[1] * LEVEL_STEP, np.inf if max(size) <= TILE_SIDE else MAX_TILED_RADIUS)
        cuts = [np.linspace(0, side, -(-side // TILE_SIDE) + 1).astype(np.intp) for side in size]
        for core in (np.transpose(spans) for spans in product(*map(pairwise, cuts))):
            corner, (right, bottom) = (core[0] - TILE_MARGIN).clip(0), core[1] + TILE_MARGIN
            part = np.asarray(grey[corner[1] : bottom, corner[0] : right], np.uint8)
            yield _Tile(part, corner, np.divide(pixels.shape[1::-1], size), core - corner, radii)


def _to_full_size(regions: Floats, zoom: NDArray[np.float64]) -> Floats:
    full = regions * zoom[:, None]
    full[:, :, 2] += (zoom - 1) / 2
    return full.astype(np.float32)


def _discs(keypoints: Sequence[cv2.KeyPoint], radius_per_size: float) -> Floats:
    """The regions of OpenCV's keypoints."""
    x, y, size, degrees = np.array([(*k.pt, k.size, k.angle) for k in keypoints]).reshape(-1, 4).T
    cos, sin = radius_per_size * size * [np.cos(np.radians(degrees)), np.sin(np.radians(degrees))]
    return np.array([[cos, -sin, x], [sin, cos, y]], np.float32).transpose(2, 0, 1)


def _harris_points(grey: Pixels) -> Floats:
    # The detector asserts on pictures smaller than its pyramid.
    is_large = min(grey.shape) >= PATCH_SIDE
    keypoints = contrib("xfeatures2d.HarrisLaplaceFeatureDetector").create().detect(grey) if is_large else ()
    return _discs(keypoints, HARRIS_RADIUS_PER_SIZE)


def _mser_ellipses(grey: Pixels) -> Floats:
    areas = cv2.MSER.create().detectRegions(grey)[0] if min(grey.shape) >= PATCH_SIDE else ()
    if not len(areas):
        return np.zeros((0, 2, 3), np.float32)
    counts = np.array([len(area) for area in areas])
    points, starts = np.concatenate(areas).astype(np.float64), np.cumsum(counts) - counts
    centres = np.add.reduceat(points, starts) / counts[:, None]
    squares = np.add.reduceat(points[:, :, None] * points[:, None], starts) / counts[:, None, None]
    # A pixel's own variance of 1/12 keeps a line's ellipse from collapsing.
    covariances = squares - centres[:, :, None] * centres[:, None] + np.eye(2) / 12
    shapes = 2 * MSER_MAGNIFICATION * np.linalg.cholesky(covariances)
    return np.dstack([shapes, centres]).astype(np.float32)


_AFFINE_DETECTORS: dict[str, Callable[[Pixels], Floats]] = {"mser": _mser_ellipses, "harris": _harris_points}


def _describe(regions: Floats, pyramid: _core.Pyramid, workers: _core.Workers) -> Floats:
    """SIFT on each region's upright patch; all are laid on one sheet, for one call to OpenCV."""
    if not len(regions):
        return np.zeros((0, 128), np.float32)
    magnification = np.array([PATCH_SIZES / 2 / RADIUS_PER_SIZE] * 2 + [1], np.float32)
    patches = pyramid.render(workers, regions * magnification, PATCH_SIDE)
    padded = np.pad(patches, [(0, -len(patches) % SHEET_COLUMNS), (0, 0), (0, 0)])
    rows = padded.reshape(-1, SHEET_COLUMNS, PATCH_SIDE, PATCH_SIDE).swapaxes(1, 2)
    places = np.divmod(np.arange(len(patches)), SHEET_COLUMNS)
    centres = np.column_stack(places[::-1]) * PATCH_SIDE + PATCH_SIDE // 2
    keypoints = [cv2.KeyPoint(x, y, PATCH_SIDE / PATCH_SIZES, 0) for x, y in centres.tolist()]
    sheet = rows.reshape(-1, SHEET_COLUMNS * PATCH_SIDE)
    return np.asarray(cv2.SIFT.create(nOctaveLayers=1).compute(sheet, keypoints)[1], np.float32)


def _root(histograms: Floats) -> Floats:
    """RootSIFT: the Euclidean distance becomes Hellinger's."""
    return np.asarray(np.sqrt(histograms / np.maximum(histograms.sum(1, keepdims=True), 1)), np.float32)


def _even_and_odd(descriptors: Floats) -> Descriptors:
    """An orthogonal change of basis. Mirroring reverses the rows of cells and the directions."""
    cells = descriptors.reshape(-1, 4, 4, 8)
    upper, mirrored = cells[:, :2], cells[:, :1:-1][..., -np.arange(8)]
    parts = np.stack([upper + mirrored, upper - mirrored], axis=1)
    scaled = parts.reshape(-1, 128) * np.float32(DESCRIPTOR_UNIT * 0.5**0.5)
    return np.asarray(scaled.round().clip(-127, 127), np.int8)
