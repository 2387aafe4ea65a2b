"""What `discover` returns. It is immutable and picklable."""

import os
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..base import checks
from ..base.records import Record
from ..copies.instance import Instance
from ..copies.rejection import Rejection
from ..formats import coco, drawing, exports, report, saving
from ..formats.exports import Format
from ..pictures.pages import Picture
from .network import Network


@dataclass(frozen=True, eq=False)
class Discovery(Record):
    """Everything found in a list of pictures."""

    #: In the order given.
    pictures: tuple[Picture, ...]
    #: Best first.
    networks: tuple[Network, ...]
    #: Pairs of indices into `pictures` that show the same scene.
    scenes: tuple[tuple[int, int], ...]
    #: Why there is no network, or none but the example that `find` was given; else None.
    reason: str | None
    #: The strongest candidates that lost, best first; up to six for each picture.
    rejected: tuple[Rejection, ...] = ()

    @property
    def names(self) -> list[str]:
        """Each network's name, or else "set 1", "set 2" and so on."""
        return [network.name or f"set {number}" for number, network in enumerate(self.networks, 1)]

    def to_coco(self) -> dict[str, Any]:
        """A COCO data set: a category for each network, and an RLE mask for each instance."""
        return coco.to_coco(self)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Writes `result.json` and its arrays into `folder`, for `objnet_rs.load`."""
        saving.save(self, folder)

    def export(self, format: Format, folder: str | os.PathLike[str]) -> list[Path]:
        """Writes the result in another tool's format, and returns the files."""
        return exports.export(self, format, folder)

    def to_supervision(self, image: int = 0) -> Any:
        """The instances in one picture as `supervision.Detections`."""
        return exports.to_supervision(self, image)

    def draw(self, image: int = 0) -> NDArray[np.uint8]:
        """One picture with its sets outlined and linked, as RGB. It reads the photo again."""
        return drawing.draw(self, checks.integer("image", image, 0, len(self.pictures) - 1))

    def to_html(self) -> str:
        """A self-contained report. It reads the photos again."""
        return report.to_html(self)

    def instances_in(self, image: int) -> list[tuple[int, int, Instance]]:
        """The instances in one picture, each after the index of its network and its index there."""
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
        return f"Discovery({len(self.pictures)} picture{'s' * (len(self.pictures) != 1)}, {found})"
