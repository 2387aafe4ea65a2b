"""A dictionary whose values wait on disk, so that a collection's work need not fit in memory."""

import os
import pickle
from collections.abc import Iterator, MutableMapping
from typing import BinaryIO


class Spool[Key, Value](MutableMapping[Key, Value]):
    """Several may share one temporary `file`, if one thread uses them all."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._offsets: dict[Key, int] = {}

    def __setitem__(self, key: Key, value: Value) -> None:
        self._offsets[key] = self._file.seek(0, os.SEEK_END)
        pickle.dump(value, self._file)

    def __getitem__(self, key: Key) -> Value:
        self._file.seek(self._offsets[key])
        value: Value = pickle.load(self._file)
        return value

    def __contains__(self, key: object) -> bool:
        return key in self._offsets

    def __delitem__(self, key: Key) -> None:
        del self._offsets[key]

    def __iter__(self) -> Iterator[Key]:
        return iter(self._offsets)

    def __len__(self) -> int:
        return len(self._offsets)
