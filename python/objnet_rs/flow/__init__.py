"""Mapping an object onto a different one of its kind."""
