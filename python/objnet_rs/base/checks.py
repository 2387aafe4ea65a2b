"""Checks of arguments on entry. Each raises `InputError`, naming the argument."""

import math
import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from numbers import Integral, Real
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import InputError

Scalar = TypeVar("Scalar", bound=np.generic)


def number(name: str, value: object, low: float, high: float = math.inf) -> float:
    """`value` as a finite float from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high:
        raise InputError(f"{name} must be a number from {low} to {high}, not {value!r}")
    if math.isinf(value):
        raise InputError(f"{name} must be finite")
    return float(value)


def integer(name: str, value: object, low: int, high: int) -> int:
    """`value` as an int from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(f"{name} must be a whole number from {low} to {high}, not {value!r}")
    return int(value)


def flag(name: str, value: object) -> bool:
    """`value`, which must be True or False."""
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def choice(name: str, value: object, choices: Collection[str]) -> str:
    """`value`, which must be one of `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    return value


def path(name: str, value: object) -> Path:
    """`value` as a path."""
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"{name} must be a path, not {type(value).__name__}")
    return Path(value)


def array(name: str, value: ArrayLike, shape: tuple[int | None, ...], dtype: type[Scalar]) -> NDArray[Scalar]:
    """Real numbers as a C-ordered, aligned array of `shape`, in which None is any length."""
    expected = f"{name} must be real numbers of shape ({', '.join(str(side or 'N') for side in shape)})"
    try:
        given = np.asarray(value)
    except ValueError as error:
        raise InputError(expected) from error
    if given.shape == (0,) and shape[0] is None:
        given = given.reshape([side or 0 for side in shape])
    fits = given.ndim == len(shape) and all(a in (None, b) for a, b in zip(shape, given.shape, strict=True))
    if not fits or given.dtype.kind not in "iuf":
        raise InputError(f"{expected}, not {given.dtype} of shape {given.shape}")
    with np.errstate(over="ignore", invalid="ignore"):
        return np.require(given, dtype, ["C", "A"])


def regions(name: str, value: ArrayLike) -> NDArray[np.float32]:
    """(N, 2, 3) regions, each `[A | c]`."""
    return array(name, value, (None, 2, 3), np.float32)


@contextmanager
def engine_errors() -> Iterator[None]:
    """Turns the extension's refusal of an argument into our own error."""
    try:
        yield
    except ValueError as error:
        raise InputError(str(error)) from None
