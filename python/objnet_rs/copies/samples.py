"""Cut-outs of a set's object, which let a result outlive its photos as a catalogue."""

import io
import math
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby

import numpy as np
from PIL import Image

from ..base.arrays import Mask, Pixels
from ..base.errors import PictureError
from ..pictures import canvas, decoding
from .instance import Instance

#: The most samples of a set: one for each of its frames.
MAX_SAMPLES = 4
#: The longest side of a sample, in pixels: enough to match its print.
MAX_SIDE = 400
#: How much of its surroundings is kept, in its sizes. The outline of a plain object is judged against them.
MARGIN = 0.35


def best_copies(instances: Sequence[Instance]) -> list[Instance]:
    """The largest sure copy of each frame."""
    ranked = sorted(instances, key=lambda each: each.score * each.box[2] * each.box[3])
    return list({each.view: each for each in ranked}.values())[-MAX_SAMPLES:]


def cut(instance: Instance, pixels: Pixels) -> bytes:
    """A PNG whose alpha is the mask, and which has colours beyond it."""
    x, y, width, height = instance.box
    margin = round(MARGIN * math.sqrt(width * height))
    left, top = max(x - margin, 0), max(y - margin, 0)
    window = np.pad(pixels[top : y + height + margin, left : x + width + margin], [(0, 0), (0, 0), (0, 1)])
    window[y - top :, x - left :][:height, :width, 3] = 255 * instance.crop
    return canvas.encode(canvas.fitted(window, MAX_SIDE)[0], ".png")


def opened(sample: bytes) -> tuple[Pixels, Mask]:
    """Its pixels, and the object's mask among them."""
    with decoding.blaming("a sample in the catalogue"):
        bands = np.asarray(Image.open(io.BytesIO(sample), formats=["PNG"]).convert("RGBA"))
    return bands[..., :3], bands[..., 3] >= 128


def of_sets(sets: Sequence[Sequence[Instance]]) -> list[tuple[bytes, ...]]:
    """The samples of each set, with each photo read once; none from a photo that is gone."""
    wanted = sorted(
        ((k, each) for k, own in enumerate(sets) for each in best_copies(own)), key=lambda pair: pair[1].image
    )
    made: list[list[bytes]] = [[] for _ in sets]
    for picture, pairs in groupby(wanted, lambda pair: pair[1].picture):
        with suppress(PictureError):
            pixels = picture.read()
            for number, instance in pairs:
                made[number].append(cut(instance, pixels))
    return [tuple(own) for own in made]
