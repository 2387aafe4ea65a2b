"""Names for the arrays that pass between modules, and the scaling that all features share."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float32]
Doubles: TypeAlias = NDArray[np.float64]
#: (H, W, 3) RGB, unless said otherwise.
Pixels: TypeAlias = NDArray[np.uint8]
#: (H, W).
Mask: TypeAlias = NDArray[np.bool_]


def unit_vectors(vectors: Floats) -> Floats:
    """Each vector along the last axis at unit length. One of zeros stays so."""
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-6), np.float32)
