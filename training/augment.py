"""Changes of colour that leave a scene's truth as it is."""

import numpy as np

from objnet_rs.base.arrays import Pixels
from objnet_rs.base.opencv import cv2

from .drawing.dice import Dice


def recoloured(dice: Dice, picture: Pixels) -> Pixels:
    """With its bands swapped, and another saturation, contrast and brightness."""
    mixing = np.eye(3)[dice.permutation(3)] if dice.chance(0.5) else np.eye(3)
    saturation = dice.pick({1.0: 10, dice.between(0.3, 1.3): 9, 0.0: 1})
    contrast = dice.scale(0.35, 1.5) if dice.chance(0.5) else 1
    mixing = contrast * (saturation * mixing + (1 - saturation) / 3)
    shift = (1 - contrast) * picture[::8, ::8].mean() + dice.normal(0, 12)
    return np.asarray(cv2.transform(picture, np.column_stack([mixing, np.full(3, shift)])))
