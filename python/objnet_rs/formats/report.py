"""One self-contained page that shows a result."""

import base64
from pathlib import Path
from typing import Any

import numpy as np

from ..base.arrays import Pixels
from ..base.opencv import cv2
from ..copies import outlines
from ..copies.rectifying import Frame
from ..pictures import canvas
from .readable import Readable, ReadableSet

#: The longest side of an embedded photo, in pixels, and the pixels of them all together.
PHOTO_SIDE = 1600
ALL_PHOTOS_PIXELS = 60_000_000
#: The longest side of a copy in its strip, in pixels.
TILE_SIDE = 96
#: Tiles in a row of a set's sprite sheet, which keeps it under JPEG's limit on a side.
SHEET_COLUMNS = 64
#: Nodes across the grid through which the page maps points; enough for a bend to a pixel or two.
GRID = 9


class Report:
    """A page to which each picture is added in turn, so that they need not all be in memory."""

    def __init__(self, found: Readable) -> None:
        self._found = found
        self._frames = [_frames(network) for network in found.networks]
        self._tiles: list[dict[int, Pixels]] = [{} for _ in found.networks]
        self._photos: list[dict[str, Any]] = []

    def add(self, image: int, pixels: Pixels) -> None:
        """Takes what the page needs from the next picture."""
        picture = self._found.pictures[image]
        members = self._found.instances_in(image)
        for number, copy, instance in members:
            colours, mask, _ = self._frames[number][instance.view].resample(instance, pixels)
            self._tiles[number][copy] = np.where(mask[..., None], colours, colours // 4)
        name = Path(picture.path).name if picture.path else f"picture {image + 1}"
        side = min(PHOTO_SIDE, int((ALL_PHOTOS_PIXELS / len(self._found.pictures)) ** 0.5))
        self._photos.append(
            {
                "name": name + (f", page {picture.page + 1}" if picture.page else ""),
                "size": picture.size,
                "uri": uri(canvas.fitted(pixels, side)[0]),
                "gaps": [
                    gap for network in self._found.networks for gap in network.gaps if gap.image == image
                ],
                "copies": [(number, copy, outlines.svg_path(each), each) for number, copy, each in members],
            }
        )

    def render(self) -> str:
        """The HTML."""
        found = self._found
        sets = [
            _set(*each)
            for each in zip(range(len(self._tiles)), found.names, found.networks, self._tiles, strict=True)
        ]
        maps = [_maps(*each) for each in zip(found.networks, self._frames, strict=True)]
        values = {
            "found": found,
            "photos": self._photos,
            "sets": sets,
            "maps": maps,
            "counts": found.counts().tolist(),
        }
        return str(template("report.html").render(values, grid=GRID, columns=SHEET_COLUMNS))


def template(name: str) -> Any:
    """One of our pages, which escapes all that it is given."""
    import jinja2

    pages = jinja2.Environment(loader=jinja2.PackageLoader(__package__), autoescape=True, trim_blocks=True)
    return pages.get_template(name)


def _frames(network: ReadableSet) -> dict[int, Frame]:
    views = {instance.view for instance in network.instances}
    return {
        view: Frame([each for each in network.instances if each.view == view], TILE_SIDE) for view in views
    }


def uri(pixels: Pixels) -> str:
    """A picture as a page can embed it."""
    return "data:image/jpeg;base64," + base64.b64encode(canvas.encode(pixels, ".jpg")).decode()


def _set(number: int, name: str, network: ReadableSet, tiles: dict[int, Pixels]) -> dict[str, Any]:
    columns = min(len(tiles), SHEET_COLUMNS)
    size = tiles[0].shape[1::-1]
    stack = np.pad(
        [cv2.resize(tiles[copy], size) for copy in range(len(tiles))],
        [(0, -len(tiles) % columns), (0, 0), (0, 0), (0, 0)],
    )
    sheet = stack.reshape(-1, columns, *stack.shape[1:]).swapaxes(1, 2).reshape(-1, columns * size[0], 3)
    colour = "#{:02x}{:02x}{:02x}".format(*canvas.colour(number))
    return {
        "name": name,
        "network": network,
        "colour": colour,
        "size": size,
        "sheet": uri(np.asarray(sheet, np.uint8)),
    }


def _maps(network: ReadableSet, frames: dict[int, Frame]) -> list[dict[str, Any]]:
    grids = (
        np.nan_to_num(frames[each.view].places(each, (GRID, GRID)) + 0.5).round(1)
        for each in network.instances
    )
    return [
        {"image": each.image, "view": each.view, "nodes": grid.ravel().tolist()}
        for each, grid in zip(network.instances, grids, strict=True)
    ]
