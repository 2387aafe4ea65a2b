"""Looking values up by their place in a list."""

from collections.abc import Iterable


def first_indices[Value](values: Iterable[Value]) -> dict[Value, int]:
    """The index at which each distinct value first occurs.

    >>> first_indices("abac")
    {'a': 0, 'b': 1, 'c': 3}
    """
    indices: dict[Value, int] = {}
    for index, value in enumerate(values):
        indices.setdefault(value, index)
    return indices
