"""`find`: every copy of objects that the user can point at."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from . import _core, stages
from .conversion import to_instance
from .errors import InputError
from .parameters import Parameters, Preset, resolve
from .pictures import Area, Areas, Page, Source, Sources, list_pages, one_page
from .results import Discovery, Instance, Network
from .runner import Progress, Runner, running


@dataclass(frozen=True, eq=False)
class View:
    """Part of a picture that shows an object: a mask, or a box as (x, y, width, height)."""

    image: Source
    area: Area | None = None


def find(
    models: Mapping[str, "View | Source | Iterable[View | Source]"],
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
        known: stages.KnownFeatures = {}
        views = stages.prepare(view_pages, parameters, runner, known)
        found: list[list[Instance]] = [[] for _ in names]
        pictures, seen = [], set()
        for image, page in enumerate(pages):
            runner.progress("find", image, len(pages))
            [scene] = stages.prepare([page], parameters, runner.quiet(), dict(known))
            pictures.append(scene.picture)
            for view, copy in [] if scene.key in seen else _sightings(views, objects, scene, parameters, runner):
                number = view - objects.index(objects[view])
                found[objects[view]].append(replace(to_instance(copy, image, scene.picture), view=number))
            seen.add(scene.key)
        runner.progress("find", len(pages), len(pages))
    networks = [_network(name, instances) for name, instances in zip(names, found, strict=True) if instances]
    networks.sort(key=lambda network: -network.score)
    return Discovery(tuple(pictures), tuple(networks), (), None if networks else "no matches: none of the objects was found")


def _views(models: Mapping[str, "View | Source | Iterable[View | Source]"]) -> tuple[list[str], list[int], list[Page]]:
    """The names, then the object and the page of each view."""
    if not isinstance(models, Mapping) or not models or not all(isinstance(name, str) and name for name in models):
        raise InputError("models must be a dictionary from each object's name to its views")
    objects: list[int] = []
    pages: list[Page] = []
    for number, (name, given) in enumerate(models.items()):
        for view in given if isinstance(given, list | tuple) else [given]:
            is_part = isinstance(view, View)
            pages += [replace(one_page("a view", view.image), region=view.area)] if is_part else list_pages(view)  # type: ignore[union-attr, arg-type]
        if len(pages) == len(objects):
            raise InputError(f"the object {name!r} has no view")
        objects += [number] * (len(pages) - len(objects))
    return list(models), objects, pages


def _sightings(
    views: list[stages.Prepared], objects: list[int], scene: stages.Prepared, parameters: Parameters, runner: Runner
) -> list[tuple[int, _core.Instance]]:
    prepared = [*views, scene]
    solutions = stages.grow(prepared, [(view, len(views)) for view in range(len(views))], parameters, runner)
    found = _core.recognise(runner.workers, [each.pyramid for each in prepared], objects, solutions, parameters)
    return sorted(found, key=lambda sighting: sighting[1].corner)


def _network(name: str, instances: list[Instance]) -> Network:
    relative = tuple(replace(each, mirrored=each.mirrored != instances[0].mirrored) for each in instances)
    return Network(relative, (), (), None, max(each.score for each in instances), name)
