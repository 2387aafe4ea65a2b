"""A place where a copy should be."""

from dataclasses import dataclass

from .instance import Box


@dataclass(frozen=True)
class Gap:
    """A place of a row or grid that holds no copy."""

    image: int
    """The index of its picture in `Discovery.pictures`."""
    box: Box
    """x, y, width and height of the copy that would stand there."""
    foreign: bool = False
    """Whether something else stands there."""
