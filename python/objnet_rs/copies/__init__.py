"""Copies of an object: their masks, maps, outlines and comparison."""
