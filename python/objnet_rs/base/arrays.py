"""Names for the arrays that pass between modules, and the scaling that all features share."""

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float32]
type Doubles = NDArray[np.float64]
#: (H, W, 3) RGB, unless said otherwise.
type Pixels = NDArray[np.uint8]
#: (H, W).
type Mask = NDArray[np.bool_]


def unit_vectors(vectors: Floats) -> Floats:
    """Each vector along the last axis at unit length. One of zeros stays so."""
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-6), np.float32)
