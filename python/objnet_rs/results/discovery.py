"""What `discover` returns. It is immutable and picklable."""

import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..base import checks
from ..base.errors import InputError
from ..base.lists import first_indices
from ..base.records import Record
from ..copies import overlaps
from ..copies.instance import Box, Instance
from ..copies.rejection import Rejection
from ..formats import coco, drawing, exports, saving
from ..formats.exports import Format
from ..formats.pages import to_html
from ..pictures.pages import Picture
from . import editing
from .network import Network


@dataclass(frozen=True, eq=False)
class Discovery(Record):
    """Everything found in a list of pictures.

    Pictures, networks and copies are numbered from 0. An edit returns a new result and leaves this one.

    >>> from objnet_rs import discover, scenes
    >>> found = discover(scenes.clutter(seed=1, copies=(3,)).pictures)
    >>> [(number, copy) for number, copy, instance in found.instances_in(0)]
    [(0, 0), (0, 1), (0, 2)]

    Correcting it:

    >>> edited = found.rename(0, "cola").split(0, [2])
    >>> edited.names, edited.counts().tolist(), edited.corrected
    (['cola', 'set 2'], [[2, 1]], True)
    >>> edited.merge(0, 1).counts().tolist()
    [[3]]
    >>> fewer = found.remove(0, [2])
    >>> fewer.counts().tolist(), fewer.add(found).counts().tolist()
    ([[2]], [[3]])

    Showing and writing it:

    >>> found.draw().shape, "cola" in edited.to_html()
    ((768, 1024, 3), True)
    >>> [category["name"] for category in edited.to_coco()["categories"]]
    ['cola', 'set 2']
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     edited.save(folder)
    ...     [path.name for path in edited.export("counts", folder)]
    ['counts.csv']
    """

    pictures: tuple[Picture, ...]
    """In the order given."""
    networks: tuple[Network, ...]
    """Best first."""
    scenes: tuple[tuple[int, int], ...]
    """Pairs of indices into `pictures` that show the same scene."""
    reason: str | None
    """Why there is no network, or none but the example that `find` was given; else None."""
    rejected: tuple[Rejection, ...] = ()
    """The strongest candidates that lost, best first; up to six for each picture."""
    removed: tuple[tuple[int, Box], ...] = ()
    """The picture and box of each copy that the user removed, so that a rerun does not bring it back."""

    @property
    def corrected(self) -> bool:
        """Whether the user has edited it."""
        return bool(self.removed) or any(network.corrected for network in self.networks)

    @property
    def names(self) -> list[str]:
        """Each network's name, or else "set 1", "set 2" and so on."""
        return [network.name or f"set {number}" for number, network in enumerate(self.networks, 1)]

    def counts(self) -> NDArray[np.intp]:
        """(pictures, networks): how many copies of each set each picture has."""
        images = ([each.image for each in network.instances] for network in self.networks)
        columns = [np.bincount(own, minlength=len(self.pictures)) for own in images]
        return np.array(columns, np.intp).reshape(-1, len(self.pictures)).T

    def rename(self, number: int, name: str | None) -> Discovery:
        """A new result in which network `number` has that name, or none."""
        if name is not None and not checks.instance("name", name, str).strip():
            raise InputError("a name must not be blank")
        return self._replacing(number, replace(self._network(number), name=name, corrected=True))

    def merge(self, number: int, *others: int) -> Discovery:
        """A new result in which the `others` are part of network `number`."""
        chosen = list(dict.fromkeys(map(self._network, [number, *others])))
        whole = replace(editing.joined(chosen), corrected=True)
        kept = (whole if each is chosen[0] else each for each in self.networks if each not in chosen[1:])
        return replace(self, networks=tuple(kept))

    def split(self, number: int, copies: Iterable[int]) -> Discovery:
        """A new result in which those `copies` of network `number` are a last network of their own."""
        network = replace(self._network(number), corrected=True)
        leaving, staying = self._parted(network, copies)
        if not leaving or not staying:
            raise InputError("a split needs a copy on each side")
        new = replace(editing.only(network, leaving), name=None, parts=(), gaps=())
        rest = self._replacing(number, editing.only(network, staying))
        return replace(rest, networks=(*rest.networks, new))

    def remove(self, number: int, copies: Iterable[int] | None = None) -> Discovery:
        """A new result without network `number`, or without just those `copies` of it."""
        network = replace(self._network(number), corrected=True)
        leaving, staying = self._parted(network, range(len(network.instances)) if copies is None else copies)
        rest = self._replacing(number, editing.only(network, staying) if staying else None)
        removed = overlaps.places_of(network.instances[k] for k in leaving)
        return replace(
            rest, removed=(*self.removed, *removed), reason=None if rest.networks else "every set was removed"
        )

    def add(self, found: Discovery, *, to: int | None = None) -> Discovery:
        """A new result with what `find` or `discover` has `found`, in these pictures or in further ones.

        New copies join network `to`; or the one that has their set's other copies, or its name; or else
        they are a new network.
        """
        checks.instance("found", found, Discovery)
        if to is not None:
            self._network(to)
        pictures = list(self.pictures)
        places = first_indices(picture.digest for picture in pictures)
        for picture in found.pictures:
            if picture.digest not in places:
                places[picture.digest] = len(pictures)
                pictures.append(picture)
        numbers = {k: places[picture.digest] for k, picture in enumerate(found.pictures)}
        networks = list(self.networks)
        for guest in editing.all_moved(found.networks, numbers, pictures):
            networks = editing.absorbed(networks, guest, to)
        return replace(
            self, pictures=tuple(pictures), networks=tuple(networks), reason=None if networks else self.reason
        )

    def _network(self, number: int) -> Network:
        return self.networks[checks.integer("a set's number", number, 0, len(self.networks) - 1)]

    def _replacing(self, number: int, network: Network | None) -> Discovery:
        """With `network` in the place of that `number`; None drops the place."""
        networks = list(self.networks)
        if network is None:
            del networks[number]
        else:
            networks[number] = network
        return replace(self, networks=tuple(networks))

    @staticmethod
    def _parted(network: Network, copies: Iterable[int]) -> tuple[list[int], list[int]]:
        """Those `copies`, checked, and the rest."""
        count = len(network.instances)
        given = copies.tolist() if isinstance(copies, np.ndarray) else copies
        if not isinstance(given, Iterable):
            raise InputError(f"copies must be a list of numbers, not {checks.shown(copies)}")
        chosen = {checks.integer("a copy's number", each, 0, count - 1) for each in given}
        return sorted(chosen), [k for k in range(count) if k not in chosen]

    def to_coco(self) -> dict[str, Any]:
        """A COCO data set as a dictionary: a category for each name, and an RLE mask for each instance."""
        return coco.to_coco(self)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Writes `result.json` and its arrays into `folder`, for `objnet_rs.load`."""
        saving.save(self, folder)

    def export(self, format: Format, folder: str | os.PathLike[str]) -> list[Path]:
        """Writes the result into `folder` in another tool's format, and returns the paths of the files."""
        return exports.export(self, format, folder)

    def to_supervision(self, image: int = 0) -> Any:
        """The N instances in one picture as `supervision.Detections`, with (N, 4) boxes and (N, H, W) masks.

        It needs the supervision package.

        >>> from objnet_rs import discover, scenes
        >>> discover(scenes.clutter(seed=1, copies=(3,)).pictures).to_supervision().mask.shape
        (3, 768, 1024)
        """
        return exports.to_supervision(self, image)

    def draw(self, image: int = 0) -> NDArray[np.uint8]:
        """One picture with its sets outlined, as (H, W, 3) RGB, shrunk if a side is over 2,400 px.

        It reads the photo again.
        """
        return drawing.draw(self, checks.integer("image", image, 0, len(self.pictures) - 1))

    def to_html(self) -> str:
        """A self-contained report, as the text of an HTML page. It reads the photos again."""
        return to_html(self)

    def instances_in(self, image: int) -> list[tuple[int, int, Instance]]:
        """For each copy in one picture: its network's index, its own index there, and its `Instance`."""
        return self._by_picture.get(checks.integer("image", image, 0, sys.maxsize), [])

    @cached_property
    def _by_picture(self) -> dict[int, list[tuple[int, int, Instance]]]:
        found: dict[int, list[tuple[int, int, Instance]]] = {}
        for number, network in enumerate(self.networks):
            for copy, instance in enumerate(network.instances):
                found.setdefault(instance.image, []).append((number, copy, instance))
        return found

    def _repr_png_(self) -> bytes | None:
        return drawing.overview(self)

    def __repr__(self) -> str:
        sizes = [len(network.instances) for network in self.networks]
        found = f"networks of {sizes} instances" if sizes else self.reason
        noun = "picture" if len(self.pictures) == 1 else "pictures"
        return f"Discovery({len(self.pictures)} {noun}, {found})"
