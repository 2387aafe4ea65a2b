"""What networks see in a picture: things, and vectors that say which are alike.

`detecting` and `describing` run the built-in networks of `weights`. The rest serves `deep`.
"""
