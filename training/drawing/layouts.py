"""Where the pieces of a scene go.

The ground is the plane z = 0, and an object is about one unit long. A shelf is drawn lying on its back.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from objnet_rs.base.arrays import Doubles, Floats
from objnet_rs.base.opencv import cv2

from . import grounds, kinds, meshes, paints
from .dice import Dice
from .kinds import Finish, Kind, Piece, block, fixture, placed
from .meshes import rotation

#: The most objects in a scene, which bounds the time to draw it.
MAX_OBJECTS = 320
#: The side of the map of taken places, in cells.
MAP_SIDE = 256


@dataclass
class Layout:
    pieces: list[Piece]
    ground: Floats
    span: float
    """The width of the view, in the scene's units."""
    tilt: float
    """The camera's angle from straight down, in radians."""
    turn: float = 0
    """Its angle about the z axis."""


def _table_tilt(dice: Dice) -> float:
    return dice.between(0.3, 1.25) if dice.chance(0.35) else dice.between(0, 0.25)


def _nearly_upright(dice: Dice) -> float:
    return dice.angle() if dice.chance(0.3) else dice.normal(0, 0.06)


def _kind_count(dice: Dice) -> int:
    return dice.pick({1: 25, 2: 25, 3: 20, 4: 15, 7: 15})


def _furniture(dice: Dice, span: float) -> list[Piece]:
    """Beams, pipes and boxes that are far too long to be the scene's objects, round the edge of the view."""
    pieces = []
    for _ in range(dice.count(1, 7) * dice.chance(0.4)):
        mesh = (
            meshes.CUBE
            if dice.chance(0.6)
            else meshes.can(dice).normalised().transformed(rotation(1, np.pi / 2))
        )
        kind = fixture(paints.material(dice), mesh, Finish(dice.random(), dice.random() * dice.chance(0.4)))
        bearing, thickness = dice.angle(), span * dice.scale(0.01, 0.2)
        centre = span * dice.between(0.42, 0.65) * np.array([np.cos(bearing), np.sin(bearing), 0])
        sides = (span * dice.between(0.8, 2), thickness, thickness * dice.scale(0.3, 2))
        pieces.append(block(kind, sides, centre, bearing + np.pi / 2 + dice.normal(0, 0.3)))
    return pieces


def _tray(dice: Dice, sides: Doubles, paint: Floats, finish: Finish, wall: float) -> list[Piece]:
    """A plate of the given (2,) sides, just above the ground, with walls of the height `wall`."""
    width, depth = sides
    pieces = [block(fixture(paint, finish=finish), (width, depth, 0.04), (0, 0, -0.01))]
    if wall:
        rim, thickness = (
            fixture(np.asarray(cv2.blur(paint, (31, 31))), finish=finish),
            dice.between(0.05, 0.4),
        )
        for side in (-0.5, 0.5):
            pieces.append(block(rim, (width + thickness, thickness, wall), (0, side * depth, wall / 2)))
            pieces.append(block(rim, (thickness, depth, wall), (side * width, 0, wall / 2)))
    return pieces


def _strew(
    dice: Dice, stock: list[Kind], span: float, count: int, style: str, square: bool = False
) -> Iterator[Piece]:
    """Up to `count` copies that lie "apart", "touching" or in a "heap". `square` ones keep square."""
    taken, cells = np.zeros((MAP_SIDE, MAP_SIDE), np.uint8), MAP_SIDE / (1.5 * span)
    reach, shares = span * dice.between(0.25, 0.6), dice.dirichlet(np.full(len(stock), 2))
    wobble = 0.45 if style == "heap" else dice.between(0, 0.6) * dice.chance(0.2) * (not square)
    centres = [np.zeros(2)]
    for number in dice.choice(len(stock), min(count, MAX_OBJECTS), p=shares):
        kind = stock[number]
        pose = kind.resting(dice, np.pi / 2 * dice.count(0, 3) if square else dice.angle(), wobble)
        hull = cv2.convexHull((kind.mesh.points @ pose[:2].T * kind.size).astype(np.float32))[:, 0]
        tries = dice.uniform(-reach, reach, (24, 2))
        if style == "touching" and dice.chance(0.9):
            bearing = dice.angle()
            steps = np.outer(np.linspace(0.15, 1.5, 24), (np.cos(bearing), np.sin(bearing)))
            tries = centres[dice.count(0, len(centres) - 1)] + steps
        probes = np.concatenate([0.9 * hull, 0.45 * (hull + np.roll(hull, 1, axis=0)), 0.4 * hull])
        x, y = ((tries[:, None] + probes) * cells + MAP_SIDE / 2).astype(int).clip(0, MAP_SIDE - 1).T
        covered = taken[y, x].mean(axis=0)
        free = np.flatnonzero(covered <= (0.55 if style == "heap" else 0))
        if len(free):
            centres.append(tries[free[0]])
            cv2.fillConvexPoly(taken, ((hull + centres[-1]) * cells + MAP_SIDE / 2).astype(np.int32), [1])
            yield placed(dice, kind, pose, centres[-1], 0.01 + covered[free[0]] * dice.between(0.2, 0.8))


def tabletop(dice: Dice) -> Layout:
    """Loose things: apart, touching or heaped, perhaps on a tray or a table in a room."""
    span, style = dice.scale(2.2, 24), dice.pick({"apart": 4, "touching": 4, "heap": 2})
    density = {"apart": dice.scale(0.03, 0.7), "touching": dice.scale(0.1, 1.3), "heap": dice.between(0.8, 3)}
    stock = kinds.assortment(dice, kinds.loose, _kind_count(dice))
    pieces = list(_strew(dice, stock, span, int(density[style] * span**2) + 2, style))
    ground = grounds.busy(dice) if dice.chance(0.12) else grounds.table(dice)
    if dice.chance(0.08):
        # Things of the ground's own colour show only by their shading.
        ground = grounds.plain(dice)
        ground += stock[0].paint.mean(axis=(0, 1)) * dice.between(0.8, 1) - ground.mean(axis=(0, 1))
    elif dice.chance(0.3):
        sides = 2 * np.abs([piece.centre[:2] for piece in pieces]).max(axis=0) + dice.uniform(1, 2.5, 2)
        pieces += _tray(dice, sides, ground, Finish(dice.random() ** 2), dice.random() * dice.chance(0.5))
        ground = grounds.busy(dice) if dice.chance(0.6) else grounds.table(dice)
    return Layout(pieces + _furniture(dice, span), ground, span, _table_tilt(dice), _nearly_upright(dice))


def _lattice(dice: Dice, step: Doubles, span: float, staggered: bool = False) -> Doubles:
    """The (N, 2) places of a grid about the origin, which is a patch in the view or fills it."""
    room = (span * (1.25 if dice.chance(0.3) else dice.uniform(0.45, 0.95, 2)) / step).astype(int)
    columns, rows = room.clip((2, 1), 17)
    y, x = np.indices((rows, columns), float)
    if staggered:
        x, y = x + y % 2 / 2, y * 0.88
    places = np.column_stack([x.ravel(), y.ravel()]) * step
    return np.asarray(places - (places.max(axis=0) + places.min(axis=0)) / 2)


def _dividers(dice: Dice, places: Doubles, step: Doubles, height: float) -> Iterator[Piece]:
    wall, thickness = fixture(paints.material(dice)), step.min() * dice.between(0.03, 0.12)
    width, depth = np.ptp(places, axis=0) + step
    for x in np.unique(places[:, 0])[1:]:
        yield block(wall, (thickness, depth, height), (x - step[0] / 2, 0, height / 2))
    for y in np.unique(places[:, 1])[1:]:
        yield block(wall, (width, thickness, height), (0, y - step[1] / 2, height / 2))


def rack(dice: Dice) -> Layout:
    """Things on a grid: packed tight, bundled, in a crate, or in the holes of a rack."""
    span, stock = dice.scale(3, 22), kinds.assortment(dice, kinds.loose, dice.pick({1: 6, 2: 2, 4: 2}))
    extent = stock[0].extent(stock[0].resting(dice, 0))
    stock = [replace(kind, size=kind.size / extent[:2].max()) for kind in stock]
    extent /= extent[:2].max()
    spins, staggered = dice.chance(0.4), dice.chance(0.3)
    step = np.ones(2) if spins or len(stock) > 1 else extent[:2].clip(0.25)
    step = step * (dice.between(0.98, 1.08) if dice.chance(0.5) else dice.uniform(1.1, 2, 2))
    places, fullness = (
        _lattice(dice, step, span, staggered),
        1 if dice.chance(0.4) else dice.between(0.5, 0.97),
    )
    jitter, pieces = dice.scale(0.005, 0.06) * step, []
    for place in places[dice.random(len(places)) < fullness]:
        kind = stock[dice.count(0, len(stock) - 1)]
        pose = kind.resting(dice, dice.angle() if spins else dice.normal(0, 0.03))
        pieces.append(placed(dice, kind, pose, place + jitter * dice.standard_normal(2), 0.02))
    if dice.chance(0.6):
        wall = extent[2] * dice.between(0.3, 1) * dice.chance(0.6)
        pieces += _tray(
            dice, np.ptp(places, axis=0) + 1.4 * step, grounds.table(dice), Finish(dice.random()), wall
        )
        if wall and not staggered and dice.chance(0.5):
            pieces += _dividers(dice, places, step, wall)
        if dice.chance(0.35):
            socket = fixture(paints.material(dice) * dice.random(), meshes.ring(dice).normalised())
            sides = (*step * dice.between(0.5, 0.95), 0.05)
            pieces += [block(socket, sides, (*place, 0.02)) for place in places]
    ground = grounds.busy(dice) if dice.chance(0.25) else grounds.table(dice)
    tilt = _table_tilt(dice) * (0.3 if extent[2] > 1.5 and dice.chance(0.6) else 1)
    return Layout(pieces + _furniture(dice, span), ground, span, tilt, _nearly_upright(dice))


def blister(dice: Dice) -> Layout:
    """Pills under clear domes, or domes of foil. An emptied pocket is crushed, and is no object."""
    span = dice.scale(4, 16)
    pill = replace(kinds.solid(dice, {meshes.disc: 3, meshes.capsule: 2, meshes.ball: 1}), variation=0)
    pill = replace(pill, lies=pill.is_tall, finish=pill.finish._replace(clarity=0))
    pose = pill.resting(dice, 0)
    extent = pill.extent(pose)
    silver = paints.blank(8, np.full(3, dice.between(0.5, 0.9), np.float32))
    sheet = paints.as_paint(silver) if dice.chance(0.7) else grounds.table(dice)
    foil = Finish(dice.random(), dice.between(0.2, 0.9), wrinkles=dice.between(0, 0.12))
    dome = fixture(
        paints.as_paint(silver), pill.mesh, Finish(dice.between(0.3, 1), clarity=dice.between(0.8, 0.97))
    )
    crushed = fixture(
        sheet, pill.mesh, foil._replace(wrinkles=dice.between(0.5, 1), blotches=dice.between(0.1, 0.4))
    )
    emptied = [crushed, *(replace(crushed, paint=paints.torn(dice, sheet)) for _ in range(dice.count(0, 3)))]
    is_opaque, swell = dice.chance(0.3), dice.between(1.05, 1.35)
    if is_opaque:
        pill = replace(pill, paint=sheet, finish=foil)
    step = extent[:2] + extent[:2].min() * dice.uniform(0.25, 0.9, 2)
    places, fullness = _lattice(dice, step, 0.85 * span, dice.chance(0.2)), dice.between(0.5, 1.3)
    pieces = _tray(dice, np.ptp(places, axis=0) + dice.between(1.1, 1.7) * step, sheet, foil, 0)
    for place in places:
        is_full = dice.chance(fullness)
        if is_full:
            pieces.append(placed(dice, pill, pose, place, -extent[2] * (0.45 if is_opaque else 0.1)))
        else:
            flattened = np.diag([1, 1, dice.between(0.1, 0.5)]) @ pose
            pieces.append(Piece(emptied[dice.count(0, len(emptied) - 1)], flattened, np.append(place, 0.01)))
        if not is_opaque:
            centre = np.append(place + dice.normal(0, 0.02, 2), 0.3 * extent[2] * is_full)
            pieces.append(Piece(dome, swell * np.diag([1, 1, 1 if is_full else 0.4]) @ pose, centre))
    return Layout(pieces, grounds.table(dice), span, 0.6 * _table_tilt(dice), _nearly_upright(dice))


def chessboard(dice: Dice) -> Layout:
    """Pieces of several shapes, in two colours, on a chequer."""
    squares, step = dice.count(6, 10), dice.between(0.55, 1)
    shapes = [kinds.solid(dice, {meshes.turned: 8, meshes.disc: 1, meshes.compound: 1}) for _ in range(4)]
    shapes = [
        replace(kind, lies=False, size=dice.between(0.7, 1.3) if kind.is_tall else 0.8 * step)
        for kind in shapes
    ]
    finish, colours = Finish(dice.random()), (0.3 * dice.colour(), 0.5 + 0.5 * dice.colour())
    sides = [paints.as_paint(paints.blank(8, colour)) for colour in colours]
    stock = [replace(kind, paint=paint, finish=finish) for kind in shapes for paint in sides]
    pieces = _tray(dice, np.full(2, squares * step), grounds.chequer(dice, squares), Finish(), 0)
    for square in dice.permutation(squares**2)[: dice.count(4, squares**2 // 2)]:
        kind = stock[dice.count(0, len(stock) - 1)]
        place = (np.array(divmod(square, squares)) + dice.normal(0.5, 0.07, 2) - squares / 2) * step
        pieces.append(placed(dice, kind, kind.resting(dice, dice.angle()), place, 0.01))
    span = squares * step * dice.between(0.7, 1.5)
    return Layout(pieces, grounds.table(dice), span, dice.between(0.3, 1.15), _nearly_upright(dice))


def _facing(dice: Dice, kind: Kind, spin: float) -> Doubles:
    """The pose of a copy on a shelf."""
    if kind.is_tall:
        return rotation(0, np.pi / 2) @ rotation(2, dice.normal(0, spin))
    return rotation(1, dice.normal(0, 0.15 * spin)) @ rotation(2, dice.normal(0, 0.02 * spin))


def _shelf_row(dice: Dice, stock: list[Kind], span: float, floor: float, height: float) -> Iterator[Piece]:
    """Runs of facings that stand on `floor`, with short ones stacked to `height`."""
    x, spin, spacing = -0.75 * span, dice.between(0, 1.3) ** 2, 1 + dice.scale(0.003, 0.2)
    while x < 0.75 * span:
        kind = stock[dice.count(0, len(stock) - 1)]
        width, tall, deep = kind.extent(_facing(dice, kind, 0))
        layers = max(int(height / tall), 1) if dice.chance(0.7) else 1
        for _ in range(dice.count(1, 6)):
            rows = [row for row in range(2 if span < 9 else 1) if dice.chance(0.93)]
            for row in rows:
                for layer in range(layers - (layers > 2 and dice.chance(0.3))):
                    place = (x + width * dice.normal(0.5, 0.01 + 0.1 * row), floor - tall * (layer + 0.5))
                    depth = 2 - deep * (0.5 + 1.05 * row) - dice.scale(0.005, 0.12)
                    yield Piece(kind, _facing(dice, kind, spin) * kind.size, np.append(place, depth))
            x += width * spacing


def shelves(dice: Dice) -> Layout:
    """Goods in rows behind rails with price tags, or cartons in stacks."""
    span = dice.scale(1.5, 12)
    pieces: list[Piece] = []
    if dice.chance(0.2):
        first = Kind(meshes.box(dice).normalised(), paints.carton(dice), Finish(blotches=0.04))
        stock = [first] * 4 + kinds.assortment(dice, lambda dice: kinds.solid(dice, {meshes.box: 1}, True), 2)
        height = span * dice.between(0.5, 1.1)
    else:
        stock = kinds.assortment(dice, kinds.packed, dice.count(2, 4 + int(span)))
        height = max(kind.extent(_facing(dice, kind, 0))[1] for kind in stock)
    rail, thickness = fixture(grounds.plain(dice)), dice.between(0.06, 0.25)
    floor = -0.7 * span + dice.between(0, height)
    while floor - height < 0.7 * span and len(pieces) < MAX_OBJECTS:
        pieces += _shelf_row(dice, stock, span, floor, height)
        pieces.append(block(rail, (2 * span, 0.04, 2), (0, floor + 0.02, 1)))
        top = floor - dice.between(0, 0.12)
        pieces.append(block(rail, (2 * span, thickness, 0.04), (0, top + thickness / 2, 2.05)))
        tag = fixture(paints.carton(dice) * 0.5 + 0.5 * dice.colour(), meshes.SQUARE)
        for x in dice.uniform(-0.7, 0.7, dice.count(0, int(span))) * span:
            pieces.append(block(tag, (2 * thickness, 0.9 * thickness, 1), (x, top + thickness / 2, 2.09)))
        floor += height * dice.between(1.05, 1.4) + thickness
    # The camera looks at the plane z = 0, which must be the goods' front.
    yaw = rotation(1, dice.normal(0, 0.25) * dice.chance(0.5))
    back = block(fixture(grounds.table(dice) * dice.between(0.2, 1)), (3 * span, 3 * span, 0.01), (0, 0, 0))
    pieces = [
        Piece(kind, yaw @ linear, yaw @ (centre - (0, 0, 2))) for kind, linear, centre in [*pieces, back]
    ]
    return Layout(pieces, np.zeros((0, 0, 3), np.float32), span, dice.normal(0, 0.2), dice.normal(0, 0.04))


def crate(dice: Dice) -> Layout:
    """Bottles or cans in the cells of a crate, from above, so that the outer ones show their sides."""
    good = replace(kinds.solid(dice, {meshes.bottle: 4, meshes.can: 1}, packed=True), lies=False)
    good = replace(good, size=1 / good.extent(np.eye(3))[:2].max())
    span, step = dice.scale(4, 11), np.full(2, dice.between(1.05, 1.3))
    places, fullness = _lattice(dice, step, 0.8 * span), dice.between(0.5, 1.3)
    pieces = [
        placed(dice, good, good.resting(dice, 0, 0.03), place + dice.normal(0, 0.03, 2), 0.02)
        for place in places[dice.random(len(places)) < fullness]
    ]
    pieces += _dividers(dice, places, step, good.size * dice.between(0.1, 0.6))
    wall = good.size * dice.between(0.4, 1)
    pieces += _tray(
        dice, np.ptp(places, axis=0) + 1.2 * step, grounds.table(dice), Finish(dice.random()), wall
    )
    return Layout(pieces, grounds.table(dice), span, dice.between(0, 0.35), _nearly_upright(dice))


def flock(dice: Dice) -> Layout:
    """Hundreds of small, thin creatures, each in a pose of its own, over water or land."""
    span, silhouette = dice.scale(14, 36), paints.silhouette(dice)
    mesh, paint = meshes.cut_out(dice, silhouette), paints.material(dice)
    kind = Kind(
        mesh, paint, Finish(glow=dice.random()), silhouette=silhouette, variation=dice.between(0, 0.2)
    )
    pieces = list(_strew(dice, [kind], span, int(dice.scale(0.08, 0.5) * span**2), "apart"))
    ground = dice.pick(grounds.NATURAL)(dice)
    ground = ground + dice.between(0.3, 0.9) * (ground.mean(axis=(0, 1)) - ground)
    return Layout(pieces, np.asarray(ground, np.float32), span, 0.5 * _table_tilt(dice), dice.angle())


def circuit(dice: Dice) -> Layout:
    """Parts of very different sizes, square to a wired board."""
    span, shapes = dice.scale(5, 16), {meshes.box: 3.0, meshes.compound: 3, meshes.disc: 1, meshes.ring: 1}
    stock = kinds.assortment(dice, lambda dice: kinds.solid(dice, shapes), dice.count(3, 8))
    stock = [replace(kind, size=kind.size * dice.scale(0.45, 1.8)) for kind in stock]
    pieces = list(_strew(dice, stock, span, int(dice.scale(0.15, 1) * span**2), "apart", square=True))
    return Layout(pieces, grounds.wired(dice), span, dice.between(0, 0.15), dice.normal(0, 0.02))


def screen(dice: Dice) -> Layout:
    """Flat artwork: sprites on a grid, symbols on a diagram, or stickers over a busy picture."""
    span, stock = dice.scale(3, 18), kinds.assortment(dice, kinds.flat, dice.count(1, 6))
    style = dice.pick({"sprites": 3, "diagram": 2, "stickers": 5})
    ground = grounds.wired(dice, 0.8 + 0.2 * dice.colour()) if style == "diagram" else grounds.busy(dice)
    if style == "sprites":
        step = np.full(2, dice.between(1.02, 1.4))
        places = _lattice(dice, step, span)
        stock = [replace(kind, size=1) for kind in stock]
        pieces = [
            placed(dice, stock[dice.count(0, len(stock) - 1)], np.eye(3), place, 0.02) for place in places
        ]
        pieces += _tray(dice, np.ptp(places, axis=0) + step, grounds.table(dice), Finish(glow=1), 0)
    else:
        count, spread = (
            int(dice.scale(0.08, 0.8) * span**2) + 2,
            dice.pick({"apart": 3, "heap": style == "stickers"}),
        )
        pieces = list(_strew(dice, stock, span, count, spread, square=style == "diagram"))
    flatten = np.diag([1, 1, 0.2])
    return Layout(
        [Piece(kind, flatten @ pose, flatten @ centre) for kind, pose, centre in pieces], ground, span, 0
    )


def nothing(dice: Dice) -> Layout:
    """A view with no object in it."""
    return Layout(_furniture(dice, 8), grounds.busy(dice), 8, 0.5 * _table_tilt(dice), _nearly_upright(dice))


LAYOUTS: dict[Callable[[Dice], Layout], float] = {
    tabletop: 36,
    rack: 15,
    blister: 7,
    crate: 3,
    flock: 4,
    chessboard: 4,
    shelves: 20,
    circuit: 4,
    screen: 9,
    nothing: 6,
}
