"""Naming the user's files in outputs, with as little of their folders as will serve."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

#: Bytes of a user's file name that are kept, which leaves room for our endings under 255.
MAX_STEM_BYTES = 160


def real(path: str | os.PathLike[str]) -> Path:
    """The absolute path with links followed. Unlike `Path.resolve`, it never raises."""
    return Path(os.path.realpath(path))


def relative(file: str, folder: Path) -> str | None:
    """The way from `folder` to `file`, so that the two can be moved together.

    One that would spell out the home folder starts with "~/". There is none to another drive.
    """
    start = real(folder)
    home = real(Path("~").expanduser())
    written = Path(os.path.normpath(file))
    followed = real(Path(file).parent) / Path(file).name
    # The path as written is tried too: a link beside the result moves with it, and hides its target's name.
    ends = [written, followed] if real(written) == real(file) else [followed]
    if followed.is_relative_to(home) and not start.is_relative_to(home):
        return f"~/{followed.relative_to(home).as_posix()}"
    ways = [Path(os.path.relpath(end, start)) for end in ends if end.drive == start.drive]
    if not ways:
        return None
    way = min(ways, key=lambda way: len(way.parts)).as_posix()
    return f"./{way}" if way.startswith("~") else way


def absolute(way: str, folder: Path) -> str:
    """The inverse of `relative`."""
    return os.path.normpath(Path(way).expanduser() if way.startswith("~/") else real(folder) / way)


def names(paths: Sequence[str | None]) -> list[str]:
    """A path that leads down from the working folder, as given; of any other, the shortest distinct end."""
    ends = Counter(
        parts[start:] for parts in {Path(each).parts for each in paths if each} for start in range(len(parts))
    )

    def name(path: Path) -> str:
        if not path.is_absolute() and ".." not in path.parts:
            return path.as_posix()
        start = next((k for k in reversed(range(1, len(path.parts))) if ends[path.parts[k:]] == 1), 1)
        return "/".join(path.parts[start:])

    return [name(Path(each)) if each else "" for each in paths]


def stem(path: str | None) -> str:
    """A file's stem, harmless as part of a new name."""
    text = re.sub(r'[\x00-\x1f\x7f/\\:*?"<>|]', "_", Path(path or "").stem).lstrip(".")
    return (
        text.encode(errors="replace")[:MAX_STEM_BYTES].decode(errors="ignore").replace("?", "_") or "picture"
    )


def stems(paths: Sequence[tuple[str | None, int]]) -> list[str]:
    """A distinct `stem` for each (path, page)."""
    taken: dict[str, str] = {}
    uses: Counter[str] = Counter()
    for path, page in paths:
        name = first = stem(path) + (f"-page{page + 1}" if page else "")
        while name.casefold() in taken:
            uses[first] += 1
            name = f"{first}-{uses[first] + 1}"
        taken[name.casefold()] = name
    return list(taken.values())
