"""Finished work, stored under a hash of all that it depends on. The folder is safe to delete.

An entry ends in a seal over its name and content. One that is damaged or half written is therefore
just missing, so nothing is staged, and a kill leaves nothing behind.
"""

import hashlib
import io
import json
import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import checks, outputs
from .opencv import cv2

#: What JSON can hold, and arrays by name.
Entry = tuple[Any, Mapping[str, NDArray[Any]]]
SEAL_BYTES = 32


class Cache:
    """With no folder it holds nothing."""

    def __init__(self, folder: str | os.PathLike[str] | None, *settings: object) -> None:
        self._folder, self._settings = None if folder is None else checks.path("cache", folder), settings
        if self._folder is not None:
            self._folder = self._folder.absolute()
            with outputs.blaming(self._folder):
                self._folder.mkdir(parents=True, exist_ok=True)

    def __bool__(self) -> bool:
        return self._folder is not None

    def get(self, *key: object) -> Entry | None:
        """None if the entry is missing or damaged."""
        if self._folder is None:
            return None
        name = self._name(key)
        try:
            stored = (self._folder / name).read_bytes()
        except OSError:
            return None
        content, seal = stored[:-SEAL_BYTES], stored[-SEAL_BYTES:]
        if seal != _seal(name, content):
            return None
        arrays = dict(np.load(io.BytesIO(content)))
        return json.loads(arrays.pop("json").tobytes()), arrays

    def put(self, entry: Entry, *key: object) -> None:
        """Stores an entry, in place of any other of that key."""
        if self._folder is None:
            return
        name, buffer = self._name(key), io.BytesIO()
        facts = np.frombuffer(json.dumps(entry[0]).encode(), np.uint8)
        np.savez(buffer, allow_pickle=False, json=facts, **entry[1])
        with outputs.blaming(self._folder):
            (self._folder / name).write_bytes(buffer.getvalue() + _seal(name, buffer.getvalue()))

    def _name(self, key: tuple[object, ...]) -> str:
        return hashlib.sha256(repr((_code(), self._settings, key)).encode()).hexdigest()[:40] + ".npz"


def _seal(name: str, content: bytes) -> bytes:
    return hashlib.sha256(name.encode() + content).digest()


@cache
def _code() -> str:
    """Another build of the product, or of OpenCV, may compute something else."""
    files = sorted(
        path for path in Path(__file__).parents[1].rglob("*") if path.suffix in (".py", ".so", ".pyd")
    )
    return cv2.__version__ + hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()
