"""Checks of arguments on entry. Each raises `InputError`, naming the argument."""

import inspect
import os
import reprlib
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import InputError


def number(name: str, value: object, low: float, high: float = sys.float_info.max) -> float:
    """`value` as a finite float from `low` to `high`."""
    exact: Any = value.item() if isinstance(value, np.number) else value
    if isinstance(exact, bool) or not isinstance(exact, int | float | Fraction) or not low <= exact <= high:
        limits = f"of at least {low}" if high == sys.float_info.max else f"from {low} to {high}"
        raise InputError(f"{name} must be a finite number {limits}, not {shown(value)}")
    return float(exact)


def integer(name: str, value: object, low: int, high: int) -> int:
    """`value` as an int from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(f"{name} must be a whole number from {low} to {high}, not {shown(value)}")
    return int(value)


def flag(name: str, value: object) -> bool:
    """`value`, which must be True or False."""
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {shown(value)}")
    return bool(value)


def choice(name: str, value: object, choices: Collection[str]) -> str:
    """`value`, which must be one of `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {shown(value)}")
    return value


def path(name: str, value: object) -> Path:
    """`value` as a path that the system could take."""
    text = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(text, str):
        raise InputError(f"{name} must be a path, not {type(value).__name__}")
    with suppress(UnicodeError):
        if b"\0" not in os.fsencode(text):
            return Path(text)
    raise InputError(f"{name} must be a path, and no file can be called {shown(text)}")


def instance[Value](name: str, value: object, kind: type[Value]) -> Value:
    """`value`, which must be of that `kind`."""
    if not isinstance(value, kind):
        raise InputError(f"{name} must be of type {kind.__name__}, not {type(value).__name__}")
    return value


def callback[Value](name: str, value: Value, *parameters: str) -> Value:
    """`value`, which must be a function that takes those `parameters`."""
    try:
        with suppress(ValueError):  # Some built-in functions have no signature.
            inspect.signature(value).bind(*parameters)  # type: ignore[arg-type]
    except TypeError:
        raise InputError(
            f"{name} must be a function of ({', '.join(parameters)}), not {shown(value)}"
        ) from None
    return value


def shown(value: object) -> str:
    """A value for a message: short, and on one line."""
    return " ".join(reprlib.repr(value).split())


def array[Scalar: np.generic](
    name: str, value: ArrayLike, shape: tuple[int | None, ...], dtype: type[Scalar]
) -> NDArray[Scalar]:
    """Real numbers as a C-ordered, aligned array of `shape`, in which None is any length."""
    expected = f"{name} must be real numbers of shape ({', '.join(str(side or 'N') for side in shape)})"
    try:
        given = np.asarray(value)
    except (ValueError, TypeError) as error:
        raise InputError(expected) from error
    if given.shape == (0,) and shape[0] is None:
        given = given.reshape([side or 0 for side in shape])
    fits = given.ndim == len(shape) and all(a in (None, b) for a, b in zip(shape, given.shape, strict=True))
    if not fits or given.dtype.kind not in ("biuf" if dtype is np.bool_ else "iuf"):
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
