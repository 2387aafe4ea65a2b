"""Everything that makes the product's weights: drawn scenes, two networks and the scorers.

`docs/network.md` says how to run it.
"""
