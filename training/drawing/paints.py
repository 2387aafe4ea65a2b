"""What the surface of an object shows: print, or the marks of its material.

A paint is a square RGB picture, of floats from 0 to 1.
"""

import string

import numpy as np

from objnet_rs import scenes
from objnet_rs.base.arrays import Floats, Pixels
from objnet_rs.base.opencv import cv2

from .dice import Dice

#: The side of an object's paint, in pixels.
SIDE = 128
LETTERS = np.array(list(string.ascii_letters + string.ascii_uppercase + string.digits))


def ink(colour: Floats) -> list[int]:
    """A colour as OpenCV draws it on bytes."""
    return [min(int(255 * band), 255) for band in colour]


def blank(side: int, colour: Floats) -> Pixels:
    return np.asarray(cv2.repeat(np.array([[ink(colour)]], np.uint8), side, side))


def as_paint(canvas: Pixels) -> Floats:
    return canvas * np.float32(1 / 255)


def spot(dice: Dice, side: int) -> tuple[int, int]:
    return dice.count(0, side), dice.count(0, side)


def write(dice: Dice, canvas: Pixels, corner: tuple[int, int], height: float, colour: Floats) -> None:
    """A word whose capitals are `height` pixels tall, sometimes with an outline."""
    word = "".join(dice.choice(LETTERS, dice.count(2, 9)))
    font, scale = dice.count(0, 7), height / 22
    weight = max(int(scale * dice.between(1.5, 5)), 1)
    if height > 12 and dice.chance(0.3):
        cv2.putText(canvas, word, corner, font, scale, ink(dice.colour()), weight + 3, cv2.LINE_AA)
    cv2.putText(canvas, word, corner, font, scale, ink(colour), weight, cv2.LINE_AA)


def add_motif(dice: Dice, canvas: Pixels) -> None:
    """One element of a pack's design."""
    side, colour = len(canvas), dice.colour()
    x, y = spot(dice, side)
    motif = dice.pick({"band": 2, "badge": 2, "shard": 1, "title": 3, "text": 2, "food": 2, "swoosh": 1})
    if motif == "band":
        cv2.rectangle(canvas, (0, y), (side, y + dice.count(2, side // 3)), ink(colour), cv2.FILLED)
    elif motif == "badge":
        axes = (dice.count(3, side // 3), dice.count(3, side // 5))
        cv2.ellipse(canvas, (x, y), axes, 0, 0, 360, ink(colour), dice.pick({-1: 4, 2: 1}), cv2.LINE_AA)
    elif motif == "shard":
        corners = dice.integers(-side // 3, side // 3, (dice.count(3, 6), 2)) + np.array([x, y])
        cv2.fillPoly(canvas, [corners.astype(np.int32)], ink(colour), cv2.LINE_AA)
    elif motif == "title":
        write(dice, canvas, (x // 4, y), side * dice.between(0.08, 0.24), colour)
    elif motif == "text":
        for line in range(dice.count(1, 4)):
            write(dice, canvas, (x // 2, y + line * side // 14), side / 20, colour)
    elif motif == "swoosh":
        axes = (dice.count(side // 2, side), dice.count(side // 4, side))
        cv2.ellipse(canvas, (x, y), axes, dice.count(0, 180), 0, 180, ink(colour), dice.count(2, 14))
    else:
        radius = dice.count(2, side // 12)
        for dx, dy in dice.normal(0, side / 9, (dice.count(3, 30), 2)).astype(int).tolist():
            shade = colour * dice.between(0.6, 1.3)
            cv2.circle(canvas, (x + dx, y + dy), radius, ink(0.6 * shade), cv2.FILLED)
            cv2.circle(canvas, (x + dx - 1, y + dy - 1), radius - 1, ink(shade), cv2.FILLED)


def printed(dice: Dice, side: int = SIDE) -> Floats:
    """The front of a pack."""
    if dice.chance(0.1):
        return as_paint(scenes.design(dice.count(0, 2**30), (side, side))[..., :3])
    canvas = blank(side, dice.colour())
    for _ in range(dice.count(3, 16)):
        add_motif(dice, canvas)
    shading = 1 + dice.between(0, 0.15) * dice.fractal(side, 0.6)
    return np.asarray(as_paint(canvas) * shading[..., None])


def labelled(dice: Dice) -> Floats:
    """A bottle or a can, from its foot at the bottom: a plain body, a label round it, and a cap."""
    paint = as_paint(blank(SIDE, dice.colour()))
    top, bottom = dice.count(SIDE // 4, SIDE // 2), dice.count(2 * SIDE // 3, SIDE)
    paint[top:bottom] = cv2.resize(printed(dice), (SIDE, bottom - top), interpolation=cv2.INTER_AREA)
    paint[: dice.count(6, 18)] = dice.colour()
    return paint


def carton(dice: Dice) -> Floats:
    """Cardboard, with tape, a sticker and some lettering."""
    card = np.array([0.72, 0.56, 0.38], np.float32) * dice.between(0.7, 1.25)
    colour = card if dice.chance(0.6) else dice.colour()
    canvas = blank(SIDE, colour)
    if dice.chance(0.5):
        canvas[56:72] = ink(colour * dice.between(0.7, 1.2))
    for _ in range(dice.count(0, 2)):
        x, y = dice.count(8, 70), dice.count(8, 70)
        sticker = canvas[y : y + dice.count(18, 55), x : x + dice.count(20, 55)]
        sticker[:] = dice.count(200, 255)
        sticker[4 : dice.count(5, 16), 4:-4] = 255 * dice.integers(0, 2, (sticker.shape[1] - 8, 1))
    for _ in range(dice.count(0, 5)):
        write(dice, canvas, spot(dice, SIDE - 20), dice.between(5, 16), dice.colour() * 0.4)
    return as_paint(canvas)


def material(dice: Dice) -> Floats:
    """A surface with no print: plain, in two colours, speckled, stamped, ringed or mottled."""
    colour, middle = dice.colour(), (SIDE // 2, SIDE // 2)
    canvas = blank(SIDE, colour)
    marks = dice.pick({"none": 9, "halves": 2, "specks": 1.5, "stamp": 2, "score": 1, "rings": 2, "ends": 1})
    other = dice.colour() if dice.chance(0.5) else colour * dice.between(0.5, 0.9)
    if marks == "halves":
        canvas[dice.count(SIDE // 4, 3 * SIDE // 4) :] = ink(other)
    elif marks == "specks":
        radius = dice.count(2, 9)
        for _ in range(dice.count(3, 40)):
            cv2.circle(canvas, spot(dice, SIDE), radius, ink(other), cv2.FILLED)
    elif marks == "stamp":
        for _ in range(dice.count(1, 5)):
            write(dice, canvas, (dice.count(10, 50), dice.count(30, 110)), dice.between(10, 36), other)
    elif marks == "score":
        canvas[SIDE // 2 - 3 : SIDE // 2 + 3] = ink(other)
    elif marks == "rings":
        for _ in range(dice.count(1, 3)):
            cv2.circle(canvas, middle, dice.count(10, 58), ink(other), dice.pick({-1: 1, 3: 1, 8: 1}))
    elif marks == "ends":
        canvas[:, : dice.count(12, 30)] = canvas[:, -dice.count(12, 30) :] = ink(other)
    return mottled(dice, as_paint(canvas), 0.25) if dice.chance(0.35) else as_paint(canvas)


def mottled(dice: Dice, paint: Floats, most: float) -> Floats:
    grain = dice.noise(len(paint), dice.scale(2, 40), dice.scale(2, 40))
    gain = dice.between(0, most) * dice.normal(1, 0.3, 3).astype(np.float32)
    return np.asarray(paint * (1 + grain[..., None] * gain))


def flavoured(dice: Dice, paint: Floats) -> Floats:
    """Another flavour of the same design: other colours, another shade, or one changed part."""
    change = dice.pick({"hue": 3, "shade": 2, "part": 3})
    if change == "hue" and np.ptp(paint.mean(axis=(0, 1))) > 0.15:
        return np.ascontiguousarray(np.roll(paint, dice.count(1, 2), axis=2))
    if change == "part":
        changed, top = paint.copy(), dice.count(10, 80)
        rows = slice(top, top + dice.count(24, 48))
        changed[rows] = 0.3 * paint[rows] + 0.7 * dice.colour()
        return changed
    shift = dice.normal(0, 1, 3)
    shift -= 0.8 * shift.mean()
    return (paint + dice.between(0.12, 0.35) * shift / np.linalg.norm(shift)).clip(0, 1).astype(np.float32)


def _add_tool(dice: Dice, mask: Pixels) -> None:
    """A head on a long shank, as of a spoon, a key, a spanner or a pin."""
    middle, shank = SIDE // 2, dice.count(3, 9)
    head = dice.count(shank + 5, 28), dice.count(10, 28)
    mask[head[1] : -2, middle - shank : middle + shank] = 255
    if dice.chance(0.7):
        cv2.ellipse(mask, (middle, head[1] + 1), head, 0, 0, 360, [255], cv2.FILLED)
    else:
        mask[2 : 2 * head[1], middle - head[0] : middle + head[0]] = 255
    if dice.chance(0.5):
        cv2.circle(mask, (middle, head[1]), int(min(head) * dice.between(0.2, 0.65)), [0], cv2.FILLED)
    for top in dice.integers(middle + 12, SIDE - 12, dice.count(0, 3)):
        mask[top : top + dice.count(5, 12), middle : middle + shank + dice.count(4, 14)] = 255


def torn(dice: Dice, paint: Floats) -> Floats:
    """With a ragged hole in its middle."""
    distance = np.hypot(*np.indices((SIDE, SIDE)) / (SIDE / 2) - 1) + 0.25 * dice.fractal(SIDE, 0.7)
    is_hole = distance[..., None] < dice.between(0.2, 0.8)
    return np.asarray(np.where(is_hole, dice.colour() * dice.random(), cv2.resize(paint, (SIDE, SIDE))))


def silhouette(dice: Dice) -> Pixels:
    """The (SIDE, SIDE) mask of a flat part: a gear, star, bent wire, frame, glyph, tool or compound."""
    mask, middle = np.zeros((SIDE, SIDE), np.uint8), SIDE // 2
    form = dice.pick({"gear": 2, "polygon": 2, "wire": 2, "frame": 1, "glyph": 1, "tool": 4, "compound": 4})
    if form in ("gear", "polygon"):
        turns = np.linspace(0, 2 * np.pi, 96 if form == "gear" else dice.count(3, 8), endpoint=False)
        teeth = np.tanh(dice.between(1, 4) * np.cos(dice.count(3, 14) * turns)) if form == "gear" else 1
        radii = 60 * (1 + dice.between(0.06, 0.25) * (teeth - 1))
        corners = middle + np.column_stack([radii * np.cos(turns), radii * np.sin(turns)])
        cv2.fillPoly(mask, [corners.astype(np.int32)], [255])
        cv2.circle(mask, (middle, middle), dice.count(5, 32) * dice.chance(0.5), [0], cv2.FILLED)
    elif form == "wire":
        knots = dice.uniform(14, SIDE - 14, (dice.count(3, 5), 2))
        path = cv2.resize(knots, (2, 40), interpolation=cv2.INTER_CUBIC).clip(12, SIDE - 12)
        cv2.polylines(mask, [path.astype(np.int32)], dice.chance(0.3), [255], dice.count(8, 24))
    elif form == "frame":
        cv2.rectangle(mask, (10, dice.count(10, 40)), (118, 118), [255], dice.count(6, 18))
    elif form == "glyph":
        cv2.putText(mask, str(dice.choice(LETTERS)), (14, 100), dice.count(0, 4), 4, [255], dice.count(9, 18))
    elif form == "tool":
        _add_tool(dice, mask)
    else:
        joint = (middle, middle)
        for _ in range(dice.count(2, 5)):
            end = (dice.count(24, 104), dice.count(24, 104))
            cv2.line(mask, joint, end, [255], dice.count(10, 44))
            joint = end if dice.chance(0.5) else joint
        mask |= mask[::-1] * dice.chance(0.5)
    return mask
