"""`Discovery` and `Network`, and what can be done with them afterwards."""

# Pickled results name them by this path.
from ..copies.instance import Instance, Link
from .discovery import Discovery
from .network import Network

__all__ = ["Discovery", "Instance", "Link", "Network"]
