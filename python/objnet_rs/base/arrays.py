"""Names for the arrays that pass between modules."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float32]
Doubles: TypeAlias = NDArray[np.float64]
#: (H, W, 3) RGB, unless said otherwise.
Pixels: TypeAlias = NDArray[np.uint8]
#: (H, W).
Mask: TypeAlias = NDArray[np.bool_]
