"""The shapes of objects, as triangle meshes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from objnet_rs.base.arrays import Doubles, Floats, Pixels, unit_vectors
from objnet_rs.base.opencv import cv2

from .dice import Dice

#: Angles round a swept shape, and down the profile of a rounded one.
AROUND = np.linspace(0, 2 * np.pi, 25)
DOWN = np.linspace(0, np.pi, 11)


@dataclass(frozen=True)
class Mesh:
    """V vertices and T triangles. A thing lies or stands on the plane of x and y."""

    points: Floats
    """(V, 3)."""
    normals: Floats
    """(V, 3)."""
    places: Floats
    """(V, 2): where each vertex lies on the paint, from 0 to 1."""
    triangles: NDArray[np.int32]
    """(T, 3)."""

    def transformed(self, linear: ArrayLike, shift: ArrayLike = 0) -> Mesh:
        matrix = np.asarray(linear, np.float32)
        points = self.points @ matrix.T + np.asarray(shift, np.float32)
        return replace(self, points=points, normals=unit_vectors(self.normals @ np.linalg.inv(matrix)))

    def normalised(self) -> Mesh:
        """Centred, with a longest side of 1."""
        low, high = self.points.min(axis=0), self.points.max(axis=0)
        return replace(self, points=(self.points - (low + high) / 2) / (high - low).max())


def rotation(axis: int, angle: float) -> Doubles:
    return np.asarray(cv2.Rodrigues(np.eye(3)[axis] * angle)[0])


def sheet(points: Doubles, places: Doubles) -> Mesh:
    """The mesh of a (rows, columns, 3) grid of points."""
    rows, columns = points.shape[:2]
    normals = np.cross(np.gradient(points, axis=1), np.gradient(points, axis=0)) * 1e4 + (0, 0, 1e-4)
    first = (np.arange(rows - 1)[:, None] * columns + np.arange(columns - 1)).reshape(-1, 1, 1)
    triangles = first + np.array([[0, 1, columns], [1, columns + 1, columns]])
    return Mesh(
        points.reshape(-1, 3).astype(np.float32),
        unit_vectors(normals.reshape(-1, 3).astype(np.float32)),
        places.reshape(-1, 2).astype(np.float32),
        triangles.reshape(-1, 3).astype(np.int32),
    )


def joined(parts: Sequence[Mesh]) -> Mesh:
    starts = np.cumsum([0] + [len(part.points) for part in parts[:-1]], dtype=np.int32)
    return Mesh(
        np.concatenate([part.points for part in parts]),
        np.concatenate([part.normals for part in parts]),
        np.concatenate([part.places for part in parts]),
        np.concatenate([part.triangles + start for part, start in zip(parts, starts, strict=True)]),
    )


def swept(radii: ArrayLike, heights: ArrayLike, section: ArrayLike = 1, wrapped: bool = False) -> Mesh:
    """A profile swept round the z axis. Paint is `wrapped` round it, or else falls on it from above."""
    reach = np.asarray(radii, float)[:, None] * np.asarray(section)
    x, y, z = np.broadcast_arrays(
        reach * np.cos(AROUND), reach * np.sin(AROUND), np.asarray(heights)[:, None]
    )
    if wrapped:
        places = np.broadcast_arrays(AROUND / np.pi, (z.max() - z) / np.ptp(z))
    else:
        places = (x / np.ptp(x) + 0.5, y / np.ptp(y) + 0.5)
    return sheet(np.stack([x, y, z], axis=-1), np.stack(places, axis=-1))


def relief(heights: Doubles | Floats) -> Mesh:
    """A unit square, raised by a grid of heights."""
    y, x = np.meshgrid(*(np.linspace(0, 1, count) for count in heights.shape), indexing="ij")
    return sheet(np.stack([x - 0.5, y - 0.5, heights], axis=-1), np.stack([x, y], axis=-1))


def _rounded(squareness: float) -> tuple[Doubles, Doubles]:
    """The profile of a ball at 1, and of a drum near 0."""
    return np.abs(np.sin(DOWN)) ** squareness, -np.sign(np.cos(DOWN)) * np.abs(np.cos(DOWN)) ** squareness


def _squircle(power: float) -> Doubles:
    return np.asarray((np.abs(np.cos(AROUND)) ** power + np.abs(np.sin(AROUND)) ** power) ** (-1 / power))


def _stretched(mesh: Mesh, *factors: float) -> Mesh:
    return mesh.transformed(np.diag(factors))


def _cube() -> Mesh:
    top = relief(np.full((2, 2), 0.5))
    sides = [rotation(2, turn * np.pi / 2) @ rotation(0, np.pi / 2) for turn in range(4)]
    return joined([top.transformed(pose) for pose in (np.eye(3), rotation(0, np.pi), *sides)])


CUBE = _cube()
SQUARE = relief(np.zeros((2, 2)))


def ball(dice: Dice) -> Mesh:
    if dice.chance(0.4):
        return swept(*_rounded(1))
    return _stretched(swept(*_rounded(1)), dice.between(1, 2.2), 1, dice.between(0.5, 1))


def disc(dice: Dice) -> Mesh:
    """A tablet, a coin or a cap."""
    radii, heights = _rounded(dice.between(0.12, 0.7))
    if dice.chance(0.4):
        heights[-3:] *= dice.between(-0.7, 0.7)
    length = dice.between(1.2, 2.6) if dice.chance(0.25) else 1
    section = _squircle(dice.between(2, 4) if length > 1 else 2)
    return _stretched(swept(radii, heights, section), length, 1, dice.scale(0.06, 0.7))


def can(dice: Dice) -> Mesh:
    radii = [0, 0.9, 1, 1, 1, 0.9, 0.92, 0.84, 0.8, 0]
    heights = np.array([0, 0, 0.05, 0.5, 0.93, 0.98, 1, 1, 0.96, 0.96])
    return swept(radii, heights * dice.between(1.2, 4.5), wrapped=True)


def bottle(dice: Dice) -> Mesh:
    neck, shoulder = dice.between(0.25, 0.8), dice.between(0.5, 0.72)
    radii = [0, 0.9, 1, 1, dice.between(0.82, 1), 1, (1 + neck) / 2, neck, neck, neck * 1.15, neck * 1.15, 0]
    heights = np.array([0, 0, 0.04, 0.2, 0.35, shoulder, shoulder + 0.1, shoulder + 0.18, 0.91, 0.92, 1, 1])
    mesh = swept(radii, heights * dice.between(3, 8), wrapped=True)
    return _stretched(mesh, 1, dice.between(0.5, 0.8), 1) if dice.chance(0.2) else mesh


def box(dice: Dice) -> Mesh:
    sides = (dice.scale(0.4, 2.2), 1, dice.scale(0.08, 1))
    if dice.chance(0.6):
        return _stretched(CUBE, *sides)
    return _stretched(swept(*_rounded(dice.between(0.06, 0.25)), _squircle(dice.between(6, 30))), *sides)


def bag(dice: Dice) -> Mesh:
    """A pillow pack, pinched at the waist and crimped at the ends."""
    along = np.linspace(-1, 1, 12)
    bulge = np.outer((1 - (1.15 * along) ** 4).clip(0), np.sqrt(1 - along**2))
    mesh = relief(bulge * (dice.between(0.08, 0.3) + dice.between(0, 0.04) * dice.noise(12, 5)))
    mesh.points[:, 0] *= 1 - dice.between(0, 0.2) * np.cos(np.pi * mesh.points[:, 1])
    mesh.points[:, :2] += dice.normal(0, dice.between(0, 0.012), (144, 2))
    return _stretched(mesh, dice.scale(0.3, 1.4), 1, 1)


def bolt(dice: Dice) -> Mesh:
    shank, length, turns = dice.between(0.3, 0.6), dice.between(2, 10), 14
    thread = shank * (1 + dice.between(0, 0.2) * (-1) ** np.arange(turns))
    heights = [
        0,
        *np.linspace(0, length, turns),
        length + dice.between(0, 0.6),
        length + 0.8,
        length + 1,
        length + 1,
    ]
    return swept([0, *thread, 1, 1, dice.between(0.4, 0.9), 0], heights, wrapped=True)


def ring(dice: Dice) -> Mesh:
    """A washer, a nut, a pipe, or with a floor a pot."""
    bore, floor = dice.between(0.35, 0.9), dice.chance(0.3)
    radii = [bore, 0.95, 1, 1, 0.95, bore * 1.05, bore, bore, 0 if floor else bore]
    heights = np.array([0, 0, 0.1, 0.9, 1, 1, 0.9, 0.1, 0.05]) * dice.scale(0.1, 2.2)
    return swept(radii, heights, 0.87 / np.cos(AROUND % (np.pi / 3) - np.pi / 6) if dice.chance(0.3) else 1)


def turned(dice: Dice) -> Mesh:
    """A chessman, a skittle, a vase: anything from a lathe."""
    knots = dice.uniform(0.22, 1, (dice.count(4, 9), 1))
    knots[0] = dice.between(0.7, 1.2)
    radii = cv2.resize(knots, (1, 16), interpolation=cv2.INTER_CUBIC)[:, 0].clip(0.15)
    heights = np.array([0, *np.linspace(0, 0.96, 16), 1]) * dice.between(2.5, 6)
    return swept([0, *radii, 0], heights, wrapped=True)


def capsule(dice: Dice) -> Mesh:
    """Or a rod, which may be bent."""
    radii, heights = _rounded(dice.between(0.4, 1))
    half = dice.between(0.7, 2.6) if dice.chance(0.7) else dice.between(3, 12)
    heights = np.concatenate([heights[:5] - half, np.linspace(-half, half, 5), heights[6:] + half])
    mesh = swept(np.concatenate([radii[:5], np.ones(5), radii[6:]]), heights, wrapped=True)
    mesh.points[:, 1] += dice.chance(0.3) * dice.between(0, 0.6) * mesh.points[:, 2] ** 2 / half
    return mesh


def lump(dice: Dice) -> Mesh:
    """A seed, a fruit or a sweet."""
    waves = [dice.between(0, 0.5 / lobes) * np.cos(lobes * AROUND + dice.angle()) for lobes in range(1, 6)]
    mesh = swept(*_rounded(dice.between(0.4, 1)), 1 + np.sum(waves, axis=0))
    return _stretched(mesh, dice.scale(1, 2.4), 1, dice.between(0.3, 1))


def compound(dice: Dice) -> Mesh:
    """A body with smaller parts on it, each in the colour of one spot of the paint."""
    parts = [dice.pick({box: 3, disc: 1, capsule: 1, ball: 1})(dice).normalised()]
    reach = parts[0].points.max(axis=0)
    for _ in range(dice.count(1, 3)):
        part = dice.pick({box: 2, disc: 1, capsule: 1, ring: 1})(dice).normalised()
        part = replace(part, places=0.1 * part.places + dice.uniform(0, 0.9, 2).astype(np.float32))
        pose = rotation(dice.count(0, 2), np.pi / 2) * dice.between(0.25, 0.7)
        shift = reach * (dice.between(-1, 1), dice.between(-1, 1), dice.between(0.2, 1))
        parts += [part.transformed(pose, shift * (side, 1, 1)) for side in (1, -1)[: dice.count(1, 2)]]
    return joined(parts)


def cut_out(dice: Dice, silhouette: Pixels) -> Mesh:
    """A plate that swells inside `silhouette`, which also cuts its paint."""
    depth = cv2.resize(
        cv2.distanceTransform(silhouette, cv2.DIST_L2, 3), (16, 16), interpolation=cv2.INTER_AREA
    )
    return relief(dice.between(0, 0.12) * np.sqrt(depth / (depth.max() + 1e-6)) + 0.02)


Shapes = dict[Callable[[Dice], Mesh], float]
LOOSE: Shapes = {
    **{ball: 12, disc: 16, can: 4, bottle: 6, box: 11, bag: 6, bolt: 6},
    **{ring: 8, turned: 6, capsule: 8, lump: 13, compound: 8},
}
PACKED: Shapes = {can: 5, bottle: 8, box: 7, bag: 3, turned: 0.5}
#: Shapes that are long in z, so that they may stand or lie.
TALL = (can, bottle, bolt, turned, capsule)
