"""What the writers read of a result. `Discovery` and `Network`, which call them, fit these."""

from collections.abc import Sequence
from typing import Protocol

from ..base.arrays import Floats
from ..copies.instance import Instance, Link
from ..copies.rejection import Rejection
from ..pictures.pages import Picture


class ReadableSet(Protocol):
    """See `Network`."""

    @property
    def instances(self) -> Sequence[Instance]: ...
    @property
    def links(self) -> Sequence[Link]: ...
    @property
    def parts(self) -> Sequence["ReadableSet"]: ...
    @property
    def lattice(self) -> Floats | None: ...
    @property
    def score(self) -> float: ...
    @property
    def name(self) -> str | None: ...


class Readable(Protocol):
    """See `Discovery`."""

    @property
    def pictures(self) -> Sequence[Picture]: ...
    @property
    def networks(self) -> Sequence[ReadableSet]: ...
    @property
    def names(self) -> list[str]: ...
    @property
    def scenes(self) -> Sequence[tuple[int, int]]: ...
    @property
    def reason(self) -> str | None: ...
    @property
    def rejected(self) -> Sequence[Rejection]: ...
    def instances_in(self, image: int) -> list[tuple[int, int, Instance]]: ...
