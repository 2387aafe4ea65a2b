"""Writing files so that nothing is lost.

A manifest in each output folder lists the digest of every file that we wrote there. Only those
are ever replaced, by the same job, and only while unedited. New files are staged in full before any
is renamed.
"""

import hashlib
import json
import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from . import checks
from .errors import OutputError

MANIFEST = ".objnet-files.json"
#: Bytes of a user's file name that are kept, which leaves room for our endings under 255.
MAX_STEM_BYTES = 160

#: For each file: the job that wrote it, and the digests that it may have.
_Manifest = dict[str, tuple[str, list[str]]]


def files_written(folder: Path) -> set[str]:
    """The names of the files that we wrote in `folder`."""
    return set(_read_manifest(folder))


def digest_of(path: Path) -> str | None:
    """SHA-256 of a file; None if there is none."""
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else None


def stems(paths: Sequence[tuple[str | None, int]]) -> list[str]:
    """A distinct, harmless file stem for each (path, page)."""
    taken: dict[str, str] = {}
    for path, page in paths:
        stem = re.sub(r'[\x00-\x1f\x7f/\\:*?"<>|]', "_", Path(path or "picture").stem).lstrip(".")
        stem = stem.encode(errors="replace")[:MAX_STEM_BYTES].decode(errors="ignore").replace("?", "_")
        stem = (stem or "picture") + (f"-page{page + 1}" if page else "")
        name, number = stem, 1
        while name.casefold() in taken:
            name = f"{stem}-{(number := number + 1)}"
        taken[name.casefold()] = name
    return list(taken.values())


def check(folder: str | os.PathLike[str], names: Iterable[str] = (), inputs: Iterable[object] = ()) -> None:
    """Refuses, before any work, a folder in which `names` could not be written."""
    folder = checks.path("folder", folder)
    with blaming(folder):
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
        _refuse_foreign(folder, names, _read_manifest(folder), _real_paths(inputs))


def write(
    folder: str | os.PathLike[str],
    job: str,
    files: Iterable[tuple[str, bytes]],
    inputs: Iterable[object] = (),
) -> list[Path]:
    """Writes `files` in order, then removes what an earlier run of the same `job` left.

    `inputs` are paths that must survive.
    """
    folder, protected = checks.path("folder", folder), _real_paths(inputs)
    check(folder)
    with blaming(folder), tempfile.TemporaryDirectory(prefix=".objnet-", dir=folder) as staging:
        new = {name: _stage(Path(staging, name), content) for name, content in files}
        old = _read_manifest(folder)
        _refuse_foreign(folder, new, old, protected)
        for name in new:
            if name in old and old[name][0] != job and (folder / name).exists():
                raise OutputError(f"{folder / name} is another command's output; choose another folder")
        either = {name: (job, [digest, *old.get(name, (job, []))[1]]) for name, digest in new.items()}
        _write_manifest(folder, Path(staging), old | either)
        for name in new:
            Path(staging, name).replace(folder / name)
        for name in [name for name in old if old[name][0] == job and name not in new]:
            if _is_ours(folder / name, old) and (folder / name).resolve() not in protected:
                (folder / name).unlink()
            del old[name]
        _write_manifest(folder, Path(staging), old | {name: (job, [digest]) for name, digest in new.items()})
    return [folder / name for name in new]


@contextmanager
def blaming(folder: Path) -> Iterator[None]:
    """Turns a failure to write into one line that names the folder."""
    try:
        yield
    except OSError as error:
        cause = "it is a file" if isinstance(error, FileExistsError) else error.strerror
        raise OutputError(f"cannot write to the folder {folder}: {cause}") from None


def _real_paths(inputs: Iterable[object]) -> set[Path]:
    return {Path(path).resolve() for path in inputs if isinstance(path, str | os.PathLike)}


def _refuse_foreign(folder: Path, names: Iterable[str], manifest: _Manifest, inputs: set[Path]) -> None:
    for path in (folder / name for name in names):
        if path.resolve() in inputs:
            raise OutputError(f"{path} is an input; choose another output folder")
        if os.path.lexists(path) and not _is_ours(path, manifest):
            raise OutputError(
                f"{path} was not written by objnet, or was edited; move it or choose another folder"
            )


def _is_ours(path: Path, manifest: _Manifest) -> bool:
    if path.name not in manifest or path.is_symlink():
        return False
    return digest_of(path) in manifest[path.name][1]


def _stage(path: Path, content: bytes) -> str:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    return hashlib.sha256(content).hexdigest()


def _read_manifest(folder: Path) -> _Manifest:
    """With no sound manifest, no file is ours."""
    try:
        entries = json.loads((folder / MANIFEST).read_bytes()).items()
        return {name: (job, list(digests)) for name, (job, digests) in entries if Path(name).name == name}
    except (OSError, ValueError, TypeError, AttributeError):
        return {}


def _write_manifest(folder: Path, staging: Path, manifest: _Manifest) -> None:
    _stage(staging / MANIFEST, json.dumps(manifest).encode())
    (staging / MANIFEST).replace(folder / MANIFEST)
