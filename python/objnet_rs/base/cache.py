"""Finished work, stored under a hash of all that it depends on. The folder is safe to delete."""

import hashlib
import io
import json
import os
import tempfile
import zipfile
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


class Cache:
    """With no folder it holds nothing."""

    def __init__(self, folder: str | os.PathLike[str] | None, *settings: object) -> None:
        self._folder, self._settings = None if folder is None else checks.path("cache", folder), settings
        if self._folder is not None:
            outputs.check(self._folder)

    def __bool__(self) -> bool:
        return self._folder is not None

    def get(self, *key: object) -> Entry | None:
        """None if the entry is missing or damaged."""
        if self._folder is None:
            return None
        try:
            arrays = dict(np.load(io.BytesIO((self._folder / self._name(key)).read_bytes())))
            return json.loads(arrays.pop("json").tobytes()), arrays
        except (OSError, ValueError, EOFError, KeyError, zipfile.BadZipFile):
            return None

    def put(self, entry: Entry, *key: object) -> None:
        """The entry appears whole or not at all."""
        if self._folder is None:
            return
        with outputs.blaming(self._folder):
            with tempfile.NamedTemporaryFile(dir=self._folder, suffix=".part", delete=False) as file:
                np.savez(
                    file,
                    allow_pickle=False,
                    json=np.frombuffer(json.dumps(entry[0]).encode(), np.uint8),
                    **entry[1],
                )
            Path(file.name).replace(self._folder / self._name(key))

    def _name(self, key: tuple[object, ...]) -> str:
        return hashlib.sha256(repr((_code(), self._settings, key)).encode()).hexdigest()[:40] + ".npz"


@cache
def _code() -> str:
    """Another build of the product, or of OpenCV, may compute something else."""
    files = sorted(
        path for path in Path(__file__).parents[1].rglob("*") if path.suffix in (".py", ".so", ".pyd")
    )
    return cv2.__version__ + hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()
