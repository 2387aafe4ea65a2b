"""Writing files so that nothing is lost.

Only files that the folder's manifest lists are ever replaced, by the same job, and only while unedited.
One writer holds a folder at a time. New files are staged in full before any is renamed.
"""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from filelock import FileLock

from . import checks, manifest, places
from .errors import OutputError
from .manifest import Manifest, Written

Files = Iterable[tuple[str, bytes]]


def check(folder: str | os.PathLike[str], names: Iterable[str] = (), inputs: Iterable[object] = ()) -> None:
    """Refuses, before any work, a folder in which `names` could not be written."""
    folder = checks.path("folder", folder)
    with holding(folder):
        tempfile.TemporaryFile(dir=folder).close()
        _refuse_foreign(folder, names, manifest.read(folder), _real_paths(inputs))


def write(
    folder: str | os.PathLike[str], job: str, files: Files, inputs: Iterable[object] = (), about: str = ""
) -> list[Path]:
    """Writes `files` in order, then removes what an earlier run of the same `job` left.

    `inputs` are paths that must survive, and `about` is the fingerprint of the result that is described.
    """
    folder = checks.path("folder", folder)
    protected = _real_paths(inputs)
    with holding(folder), _staging(folder) as staging:
        new = {
            name: Written(job, [manifest.stage(staging / str(number), content)], about)
            for number, (name, content) in enumerate(files)
        }
        old = manifest.read(folder)
        _refuse_foreign(folder, new, old, protected)
        either = old | new
        for name in old.keys() & new.keys():
            if old[name].job != job and (folder / name).exists():
                raise OutputError(f"{folder / name} is another command's output; choose another folder")
            either[name] = Written(job, new[name].digests + old[name].digests, old[name].about)
        manifest.write(folder, staging, either)
        for number, name in enumerate(new):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (staging / str(number)).replace(folder / name)
        left = [name for name in old if old[name].job == job and name not in new]
        manifest.write(folder, staging, _removed(folder, old, left, protected) | new)
    return [folder / name for name in new]


def remove(folder: Path, is_stale: Callable[[Written], bool], inputs: Iterable[object] = ()) -> None:
    """Removes those of our unedited files that are stale, in `folder` and in the folders directly inside."""
    protected = _real_paths(inputs)
    with blaming(folder):
        inside = [hidden.parent for hidden in folder.glob(f"*/{manifest.HIDDEN}")]
    for each in [*inside, folder]:
        if not any(map(is_stale, manifest.read(each).values())):
            continue
        with holding(each), _staging(each) as staging:
            old = manifest.read(each)
            stale = [name for name in old if is_stale(old[name])]
            manifest.write(each, staging, _removed(each, old, stale, protected))


@contextmanager
def holding(folder: Path) -> Iterator[None]:
    """Makes the folder, and waits until no other thread or process writes there. It may be nested."""
    with blaming(folder):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / manifest.HIDDEN).mkdir(exist_ok=True)
        with _lock(places.real(folder), os.getpid()):
            yield


@contextmanager
def blaming(folder: Path) -> Iterator[None]:
    """Turns a failure to write into one line that names the folder."""
    try:
        yield
    except OSError as error:
        cause = "something else has that name" if isinstance(error, FileExistsError) else error.strerror
        raise OutputError(f"cannot write to the folder {folder}: {cause}") from None


@cache
def _lock(folder: Path, _process: int) -> FileLock:
    return FileLock(folder / manifest.HIDDEN / "lock")


@contextmanager
def _staging(folder: Path) -> Iterator[Path]:
    """The folder is held, so any staged file that is there already was left by a killed run."""
    staging = folder / manifest.HIDDEN / "staging"
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir()
    try:
        yield staging
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _removed(folder: Path, entries: Manifest, names: list[str], protected: set[Path]) -> Manifest:
    """The manifest without `names`, whose files go unless they were edited or are inputs."""
    for name in names:
        if manifest.is_ours(folder, name, entries) and places.real(folder / name) not in protected:
            (folder / name).unlink()
    return {name: entries[name] for name in sorted(entries.keys() - set(names))}


def _real_paths(inputs: Iterable[object]) -> set[Path]:
    return {places.real(path) for path in inputs if isinstance(path, str | os.PathLike)}


def _refuse_foreign(folder: Path, names: Iterable[str], entries: Manifest, inputs: set[Path]) -> None:
    for name in names:
        path = folder / name
        if places.real(path) in inputs:
            raise OutputError(f"{path} is an input; choose another output folder")
        if os.path.lexists(path) and not manifest.is_ours(folder, name, entries):
            raise OutputError(
                f"{path} was not written by objnet, or was edited; move it or choose another folder"
            )
