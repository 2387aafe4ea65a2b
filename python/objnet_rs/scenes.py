"""Scenes that the project draws itself, with their truth: for the demo, the tests and benchmarks.

A `size` is a width and a height, W and H. The same arguments always draw the same pixels.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from string import ascii_uppercase
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .base.arrays import Pixels
from .base.opencv import cv2
from .formats import coco

#: Width and height of a pack's artwork, in pixels.
DESIGN_SIZE = (180, 240)
#: The deviation of the camera's noise, in levels.
NOISE = 1.5
DEFECTS = ("scratch", "stain", "missing print")
#: A defect is placed where it changes the three bands by this many levels in all, on average.
VISIBLE_DEFECT = 90
#: Pixels between scattered objects that do not touch.
MIN_GAP = 5

Texture = Literal["text", "spreadsheet", "bricks", "checkerboard", "halftone", "rails", "noise"]
Shape = Literal["tablet", "oval", "capsule", "brick", "key"]
_SHAPES: dict[Shape, Callable[[Pixels], Any]] = {
    "tablet": lambda blank: cv2.circle(blank, (120, 120), 118, [255], cv2.FILLED),
    "oval": lambda blank: cv2.ellipse(blank, ((120, 120), (150, 236), 0), [255], cv2.FILLED),
    "capsule": lambda blank: cv2.line(blank, (120, 46), (120, 194), [255], 88),
    "brick": lambda blank: cv2.rectangle(blank, (50, 2), (190, 237), [255], cv2.FILLED),
    "key": lambda blank: cv2.polylines(
        cv2.circle(blank, (120, 56), 54, [255], cv2.FILLED),
        [np.array([(120, 60), (120, 218), (160, 218)], np.int32)],
        False,
        [255],
        36,
    ),
}


@dataclass
class Copy:
    """One true copy. See `Scene` for an example."""

    image: int
    """The index of its picture in `Scene.pictures`."""
    name: int
    """Equal for the copies of one object."""
    picture_from_design: NDArray[np.float64]
    """(3, 3): takes points of the artwork into the picture."""
    mirrored: bool
    """Whether it is the artwork's mirror image."""

    def project(self, points: ArrayLike) -> NDArray[np.float64]:
        """The (N, 2) places in the picture of (N, 2) points of the artwork."""
        return np.asarray(
            cv2.perspectiveTransform(np.array([points], np.float64), self.picture_from_design)[0]
        )


@dataclass
class Scene:
    """Pictures onto which copies are pasted, each over the last.

    >>> scene = Scene([table(0, (320, 240))])
    >>> copy = scene.paste(design(1), name=0, centre=(100, 120), height=120)
    >>> copy.project([(89.5, 119.5)]).tolist()  # The middle of the artwork.
    [[100.0, 120.0]]
    >>> scene.labels[0][120, [100, 300]].tolist()
    [0, -1]
    >>> scene.photographed().to_coco()["categories"]
    [{'id': 1, 'name': 'pack 1'}]
    """

    pictures: list[Pixels]
    """Each is (H, W, 3) RGB, and is drawn on in place."""
    copies: list[Copy] = field(default_factory=list)
    """In the order in which they were pasted."""
    labels: list[NDArray[np.int32]] = field(init=False)
    """For each picture, (H, W): the index in `copies` that each pixel shows, or -1."""

    def __post_init__(self) -> None:
        self.labels = [np.full(picture.shape[:2], -1, np.int32) for picture in self.pictures]

    def paste(
        self,
        artwork: Pixels,
        name: int,
        centre: ArrayLike,
        height: float,
        *,
        image: int = 0,
        turn: float = 0,
        tilt: float = 0,
        mirrored: bool = False,
        light: ArrayLike = 1,
        blur: float = 0,
    ) -> Copy:
        """Pastes (rows, columns, 4) RGBA `artwork` with its middle at `centre`, and returns the new copy.

        `height` and `blur` are in pixels, and `turn` and `tilt` in degrees. `light` is one gain, or one
        for each band.
        """
        copy = Copy(image, name, _pose(artwork, centre, height, turn, tilt, mirrored), mirrored)
        corners = copy.project(np.multiply([[0, 0], [1, 0], [1, 1], [0, 1]], artwork.shape[1::-1]))
        left, top = (corners.min(axis=0) - 3).clip(0).astype(int)
        right, bottom = (corners.max(axis=0) + 3).clip(0).astype(int)
        window = self.pictures[image][top:bottom, left:right]
        soft = np.hypot(0.4 * max(len(artwork) / height - 1, 0), blur * len(artwork) / height) + 0.3
        source = np.dstack([cv2.GaussianBlur(artwork[..., :3], (0, 0), soft), artwork[..., 3]]).astype(
            np.float32
        )
        source[..., :3] *= np.multiply(light, source[..., 3:] / 255)
        shifted = np.array([[1, 0, -left], [0, 1, -top], [0, 0, 1]]) @ copy.picture_from_design
        layer = cv2.warpPerspective(source, shifted, window.shape[1::-1])
        window[...] = (layer[..., :3] + window * (1 - layer[..., 3:] / 255)).clip(0, 255).round()
        self.labels[image][top:bottom, left:right][layer[..., 3] > 127] = len(self.copies)
        self.copies.append(copy)
        return copy

    def photographed(self, seed: int = 0) -> "Scene":
        """Adds a camera's noise to the pictures in place, and returns this scene."""
        random = np.random.default_rng(seed)
        for picture in self.pictures:
            picture[...] = (
                (picture + NOISE * random.standard_normal(picture.shape, np.float32)).clip(0, 255).round()
            )
        return self

    def to_coco(self) -> dict[str, Any]:
        """The truth as a COCO dictionary, for `objnet_rs.evaluate`. A wholly hidden copy is left out."""
        sizes = [labels.shape[::-1] for labels in self.labels]
        images = [
            {"id": k, "file_name": f"scene-{k}.png", "width": w, "height": h}
            for k, (w, h) in enumerate(sizes, 1)
        ]
        annotations = []
        for number, copy in enumerate(self.copies):
            mask = self.labels[copy.image] == number
            if not mask.any():
                continue
            x, y, width, height = box = cv2.boundingRect(mask.view(np.uint8))
            shape = coco.encode(mask[y : y + height, x : x + width], (x, y), sizes[copy.image])
            entry = {"id": number + 1, "image_id": copy.image + 1, "category_id": copy.name + 1, "iscrowd": 0}
            annotations.append({**entry, "bbox": list(box), "area": int(mask.sum()), "segmentation": shape})
        names = sorted({copy.name + 1 for copy in self.copies})
        return {
            "images": images,
            "categories": [{"id": k, "name": f"pack {k}"} for k in names],
            "annotations": annotations,
        }


def design(seed: int, size: tuple[int, int] = DESIGN_SIZE) -> Pixels:
    """The (H, W, 4) RGBA artwork of a made-up pack: blots and words on a coloured ground.

    >>> design(1).shape
    (240, 180, 4)
    """
    random = np.random.default_rng([seed, 1])
    width, height = size
    artwork = np.full((height, width, 3), _paint(random), np.uint8)
    for _ in range(22):
        _scribble(artwork, random, min(size) * random.uniform(0.06, 0.3))
    for row in (0.25, 0.55, 0.85):
        word = "".join(random.choice(list(ascii_uppercase), 4, replace=False))
        ink = int(random.choice([15, 245]))
        scale = width * random.uniform(0.6, 0.85) / cv2.getTextSize(word, cv2.FONT_HERSHEY_DUPLEX, 1, 2)[0][0]
        corner = (int(width * random.uniform(0.04, 0.14)), int(height * row))
        cv2.putText(
            artwork,
            word,
            corner,
            cv2.FONT_HERSHEY_DUPLEX,
            scale,
            (ink,) * 3,
            max(width // 60, 2),
            cv2.LINE_AA,
        )
    return np.dstack([artwork, np.full((height, width), 255, np.uint8)])


def backdrop(seed: int, size: tuple[int, int]) -> Pixels:
    """(H, W, 3) RGB clutter in which nothing repeats: clouds of colour at every scale, and faint blots.

    >>> backdrop(1, (64, 48)).shape
    (48, 64, 3)
    """
    random = np.random.default_rng([seed, 2])
    clouds = np.zeros((size[1], size[0], 3), np.float32)
    for cell, contrast in [(400, 32), (120, 20), (40, 12), (14, 8), (5, 4)]:
        coarse = random.standard_normal((size[1] // cell + 2, size[0] // cell + 2, 4), np.float32)
        clouds += contrast * cv2.resize(
            coarse[..., :1] + 0.4 * coarse[..., 1:], size, interpolation=cv2.INTER_CUBIC
        )
    blots = np.full_like(clouds, 120, np.uint8)
    for _ in range(size[0] * size[1] // 5000):
        _scribble(blots, random, random.uniform(8, 60))
    return np.asarray((clouds + 80 + 0.3 * blots).clip(0, 255), np.uint8)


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


def plain(shape: Shape, colour: ArrayLike = (235, 235, 230), gloss: float = 0.0) -> Pixels:
    """The (H, W, 4) RGBA artwork of an object with no print: domed, with a highlight as bright as `gloss`.

    >>> tablet = plain("tablet", colour=(200, 40, 40))
    >>> tablet.shape, tablet[120, 120].tolist(), int(tablet[0, 0, 3])
    ((241, 241, 4), [200, 40, 40, 255], 0)
    """
    inside = _SHAPES[shape](np.zeros((DESIGN_SIZE[1], DESIGN_SIZE[1]), np.uint8))
    x, y, width, height = cv2.boundingRect(inside)
    inside = np.pad(inside[y : y + height, x : x + width], 2)
    depth = cv2.distanceTransform(inside, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    dome = np.sqrt(1 - (1 - depth / depth.max()) ** 2)[..., None]
    spot = np.exp(-(((np.indices(inside.shape).T - (0.4 * height, 0.4 * width)) / 14) ** 2).sum(axis=2).T)
    shaded = np.multiply(colour, 0.72 + 0.28 * dome)
    return np.dstack([shaded + gloss * spot[..., None] * (255 - shaded), inside]).astype(np.uint8)


def micrograph(seed: int, size: tuple[int, int] = (260, 200), colour: ArrayLike = (1, 1, 1)) -> Pixels:
    """(H, W, 3) RGB cells that all look alike, under a camera's noise. `colour` is each band's gain.

    >>> green = micrograph(1, colour=(0, 1, 0))
    >>> green.shape, green.any(axis=(0, 1)).tolist()
    ((200, 260, 3), [False, True, False])
    """
    random = np.random.default_rng([seed, 9])
    cells = np.zeros(size[::-1], np.float32)
    for x, y, turn in random.uniform(0, (*size, 180), (size[0] * size[1] // 1500, 3)):
        cv2.ellipse(cells, ((x, y), (24, 17), turn), [1], cv2.FILLED)
    texture = cv2.GaussianBlur(np.asarray(random.standard_normal(cells.shape, np.float32)), (0, 0), 1.2)
    levels = 30 + cv2.GaussianBlur(cells, (0, 0), 1.5) * (130 + 40 * texture) + 12 * texture
    return np.asarray(np.multiply(levels[..., None], colour).clip(0, 255), np.uint8)


def table(seed: int, size: tuple[int, int], colour: ArrayLike = (90, 100, 115)) -> Pixels:
    """A plain surface under uneven light, as (H, W, 3) RGB.

    >>> table(1, (64, 48)).shape
    (48, 64, 3)
    """
    light = np.random.default_rng([seed, 7]).uniform(0.85, 1.1, (3, 3)).astype(np.float32)
    field = cv2.resize(light, size, interpolation=cv2.INTER_CUBIC)[..., None]
    return np.asarray(np.multiply(colour, field).clip(0, 255), np.uint8)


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


def texture(kind: Texture, size: tuple[int, int] = (1024, 768)) -> Pixels:
    """An (H, W, 3) RGB picture in which nearly everything matches, or nothing does.

    >>> texture("bricks", (160, 120)).shape
    (120, 160, 3)
    """
    levels = _TEXTURES[kind](size, np.random.default_rng(4))
    picture = np.broadcast_to(np.atleast_3d(levels), (*size[::-1], 3)).clip(0, 255).astype(np.uint8)
    return Scene([picture]).photographed().pictures[0]


def _text(size: tuple[int, int], random: np.random.Generator) -> NDArray[Any]:
    page = np.full(size[::-1], 245, np.uint8)
    for baseline in range(30, size[1], 26):
        line = "".join(random.choice(list("eeetttaaooiinnsshrdlcumwfgypb      "), size[0] // 7))
        cv2.putText(page, line, (20, baseline), cv2.FONT_HERSHEY_SIMPLEX, 0.6, [20], 1, cv2.LINE_AA)
    return page


def _spreadsheet(size: tuple[int, int], random: np.random.Generator) -> NDArray[Any]:
    page = np.full(size[::-1], 250, np.uint8)
    for x, y in np.mgrid[: size[0] : 128, : size[1] : 28].reshape(2, -1).T.tolist():
        entry = random.choice(["Open", "Closed", "On hold", f"{random.integers(10**4)}"])
        cv2.rectangle(page, (x, y), (x + 128, y + 28), [190])
        cv2.putText(page, entry, (x + 6, y + 20), cv2.FONT_HERSHEY_SIMPLEX, 0.5, [20], 1, cv2.LINE_AA)
    return page


def _bricks(size: tuple[int, int], random: np.random.Generator) -> NDArray[Any]:
    y, x = np.indices(size[::-1])
    column, along = np.divmod(x + 40 * (y // 32 % 2), 80)
    shades = random.uniform(0.8, 1.1, (size[1] // 32 + 1, size[0] // 80 + 2, 1))[y // 32, column]
    grain = cv2.GaussianBlur(random.normal(0, 40, x.shape), (0, 0), 1.5)[..., None]
    return np.asarray(np.where(((along < 5) | (y % 32 < 5))[..., None], 190, shades * (170, 85, 65)) + grain)


def _checkerboard(size: tuple[int, int], _: np.random.Generator) -> NDArray[Any]:
    return np.asarray(30 + 190 * ((np.indices(size[::-1]) // 48).sum(axis=0) % 2))


def _halftone(size: tuple[int, int], _: np.random.Generator) -> NDArray[Any]:
    y, x = np.indices(size[::-1]) * (2 * np.pi / 9)
    screen = 127 + 63 * (np.cos(x) + np.cos(y))
    dots = 255.0 * (screen < backdrop(4, size).mean(axis=2))
    return np.asarray(cv2.GaussianBlur(dots, (0, 0), 0.8))


def _rails(size: tuple[int, int], random: np.random.Generator) -> NDArray[Any]:
    """Empty shelves."""
    profile = np.resize(np.repeat([70, 90, 230, 190, 230, 40], [90, 50, 6, 22, 6, 12]), size[1])
    return np.asarray(
        profile[:, None, None] * table(int(random.integers(100)), size, (200, 200, 190)).astype(float) / 200
    )


_TEXTURES: dict[Texture, Callable[[tuple[int, int], np.random.Generator], NDArray[Any]]] = {
    "text": _text,
    "spreadsheet": _spreadsheet,
    "bricks": _bricks,
    "checkerboard": _checkerboard,
    "halftone": _halftone,
    "rails": _rails,
    "noise": lambda size, random: random.integers(0, 256, (*size[::-1], 3)),
}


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
    pose = _pose(artwork, (side // 2, side // 2), height, turn, 0, False)
    shape = cv2.warpPerspective(artwork[..., 3], pose, (side, side)) > 127
    met = cv2.filter2D(taken.astype(np.float32), -1, shape.astype(np.float32)) > 0.5
    room = cv2.distanceTransform((~met).astype(np.uint8), cv2.DIST_L2, 3)
    is_free = (room > 0) & (room < 2) if touching and taken.any() else room > MIN_GAP
    places = np.argwhere(is_free[side // 2 : -side // 2, side // 2 : -side // 2])
    if not len(places):
        raise ValueError("the picture has no room for so many objects")
    return np.asarray(random.choice(places)[::-1] + side // 2, np.float64)


def _pose(
    artwork: Pixels, centre: ArrayLike, height: float, turn: float, tilt: float, mirrored: bool
) -> NDArray[np.float64]:
    rows, columns = artwork.shape[:2]
    angles = np.radians([turn, tilt])
    cos, lean_cos = np.cos(angles)
    sin, lean_sin = np.sin(angles)
    x, y = np.asarray(centre, np.float64)
    scale = height / rows
    centred = np.array([[1, 0, (1 - columns) / 2], [0, 1, (1 - rows) / 2], [0, 0, 1]])
    tilted = np.array([[-lean_cos if mirrored else lean_cos, 0, 0], [0, 1, 0], [lean_sin / (4 * rows), 0, 1]])
    return np.asarray(
        np.array([[scale * cos, -scale * sin, x], [scale * sin, scale * cos, y], [0, 0, 1]])
        @ tilted
        @ centred
    )


def _paint(random: np.random.Generator) -> list[int]:
    return random.integers(10, 246, 3).tolist()  # type: ignore[no-any-return]


def _scribble(canvas: Pixels, random: np.random.Generator, radius: float) -> None:
    """One irregular blot."""
    corners = int(random.integers(3, 9))
    turns = np.exp(2j * np.pi * np.sort(random.random(corners))) * radius * random.uniform(0.5, 1.3, corners)
    points = np.column_stack([turns.real, turns.imag]) + random.random(2) * canvas.shape[1::-1]
    cv2.fillPoly(canvas, [points.astype(np.int32)], _paint(random), cv2.LINE_AA)
