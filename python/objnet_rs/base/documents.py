"""Reading JSON that may hold anything."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from . import checks
from .arrays import Doubles
from .errors import InputError, ObjnetError

#: Pixels: twice the longest side of a picture.
MAX_COORDINATE = 2**17


@contextmanager
def blaming(name: object, fault: str, kind: type[ObjnetError] = InputError) -> Iterator[None]:
    """Turns whatever goes wrong in taking a document apart into one line: its `name`, then the `fault`."""
    try:
        yield
    except ObjnetError, MemoryError:
        raise
    except OSError as error:
        raise kind(f"{error.filename or name}: {error.strerror or error}") from None
    except Exception as error:  # A wrong type can raise nearly anything, and pycocotools the bare class.
        cause = f"it has no {error}" if isinstance(error, KeyError) else " ".join(str(error).split())
        raise kind(f"{name}: {fault} ({cause[:200]})") from None


def read(path: Path) -> Any:
    """The value in a JSON file of any Unicode encoding."""
    return json.loads(path.read_bytes())


def typed[Value](value: object, kind: type[Value]) -> Value:
    """`value`, which must be of that `kind`."""
    if not isinstance(value, kind):
        raise TypeError(f"{checks.shown(value)} is no {kind.__name__}")
    return value


def coordinates(values: Any) -> Doubles:
    """(N, 2) points from pairs or a flat list. Rasterising one that is far off would take all memory."""
    points = np.array(values, np.float64).reshape(-1, 2)
    if not (abs(points) <= MAX_COORDINATE).all():
        raise ValueError("a coordinate is missing or far outside any picture")
    return points
