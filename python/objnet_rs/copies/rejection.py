"""A candidate set that lost, and why."""

from dataclasses import dataclass, field
from typing import Literal

from .instance import Box

Reason = Literal["chance", "group", "overlap", "surface"]

#: Each reason for which a candidate loses, in words.
REASONS: dict[Reason, str] = {
    "chance": "no more alike than chance would make them",
    "group": "each is a row or group of smaller copies",
    "overlap": "another set explains the same pixels better",
    "surface": "lettering or a pattern, not objects",
}


@dataclass(frozen=True)
class Rejection:
    """A candidate set that lost."""

    image: int
    """The index of its picture in `Discovery.pictures`."""
    boxes: tuple[Box, ...] = field(repr=False)
    """x, y, width and height of each of its copies."""
    score: float
    """What it would have scored as a set."""
    reason: Reason
    """Why it lost: "chance", "group", "overlap" or "surface". `explanation` puts that in words."""

    @property
    def explanation(self) -> str:
        """Its reason, in words."""
        return REASONS[self.reason]
