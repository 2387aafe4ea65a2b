"""A drawn scene: its pictures, and the truth about each copy in them."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..base.arrays import Pixels
from ..base.opencv import cv2
from ..formats import coco

#: The deviation of the camera's noise, in levels.
NOISE = 1.5


@dataclass
class Copy:
    """One true copy. See `Scene` for an example."""

    image: int
    """The index of its picture in `Scene.pictures`."""
    name: int
    """Equal for the copies of one object."""
    picture_from_design: NDArray[np.float64]
    """(3, 3): takes points of the artwork into the picture."""
    mirrored: bool
    """Whether it is the artwork's mirror image."""

    def project(self, points: ArrayLike) -> NDArray[np.float64]:
        """The (N, 2) places in the picture of (N, 2) points of the artwork."""
        return np.asarray(
            cv2.perspectiveTransform(np.array([points], np.float64), self.picture_from_design)[0]
        )


@dataclass
class Scene:
    """Pictures onto which copies are pasted, each over the last.

    >>> from objnet_rs.scenes import design, table
    >>> scene = Scene([table(0, (320, 240))])
    >>> copy = scene.paste(design(1), name=0, centre=(100, 120), height=120)
    >>> copy.project([(89.5, 119.5)]).tolist()  # The middle of the artwork.
    [[100.0, 120.0]]
    >>> scene.labels[0][120, [100, 300]].tolist()
    [0, -1]
    >>> scene.photographed().to_coco()["categories"]
    [{'id': 1, 'name': 'pack 1'}]
    """

    pictures: list[Pixels]
    """Each is (H, W, 3) RGB, and is drawn on in place."""
    copies: list[Copy] = field(default_factory=list)
    """In the order in which they were pasted."""
    labels: list[NDArray[np.int32]] = field(init=False)
    """For each picture, (H, W): the index in `copies` that each pixel shows, or -1."""

    def __post_init__(self) -> None:
        self.labels = [np.full(picture.shape[:2], -1, np.int32) for picture in self.pictures]

    def paste(
        self,
        artwork: Pixels,
        name: int,
        centre: ArrayLike,
        height: float,
        *,
        image: int = 0,
        turn: float = 0,
        tilt: float = 0,
        mirrored: bool = False,
        light: ArrayLike = 1,
        blur: float = 0,
    ) -> Copy:
        """Pastes (rows, columns, 4) RGBA `artwork` with its middle at `centre`, and returns the new copy.

        `height` and `blur` are in pixels, and `turn` and `tilt` in degrees. `light` is one gain, or one
        for each band.
        """
        copy = Copy(image, name, placement(artwork, centre, height, turn, tilt, mirrored), mirrored)
        corners = copy.project(np.multiply([[0, 0], [1, 0], [1, 1], [0, 1]], artwork.shape[1::-1]))
        left, top = (corners.min(axis=0) - 3).clip(0).astype(int)
        right, bottom = (corners.max(axis=0) + 3).clip(0).astype(int)
        window = self.pictures[image][top:bottom, left:right]
        soft = np.hypot(0.4 * max(len(artwork) / height - 1, 0), blur * len(artwork) / height) + 0.3
        source = np.dstack([cv2.GaussianBlur(artwork[..., :3], (0, 0), soft), artwork[..., 3]]).astype(
            np.float32
        )
        source[..., :3] *= np.multiply(light, source[..., 3:] / 255)  # type: ignore[arg-type]
        shifted = np.array([[1, 0, -left], [0, 1, -top], [0, 0, 1]]) @ copy.picture_from_design
        layer = cv2.warpPerspective(source, shifted, window.shape[1::-1])
        window[...] = (layer[..., :3] + window * (1 - layer[..., 3:] / 255)).clip(0, 255).round()
        self.labels[image][top:bottom, left:right][layer[..., 3] > 127] = len(self.copies)
        self.copies.append(copy)
        return copy

    def photographed(self, seed: int = 0) -> Scene:
        """Adds a camera's noise to the pictures in place, and returns this scene."""
        random = np.random.default_rng(seed)
        for picture in self.pictures:
            picture[...] = (
                (picture + NOISE * random.standard_normal(picture.shape, np.float32)).clip(0, 255).round()
            )
        return self

    def to_coco(self) -> dict[str, Any]:
        """The truth as a COCO dictionary, for `objnet_rs.evaluate`. A wholly hidden copy is left out."""
        sizes = [labels.shape[::-1] for labels in self.labels]
        images = [
            {"id": k, "file_name": f"scene-{k}.png", "width": w, "height": h}
            for k, (w, h) in enumerate(sizes, 1)
        ]
        annotations = []
        for number, copy in enumerate(self.copies):
            mask = self.labels[copy.image] == number
            if not mask.any():
                continue
            x, y, width, height = box = cv2.boundingRect(mask.view(np.uint8))
            shape = coco.encode(mask[y : y + height, x : x + width], (x, y), sizes[copy.image])
            entry = {"id": number + 1, "image_id": copy.image + 1, "category_id": copy.name + 1, "iscrowd": 0}
            annotations.append({**entry, "bbox": list(box), "area": int(mask.sum()), "segmentation": shape})
        names = sorted({copy.name + 1 for copy in self.copies})
        return {
            "images": images,
            "categories": [{"id": k, "name": f"pack {k}"} for k in names],
            "annotations": annotations,
        }


def placement(
    artwork: Pixels, centre: ArrayLike, height: float, turn: float, tilt: float, mirrored: bool
) -> NDArray[np.float64]:
    """The (3, 3) homography from the artwork to the picture."""
    rows, columns = artwork.shape[:2]
    angles = np.radians([turn, tilt])
    cos, lean_cos = np.cos(angles)
    sin, lean_sin = np.sin(angles)
    x, y = np.asarray(centre, np.float64)
    scale = height / rows
    centred = np.array([[1, 0, (1 - columns) / 2], [0, 1, (1 - rows) / 2], [0, 0, 1]])
    tilted = np.array([[-lean_cos if mirrored else lean_cos, 0, 0], [0, 1, 0], [lean_sin / (4 * rows), 0, 1]])
    return np.asarray(
        np.array([[scale * cos, -scale * sin, x], [scale * sin, scale * cos, y], [0, 0, 1]])
        @ tilted
        @ centred
    )
