"""A place where a copy should be."""

from dataclasses import dataclass

from .instance import Box


@dataclass(frozen=True)
class Gap:
    """A place of a row or grid that holds no copy."""

    #: The index of its picture in `Discovery.pictures`.
    image: int
    #: x, y, width and height of the copy that would stand there.
    box: Box
    #: Whether something else stands there.
    foreign: bool = False
