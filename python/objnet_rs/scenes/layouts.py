"""Whole scenes: where the copies go."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from ..base.arrays import Pixels
from ..base.opencv import cv2
from .artwork import DESIGN_SIZE, backdrop, design, plain, table
from .scene import Scene, placement

DEFECTS = ("scratch", "stain", "missing print")
#: A defect is placed where it changes the three bands by this many levels in all, on average.
VISIBLE_DEFECT = 90
#: Pixels between scattered objects that do not touch.
MIN_GAP = 5


def clutter(
    seed: int = 0,
    copies: Sequence[int] = (4, 3, 2, 1),
    *,
    pictures: int = 1,
    size: tuple[int, int] = (1024, 768),
    height: float = 170,
    tilt: float = 35,
) -> Scene:
    """A scene of packs turned, tilted and lit at random, with `copies` of each dealt among the pictures.

    >>> scene = clutter(copies=(3, 1), pictures=2, size=(320, 240), height=80)
    >>> [(copy.image, copy.name) for copy in scene.copies]
    [(0, 0), (0, 0), (1, 0), (1, 1)]
    """
    random = np.random.default_rng([seed, 3])
    scene = Scene([backdrop(1000 * seed + image, size) for image in range(pictures)])
    artworks = [design(1000 * seed + name) for name in range(len(copies))]
    names = np.repeat(np.arange(len(copies)), copies)
    for image in range(pictures):
        dealt = names[image::pictures].tolist()
        for name, centre in zip(dealt, _spread(len(dealt), size, height, random), strict=True):
            light = random.uniform(0.75, 1.05) * random.uniform(0.95, 1.05, 3)
            turn, lean = random.uniform(-180, 180), random.uniform(-tilt, tilt)
            tall = height * random.uniform(0.85, 1.1)
            scene.paste(artworks[name], name, centre, tall, image=image, light=light, turn=turn, tilt=lean)
    return scene.photographed(seed)


def scatter(
    scene: Scene, artworks: Sequence[tuple[Pixels, float, int]], seed: int = 0, touching: bool = False
) -> Scene:
    """Pastes each `(artwork, height, count)` into the first picture at any turn, and returns `scene`.

    The copies lie clear of what is there or, if `touching`, each against an earlier one.

    >>> scene = scatter(Scene([table(0, (320, 240))]), [(plain("tablet"), 30, 2), (plain("key"), 50, 1)])
    >>> sorted(copy.name for copy in scene.copies)
    [0, 0, 1]
    """
    random = np.random.default_rng([seed, 8])
    first_name = 1 + max((c.name for c in scene.copies), default=-1)
    dealt = [(name, art, height) for name, (art, height, count) in enumerate(artworks) for _ in range(count)]
    for number in random.permutation(len(dealt)):
        name, artwork, height = dealt[number]
        turn = random.uniform(-180, 180)
        centre = _free_place(scene.labels[0] >= 0, artwork, height, turn, touching, random)
        scene.paste(artwork, first_name + name, centre, height, turn=turn, light=random.uniform(0.94, 1.02))
    return scene


def mixed(seed: int = 0) -> Scene:
    """A scene of one (768, 1024, 3) picture: two kinds of printed pack among plain tablets and capsules.

    >>> np.bincount([copy.name for copy in mixed().copies]).tolist()
    [3, 2, 14, 9]
    """
    kinds = [(design(1000 * seed), 170, 3), (design(1000 * seed + 1), 150, 2)]
    scene = scatter(Scene([table(seed, (1024, 768))]), kinds, seed)
    loose = [(plain("tablet"), 44, 14), (plain("capsule", (215, 60, 50), gloss=0.7), 66, 9)]
    return scatter(scene, loose, seed).photographed(seed)


def collection(count: int, seed: int = 0, size: tuple[int, int] = (640, 480)) -> Iterator[Scene]:
    """Yields `count` scenes, each of one (H, W, 3) picture with three packs. A pack is in about six of them.

    >>> [sorted(copy.name for copy in scene.copies) for scene in collection(2)]
    [[0, 1, 2], [0, 1, 2]]
    """
    random = np.random.default_rng([seed, 6])
    for number in range(count):
        scene = Scene([backdrop(10**6 * seed + number, size)])
        names = random.choice(max(count // 2, 3), 3, replace=False)
        for name, centre in zip(names.tolist(), _spread(3, size, 150, random), strict=True):
            turn = random.uniform(-180, 180)
            tilt = random.uniform(-35, 35)
            height = random.uniform(120, 170)
            scene.paste(
                design(name), name, centre, height, turn=turn, tilt=tilt, light=random.uniform(0.75, 1.05)
            )
        yield scene.photographed(number)


def with_defect(seed: int, kind: str) -> tuple[Scene, NDArray[np.float64]]:
    """Five to eight copies of a pack, the first with one of `DEFECTS` over 1% of it.

    Returns:
        The scene, of one (640, 900, 3) picture, and the (N, 2) points of the defect in it.

    >>> scene, points = with_defect(1, "stain")
    >>> x, y = points.mean(axis=0).astype(int)
    >>> int(scene.labels[0][y, x])
    0
    """
    random = np.random.default_rng([seed, 5])
    artwork = design(seed)
    scene = Scene([backdrop(seed, (900, 640))])
    damaged = artwork.copy()
    while np.abs(damaged - artwork.astype(int)).sum() < VISIBLE_DEFECT * 0.01 * artwork[..., 0].size:
        middle = random.uniform(0.1, 0.9, 2) * DESIGN_SIZE
        angle = random.uniform(0, 180)
        axes = {"scratch": (120, 3.6), "stain": (27, 19), "missing print": (23, 23)}[kind]
        blank = np.zeros(artwork.shape[:2], np.uint8)
        where = cv2.ellipse(blank, (middle.tolist(), axes, angle), [1], cv2.FILLED) > 0
        colours = artwork[where, :3]
        damaged = artwork.copy()
        ground = np.median(artwork[..., :3], axis=(0, 1))
        marks = {
            "scratch": 0.3 * colours + 165,
            "stain": colours * (0.62, 0.5, 0.35),
            "missing print": ground,
        }
        damaged[where, :3] = marks[kind]
    for number, centre in enumerate(_spread(int(random.integers(5, 9)), (900, 640), 170, random)):
        light = random.uniform(0.7, 1.05) * random.uniform(0.93, 1.07, 3)
        height = random.uniform(150, 185)
        turn, tilt = random.uniform(-180, 180), random.uniform(-25, 25)
        scene.paste(artwork if number else damaged, 0, centre, height, light=light, turn=turn, tilt=tilt)
    return scene.photographed(seed), scene.copies[0].project(np.argwhere(where)[:, ::-1])


def _spread(
    count: int, size: tuple[int, int], height: float, random: np.random.Generator
) -> NDArray[np.float64]:
    """Places in random cells of a grid, so that copies seldom overlap."""
    columns = max(math.ceil(math.sqrt(count * size[0] / size[1])), 1)
    rows = math.ceil(count / columns)
    cell = np.divide(size, [columns, max(rows, 1)])
    cells = random.permutation(columns * rows)[:count]
    room = (cell - 1.3 * height).clip(0)
    return np.asarray(
        (np.column_stack([cells % columns, cells // columns]) + 0.5) * cell
        + random.uniform(-0.5, 0.5, (count, 2)) * room
    )


def _free_place(
    taken: NDArray[np.bool_],
    artwork: Pixels,
    height: float,
    turn: float,
    touching: bool,
    random: np.random.Generator,
) -> NDArray[np.float64]:
    """A centre at which the turned artwork lies in the picture, off all that is `taken`."""
    side = 2 * int(0.5 * height * np.hypot(1, artwork.shape[1] / len(artwork)) + MIN_GAP) + 3
    pose = placement(artwork, (side // 2, side // 2), height, turn, 0, False)
    shape = cv2.warpPerspective(artwork[..., 3], pose, (side, side)) > 127
    met = cv2.filter2D(taken.astype(np.float32), -1, shape.astype(np.float32)) > 0.5
    room = cv2.distanceTransform((~met).astype(np.uint8), cv2.DIST_L2, 3)
    is_free = (room > 0) & (room < 2) if touching and taken.any() else room > MIN_GAP
    places = np.argwhere(is_free[side // 2 : -side // 2, side // 2 : -side // 2])
    if not len(places):
        raise ValueError("the picture has no room for so many objects")
    return np.asarray(random.choice(places)[::-1] + side // 2, np.float64)
