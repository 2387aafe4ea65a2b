"""One self-contained page that shows what `screen` found."""

from typing import Any

import numpy as np

from ..base.arrays import Doubles, Mask, Pixels
from ..base.opencv import cv2
from ..copies.instance import Instance
from ..copies.rectifying import Frame
from ..pictures import canvas
from . import coco, report
from .readable import Readable

#: The longest side of a region's view and of a picture's, in pixels.
VIEW_SIDE = 420
PLACE_SIDE = 300
#: The most findings that are shown with pictures; the rest are only listed.
MAX_SHOWN = 300
#: Levels in the difference view for one standard deviation.
DIFFERENCE_GAIN = 160


class Findings:
    """As `Report`: each picture is added in turn."""

    def __init__(self, found: Readable) -> None:
        self._found = found
        self._frames = [Frame(network.instances[:1], VIEW_SIDE) for network in found.networks[:MAX_SHOWN]]
        self._views: dict[tuple[int, int], tuple[Pixels, Mask, str]] = {}

    def add(self, image: int, pixels: Pixels) -> None:
        """Takes what the page needs from the next picture."""
        for number, copy, instance in self._found.instances_in(image):
            if number < MAX_SHOWN and copy < 2:
                place, scale = canvas.fitted(pixels, PLACE_SIDE)
                cv2.rectangle(
                    place,
                    np.rint(np.multiply(instance.box, scale)).astype(int).tolist(),
                    canvas.colour(copy),
                    2,
                )
                self._views[number, copy] = (
                    *self._frames[number].resample(instance, pixels)[:2],
                    report.uri(place),
                )

    def render(self) -> str:
        """The HTML."""
        files = coco.file_names(self._found.pictures)
        findings = [
            {
                "network": network,
                "places": [place_of(each, files[each.image]) for each in network.instances],
                **self._pictures(number),
            }
            for number, network in enumerate(self._found.networks)
        ]
        return str(report.template("findings.html").render(findings=findings, pictures=len(files)))

    def _pictures(self, number: int) -> dict[str, Any]:
        if (number, 1) not in self._views:
            return {}
        (a, mask, first), (b, _, second) = self._views[number, 0], self._views[number, 1]
        ours, theirs = (_standardised(each, mask) for each in (a, b))
        difference = abs(ours - np.copysign(1, (ours * theirs)[mask].sum()) * theirs)
        shown = (difference * mask * DIFFERENCE_GAIN).clip(0, 255).astype(np.uint8)
        return {"wholes": [first, second], "views": [report.uri(each) for each in (a, b, shown)]}


def place_of(instance: Instance, file: str) -> str:
    """Where a region lies, in words."""
    picture = instance.picture
    x, y, width, height = instance.box
    page = f", page {picture.page + 1}" if picture.page or picture.place else ""
    part = f", the picture at {picture.place[0]:.0f},{picture.place[1]:.0f} pt" if picture.place else ""
    return f"{file or f'picture {instance.image + 1}'}{page}{part}: {width} x {height} px at {x},{y}"


def _standardised(pixels: Pixels, mask: Mask) -> Doubles:
    levels = pixels.mean(axis=2)
    own = levels[mask] if mask.any() else levels
    return np.asarray((levels - own.mean()) / (own.std() + 1e-3))
