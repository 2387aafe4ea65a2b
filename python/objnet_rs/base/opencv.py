"""OpenCV, or an error that says what to install.

Its thread count belongs to the host program. Changing it while another thread is inside OpenCV kills
the process, so only the command sets it, once.
"""

from operator import attrgetter
from typing import Any

from .errors import ObjnetError

_REINSTALL = "pip install --force-reinstall --no-deps opencv-contrib-python-headless"

try:
    import cv2
except ImportError as error:
    raise ObjnetError(f"OpenCV cannot be loaded ({error}); install libGL, or run: {_REINSTALL}") from error

__all__ = ["contrib", "cv2"]


def contrib(name: str) -> Any:
    """A member of OpenCV's extra modules, which are lost when a plain wheel is installed over ours."""
    try:
        return attrgetter(name)(cv2)
    except AttributeError:
        raise ObjnetError(f"this OpenCV lacks cv2.{name}; run: {_REINSTALL}") from None
