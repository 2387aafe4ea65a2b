"""`find`: every copy of objects that the user can point at."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from ..base import checks
from ..base.cache import Cache
from ..base.errors import InputError
from ..base.lists import first_indices
from ..base.runner import Progress, Runner, running
from ..copies import overlaps, samples
from ..copies.instance import Instance
from ..pictures.areas import Area, Areas, as_area
from ..pictures.pages import Page, Picture, list_pages, one_page
from ..pictures.sources import Source, Sources
from ..results import editing
from ..results.discovery import Discovery
from ..results.network import Network
from .conversion import to_instance
from .parameters import PRESETS, Parameters, Preset, resolve
from .pipeline import Pipeline
from .shortlist import MAX_PLAIN_FEATURES, Shortlist
from .stages import Engine, KnownFeatures, Prepared


@dataclass(frozen=True, eq=False)
class View:
    """An object in a picture: its mask, its box (x, y, width, height), or a point (x, y) on it."""

    image: Source | Picture
    area: Area | tuple[float, float] | None = None


@dataclass(frozen=True)
class _Example:
    """What the engine needs to know of a view; `Example` in the `networks` crate explains each."""

    object: int
    is_cut_out: bool
    has_ground: bool
    is_in_scene: bool
    is_plain: bool
    features: list[float] | None


def find(
    models: Mapping[str, View | Source | Sequence[View | Source]] | Discovery,
    scenes: Sources | Picture | Sequence[Picture],
    *,
    region: Areas = None,
    ignore: Areas = None,
    strictness: float = 0.5,
    mirrored: bool | None = None,
    colour: bool | None = None,
    deep: bool | None = None,
    preset: Preset | Parameters = "views",
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Discovery:
    """Finds every copy of each named object in the scenes.

    Args:
        models: For each name, one view or several: pictures (their alpha is a mask), folders of
            them, or `View`s. Or an earlier result, as a catalogue of its sets.
        scenes: Where to look, as `discover` takes them, or a result's `pictures`.
             The other options are also `discover`'s.

    Returns:
        A named network for each object that was found; its `pictures` are the scenes. An example that
        lies in a scene is an instance too, with the basis "user". With a catalogue, whatever else repeats
        follows as "unknown 1" and so on.

    >>> from objnet_rs import scenes
    >>> photo = scenes.clutter(seed=1, copies=(3,)).pictures[0]
    >>> find({"cola": scenes.design(1000)}, photo).networks[0].name
    'cola'
    """
    parameters = resolve(preset, strictness, mirrored, colour, deep)
    pages = list_pages(scenes, region, ignore)
    names, objects, view_pages = _views(_catalogue(models) if isinstance(models, Discovery) else models)
    with running(seed, threads, progress) as runner:
        engine = Engine(parameters, runner.seed, runner.workers)
        known = KnownFeatures()
        outlined = [
            _pointed_at(page, engine, runner) if _is_point(page.region) else page for page in view_pages
        ]
        listed = Shortlist(outlined, engine, runner, known)
        searched = runner.map("find", partial(_search, engine, objects, listed, known), pages)
        repeats = _discovered(pages, engine, runner).networks if isinstance(models, Discovery) else ()
    pictures = [picture for picture, *_ in searched]
    distinct = first_indices(key for _, key, _ in searched).values()
    found: list[list[Instance]] = [[] for _ in names]
    for image in distinct:  # A scene that was given twice counts once.
        for view, copy in searched[image][2]:
            number = view - objects.index(objects[view])
            found[objects[view]].append(replace(to_instance(copy, image, pictures[image]), view=number))
    networks = [_network(name, instances) for name, instances in zip(names, found, strict=True) if instances]
    networks.sort(key=lambda network: -network.score)
    networks += _unknown(repeats, networks)
    return Discovery(tuple(pictures), tuple(networks), (), _why_nothing(networks, engine.advice))


def _catalogue(found: Discovery) -> dict[str, list[View]]:
    """The views of each set, from its saved samples or else its photos."""
    if not found.networks:
        raise InputError("the catalogue has no set")
    made = samples.of_sets([() if each.samples else each.instances for each in found.networks])
    views: dict[str, list[View]] = {}
    for name, network, new in zip(found.names, found.networks, made, strict=True):
        if not network.samples and not new:
            network.instances[0].picture.read()  # This raises, saying whether the photo moved or changed.
        views.setdefault(name, []).extend(View(*samples.opened(each)) for each in network.samples or new)
    return views


def _discovered(pages: Sequence[Page], engine: Engine, runner: Runner) -> Discovery:
    """What `discover` finds under the same switches."""
    switches = {
        name: getattr(engine.parameters, name) for name in ("colour", "deep", "mask_model", "feature_model")
    }
    discovering = replace(engine, parameters=replace(PRESETS["default"], **switches))
    return Pipeline(discovering, runner, Cache(None)).run(pages)


def _unknown(repeats: Sequence[Network], known: Sequence[Network]) -> list[Network]:
    """Those of `repeats` that lie mostly on no known copy."""
    taken = [each for network in known for each in network.instances]
    unknown: list[Network] = []
    for network in repeats:
        left = overlaps.giving_way(network.instances, taken)
        free = [k for k, each in enumerate(left) if each is not None]
        if len(free) >= max(2, len(left) / 2):
            trimmed = tuple(new or old for new, old in zip(left, network.instances, strict=True))
            unknown.append(
                editing.only(replace(network, instances=trimmed, name=f"unknown {len(unknown) + 1}"), free)
            )
    return unknown


def _why_nothing(networks: list[Network], advice: str) -> str | None:
    bases = {instance.basis for network in networks for instance in network.instances}
    if not bases:
        return "no matches: none of the objects was found" + advice
    return "only the example itself was found" + advice if bases == {"user"} else None


def _is_point(area: object) -> bool:
    return isinstance(area, tuple) and len(area) == 2


def _pointed_at(page: Page, engine: Engine, runner: Runner) -> Page:
    """The page with its point replaced by the object there: a copy in a set, or else a closed outline."""
    point = checks.array("a point", cast(ArrayLike, page.region), (2,), np.float64)
    whole = replace(page, region=None)
    loaded = whole.read()
    picture = loaded.picture
    if not ((point >= -0.5) & (point <= np.subtract(picture.size, 0.5))).all():
        raise InputError(f"the point {page.region} lies outside a picture of size {picture.size}")
    found = _discovered([whole], engine, runner)
    for _, _, instance in found.instances_in(0):
        if instance.contains([point])[0]:
            return replace(page, region=instance.mask)
    pyramid = _core.Pyramid(engine.workers, loaded.pixels, loaded.visible, engine.parameters.colour)
    box = _core.box_at(engine.workers, pyramid, (point[0], point[1]))
    if box is None:
        raise InputError(f"no object stands out at the point {page.region}; give a box round it")
    return replace(page, region=(box[0], box[1], box[2], box[3]))


def _views(
    models: Mapping[str, View | Source | Sequence[View | Source]],
) -> tuple[list[str], list[int], list[Page]]:
    """The names, then the object and the page of each view."""
    if (
        not isinstance(models, Mapping)
        or not models
        or not all(isinstance(name, str) and name for name in models)
    ):
        raise InputError("models must be a dictionary from each object's name to its views")
    objects: list[int] = []
    pages: list[Page] = []
    for number, (name, given) in enumerate(models.items()):
        for view in given if isinstance(given, Sequence) and not isinstance(given, str) else [given]:
            if isinstance(view, View):
                pages.append(replace(one_page("a view", view.image), region=as_area(view.area)))
            else:
                pages += list_pages(view)
        if len(pages) == len(objects):
            raise InputError(f"the object {name!r} has no view")
        objects += [number] * (len(pages) - len(objects))
    return list(models), objects, pages


def _search(
    engine: Engine,
    objects: list[int],
    listed: Shortlist,
    known: KnownFeatures,
    page: Page,
) -> tuple[Picture, str, list[tuple[int, _core.Instance]]]:
    """A scene, its key, and each copy in it after the view that found it."""
    scene = engine.prepare(page, known=dict(known))
    views = listed.of(scene)
    numbers = list(views)
    pictures = [*views.values(), scene]
    solutions = engine.grow((pictures, [(view, len(numbers)) for view in range(len(numbers))]))
    pyramids = [engine.pyramid(each) for each in pictures]
    examples = [_example(views[k], objects[k], scene) for k in numbers]
    found = _core.find(engine.workers, pyramids, (examples, scene.segments), solutions, engine.parameters)
    return (
        scene.picture,
        scene.key,
        [(numbers[view], copy) for view, copy in sorted(found, key=lambda each: each[1].corner)],
    )


def _example(view: Prepared, number: int, scene: Prepared) -> _Example:
    is_transparent = view.page.region is None and view.key != view.picture.digest
    features = None
    if view.segments and len(view.segments.features):
        features = view.segments.features[0].tolist()
    return _Example(
        object=number,
        is_cut_out=is_transparent or not isinstance(view.page.region, tuple | None),
        has_ground=not is_transparent,
        is_in_scene=view.page.region is not None and view.picture.digest == scene.picture.digest,
        is_plain=len(view.regions) < MAX_PLAIN_FEATURES,
        features=features,
    )


def _network(name: str, instances: list[Instance]) -> Network:
    relative = tuple(replace(each, mirrored=each.mirrored != instances[0].mirrored) for each in instances)
    return Network(relative, (), (), None, max(each.score for each in instances), name)
