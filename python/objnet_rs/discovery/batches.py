"""`discover_each`: many files, each on its own."""

import hashlib
import os
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import get_args

from ..base import checks, outputs, places
from ..base.cache import Cache
from ..base.errors import InputError, ObjnetError, OutputError, ResultError
from ..base.runner import Options, Progress, Runner, checked_options, running
from ..formats import saving
from ..formats.exports import Format
from ..pictures.areas import Areas, areas_for
from ..pictures.pages import Page
from ..pictures.sources import Sources, list_sources
from ..results import loading, rerun
from ..results.discovery import Discovery
from .parameters import Parameters, Preset, resolve
from .pipeline import Pipeline
from .stages import Engine

#: Of the hash in a folder's name: among a million files of one stem, a clash has odds of 1 in 500.
HASH_DIGITS = 12


@dataclass(frozen=True)
class Outcome:
    """What became of one file: a result, or else an error."""

    index: int
    """Its place among the files given, from 0."""
    path: str | None
    """None for an array or a PIL image."""
    found: Discovery | None = None
    """None if it failed."""
    error: ObjnetError | None = None
    """Why it failed, if it did."""
    folder: Path | None = None
    """Where its result was saved, if anywhere."""


def discover_each(
    images: Sources,
    *,
    output: str | os.PathLike[str] | None = None,
    region: Areas = None,
    ignore: Areas = None,
    strictness: float = 0.5,
    mirrored: bool | None = None,
    colour: bool | None = None,
    deep: bool | None = None,
    preset: Preset | Parameters = "default",
    executor: Executor | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Iterator[Outcome]:
    """Runs `discover` on each file alone. A bad file stops nothing.

    With `output`, each result is saved in a folder there, and a later run does not repeat it. The other
    options are `discover`'s.

    Yields:
        An `Outcome` for each file, in the order in which they finish.

    >>> from objnet_rs import scenes
    >>> photo = scenes.clutter(seed=1, copies=(3,)).pictures[0]
    >>> [outcome.found.counts().tolist() for outcome in discover_each([photo])]
    [[[3]]]
    """
    parameters = resolve(preset, strictness, mirrored, colour, deep)
    sources = list_sources(images)
    areas = areas_for("region", region, len(sources)), areas_for("ignore", ignore, len(sources))
    files = [Page(source, 0, where, away) for source, where, away in zip(sources, *areas, strict=True)]
    folder = None if output is None else checks.path("output", output).absolute()
    settings = checked_options(seed, threads, progress, executor)
    return _outcomes([_Job(file, folder) for file in files], folder, parameters, settings)


@dataclass(frozen=True)
class _Job:
    file: Page
    output: Path | None

    @property
    def path(self) -> str | None:
        return self.file.path

    @cached_property
    def folder(self) -> Path | None:
        """Named by this file alone: its stem, and a hash of its place or, with none, of its pixels."""
        if self.output is None:
            return None
        if self.path is None:
            mark = self.file.fingerprint()
        else:
            file = str(self.file.home / self.path)
            mark = hashlib.sha256(os.fsencode(places.relative(file, self.output) or file)).hexdigest()
        return self.output / f"{places.stem(self.path)}-{mark[:HASH_DIGITS]}"


def _outcomes(
    jobs: list[_Job], output: Path | None, parameters: Parameters, settings: Options
) -> Iterator[Outcome]:
    with running(*settings) as runner:
        if output:  # Exports of the whole batch would go stale.
            outputs.remove(output, lambda entry: entry.job in get_args(Format))
        cache = Cache(None if output is None else output / ".cache", parameters, runner.seed)
        task = partial(_alone, Engine(parameters, runner.seed, runner.workers), cache)
        for index, result in runner.completed("discover", task, jobs, len(jobs), lambda error: error):
            job = jobs[index]
            if isinstance(result, Discovery):
                yield Outcome(index, job.path, result, folder=job.folder)
                continue
            with suppress(ObjnetError):
                if job.folder and isinstance(result, InputError):
                    saving.discard(job.folder)
            yield Outcome(index, job.path, error=result)


def _alone(engine: Engine, cache: Cache, job: _Job) -> Discovery | ObjnetError:
    try:
        if job.folder is None:
            return _discovered(engine, job.file)
        key = ("each", job.folder.name, job.file.fingerprint())
        with suppress(ResultError):
            entry = cache.get(*key)
            if entry:
                saved = loading.load(job.folder)
                if saving.fingerprint(saved) == entry[0]:
                    return saved
        found = rerun.save_over(_discovered(engine, job.file), job.folder)
        cache.put((saving.fingerprint(found), {}), *key)
    except (InputError, OutputError) as error:
        return error
    return found


def _discovered(engine: Engine, file: Page) -> Discovery:
    return Pipeline(engine, Runner(engine.seed, 1, engine.workers), Cache(None)).run(file.all_pages())
