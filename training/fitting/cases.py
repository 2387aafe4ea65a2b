"""The pictures to which the scorers are fitted, with their truth and the examples that a user might give."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as rle
from scipy.ndimage import find_objects

from objnet_rs import scenes
from objnet_rs.base.arrays import Doubles, Pixels
from objnet_rs.base.opencv import cv2
from objnet_rs.pictures.pages import Page

from ..drawing import flat, scene
from ..drawing.dice import Dice
from .truth import DOUBTFUL, Numbers, Truth

#: A drawn copy is doubtful if less of it shows than this share.
MIN_SHOWN = 0.35
#: The kind of an example that has no copy in the scene.
ABSENT = 10**6
#: Only a scene of fewer pixels than this is enlarged, which bounds the time.
MAX_ENLARGED = 300_000
#: The most views of one product that a catalogue holds.
VIEWS = 4

#: Views, each after the kind that it shows.
Query = list[tuple[int, Page]]


@dataclass(frozen=True)
class Case:
    suite: str
    pages: list[Page]
    truths: list[Truth]
    queries: list[Query]
    """For `find`, in the first picture."""
    is_for_discovery: bool = True
    labels: Sequence[NDArray[Any]] = ()
    """For each picture, where the truth has masks: label k + 1 is its object k."""


def _truths(pictures: Sequence[tuple[Doubles, Numbers]], is_complete: bool) -> list[Truth]:
    counts = Counter(kind for _, kinds in pictures for kind in kinds.tolist() if kind != DOUBTFUL)
    repeated = frozenset(kind for kind, count in counts.items() if count > 1)
    return [Truth(extents, kinds, repeated, is_complete) for extents, kinds in pictures]


def _box(extent: Doubles) -> tuple[int, int, int, int]:
    left, top, right, bottom = extent.clip(0).astype(int).tolist()
    return left, top, max(right - left, 2), max(bottom - top, 2)


def _pointed(dice: Dice, page: Page, truth: Truth) -> Query:
    """A box round one copy of each of two kinds, as loosely as people draw."""
    boxed = np.flatnonzero((truth.kinds != DOUBTFUL) & (truth.extents[:, 2] > truth.extents[:, 0]))
    query = {}
    for k in dice.permutation(boxed)[:2]:
        sides = np.tile(truth.extents[k, 2:] - truth.extents[k, :2], 2)
        slack = np.multiply([-1, -1, 1, 1], dice.uniform(0, 0.15, 4)) * sides * dice.chance(0.3)
        query[int(truth.kinds[k])] = replace(page, region=_box(truth.extents[k] + slack))
    return list(query.items())


def _labelled(labels: NDArray[Any], kinds: Numbers, shown: Doubles) -> tuple[Doubles, Numbers]:
    """The extents and kinds of the copies that show. Label k + 1 is copy k."""
    areas = np.bincount(labels.ravel(), minlength=len(kinds) + 1)[1:]
    kinds = np.where(shown >= MIN_SHOWN, kinds, DOUBTFUL)
    windows = filter(None, find_objects(labels))
    return np.array([[x.start, y.start, x.stop, y.stop] for y, x in windows], float).reshape(-1, 4), kinds[
        areas > 0
    ]


def _renumbered(labels: NDArray[Any]) -> NDArray[Any]:
    """As `_labelled` numbers the copies."""
    is_shown = np.bincount(labels.ravel()) > 0
    is_shown[0] = False
    return np.cumsum(is_shown).take(labels)


def _cropped(dice: Dice, picture: Pixels, extent: Doubles) -> Page:
    """An example as another photo might show it."""
    zoom, gain = dice.scale(0.7, 1.6), dice.normal(1, 0.1) * dice.normal(1, 0.03, 3)
    changed = cv2.transform(cv2.resize(picture, None, fx=zoom, fy=zoom), np.diag(gain))
    return Page(changed, region=_box(extent * zoom))


def _in_view(drawn: scene.Scene, labels: NDArray[Any]) -> Doubles:
    """The share of each piece that shows, of those that the frame cuts too."""
    kinds, areas = drawn.kinds[1:], np.bincount(labels.ravel(), minlength=len(drawn.kinds))[1:]
    largest = np.array([areas[kinds == kind].max() + 1 for kind in kinds])
    return np.minimum(drawn.shown[1:], 1.6 * areas / largest)


def solid(*seed: int) -> Case:
    """A scene like those from which the networks learn."""
    dice, drawn = Dice(*seed, 1), scene.draw(*seed)
    labels = (np.arange(len(drawn.kinds)) * drawn.is_object).take(drawn.labels())
    [truth] = _truths([_labelled(labels, drawn.kinds[1:].astype(np.intp), _in_view(drawn, labels))], True)
    page, named = Page(drawn.picture()), np.flatnonzero(truth.kinds != DOUBTFUL)
    query = _pointed(dice, page, truth)
    if len(named) and dice.chance(0.4):
        k = dice.choice(named)
        query = [(int(truth.kinds[k]), _cropped(dice, drawn.picture(), truth.extents[k]))]
    return Case("solid", [page], [truth], [query], labels=[_renumbered(labels)])


def _as_view(dice: Dice, artwork: Pixels) -> Page:
    """Cut out, cropped tight, or lying on a ground."""
    if dice.chance(0.6):
        zoom = dice.scale(0.45, 1)
        small = cv2.resize(artwork, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        return Page(small[..., :3] if artwork[..., 3].min() and dice.chance(0.5) else small)
    photo = scenes.Scene([scenes.table(0, (220, 220), 255 * dice.colour())])
    photo.paste(artwork, 0, (110, 110), dice.between(130, 175), turn=dice.between(0, 360))
    return Page(photo.pictures[0])


def _shown(drawn: scenes.Scene, kinds: Numbers) -> Doubles:
    """The share of each copy that shows, taking its kind's least hidden copy as whole."""
    areas = sum(np.bincount(labels.ravel() + 1, minlength=len(kinds) + 1)[1:] for labels in drawn.labels)
    square = [(0, 0), (100, 0), (100, 100), (0, 100)]
    shares = areas / np.array(
        [cv2.contourArea(copy.project(square).astype(np.float32)) for copy in drawn.copies]
    )
    return shares / np.array([shares[kinds == kind].max() + 1e-9 for kind in kinds])


def _enlarge(drawn: scenes.Scene, zoom: float) -> None:
    """As a photo with more pixels than detail."""
    for k, (picture, labels) in enumerate(zip(drawn.pictures, drawn.labels, strict=True)):
        drawn.pictures[k] = np.asarray(
            cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
        )
        drawn.labels[k] = np.asarray(
            cv2.resize(labels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_NEAREST_EXACT)
        )


def printed(*seed: int) -> Case:
    """A scene of flat artwork."""
    dice, (drawn, artworks) = Dice(*seed, 1), flat.draw(*seed)
    if drawn.labels[0].size < MAX_ENLARGED and dice.chance(0.2):
        _enlarge(drawn, dice.between(1.5, 3))
    kinds = np.array([copy.name for copy in drawn.copies], np.intp)
    shown = _shown(drawn, kinds)
    truths = _truths([_labelled(labels + 1, kinds, shown) for labels in drawn.labels], True)
    pages = [Page(picture) for picture in drawn.pictures]
    # Kinds that differ in size alone cannot be told apart by a picture of one.
    named = [name for name, own in enumerate(artworks) if sum(own is other for other in artworks) == 1]
    query = [(name, _as_view(dice, artworks[name])) for name in named[: dice.count(1, 4)]]
    query += [(ABSENT, _as_view(dice, stranger)) for stranger in flat.stock(dice, 1)]
    if not named or dice.chance(0.25):
        query = _pointed(dice, pages[0], truths[0])
    return Case(
        "printed", pages, truths, [query], labels=[_renumbered(labels + 1) for labels in drawn.labels]
    )


def tuning_half(folder: Path) -> list[tuple[Path, int]]:
    """Every other case of each suite under `folder` that has labelled objects. The rest are never read."""
    suites = {path.parent: json.loads(path.read_bytes()) for path in sorted(folder.glob("*/truth.json"))}
    usable = {
        path: suite for path, suite in suites.items() if suite["task"] in ("discover", "find", "catalogue")
    }
    return [(path, number) for path, suite in usable.items() for number in range(0, len(suite["cases"]), 2)]


def photographed(folder: Path, number: int) -> Case:
    """A case of one of the yardstick's suites."""
    suite, dice = json.loads((folder / "truth.json").read_bytes()), Dice(number)
    case = suite["cases"][number]
    names = sorted(
        {each["name"] for other in [case, *suite["cases"][::2]] for each in other["objects"]}
        | {*suite.get("models", ())}
    )
    kinds = {name: DOUBTFUL if name == "?" else kind for kind, name in enumerate(names)}
    pages = [Page(str(folder / image)) for image in case["images"]]
    objects = [[each for each in case["objects"] if each["image"] == image] for image in range(len(pages))]
    labels = [
        (
            np.array([_extent(each) for each in own]).reshape(-1, 4),
            np.array([kinds[each["name"]] for each in own], np.intp),
        )
        for own in objects
    ]
    truths = _truths(labels, suite.get("exhaustive", True) or case.get("complete", False))
    if suite["task"] == "discover":
        queries = min(2 + len(truths[0].repeated) // 2, 8)
        masks = (
            [_painted(own) for own in objects]
            if all(own and all("mask" in each for each in own) for own in objects)
            else []
        )
        return Case(
            folder.name,
            pages,
            truths,
            [_pointed(dice, pages[0], truths[0]) for _ in range(queries)],
            labels=masks,
        )
    views = {
        name: [Page(str(folder / path)) for path in paths] for name, paths in suite.get("models", {}).items()
    }
    others = [other for other in suite["cases"][::2] if other is not case and suite["task"] == "catalogue"]
    for other in others:
        for name, each in {each["name"]: each for each in other["objects"] if each["name"] != "?"}.items():
            if len(views.setdefault(name, [])) < VIEWS:
                views[name].append(Page(str(folder / other["images"][0]), region=_box(_extent(each))))
    return Case(
        folder.name,
        pages,
        truths,
        [[(kinds[name], page) for name, own in views.items() for page in own]],
        False,
    )


def reframed(folder: Path, number: int, *seed: int) -> Case:
    """A photo in which nothing repeats, cropped, turned and resized. Such photos are few, and set the bar."""
    dice, case = Dice(number, *seed), photographed(folder, number)
    pixels = case.pages[0].read().pixels
    height, width = (np.array(pixels.shape[:2]) * dice.uniform(0.55, 1, 2)).astype(int)
    x, y, zoom = (
        dice.count(0, pixels.shape[1] - width),
        dice.count(0, len(pixels) - height),
        dice.scale(0.8, 1.6),
    )
    part = np.rot90(pixels[y : y + height, x : x + width, dice.permutation(3)], dice.count(0, 3))
    return replace(case, pages=[Page(cv2.resize(part, None, fx=zoom, fy=zoom))], queries=[])


def is_empty(folder: Path, number: int) -> bool:
    return not json.loads((folder / "truth.json").read_bytes())["cases"][number]["objects"]


def _painted(objects: list[dict[str, Any]]) -> NDArray[Any]:
    return np.asarray(
        np.max(
            [(k + 1) * rle.decode(each["mask"]).astype(np.uint16) for k, each in enumerate(objects)], axis=0
        )
    )


def _extent(labelled: dict[str, Any]) -> Doubles:
    x, y, width, height = labelled["box"] if "box" in labelled else [*labelled["point"], 0, 0]
    return np.array([x, y, x + width, y + height], float)
