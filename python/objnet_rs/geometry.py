"""The incremental Delaunay triangulation that the engine runs.

>>> mesh = Triangulation([(0, 0), (4, 0), (0, 4), (4, 4)])
>>> len(mesh.triangles())
2
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from .base import checks


class Triangulation:
    """The Delaunay triangulation of (N, 2) points, kept up to date as vertices come and go.

    Points are snapped to 1/256 px. Ties are broken by a fixed rule, so their order never matters.

    >>> mesh = Triangulation([(0, 0), (4, 0), (0, 4)])
    >>> mesh.insert((1, 1)), mesh.insert((1, 1))
    (3, None)
    >>> mesh.triangles().shape
    (3, 3)
    >>> mesh.remove(0)
    >>> np.sort(mesh.triangles()).tolist()
    [[0, 1, 2]]
    """

    def __init__(self, points: ArrayLike = ()) -> None:
        self._mesh = _core.Triangulation()
        for point in checks.array("points", points, (None, 2), np.float32):
            self.insert(point)

    def __len__(self) -> int:
        return len(self._mesh)

    def insert(self, point: ArrayLike) -> int | None:
        """Adds a vertex at (x, y) and returns its number; None for a duplicate, NaN, or beyond 131072 px."""
        return self._mesh.insert(*checks.array("point", point, (2,), np.float32).tolist())

    def remove(self, vertex: int) -> None:
        """Removes a vertex; the last one takes its number."""
        self._mesh.swap_remove(checks.integer("vertex", vertex, 0, len(self) - 1))

    def triangles(self) -> NDArray[np.intp]:
        """(T, 3): the vertex numbers of each triangle."""
        return np.array(self._mesh.triangles(), np.intp).reshape(-1, 3)
