"""Results as CSV, in which the user's text stays text."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from ..base import outputs
from . import coco
from .readable import Readable

_COLUMNS = [
    "file",
    "page",
    "set",
    "name",
    "copy",
    "label",
    "x",
    "y",
    "width",
    "height",
    "area",
    "score",
    "mirrored",
]


def instances(found: Readable, _: Path) -> outputs.Files:
    """A row for each copy."""
    rows: list[Sequence[object]] = [_COLUMNS]
    names = found.names
    for image, (picture, file) in enumerate(
        zip(found.pictures, coco.file_names(found.pictures), strict=True)
    ):
        for label, (number, copy, each) in enumerate(found.instances_in(image), 1):
            where = [_as_text(file), picture.page + 1, number + 1, _as_text(names[number]), copy + 1, label]
            rows.append([*where, *each.box, each.area, f"{each.score:.3f}", int(each.mirrored)])
    yield "instances.csv", _encoded(rows)


def counts(found: Readable, _: Path) -> outputs.Files:
    """A row for each picture, and a column for each name."""
    names, numbers = coco.classes(found)
    table = np.zeros((len(found.pictures), len(names)), np.intp)
    np.add.at(table.T, np.array(numbers, np.intp), found.counts().T)
    rows = zip(coco.file_names(found.pictures), found.pictures, table.tolist(), strict=True)
    body = [[_as_text(file), picture.page + 1, *row] for file, picture, row in rows]
    yield "counts.csv", _encoded([["file", "page", *map(_as_text, names)], *body])


def _encoded(rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    # Without the byte-order mark, Excel garbles names that are not ASCII.
    return text.getvalue().encode("utf-8-sig", "backslashreplace")


def _as_text(cell: str) -> str:
    """A leading apostrophe stops a spreadsheet from running the cell as a formula."""
    return f"'{cell}" if cell.lstrip()[:1] in tuple("=+-@") or cell[:1] in ("\t", "\r") else cell
