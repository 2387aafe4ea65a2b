"""Scenes that the project draws itself, with their truth: for the demo, the tests and benchmarks.

A `size` is a width and a height, W and H. The same arguments always draw the same pixels.
"""

from .artwork import DESIGN_SIZE, Shape, backdrop, design, micrograph, plain, table
from .layouts import DEFECTS, MIN_GAP, VISIBLE_DEFECT, clutter, collection, mixed, scatter, with_defect
from .scene import NOISE, Copy, Scene
from .textures import Texture, texture

__all__ = [
    "DEFECTS",
    "DESIGN_SIZE",
    "MIN_GAP",
    "NOISE",
    "VISIBLE_DEFECT",
    "Copy",
    "Scene",
    "Shape",
    "Texture",
    "backdrop",
    "clutter",
    "collection",
    "design",
    "micrograph",
    "mixed",
    "plain",
    "scatter",
    "table",
    "texture",
    "with_defect",
]
