"""`find`: every copy of objects that the user can point at."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from . import _core
from .conversion import to_instance
from .errors import InputError
from .parameters import Parameters, Preset, resolve
from .pictures import Area, Areas, Page, Picture, Source, Sources, as_area, list_pages, one_page
from .results import Discovery, Instance, Network
from .runner import Progress, running
from .stages import Engine, KnownFeatures, Prepared


@dataclass(frozen=True, eq=False)
class View:
    """Part of a picture that shows an object: a mask, or a box as (x, y, width, height)."""

    image: Source
    area: Area | None = None


def find(
    models: Mapping[str, View | Source | Sequence[View | Source]],
    scenes: Sources,
    *,
    region: Areas = None,
    ignore: Areas = None,
    strictness: float = 0.5,
    mirrored: bool | None = None,
    colour: bool | None = None,
    preset: Preset | Parameters = "views",
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Discovery:
    """Finds every copy of each named object in the scenes.

    Args:
        models: For each name, one view or several: pictures (their alpha is a mask), folders of
            them, or `View`s.
        scenes: Where to look, as `discover` takes them. The other options are also `discover`'s.

    Returns:
        A named network for each object that was found; its `pictures` are the scenes.
    """
    parameters, pages = resolve(preset, strictness, mirrored, colour), list_pages(scenes, region, ignore)
    names, objects, view_pages = _views(models)
    with running(seed, threads, progress) as runner:
        engine, known = Engine(parameters, runner.seed, runner.workers), KnownFeatures()
        views = runner.map("prepare", partial(engine.prepare, known=known), view_pages)
        searched = runner.map("find", partial(_search, engine, views, objects, known), pages)
    pictures = [picture for picture, *_ in searched]
    first_with = {key: image for image, (_, key, _) in reversed(list(enumerate(searched)))}
    found: list[list[Instance]] = [[] for _ in names]
    for image in sorted(first_with.values()):
        for view, copy in searched[image][2]:
            number = view - objects.index(objects[view])
            found[objects[view]].append(replace(to_instance(copy, image, pictures[image]), view=number))
    networks = [_network(name, instances) for name, instances in zip(names, found, strict=True) if instances]
    networks.sort(key=lambda network: -network.score)
    return Discovery(
        tuple(pictures),
        tuple(networks),
        (),
        None if networks else "no matches: none of the objects was found",
    )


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
    engine: Engine, views: list[Prepared], objects: list[int], known: KnownFeatures, page: Page
) -> tuple[Picture, str, list[tuple[int, _core.Instance]]]:
    """A scene, its key, and each copy in it after the view that found it."""
    scene = engine.prepare(page, known=dict(known))
    solutions = engine.grow(([*views, scene], [(view, len(views)) for view in range(len(views))]))
    pyramids = [engine.pyramid(each) for each in [*views, scene]]
    found = _core.recognise(engine.workers, pyramids, objects, solutions, engine.parameters)
    return scene.picture, scene.key, sorted(found, key=lambda sighting: sighting[1].corner)


def _network(name: str, instances: list[Instance]) -> Network:
    relative = tuple(replace(each, mirrored=each.mirrored != instances[0].mirrored) for each in instances)
    return Network(relative, (), (), None, max(each.score for each in instances), name)
