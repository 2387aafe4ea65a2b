"""Find, cut out and map every set of identical objects in photos.

>>> import objnet_rs as objnet
>>> from objnet_rs.scenes import clutter
>>> found = objnet.discover(clutter(seed=1, copies=(3,)).pictures)
>>> [len(network.instances) for network in found.networks]
[3]
"""

from importlib import import_module
from typing import TYPE_CHECKING

from .errors import InputError, ObjnetError, OutputError, PictureError, ResultError

if TYPE_CHECKING:
    from . import energy, geometry, linkage
    from .discovery import discover
    from .parameters import Parameters
    from .results import Discovery, Instance, Link, Network, Picture
    from .storage import load

__all__ = [
    "Discovery",
    "InputError",
    "Instance",
    "Link",
    "Network",
    "ObjnetError",
    "OutputError",
    "Parameters",
    "Picture",
    "PictureError",
    "ResultError",
    "discover",
    "energy",
    "geometry",
    "linkage",
    "load",
]

# Names load on first use, so that `objnet --help` waits for neither NumPy nor OpenCV.
_HOMES = {
    "discover": "discovery",
    "load": "storage",
    "Parameters": "parameters",
    **dict.fromkeys(["Discovery", "Instance", "Link", "Network", "Picture"], "results"),
}


def __getattr__(name: str) -> object:
    if name in _HOMES:
        return getattr(import_module(f".{_HOMES[name]}", __name__), name)
    if name in __all__:
        return import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
