"""OpenCV, or an error that says what to install."""

from .errors import ObjnetError

try:
    import cv2
except ImportError as error:
    raise ObjnetError(
        f"OpenCV cannot be loaded ({error}); on Debian or Ubuntu, run: apt-get install libgl1 libglib2.0-0"
    ) from error

__all__ = ["cv2"]
