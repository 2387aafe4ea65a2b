"""Kinds of object, and the copies of them that a scene holds."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from objnet_rs.base.arrays import Doubles, Floats, Pixels

from . import meshes, paints
from .dice import Dice
from .meshes import Mesh, rotation


class Finish(NamedTuple):
    """How a surface takes the light. Each is from 0 to 1."""

    gloss: float = 0
    metal: float = 0
    clarity: float = 0
    wrinkles: float = 0
    #: How much of its own colour it shows whatever the light, as on a screen.
    glow: float = 0
    #: How much its colour varies over it, differently on each copy.
    blotches: float = 0


@dataclass(frozen=True, eq=False)
class Kind:
    """What all copies of an object share."""

    mesh: Mesh
    paint: Floats
    finish: Finish = field(default_factory=Finish)
    size: float = 1
    """Its longest side, in the scene's units."""
    silhouette: Pixels | None = None
    """Where its paint is not cut away."""
    is_tall: bool = False
    lies: bool = False
    variation: float = 0
    """The deviation of its copies' log proportions."""
    is_object: bool = True
    """Tables, rails, holes and empty pockets are not."""

    def resting(self, dice: Dice, turn: float, wobble: float = 0) -> Doubles:
        """The (3, 3) pose of a copy on a table."""
        pose = rotation(2, dice.angle()) if self.is_tall else np.eye(3)
        if self.lies:
            pose = rotation(1, np.pi / 2) @ pose
        if wobble:
            pose = rotation(0, dice.normal(0, wobble)) @ rotation(1, dice.normal(0, wobble)) @ pose
        return rotation(2, turn) @ pose

    def extent(self, pose: Doubles) -> Doubles:
        """The (3,) sides of a copy's box."""
        return np.asarray(np.ptp(pose @ self.mesh.points.T, axis=1) * self.size)


class Piece(NamedTuple):
    """One copy of a kind, in its place."""

    kind: Kind
    #: (3, 3) and (3,): from the mesh to the scene.
    linear: Doubles
    centre: Doubles


def placed(dice: Dice, kind: Kind, pose: Doubles, place: ArrayLike, lift: float = 0) -> Piece:
    """A copy over the (2,) `place`, with its lowest point at the height `lift`."""
    linear = pose * kind.size * np.exp(kind.variation * dice.standard_normal(3))
    lowest = (kind.mesh.points @ linear[2]).min()
    return Piece(kind, linear, np.append(place, lift - lowest))


def fixture(paint: Floats, mesh: Mesh = meshes.CUBE, finish: Finish | None = None) -> Kind:
    """A kind that is no object."""
    return Kind(mesh, paint, finish or Finish(), is_object=False)


def block(kind: Kind, sides: ArrayLike, centre: ArrayLike, turn: float = 0) -> Piece:
    """A copy stretched to the given (3,) sides."""
    return Piece(kind, rotation(2, turn) * np.asarray(sides), np.asarray(centre, float))


def _paint(dice: Dice, shape: Callable[[Dice], Mesh], packed: bool) -> Floats:
    if shape in (meshes.bottle, meshes.can) and dice.chance(0.95 if packed else 0.7):
        return paints.labelled(dice) if shape is meshes.bottle or dice.chance(0.3) else paints.printed(dice)
    if shape is meshes.box and dice.chance(0.2):
        return paints.carton(dice)
    is_pack = shape in (meshes.box, meshes.bag)
    is_printed = dice.chance(0.95 if packed else 0.65 if is_pack else 0.1)
    return paints.printed(dice) if is_printed else paints.material(dice)


def solid(dice: Dice, shapes: meshes.Shapes, packed: bool = False) -> Kind:
    """A new kind of one of the `shapes`. `packed` goods nearly all have print."""
    shape = dice.pick(shapes)
    paint = _paint(dice, shape, packed)
    is_metal = not packed and dice.chance(0.65 if shape in (meshes.bolt, meshes.ring) else 0.12)
    if is_metal and dice.chance(0.75):
        alloy = np.array([1, dice.between(0.75, 1), dice.between(0.5, 1)], np.float32) ** dice.count(0, 1)
        paint = 0.25 * paint.mean(axis=2, keepdims=True) + alloy * dice.between(0.25, 0.7)
    is_natural = shape in (meshes.lump, meshes.ball) and dice.chance(0.6)
    is_crumpled = shape is meshes.bag or (is_natural and dice.chance(0.5))
    finish = Finish(
        gloss=dice.between(0, 0.9) * dice.chance(0.7),
        metal=dice.between(0.5, 1) * is_metal,
        clarity=dice.between(0.3, 0.9) * dice.chance(0.02 if packed else 0.07),
        wrinkles=dice.between(0.1, 0.5) if is_crumpled else dice.between(0, 0.15) * dice.chance(0.3),
        blotches=dice.between(0.03, 0.22) if is_natural else dice.between(0, 0.04),
    )
    is_tall = shape in meshes.TALL
    lies = is_tall and dice.chance(0.9 if shape in (meshes.bolt, meshes.capsule) else 0.3)
    variation = dice.between(0.03, 0.13) if is_natural or shape is meshes.bag else dice.between(0, 0.015)
    return Kind(shape(dice).normalised(), paint, finish, is_tall=is_tall, lies=lies, variation=variation)


def loose(dice: Dice) -> Kind:
    """Anything that may lie on a table."""
    if dice.chance(0.84):
        return solid(dice, meshes.LOOSE)
    silhouette = paints.silhouette(dice)
    return replace(
        solid(dice, {meshes.disc: 1}), mesh=meshes.cut_out(dice, silhouette), silhouette=silhouette
    )


def packed(dice: Dice) -> Kind:
    """Goods for a shelf."""
    return solid(dice, meshes.PACKED, packed=True)


def flat(dice: Dice) -> Kind:
    """A sprite, a symbol or a sticker."""
    finish = Finish(gloss=dice.between(0, 0.6) * dice.chance(0.4), glow=dice.between(0.6, 1))
    if dice.chance(0.5):
        return replace(
            solid(dice, {meshes.box: 2, meshes.bag: 2, meshes.disc: 1, meshes.lump: 1}), finish=finish
        )
    silhouette = paints.silhouette(dice)
    paint = paints.printed(dice) if dice.chance(0.2) else paints.material(dice)
    return Kind(meshes.cut_out(dice, silhouette), paint, finish, silhouette=silhouette)


def _relative(dice: Dice, kind: Kind, new: Kind) -> Kind:
    """A kind that is easily taken for `kind`: it differs in flavour, in paint or in shape alone."""
    difference = dice.pick({"flavour": 3, "paint": 3, "shape": 2})
    if difference == "shape":
        return replace(new, paint=kind.paint, finish=kind.finish, size=kind.size * dice.between(0.8, 1.2))
    if difference == "paint" and np.abs(new.paint - kind.paint).mean() > 0.1:
        return replace(kind, paint=new.paint)
    return replace(kind, paint=paints.flavoured(dice, kind.paint))


def assortment(dice: Dice, make: Callable[[Dice], Kind], count: int) -> list[Kind]:
    """`count` kinds of about unit size, many of them related."""
    kinds = [make(dice)]
    while len(kinds) < count:
        new = replace(make(dice), size=dice.scale(0.6, 1.4))
        kinds.append(_relative(dice, kinds[dice.count(0, len(kinds) - 1)], new) if dice.chance(0.55) else new)
    return kinds
