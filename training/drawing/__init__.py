"""Scenes of made-up objects, drawn in three dimensions from a seed, with the truth about each pixel."""
