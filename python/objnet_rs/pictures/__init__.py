"""Decoding pictures, their pages and their masks."""

# Pickled results name it by this path.
from .pages import Picture

__all__ = ["Picture"]
