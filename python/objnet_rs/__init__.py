"""Find, cut out and map every set of identical objects in photos.

>>> import objnet_rs as objnet
>>> from objnet_rs.scenes import clutter
>>> found = objnet.discover(clutter(seed=1, copies=(3,)).pictures)
>>> [len(network.instances) for network in found.networks]
[3]
"""

import sys
from importlib import import_module
from typing import TYPE_CHECKING

from .base.errors import InputError, ObjnetError, OutputError, PictureError, ResultError, TaskError

# Neither a type checker nor pdoc, which builds the API reference, calls `__getattr__`.
if TYPE_CHECKING or "pdoc" in sys.modules:
    from . import energy, geometry, linkage
    from .copies.comparison import Comparison
    from .copies.gap import Gap
    from .copies.instance import Instance, Link
    from .copies.rejection import Rejection
    from .discovery.batches import Outcome, discover_each
    from .discovery.clustering import cluster_matches
    from .discovery.discovering import discover
    from .discovery.finding import View, find
    from .discovery.matching import Matching, match
    from .discovery.parameters import Parameters
    from .flow.mapping import Flow, semantic_flow
    from .flow.metrics import miou_at_k, pck, pcr, region_ious, upper_bound_ious
    from .flow.proposals import Proposals, propose
    from .pictures.pages import Picture
    from .results.discovery import Discovery
    from .results.evaluation import Evaluation, evaluate
    from .results.loading import load
    from .results.network import Network
    from .screening.screen import screen

__all__ = [
    "Comparison",
    "Discovery",
    "Evaluation",
    "Flow",
    "Gap",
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
    "TaskError",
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
    "screen",
    "semantic_flow",
    "upper_bound_ious",
]

# Names load on first use, so that `objnet --help` waits for neither NumPy nor OpenCV.
_MODULES = {
    "copies.comparison": ["Comparison"],
    "copies.gap": ["Gap"],
    "copies.instance": ["Instance", "Link"],
    "copies.rejection": ["Rejection"],
    "discovery.batches": ["Outcome", "discover_each"],
    "discovery.clustering": ["cluster_matches"],
    "discovery.discovering": ["discover"],
    "discovery.finding": ["View", "find"],
    "discovery.matching": ["Matching", "match"],
    "discovery.parameters": ["Parameters"],
    "flow.mapping": ["Flow", "semantic_flow"],
    "flow.metrics": ["miou_at_k", "pck", "pcr", "region_ious", "upper_bound_ious"],
    "flow.proposals": ["Proposals", "propose"],
    "pictures.pages": ["Picture"],
    "results.discovery": ["Discovery"],
    "results.evaluation": ["Evaluation", "evaluate"],
    "results.loading": ["load"],
    "results.network": ["Network"],
    "screening.screen": ["screen"],
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}


def __getattr__(name: str) -> object:
    if name in _HOMES:
        return getattr(import_module(f".{_HOMES[name]}", __name__), name)
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name in __all__:
        return import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
