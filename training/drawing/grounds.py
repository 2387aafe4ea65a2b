"""Paints for what is no object: tables, cloth, boards, pages, foliage, fur, gravel and rooms."""

from collections.abc import Callable
from functools import cache
from typing import get_args

import numpy as np

from objnet_rs import scenes
from objnet_rs.base.arrays import Doubles, Floats, Pixels
from objnet_rs.base.opencv import cv2

from .dice import Dice
from .paints import as_paint, blank, ink, printed, spot, write

#: The side of a ground's paint, in pixels.
SIDE = 320


def _tinted(colour: Floats, levels: Floats | Doubles) -> Floats:
    return np.asarray(cv2.merge([band * levels for band in colour]), np.float32)


def plain(dice: Dice) -> Floats:
    return _tinted(dice.colour(), 1 + dice.between(0, 0.05) * dice.noise(SIDE // 8, 3))


def wood(dice: Dice) -> Floats:
    grain = dice.between(0.03, 0.2) * dice.noise(SIDE, dice.between(20, 140), dice.between(1, 6))
    return _tinted(dice.colour(), 1 + grain + dice.between(0, 0.08) * dice.noise(SIDE, SIDE / 2, 14))


def stone(dice: Dice) -> Floats:
    levels = dice.fractal(SIDE, dice.between(0.6, 1.2))
    ridged = np.abs(levels) if dice.chance(0.3) else levels
    return _tinted(dice.colour(), 1 + dice.scale(0.03, 0.35) * ridged)


def cloth(dice: Dice) -> Floats:
    wave = np.sin(np.arange(SIDE, dtype=np.float32) * dice.between(0.7, 2.4))
    weave = dice.between(0.05, 0.35) * np.outer(wave, wave) * (1 + 0.6 * dice.noise(SIDE, 5))
    return _tinted(dice.colour(), 1 + weave + dice.between(0, 0.12) * dice.fractal(SIDE, 0.7))


def chequer(dice: Dice, squares: int | None = None) -> Floats:
    parity = np.arange(SIDE) * (squares or dice.count(6, 30)) // SIDE % 2
    return np.asarray(np.stack([dice.colour(), dice.colour()])[parity[:, None] ^ parity])


def ruled(dice: Dice) -> Floats:
    """Tiles, planks, stripes or a mesh."""
    paint, colour, period = stone(dice), dice.colour(), dice.count(6, 50)
    is_line = np.arange(SIDE) % period < max(period * dice.scale(0.04, 0.5), 1)
    paint[is_line] = colour
    if dice.chance(0.6):
        paint[:, is_line] = colour
    return paint


def lettered(dice: Dice) -> Floats:
    canvas, colour, height = blank(SIDE, dice.colour()), dice.colour(), dice.scale(5, 28)
    for _ in range(dice.count(4, 60)):
        write(dice, canvas, spot(dice, SIDE), height * dice.between(0.7, 1.3), colour)
    return as_paint(canvas)


def wired(dice: Dice, colour: Floats | None = None) -> Floats:
    """A circuit board or a diagram: tracks at right angles, and small lettering."""
    colour = dice.colour() if colour is None else colour
    canvas, text = blank(SIDE, colour), dice.colour()
    track = ink(colour * dice.between(0.1, 1.5))
    for _ in range(dice.count(8, 90)):
        x, y = spot(dice, SIDE)
        dx, dy = dice.integers(-70, 70, 2).tolist()
        cv2.polylines(canvas, [np.array([(x, y), (x + dx, y), (x + dx, y + dy)], np.int32)], False, track)
    for _ in range(dice.count(0, 30)):
        write(dice, canvas, spot(dice, SIDE), dice.between(4, 8), text)
    return as_paint(canvas)


def _shaded_palette(dice: Dice, count: int) -> Floats:
    """Colours that a natural texture mixes: a few hues, in light and shade."""
    hues = np.stack([dice.colour() for _ in range(dice.count(1, 3))])
    return np.asarray(
        hues[dice.integers(0, len(hues), count)] * dice.uniform(0.3, 1.3, (count, 1)), np.float32
    )


def _roughened(dice: Dice, canvas: Pixels) -> Floats:
    """With ragged edges and uneven light, as nature has them."""
    bend = dice.scale(1, 9)
    y, x = np.indices((SIDE, SIDE), np.float32)
    ripple = dice.fractal(SIDE, dice.between(0.7, 1))
    bent = cv2.remap(
        canvas, x + bend * ripple, y + bend * ripple.T, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT
    )
    return np.asarray(as_paint(np.asarray(bent)) * (1 + dice.between(0.05, 0.3) * ripple[::-1, :, None]))


def foliage(dice: Dice) -> Floats:
    """Dead leaves: ragged blots of every size, each over the last."""
    count = dice.count(150, 700)
    palette, smallest, slimness = _shaded_palette(dice, count), dice.between(2, 7), dice.between(0.2, 1)
    canvas = blank(SIDE, palette[0] * 0.5)
    for colour in palette:
        size = min(smallest / (dice.random() + 1e-3) ** 0.6, 90)
        cv2.ellipse(
            canvas, (spot(dice, SIDE), (2 * size, 2 * size * slimness), 180 * dice.random()), ink(colour), -1
        )
    return _roughened(dice, canvas)


def fur(dice: Dice) -> Floats:
    """Fur, grass, twigs or ripples."""
    palette = _shaded_palette(dice, dice.count(60, 700))
    canvas, length, weight = blank(SIDE, palette[0]), dice.scale(8, 120), dice.count(1, 5)
    for colour, turn in zip(palette, dice.normal(0, dice.scale(0.1, 2), len(palette)), strict=True):
        x, y = spot(dice, SIDE)
        cv2.line(
            canvas,
            (x, y),
            (int(x + length * np.sin(turn)), int(y + length * np.cos(turn))),
            ink(colour),
            weight,
        )
    return _roughened(dice, canvas)


def hide(dice: Dice) -> Floats:
    """The spots and stripes of an animal, or patches of snow and cloud."""
    pattern = dice.noise(SIDE, dice.scale(5, 50), dice.scale(5, 50)) + 0.7 * dice.fractal(SIDE, 0.9)
    palette = (255 * np.stack([dice.colour(), dice.colour()])).astype(np.uint8)
    return _roughened(dice, palette[(pattern > dice.between(0, 1)).view(np.uint8)])


def landscape(dice: Dice) -> Floats:
    """Two natural textures that meet along a ragged line."""
    first, second = (resized(dice.pick(NATURAL)(dice)) for _ in range(2))
    return np.asarray(np.where(dice.fractal(SIDE, 0.45)[..., None] > 0, first, second))


def room(dice: Dice) -> Floats:
    """Walls, furniture and cables, out of focus."""
    canvas = blank(SIDE, dice.colour())
    for _ in range(dice.count(8, 50)):
        (x, y), colour = spot(dice, SIDE), ink(dice.colour())
        if dice.chance(0.6):
            sides = (dice.scale(3, 300), dice.scale(60, 300))
            corners = cv2.boxPoints(((x, y), sides, 90 * dice.count(0, 1) + dice.normal(0, 6)))
            cv2.fillPoly(canvas, [corners.astype(np.int32)], colour)
        else:
            cv2.ellipse(
                canvas, (x, y), spot(dice, SIDE // 2), dice.count(0, 180), 0, 120, colour, dice.count(1, 5)
            )
    shading = 1 + dice.between(0.05, 0.25) * dice.fractal(SIDE, 0.55)[..., None]
    return np.asarray(cv2.GaussianBlur(as_paint(canvas), (0, 0), dice.scale(0.5, 3)) * shading)


def poster(dice: Dice) -> Floats:
    return np.asarray(cv2.GaussianBlur(printed(dice, SIDE), (0, 0), dice.scale(1.5, 5)))


@cache
def _stock_texture(kind: scenes.Texture) -> Pixels:
    return scenes.texture(kind, (2 * SIDE, 2 * SIDE))


def stock(dice: Dice) -> Floats:
    """One of the product's own drawn surfaces."""
    if dice.chance(0.3):
        return as_paint(scenes.backdrop(dice.count(0, 2**30), (SIDE, SIDE)))
    x, y = spot(dice, SIDE)
    picture = _stock_texture(dice.pick(dict.fromkeys(get_args(scenes.Texture), 1)))
    return as_paint(picture[y : y + SIDE, x : x + SIDE]) * (0.5 + 0.5 * dice.colour())


def resized(paint: Floats) -> Floats:
    return np.asarray(cv2.resize(paint, (SIDE, SIDE)))


Grounds = dict[Callable[[Dice], Floats], float]
NATURAL: Grounds = {foliage: 4, fur: 2, stone: 2, hide: 1, plain: 1}
TABLES: Grounds = {plain: 7, wood: 3, stone: 4, cloth: 2, chequer: 0.7, ruled: 1.5, lettered: 0.7, stock: 0.5}
BUSY: Grounds = {landscape: 3, foliage: 2, fur: 1, room: 4, poster: 1, stock: 1.5, wired: 0.5, lettered: 0.5}


def table(dice: Dice) -> Floats:
    return dice.pick(TABLES)(dice)


def busy(dice: Dice) -> Floats:
    return dice.pick(BUSY)(dice)
