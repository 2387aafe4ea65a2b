"""The two loops over pixels: filling triangles, and lighting what they show."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from objnet_rs.base.arrays import Floats, Pixels


class Surface(NamedTuple):
    """What each pixel of an (S, S) view shows."""

    #: The inverse of its distance; 0 where nothing is.
    nearness: Floats
    #: The number of the piece, or -1.
    owners: NDArray[np.int32]
    #: (S, S, 5): its normal in the camera's frame, and its place on the paint.
    attributes: Floats
    #: The last piece to cover the pixel, seen or not.
    covers: NDArray[np.int32]

    @staticmethod
    def empty(side: int) -> Surface:
        none = np.full((side, side), -1, np.int32)
        return Surface(
            np.zeros(none.shape, np.float32), none, np.zeros((side, side, 5), np.float32), none.copy()
        )


@njit(cache=True, fastmath=True)
def fill(
    surface: Surface,
    owner: int,
    points: Floats,
    attributes: Floats,
    triangles: NDArray[np.int32],
    cut: Pixels,
) -> int:
    """Draws a mesh whose `points` are columns, rows and nearness. Returns its area, hidden or not."""
    side, area = len(surface.owners), 0
    for a, b, c in triangles:
        ax, ay, az = points[a]
        bx, by, bz = points[b]
        cx, cy, cz = points[c]
        doubled = (bx - ax) * (cy - ay) - (cx - ax) * (by - ay)
        if min(az, bz, cz) <= 0 or abs(doubled) < 1e-6:
            continue
        for y in range(max(int(np.ceil(min(ay, by, cy))), 0), min(int(max(ay, by, cy)) + 1, side)):
            for x in range(max(int(np.ceil(min(ax, bx, cx))), 0), min(int(max(ax, bx, cx)) + 1, side)):
                q = ((x - ax) * (cy - ay) - (cx - ax) * (y - ay)) / doubled
                r = ((bx - ax) * (y - ay) - (x - ax) * (by - ay)) / doubled
                p = 1 - q - r
                if min(p, q, r) < -1e-4:
                    continue
                nearness = p * az + q * bz + r * cz
                p, q, r = p * az / nearness, q * bz / nearness, r * cz / nearness
                if len(cut):
                    u = p * attributes[a, 3] + q * attributes[b, 3] + r * attributes[c, 3]
                    v = p * attributes[a, 4] + q * attributes[b, 4] + r * attributes[c, 4]
                    if not cut[int(v * (len(cut) - 1)), int(u * (len(cut) - 1))]:
                        continue
                area += surface.covers[y, x] != owner
                surface.covers[y, x] = owner
                if nearness > surface.nearness[y, x]:
                    surface.nearness[y, x], surface.owners[y, x] = nearness, owner
                    for k in range(attributes.shape[1]):
                        surface.attributes[y, x, k] = (
                            p * attributes[a, k] + q * attributes[b, k] + r * attributes[c, k]
                        )
    return area


class Looks(NamedTuple):
    """The paints and finishes of N pieces."""

    #: (M, 3): every paint's pixels, one after the other.
    texels: Floats
    #: (N, 2): where a piece's paint starts, and its side.
    paints: NDArray[np.int64]
    #: (N, 9): its tint, and the fields of its `Finish`.
    finishes: Floats
    #: (T, T, 3): noise that tiles, for wrinkles and blotches.
    noise: Floats


@njit(cache=True, fastmath=True)
def _texel(looks: Looks, owner: int, u: float, v: float, band: int) -> float:
    """Bilinear. A paint is mirrored beyond its edges."""
    start, side = looks.paints[owner, 0], looks.paints[owner, 1]
    x, y = (1 - abs(u % 2 - 1)) * (side - 1.001), (1 - abs(v % 2 - 1)) * (side - 1.001)
    at, across, down = start + int(y) * side + int(x), x - int(x), y - int(y)
    upper = looks.texels[at, band] * (1 - across) + looks.texels[at + 1, band] * across
    lower = looks.texels[at + side, band] * (1 - across) + looks.texels[at + side + 1, band] * across
    return float(upper * (1 - down) + lower * down)


@njit(cache=True, fastmath=True)
def shade(
    picture: Floats, surface: Surface, looks: Looks, sun: Floats, light: Floats, mirror: Floats
) -> None:
    """Paints `surface` over `picture`.

    `light` is (S, S, 2): how much light comes from all round, and from the direction `sun`. `mirror` is
    what a polished ball would show.
    """
    tile, radius = len(looks.noise), (len(mirror) - 1) / 2
    for y in range(len(picture)):
        for x in range(len(picture)):
            owner = surface.owners[y, x]
            if owner < 0:
                continue
            nx, ny, nz, u, v = surface.attributes[y, x]
            gloss, metal, clarity, wrinkles, glow, blotches = looks.finishes[owner, 3:]
            row, column = int(abs(v) * 96 + owner * 37) % tile, int(abs(u) * 96 + owner * 53) % tile
            facing = (1 if nz > 0 else -1) / np.sqrt(nx * nx + ny * ny + nz * nz + 1e-9)
            nx = nx * facing + wrinkles * looks.noise[row, column, 0]
            ny = ny * facing + wrinkles * looks.noise[row, column, 1]
            nz *= facing
            lit = light[y, x, 0] * (0.7 + 0.3 * nz) + light[y, x, 1] * max(
                nx * sun[0] + ny * sun[1] + nz * sun[2], 0
            )
            shine = mirror[int((min(max(ny, -1), 1) + 1) * radius), int((min(max(nx, -1), 1) + 1) * radius)]
            lit += metal * (light[y, x, 0] * (0.2 + 2 * shine) - lit)
            lit += glow * (1 - lit)
            through = clarity * min(1.3 * nz, 1)
            for band in range(3):
                blotch = 1 + blotches * (1 + 0.3 * band) * looks.noise[row, column, 2]
                own = _texel(looks, owner, u, v, band) * looks.finishes[owner, band] * blotch * lit
                picture[y, x, band] = own + through * (picture[y, x, band] - own) + gloss * shine**3
