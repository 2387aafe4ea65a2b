"""Find, cut out and map every set of identical objects in photos.

>>> import objnet_rs as objnet
>>> from objnet_rs.scenes import clutter
>>> found = objnet.discover(clutter(seed=1, copies=(3,)).pictures)
>>> [len(network.instances) for network in found.networks]
[3]
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING

from .errors import InputError, ObjnetError, OutputError, PictureError, ResultError

if TYPE_CHECKING:
    from . import energy, geometry, linkage
    from .batches import Outcome, discover_each
    from .clustering import cluster_matches
    from .comparison import Comparison
    from .discovery import discover
    from .evaluation import Evaluation, evaluate
    from .finding import View, find
    from .flow import Flow, semantic_flow
    from .flow_metrics import miou_at_k, pck, pcr, region_ious, upper_bound_ious
    from .matching import Matching, match
    from .parameters import Parameters
    from .pictures import Picture
    from .proposals import Proposals, propose
    from .results import Discovery, Instance, Link, Network, Rejection
    from .storage import load

__all__ = [
    "Comparison",
    "Discovery",
    "Evaluation",
    "Flow",
    "InputError",
    "Instance",
    "Link",
    "Matching",
    "Network",
    "ObjnetError",
    "Outcome",
    "OutputError",
    "Parameters",
    "Picture",
    "PictureError",
    "Proposals",
    "Rejection",
    "ResultError",
    "View",
    "cluster_matches",
    "discover",
    "discover_each",
    "energy",
    "evaluate",
    "find",
    "geometry",
    "linkage",
    "load",
    "match",
    "miou_at_k",
    "pck",
    "pcr",
    "propose",
    "region_ious",
    "semantic_flow",
    "upper_bound_ious",
]

# Names load on first use, so that `objnet --help` waits for neither NumPy nor OpenCV.
_MODULES = {
    "batches": ["Outcome", "discover_each"],
    "clustering": ["cluster_matches"],
    "comparison": ["Comparison"],
    "discovery": ["discover"],
    "evaluation": ["Evaluation", "evaluate"],
    "finding": ["View", "find"],
    "flow": ["Flow", "semantic_flow"],
    "flow_metrics": ["miou_at_k", "pck", "pcr", "region_ious", "upper_bound_ious"],
    "proposals": ["Proposals", "propose"],
    "matching": ["Matching", "match"],
    "parameters": ["Parameters"],
    "pictures": ["Picture"],
    "results": ["Discovery", "Instance", "Link", "Network", "Rejection"],
    "storage": ["load"],
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}
#: Another process id means that we have been forked.
_IMPORTING_PROCESS = os.getpid()


def __getattr__(name: str) -> object:
    if name in _HOMES:
        return getattr(import_module(f".{_HOMES[name]}", __name__), name)
    if name in __all__:
        return import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
