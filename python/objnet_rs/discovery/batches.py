"""`discover_each`: many files, each on its own."""

import os
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ..base import outputs
from ..base.cache import Cache
from ..base.errors import InputError, ObjnetError, ResultError
from ..base.runner import Progress, Runner, running
from ..formats import saving
from ..pictures.pages import Areas, Page, Sources, areas_for, list_sources
from ..results import loading
from ..results.discovery import Discovery
from .parameters import Parameters, Preset, resolve
from .pipeline import Pipeline
from .stages import Engine


@dataclass(frozen=True)
class Outcome:
    """What became of one file: a result, or else an error."""

    #: Its place among the files given, and its path.
    index: int
    path: str | None
    found: Discovery | None = None
    error: ObjnetError | None = None
    #: Where its result was saved, if anywhere.
    folder: Path | None = None


def discover_each(
    images: Sources,
    *,
    output: str | os.PathLike[str] | None = None,
    region: Areas = None,
    ignore: Areas = None,
    strictness: float = 0.5,
    mirrored: bool | None = None,
    colour: bool | None = None,
    preset: Preset | Parameters = "default",
    executor: Executor | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Iterator[Outcome]:
    """Runs `discover` on each file alone, and yields the outcomes as they finish. A bad file stops nothing.

    With `output`, each result is saved in a folder there, and a later run does not repeat it.
    """
    parameters, sources = resolve(preset, strictness, mirrored, colour), list_sources(images)
    areas = areas_for("region", region, len(sources)), areas_for("ignore", ignore, len(sources))
    files = [Page(source, 0, where, away) for source, where, away in zip(sources, *areas, strict=True)]
    stems = outputs.stems([(file.path, 0) for file in files])
    folders = [None if output is None else Path(output, stem).absolute() for stem in stems]
    with running(seed, threads, progress, executor) as runner:
        cache = Cache(None if output is None else Path(output, ".cache").absolute(), parameters, runner.seed)
        task = partial(_alone, Engine(parameters, runner.seed, runner.workers), cache)
        for index, result in runner.completed("discover", task, zip(files, folders, strict=True), len(files)):
            outcome = Outcome(index, files[index].path)
            yield (
                replace(outcome, error=result)
                if isinstance(result, InputError)
                else replace(outcome, found=result, folder=folders[index])
            )


def _alone(engine: Engine, cache: Cache, job: tuple[Page, Path | None]) -> Discovery | InputError:
    file, folder = job
    try:
        key = ("each", file.path, file.fingerprint()) if cache else ()
        with suppress(ResultError):
            if (
                folder
                and (entry := cache.get(*key))
                and entry[0] == outputs.digest_of(folder / saving.RESULT)
            ):
                return loading.load(folder)
        found = Pipeline(engine, Runner(engine.seed, 1, engine.workers), Cache(None)).run(file.all_pages())
        if folder:
            saving.save_with_pictures(found, folder)
            cache.put((outputs.digest_of(folder / saving.RESULT), {}), *key)
    except InputError as error:
        return error
    return found
