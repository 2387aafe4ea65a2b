"""`python -m objnet_rs`."""

from .cli import main

main()
