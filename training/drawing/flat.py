"""Large scenes of flat artwork, in which print can be grown. They teach the scorers to weigh links."""

from collections.abc import Callable
from typing import Any, NamedTuple, get_args

import numpy as np

from objnet_rs import scenes
from objnet_rs.base.arrays import Doubles, Pixels
from objnet_rs.base.opencv import cv2
from objnet_rs.scenes.artwork import Shape

from . import grounds, paints
from .dice import Dice


class Flat(NamedTuple):
    scene: scenes.Scene
    #: RGBA, by name. Some may have no copy in the scene.
    artworks: list[Pixels]


def _seed(dice: Dice) -> int:
    # The tests and the demo use small seeds.
    return dice.count(10**7, 10**8)


def _ground(dice: Dice, size: tuple[int, int], busy: float) -> Pixels:
    if not dice.chance(busy):
        return scenes.table(_seed(dice), size, 255 * dice.colour() if dice.chance(0.6) else (90, 100, 115))
    if dice.chance(0.6):
        return scenes.backdrop(_seed(dice), size)
    return np.asarray(cv2.resize((255 * grounds.busy(dice)).clip(0, 255).astype(np.uint8), size))


def _stage(dice: Dice, pictures: int = 1, busy: float = 0.75) -> scenes.Scene:
    size = dice.count(400, 1000), dice.count(300, 700)
    return scenes.Scene([_ground(dice, size, busy) for _ in range(pictures)])


def _opaque(paint: Pixels) -> Pixels:
    return np.dstack([paint, np.full(paint.shape[:2], 255, np.uint8)])


def _symmetric(artwork: Pixels) -> Pixels:
    half = artwork[:, :130]
    return np.hstack([half, half[:, ::-1]])


def _worded(dice: Dice, pack: Pixels, count: int) -> list[Pixels]:
    top, packs = dice.count(40, 160), [pack.copy() for _ in range(count)]
    for each in packs:
        panel = paints.blank(90, np.ones(3, np.float32))
        paints.write(dice, panel, (3, 29), 21, np.zeros(3, np.float32))
        each[top : top + 38, 25:115, :3] = panel[:38]
    return packs


def _pack(dice: Dice) -> Pixels:
    """A design; some are symmetric, or have a blank panel."""
    size = (180, 240) if dice.chance(0.6) else (dice.count(120, 260), 240)
    if dice.chance(0.25):
        return _opaque(np.asarray(cv2.resize(255 * paints.printed(dice, 240), size).clip(0, 255), np.uint8))
    artwork = scenes.design(_seed(dice), size)
    if dice.chance(0.14):
        return _symmetric(artwork)
    if dice.chance(0.1):
        artwork[dice.count(40, 90) : dice.count(140, 200), 35:-35, :3] = paints.ink(dice.colour())
    return artwork


def _recoloured(dice: Dice, pack: Pixels, turn: int) -> Pixels:
    """Its hues turned by about `turn` thirds, all over or round a logo that stays."""
    hsv = cv2.cvtColor(pack[..., :3], cv2.COLOR_RGB2HSV_FULL)
    hsv[..., 0] += np.uint8(85 * turn - dice.count(0, 45))
    changed = _opaque(np.asarray(cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB_FULL)))
    logo = np.s_[50 : dice.count(110, 190), 30:-30]
    if dice.chance(0.6):
        changed[logo] = pack[logo]
    return changed


def _packs(dice: Dice, count: int) -> list[Pixels]:
    """They may share a logo, show it twice, or be flavours of one design."""
    packs, relation = (
        [_pack(dice) for _ in range(count)],
        dice.pick({"none": 6, "logo": 2, "colour": 1.5}),
    )
    if relation == "logo":
        side, times = dice.count(45, 75), dice.count(1, 2)
        logo = cv2.resize(scenes.design(_seed(dice)), (side, side), interpolation=cv2.INTER_AREA)
        for pack in packs:
            for corner in [np.s_[12 : 12 + side, 12 : 12 + side], np.s_[-12 - side : -12, -12 - side : -12]][
                :times
            ]:
                pack[corner] = logo
    elif relation == "colour":
        packs[1:3] = [_recoloured(dice, packs[0], turn) for turn in range(1, min(count, 3))]
    return packs


def _on_a_can(label: Pixels, turn: float) -> Pixels:
    radius = label.shape[1] / (2 * np.pi)
    x, y = np.meshgrid(
        (np.arcsin(np.linspace(-0.97, 0.97, round(1.94 * radius))) + turn) * radius, np.arange(len(label))
    )
    return np.asarray(
        cv2.remap(label, x.astype(np.float32), y.astype(np.float32), cv2.INTER_LINEAR, None, cv2.BORDER_WRAP)
    )


def _with_glints(dice: Dice, artwork: Pixels, rows: slice) -> Pixels:
    """As on a bottle: the given rows show something else on each copy, and all of it glints."""
    colours = artwork[..., :3].astype(np.float32)
    colours[rows] = cv2.GaussianBlur(scenes.design(_seed(dice), artwork.shape[1::-1])[rows, :, :3], (0, 0), 7)
    glints = dice.between(3, 12) * cv2.resize(dice.noise(64, 24), artwork.shape[1::-1])
    return _opaque((colours + glints[..., None]).clip(0, 255).astype(np.uint8))


def _rippled(dice: Dice, artwork: Pixels, depth: float) -> Pixels:
    y, x = np.indices(artwork.shape[:2], np.float32)
    shifts = [np.float32(depth) * np.sin(along / dice.between(22, 50) + dice.angle()) for along in (y, x)]
    return np.asarray(cv2.remap(artwork, x + shifts[0], y + shifts[1], cv2.INTER_LINEAR))


def _spots(dice: Dice, scene: scenes.Scene, step: float) -> list[tuple[int, float, float]]:
    """The picture, x and y of the cells of a grid, shuffled; the outer ones may run over the frame."""
    margin = step * (dice.between(0, 0.3) if dice.chance(0.2) else 0.5)
    height, width = scene.pictures[0].shape[:2]
    xs, ys = (
        np.arange(min(margin, side / 2), max(side - margin, side / 2) + 1, step) for side in (width, height)
    )
    spots = [(image, float(x), float(y)) for image in range(len(scene.pictures)) for x in xs for y in ys]
    return [spots[k] for k in dice.permutation(len(spots))]


def _shelf(dice: Dice, count: int, step: float) -> tuple[scenes.Scene, Doubles]:
    """A scene with room for `count` objects, and their shuffled places."""
    columns = count if count <= 5 else (count + 1) // 2
    places = step * (np.array([(k % columns, k // columns) for k in dice.permutation(count)]) + 0.5)
    margins = dice.uniform(10, 120, 2)
    width, height = (places.max(axis=0) + 0.5 * step + 2 * margins).astype(int).tolist()
    return scenes.Scene([_ground(dice, (width, height), 0.8)]), places + margins


def _hardship(dice: Dice, height: float) -> dict[str, Any]:
    """What `Scene.paste` does to a copy that is hard to see."""
    options: dict[str, dict[str, Any]] = {
        "dim": {"light": dice.between(0.2, 0.5)},
        "blurred": {"blur": height / 150 * dice.between(2, 4)},
        "tilted": {"tilt": dice.between(55, 72)},
        "small": {"height": height * dice.between(0.3, 0.6)},
        "far": {"height": height * dice.between(0.4, 0.6), "blur": dice.between(1, 2)},
        "mirrored": {"mirrored": True},
    }
    return options[dice.pick({"dim": 3, "blurred": 1, "tilted": 2, "small": 3, "far": 4, "mirrored": 1})]


def hardships(dice: Dice) -> Flat:
    """A few clear copies of a pack, and one or two that are dim, far, tilted or under a bar."""
    height, pack, clear = dice.between(120, 260), _pack(dice), dice.pick({1: 1, 2: 5, 3: 2})
    scene, places = _shelf(dice, clear + dice.pick({1: 3, 2: 1}), dice.between(1.05, 1.5) * height)
    for k, place in enumerate(places):
        turn, is_barred = dice.between(0, 360), k >= clear and dice.chance(0.25)
        options = _hardship(dice, height) if k >= clear and not is_barred else {}
        scene.paste(pack, 0, place, **{"height": height, "turn": turn, **options})
        if is_barred:
            bar = scenes.design(_seed(dice), (dice.count(35, 80), 330))
            scene.paste(bar, k, place, 1.1 * height, turn=turn + dice.normal(90, 25))
    return Flat(scene, [pack])


def piles(dice: Dice) -> Flat:
    """Packs that each lie partly on the last."""
    height, packs, count = dice.between(150, 250), _packs(dice, dice.count(1, 3)), dice.count(4, 7)
    step = height * dice.between(0.42, 0.65)
    scene = scenes.Scene([_ground(dice, (int(count * step + height), int(2 * height)), 0.8)])
    for k in range(count):
        place = 0.65 * height + k * step, height * (0.75 + 0.45 * (k % 2))
        scene.paste(packs[k % len(packs)], k % len(packs), place, height, turn=dice.between(0, 360))
    return Flat(scene, packs)


def strewn(dice: Dice) -> Flat:
    """Packs at any turn, in one picture or more: apart or piled, bent, mirrored, dim or blurred."""
    scene, packs = _stage(dice, dice.pick({1: 6, 2: 2, 3: 1})), _packs(dice, dice.count(1, 5))
    height, tilt, ripple = dice.scale(70, 240), dice.between(0, 55), dice.between(2, 6) * dice.chance(0.15)
    spots = _spots(
        dice, scene, height * (dice.between(0.65, 1) if dice.chance(0.25) else dice.between(1.15, 1.5))
    )
    mirrors, spread, hardship = dice.chance(0.15), dice.between(0, 0.3), dice.between(0, 0.3)
    dealt = [name for name in range(len(packs)) for _ in range(dice.pick({1: 3, 2: 4, 3: 3, 4: 2, 6: 1}))]
    for name, (image, x, y) in zip(dealt, spots, strict=False):
        artwork = _rippled(dice, packs[name], ripple)
        scene.paste(
            artwork,
            name,
            np.array([x, y]) + dice.normal(0, 0.05 * height, 2),
            height
            * (
                dice.between(0.45, 0.7)
                if dice.chance(hardship / 2)
                else np.exp(dice.between(-spread, spread / 2))
            ),
            image=image,
            turn=dice.between(0, 360),
            tilt=dice.between(55, 72) if dice.chance(hardship / 2) else dice.between(-tilt, tilt),
            mirrored=mirrors and dice.chance(0.5),
            light=(dice.between(0.2, 0.6) if dice.chance(hardship) else dice.between(0.75, 1.05))
            * dice.normal(1, 0.05, 3),
            blur=height / 150 * dice.between(1, 4) * dice.chance(hardship),
        )
    return Flat(scene, packs)


def facings(dice: Dice) -> Flat:
    """Runs of packs that touch, or a sheet of one; perhaps in two photos."""
    scene, packs = _stage(dice, dice.pick({1: 5, 2: 1})), _packs(dice, dice.pick({1: 3, 3: 2, 6: 2, 16: 4}))
    if dice.chance(0.4):
        packs = [np.asarray(cv2.resize(pack, packs[0].shape[1::-1])) for pack in packs]
    height, gap = dice.scale(44, 190), dice.between(1, 1.15) if dice.chance(0.4) else 1
    bottom, right = np.array(scene.pictures[0].shape[:2]) * dice.uniform(0.7, 1, 2)
    left, between = dice.between(10, 80), gap if len(packs) == 1 else dice.between(1.02, 1.3)
    for y in np.arange(dice.between(0.55, 1) * height, bottom - height / 2, between * height)[
        : dice.pick({1: 1, 99: 3})
    ]:
        x, name, parallax = left, dice.count(0, len(packs) - 1), dice.between(0, 30)
        while True:
            name = dice.count(0, len(packs) - 1) if dice.chance(0.45) else name
            width = height * packs[name].shape[1] / len(packs[name])
            if x + width > right:
                break
            for image in range(len(scene.pictures)):
                centre = x + width / 2 - image * parallax, y
                scene.paste(packs[name], name, centre, height, image=image, light=dice.between(0.93, 1))
            x += gap * width
    return Flat(scene, packs)


def flavours(dice: Dice) -> Flat:
    """Large packs of one design, which differ in a word."""
    height, pack = dice.between(130, 240), _pack(dice)
    packs = _worded(dice, pack, dice.count(2, 3))
    dealt = [name for name in range(len(packs)) for _ in range(dice.count(2, 3))]
    turn, (scene, places) = dice.pick({8: 1, 180: 1}), _shelf(dice, len(dealt), 1.15 * height)
    for name, (x, y) in zip(dealt, places, strict=True):
        scene.paste(
            packs[name], name, (x, y), height, turn=dice.between(-turn, turn), light=dice.between(0.85, 1.05)
        )
    return Flat(scene, packs)


def cans(dice: Dice) -> Flat:
    """One label or two, each seen from a run of sides."""
    height = dice.between(150, 250)
    labels = [
        np.hstack([scenes.design(_seed(dice), (200, 240)) for _ in range(3)])
        for _ in range(dice.pick({1: 4, 2: 1}))
    ]
    dealt = [
        (name, step * 0.8 + dice.normal(0, 0.04))
        for name in range(len(labels))
        for step in range(dice.count(2, 5))
    ]
    scene, places = _shelf(dice, len(dealt), 1.25 * height)
    for (name, side), (x, y) in zip(dealt, places, strict=True):
        scene.paste(_on_a_can(labels[name], side), name, (x, y), height, turn=dice.between(0, 120))
    return Flat(scene, [])


def singles(dice: Dice) -> Flat:
    """Packs that do not repeat, though their letters and halves may."""
    scene, height = _stage(dice), dice.between(150, 260)
    packs = [_symmetric(_pack(dice)) if dice.chance(0.6) else _pack(dice) for _ in range(dice.count(1, 3))]
    for name, (_, x, y) in zip(range(len(packs)), _spots(dice, scene, 1.4 * height), strict=False):
        scene.paste(packs[name], name, (x, y), height, turn=dice.between(0, 360))
    return Flat(scene, packs)


def bottles(dice: Dice) -> Flat:
    """Tall goods side by side, which share their print only in bands."""
    scene, height = _stage(dice), dice.between(160, 290)
    stock = [scenes.design(_seed(dice), (dice.count(130, 200), 380)) for _ in range(dice.count(1, 2))]
    rows, step = slice(dice.count(80, 130), dice.count(160, 220)), height * dice.between(0.53, 0.7)
    for k in range(min(dice.pick({2: 3, 3: 1, 5: 1}), int(scene.labels[0].shape[1] / step) - 1)):
        name = k // 2 % len(stock)
        scene.paste(
            _with_glints(dice, stock[name], rows), name, ((k + 1) * step, len(scene.labels[0]) / 2), height
        )
    return Flat(scene, [])


def crowd(dice: Dice) -> Flat:
    """Many small prints, and a few that stand alone."""
    scene, packs, height = _stage(dice), _packs(dice, dice.pick({1: 3, 2: 1, 3: 1})), dice.scale(28, 70)
    kinds, packs = len(packs), packs + [_pack(dice) for _ in range(dice.count(0, 8))]
    spots = _spots(dice, scene, dice.between(1.2, 1.8) * height)[: len(packs) + int(dice.scale(3, 120))]
    for k, (_, x, y) in enumerate(spots):
        name = k if k < len(packs) else dice.count(0, kinds - 1)
        scene.paste(
            packs[name], name, (x, y), height, turn=dice.between(0, 360), light=dice.between(0.85, 1.05)
        )
    return Flat(scene, packs)


def _wire(dice: Dice, colour: list[int], thickness: int) -> Pixels:
    bends = dice.count(4, 7)
    path = np.column_stack([dice.uniform(25, 95, bends), np.linspace(20, 220, bends)]).astype(np.int32)
    return np.asarray(
        cv2.polylines(np.zeros((240, 120, 4), np.uint8), [path], False, [*colour, 255], thickness)
    )


def _plain(dice: Dice) -> Pixels:
    """A plain object; some have holes or a label. Or a bent wire, or a flat part."""
    form = dice.pick({"wire": 2, "part": 1.5, "key": 2, "simple": 6})
    if form == "part":
        paint = cv2.resize(255 * paints.material(dice), (240, 240)).clip(0, 255).astype(np.uint8)
        return np.dstack([paint, cv2.resize(paints.silhouette(dice), (240, 240))])
    if form == "wire":
        return _wire(dice, paints.ink(dice.colour()), dice.count(18, 32))
    colour = 255 * dice.colour() if dice.chance(0.7) else (235, 235, 230)
    shape: Shape = "key" if form == "key" else dice.pick(dict.fromkeys(get_args(Shape), 1))
    artwork = scenes.plain(shape, colour, dice.random() * dice.chance(0.4))
    middle, mark = artwork.shape[1] // 2, dice.pick({"none": 8, "label": 1, "holes": 1})
    if form == "key":
        return artwork
    if mark == "label":
        artwork[90:150, middle - 30 : middle + 30, :3] = scenes.design(_seed(dice), (60, 60))[..., :3]
    elif mark == "holes":
        for x, y in np.ndindex(2, 2):
            cv2.circle(
                artwork,
                (middle + middle * (2 * x - 1) // 3, 85 + 70 * y),
                middle // 6,
                (30, 30, 40, 255),
                cv2.FILLED,
            )
    return artwork


def kin(dice: Dice) -> Flat:
    """Wires that are each bent in another way; one or two may repeat."""
    scene, height, colour = (
        _stage(dice, busy=0),
        dice.between(70, 130),
        paints.ink(dice.colour() * dice.random()),
    )
    spots = _spots(dice, scene, 1.2 * height)[: dice.count(6, 36)]
    wires = [_wire(dice, colour, 26) for _ in spots]
    for k, (_, x, y) in enumerate(spots):
        name = k if dice.chance(0.85) else dice.count(0, 1)
        scene.paste(wires[name], name, (x, y), height, turn=dice.between(0, 360) * dice.chance(0.5))
    return Flat(scene, wires)


def loose(dice: Dice) -> Flat:
    """Plain objects on a table, perhaps among packs. Kinds may differ in size alone."""
    scene, height = _stage(dice, busy=0.1), dice.scale(18, 130)
    stock = [(_plain(dice), height * dice.scale(0.8, 1.25)) for _ in range(dice.count(1, 3))]
    for _ in range(dice.pick({0: 6, 1: 3, 2: 1})):
        stock.append((stock[-1][0], stock[-1][1] * dice.between(1.15, 1.45)))
    if dice.chance(0.2):
        stock.append((_pack(dice), dice.between(100, 150)))
    room = 0.2 * scene.labels[0].size / len(stock)
    counts = [max(min(int(dice.scale(1.5, 20)), int(room / tall**2)), 1) for _, tall in stock]
    dealt = [(artwork, tall, count) for (artwork, tall), count in zip(stock, counts, strict=True)]
    try:
        scenes.scatter(scene, dealt, _seed(dice), dice.chance(0.4))
    except ValueError:  # They found no room.
        return loose(dice)
    return Flat(scene, [artwork for artwork, _ in stock])


def tablets(dice: Dice) -> Flat:
    """One plain shape on a plain table, in a few colours and sizes."""
    shape, height = dice.pick(dict.fromkeys(get_args(Shape), 1)), dice.between(36, 66)
    scene = scenes.Scene(
        [scenes.table(_seed(dice), (800, 600), dice.uniform(40, 150) * dice.normal(1, 0.1, 3))]
    )
    usual = scenes.plain(shape, dice.uniform(215, 245, 3) if dice.chance(0.6) else 255 * dice.colour())
    others = [
        (usual, height * dice.between(1.2, 1.45)),
        (scenes.plain(shape, 120 + 130 * dice.colour()), height),
    ]
    stock = [(usual, height)] + [other for other in others if dice.chance(0.4)]
    dealt = [(artwork, tall, dice.count(3, 16 // len(stock) + 1)) for artwork, tall in stock]
    return Flat(scenes.scatter(scene, dealt, _seed(dice), dice.chance(0.55)), [])


def swarm(dice: Dice) -> Flat:
    """Hundreds of small plain things in loose ranks."""
    scene, height = _stage(dice, busy=0), dice.between(16, 30)
    artwork = np.asarray(cv2.resize(_plain(dice), None, fx=0.2, fy=0.2, interpolation=cv2.INTER_AREA))
    for _, x, y in _spots(dice, scene, height * dice.between(1.25, 1.7)):
        scene.paste(artwork, 0, dice.normal((x, y), 0.07 * height), height, turn=dice.between(0, 360))
    return Flat(scene, [])


def surface(dice: Dice) -> Flat:
    """A pattern, or a screened picture, with no object on it."""
    size = dice.count(400, 1000), dice.count(300, 760)
    if dice.chance(0.2):
        y, x = np.indices(size[::-1]) * dice.between(0.25, 0.6)
        tone = cv2.resize(dice.uniform(0.1, 0.9, dice.integers(2, 16, 2)), size)
        dots = cv2.GaussianBlur(
            255 * (0.5 + 0.5 * np.sin(x + y) * np.sin(x - y) < tone).astype(np.uint8), (0, 0), 0.8
        )
        return Flat(scenes.Scene([np.dstack([dots] * 3)]), [])
    zoom = dice.scale(0.7, 1.5)
    pattern = scenes.texture(
        dice.pick(dict.fromkeys(get_args(scenes.Texture), 1)), (int(size[0] / zoom), int(size[1] / zoom))
    )
    return Flat(scenes.Scene([np.asarray(cv2.resize(pattern, size))]), [])


LAYOUTS: dict[Callable[[Dice], Flat], float] = {
    strewn: 5,
    hardships: 5,
    piles: 2,
    facings: 3,
    flavours: 2,
    cans: 2,
    singles: 1.2,
    bottles: 1.5,
    crowd: 1.2,
    kin: 2,
    loose: 4,
    tablets: 3,
    swarm: 0.4,
    surface: 1.5,
}


def draw(*seed: int) -> Flat:
    """The same seed always draws the same scene."""
    dice = Dice(*seed)
    scene, artworks = dice.pick(LAYOUTS)(dice)
    return Flat(scene.photographed(_seed(dice)) if dice.chance(0.9) else scene, artworks)


def stock(dice: Dice, count: int) -> list[Pixels]:
    """Artworks that are in no scene."""
    return [_pack(dice) if dice.chance(0.6) else _plain(dice) for _ in range(count)]
