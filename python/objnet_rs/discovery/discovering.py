"""`discover`: the main job."""

import os
from concurrent.futures import Executor

from ..base.cache import Cache
from ..base.runner import Progress, running
from ..pictures.areas import Areas
from ..pictures.pages import list_pages
from ..pictures.sources import Sources
from ..results.discovery import Discovery
from .parameters import Parameters, Preset, resolve
from .pipeline import Pipeline, is_handful
from .stages import Engine


def discover(
    images: Sources,
    *,
    region: Areas = None,
    ignore: Areas = None,
    strictness: float = 0.5,
    mirrored: bool | None = None,
    colour: bool | None = None,
    deep: bool | None = None,
    preset: Preset | Parameters = "default",
    cache: str | os.PathLike[str] | None = None,
    executor: Executor | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Discovery:
    """Finds every set of identical objects, within each picture and across them.

    Args:
        images: One picture or several: files, folders, (H, W, 3) RGB arrays or PIL images.
        region: Where to look: a mask, or a box as the tuple (x, y, width, height). A list gives
            one for each picture, or None; a list of another length is used together on every picture.
        ignore: Where not to look, given in the same way.
        strictness: From 0 to 1. Higher asks for more evidence, so finds fewer and surer sets.
        mirrored: Whether mirror images count as copies. They do, unless the preset says not.
        colour: Whether one design in two colours is two objects. It is, unless the preset says not.
        deep: Whether pretrained models propose too. They need the `deep` extra, and are downloaded once.
        preset: "default", "paper" for the published parameters, or your own `Parameters`.
        cache: A folder in which a collection's finished work is kept, so that a run can resume.
        executor: Where the tasks run, such as a Dask cluster. The result is the same.
        seed: Keys the random choices. The result does not depend on `threads`.
        threads: How many cores to use; all by default.
        progress: Called as `progress(stage, done, total)`.

    Raises:
        InputError: An option is wrong, or a picture cannot be read (`PictureError`).

    Returns:
        The sets, best first, or the reason why there is none.

    >>> from objnet_rs import scenes
    >>> photo = scenes.clutter(seed=1, copies=(3,)).pictures[0]
    >>> discover(photo)
    Discovery(1 picture, networks of [3] instances)
    """
    parameters = resolve(preset, strictness, mirrored, colour, deep)
    pages = list_pages(images, region, ignore)
    with running(seed, threads, progress, executor) as runner:
        # A handful of pictures is done before a cache could repay its writing, unless models see them.
        folder = None if is_handful(pages) and not parameters.deep else cache
        engine = Engine(parameters, runner.seed, runner.workers)
        return Pipeline(engine, runner, Cache(folder, parameters, runner.seed)).run(pages)
