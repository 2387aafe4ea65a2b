"""Fitting the scorers: `cases` with their `truth`, `gathering` their pools, and the `fit` of each `model`."""
