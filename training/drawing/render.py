"""From a layout to a picture: the view, the light, and the shadows."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from objnet_rs.base.arrays import Doubles, Floats, unit_vectors
from objnet_rs.base.opencv import cv2

from . import grounds, meshes
from .dice import Dice
from .kinds import Finish, Kind, Piece, block, fixture
from .layouts import Layout
from .meshes import rotation
from .raster import Looks, Surface, fill, shade

#: The side of a drawn picture, in pixels.
SIDE = 384
#: Shadows are soft, so they are worked out at this fraction of the size.
SHADOW_STEP = 2
_UNCUT = np.zeros((0, 0), np.uint8)
_GROUND = meshes.relief(np.zeros((17, 17)))


class Rendering(NamedTuple):
    picture: Floats
    #: (SIDE, SIDE): the number of the piece at each pixel, or -1.
    owners: NDArray[np.int32]
    #: Of each piece, the pixels that it would cover if nothing hid it.
    areas: NDArray[np.int64]


@dataclass(frozen=True)
class Camera:
    """Looks at the origin from `distance`. In its frame, x is rightward, y downward and z toward it."""

    pose: Doubles
    distance: float
    #: Pixels to a unit, at the origin.
    zoom: float
    side: int

    def project(self, points: Floats) -> Floats:
        """(N, 3) points of its own frame as columns, rows and nearness."""
        depth = self.distance - points[:, 2:]
        nearness = np.where(depth > 0.1 * self.distance, self.distance / np.maximum(depth, 1e-6), 0)
        return np.hstack([points[:, :2] * (nearness * self.zoom) + self.side / 2, nearness], dtype=np.float32)

    def draw(self, surface: Surface, number: int, piece: Piece) -> int:
        mesh, linear = piece.kind.mesh, (self.pose @ piece.linear).astype(np.float32)
        points = self.project(mesh.points @ linear.T + (self.pose @ piece.centre).astype(np.float32))
        attributes = np.hstack([mesh.normals @ cv2.invert(linear)[1], mesh.places], dtype=np.float32)
        cut = _UNCUT if piece.kind.silhouette is None else piece.kind.silhouette
        return fill(surface, number, points, attributes, mesh.triangles, cut)


def _ground(dice: Dice, layout: Layout) -> Piece:
    """The ground, whose paint repeats mirrored beyond the view."""
    reach = 6.0
    places = (_GROUND.places - 0.5) * reach * dice.between(0.6, 0.9) + 4.5
    finish = Finish(gloss=dice.random() * dice.chance(0.2), wrinkles=dice.between(0, 0.1) * dice.chance(0.3))
    kind = fixture(layout.ground, replace(_GROUND, places=places.astype(np.float32)), finish)
    return block(
        kind, (reach * layout.span, reach * layout.span, 1), (0, 0, -0.02), dice.angle() * dice.chance(0.4)
    )


def _looks(dice: Dice, pieces: list[Piece], zoom: float) -> Looks:
    paints: dict[Kind, tuple[int, int]] = {}
    texels, start = [], 0
    for kind in dict.fromkeys(piece.kind for piece in pieces):
        # Paint that is finer than the picture would alias.
        side = min(len(kind.paint), int(1.3 * zoom * kind.size) + 4) if kind.is_object else len(kind.paint)
        texels.append(cv2.resize(kind.paint, (side, side), interpolation=cv2.INTER_AREA).reshape(-1, 3))
        paints[kind], start = (start, side), start + side * side
    spread = dice.between(0, 0.07)
    tints = np.exp(dice.normal(0, spread, (len(pieces), 1)) + dice.normal(0, spread / 3, (len(pieces), 3)))
    finishes = np.hstack([tints, [piece.kind.finish for piece in pieces]], dtype=np.float32)
    creases = dice.scale(6, 24)
    noise = np.dstack([dice.noise(96, creases), dice.noise(96, creases), dice.noise(96, dice.scale(2, 8))])
    noise = np.pad(noise, ((0, 96), (0, 96), (0, 0)), "symmetric")
    return Looks(
        np.concatenate(texels, dtype=np.float32),
        np.array([paints[piece.kind] for piece in pieces]),
        finishes,
        noise,
    )


def _mirror(dice: Dice) -> Floats:
    """A room with a few lamps and windows, as a polished ball shows it."""
    room = (0.3 + dice.between(0.05, 0.22) * dice.noise(64, dice.count(3, 12))).clip(0, 1)
    for _ in range(dice.count(1, 4)):
        centre, axes = dice.uniform(10, 54, 2).tolist(), (dice.between(3, 14), dice.between(3, 45))
        cv2.ellipse(
            room, (centre, axes, 180 * dice.random() * dice.chance(0.5)), [dice.between(0.7, 1.1)], -1
        )
    return np.asarray(cv2.GaussianBlur(room, (0, 0), dice.between(0.6, 3)))


def _sunlit(pieces: list[Piece], camera: Camera, depth: Floats, sun: Floats) -> Floats:
    """Whether the sun reaches each pixel whose z is `depth`, by a second view from the sun."""
    side = len(depth)
    across = np.cross((0, 1, 0), sun)
    across /= np.linalg.norm(across)
    sun_from_camera = np.array([across, np.cross(sun, across), sun], np.float32)
    view = Camera(sun_from_camera @ camera.pose, 20 * camera.distance, 0.8 * camera.zoom / SHADOW_STEP, side)
    casters = Surface.empty(side)
    for number, piece in enumerate(pieces):
        if piece.kind.mesh.triangles is not _GROUND.triangles and piece.kind.finish.clarity < 0.7:
            view.draw(casters, number, piece)
    y, x = (
        (np.indices(depth.shape, np.float32) * SHADOW_STEP - SIDE / 2)
        * (1 - depth / camera.distance)
        / camera.zoom
    )
    points = np.dstack([x, y, depth]).reshape(-1, 3) @ sun_from_camera.T
    points[:, 2] += 0.03 + 3 / view.zoom
    column, row, nearness = view.project(points).T.reshape(3, side, side)
    return np.asarray(nearness >= cv2.remap(casters.nearness, column, row, cv2.INTER_NEAREST), np.float32)


def _light(dice: Dice, pieces: list[Piece], camera: Camera, surface: Surface, sun: Floats) -> Floats:
    """See `shade`. Hollows get less of the light from all round."""
    depth = camera.distance * (1 - 1 / surface.nearness[::SHADOW_STEP, ::SHADOW_STEP].clip(0.05))
    reach = min(camera.zoom * dice.between(0.04, 0.15), 12) / SHADOW_STEP + 0.5
    hollowness = ((cv2.GaussianBlur(depth, (0, 0), reach) - depth) * 8).clip(0, 1)
    ambient = dice.between(0.3, 0.95)
    sunlit = cv2.GaussianBlur(_sunlit(pieces, camera, depth, sun), (0, 0), dice.scale(0.5, 3))
    light = np.dstack([ambient * (1 - dice.between(0.1, 0.75) * hollowness), (1.12 - ambient) * sunlit])
    return np.asarray(cv2.resize(light.astype(np.float32), (SIDE, SIDE)))


def render(dice: Dice, layout: Layout) -> Rendering:
    """Opaque pieces are drawn first, and clear ones over them."""
    pose = rotation(0, layout.tilt) @ rotation(2, layout.turn)
    clearance = 4 * max((piece.kind.size for piece in layout.pieces), default=1)
    camera = Camera(pose, max(layout.span * dice.scale(1, 4), clearance), SIDE / layout.span, SIDE)
    pieces = [*layout.pieces, _ground(dice, layout)] if layout.ground.size else layout.pieces
    solid, areas = Surface.empty(SIDE), np.zeros(len(pieces), np.int64)
    for number, piece in enumerate(pieces):
        if not piece.kind.finish.clarity:
            areas[number] = camera.draw(solid, number, piece)
    sun = unit_vectors(np.array([*dice.normal(0, 0.55, 2), 1], np.float32))
    lighting = (
        _looks(dice, pieces, camera.zoom),
        sun,
        _light(dice, pieces, camera, solid, sun),
        _mirror(dice),
    )
    beyond = grounds.room(dice) if (solid.owners < 0).any() else np.zeros((2, 2, 3), np.float32)
    picture = np.asarray(cv2.resize(beyond, (SIDE, SIDE)), np.float32)
    shade(picture, solid, *lighting)
    owners = solid.owners
    if any(piece.kind.finish.clarity for piece in pieces):
        clear = Surface.empty(SIDE)._replace(nearness=solid.nearness)
        for number, piece in enumerate(pieces):
            if piece.kind.finish.clarity:
                areas[number] = camera.draw(clear, number, piece)
        shade(picture, clear, *lighting)
        is_object = np.array([piece.kind.is_object for piece in pieces] + [False])
        owners = np.where(is_object[clear.owners], clear.owners, owners)
    return Rendering(picture, owners, areas)
