"""A saved result under review: what the page sees of it, and the edits that it asks for."""

import threading
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..base import checks, documents, manifest
from ..base.errors import InputError, PictureError
from ..copies import outlines
from ..copies.instance import Instance
from ..discovery.finding import View, find
from ..formats import coco, saving
from ..pictures import canvas
from ..pictures.pages import Picture
from ..pictures.sources import Sources
from ..results import loading
from ..results.discovery import Discovery

#: The longest side of a photo as sent, in pixels.
PHOTO_SIDE = 4096
#: The edits that can be undone.
MAX_UNDO = 200


class StaleError(InputError):
    """The page asked for an edit of a result that has changed since."""


class Session:
    """Each edit is saved before it is answered."""

    _found: Discovery
    _history: list[Discovery]
    #: That of the result in the folder when we last read or wrote it.
    _fingerprint: str | None

    def __init__(self, folder: Path, photos: Sources | None = None) -> None:
        self._folder = folder
        self._photos = photos
        self._lock = threading.Lock()
        self._had_report = (folder / saving.REPORT).exists()
        self._revision = 0
        self._open()

    def state(self) -> dict[str, Any]:
        """The pictures and the sets, without the copies."""
        found = self._found
        files = coco.file_names(found.pictures)
        counts = found.counts()
        return {
            "revision": self._revision,
            "can_undo": bool(self._history),
            "pictures": [
                {"name": _title(file, each), "size": each.size}
                for file, each in zip(files, found.pictures, strict=True)
            ],
            "sets": [
                {
                    "name": name,
                    "count": int(column.sum()),
                    "first": int(column.astype(bool).argmax()),
                    "colour": canvas.colour(number),
                }
                for number, (name, column) in enumerate(zip(found.names, counts.T, strict=True))
            ],
        }

    def copies(self, image: int) -> list[dict[str, Any]]:
        """Those in one picture."""
        members = self._found.instances_in(image)
        return [
            {"set": number, "copy": copy, "box": each.box, "path": self._path(each)}
            for number, copy, each in members
        ]

    def photo(self, image: int) -> bytes:
        """One picture as a JPEG."""
        return canvas.encode(canvas.fitted(self._picture(image).read(), PHOTO_SIDE)[0], ".jpg")

    def edit(self, request: Any) -> dict[str, Any]:
        """Makes and saves one edit, and returns the new state."""
        with self._lock, documents.blaming("the request", "not an edit"):
            if self._saved_fingerprint() != self._fingerprint:
                self._open()
            if request["revision"] != self._revision:
                raise StaleError("the result has changed since this page was drawn; it is shown afresh")
            if request["edit"] == "undo":
                history = self._history[:-1]
            else:
                history = [*self._history, self._found][-MAX_UNDO:]
            edited = self._edited(request)
            saving.save(edited, self._folder, report="drop", archive=False)
            self._found = edited
            self._history = history
            self._revision = self._revision + 1
            self._fingerprint = self._saved_fingerprint()
            return self.state()

    def close(self) -> None:
        """Draws the report again, which is too slow to do at each edit."""
        with self._lock, suppress(PictureError):
            is_dropped = self._had_report and not (self._folder / saving.REPORT).exists()
            if is_dropped and self._saved_fingerprint() == self._fingerprint:
                saving.save(self._found, self._folder, report="draw", archive=False)

    def _open(self) -> None:
        self._found = loading.load(self._folder, images=self._photos)
        self._history = []
        self._fingerprint = self._saved_fingerprint()
        self._revision = self._revision + 1

    def _saved_fingerprint(self) -> str | None:
        entry = manifest.read(self._folder).get(saving.RESULT)
        return None if entry is None else entry.about

    def _picture(self, image: int) -> Picture:
        pictures = self._found.pictures
        return pictures[checks.integer("a picture's number", image, 0, len(pictures) - 1)]

    @staticmethod
    @lru_cache(20_000)
    def _path(instance: Instance) -> str:
        return outlines.svg_path(instance)

    def _edited(self, request: dict[str, Any]) -> Discovery:
        found = self._found
        match request["edit"]:
            case "undo" if self._history:
                return self._history[-1]
            case "rename":
                return found.rename(request["set"], request["name"].strip() or None)
            case "merge":
                return found.merge(*request["sets"])
            case "split":
                return found.split(request["set"], request["copies"])
            case "remove":
                for number, copies in sorted(request["sets"], key=lambda entry: -entry[0]):
                    found = found.remove(number, copies)
                return found
            case "add":
                picture = self._picture(request["image"])
                sought = find({"it": View(picture, tuple(request["area"]))}, picture)
                unnamed = tuple(replace(network, name=None) for network in sought.networks)
                return found.add(replace(sought, networks=unnamed), to=request["set"])
        raise InputError("there is no such edit, or nothing to undo")


def _title(file: str, picture: Picture) -> str:
    name = file or "picture"
    return f"{name}, page {picture.page + 1}" if picture.page else name
