"""The pictures in a PDF, each at its own resolution."""

import json
import math
import subprocess
import sys
import threading
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import decoding
from .limits import check_size

#: x, y, width and height on a page, in points from its top left.
Place = tuple[float, ...]

#: Smaller pictures are bullets, rules and icons; in pixels a side.
MIN_SIDE = 32
#: The most pixels in all the pictures of one file, and the seconds allowed for finding them.
MAX_PIXELS = 2_000_000_000
MAX_SECONDS = 20
#: PDFium is not safe from two threads at once.
_LOCK = threading.Lock()


class Embedded(NamedTuple):
    """Where one picture is."""

    page: int
    #: Its number among the pictures of that page.
    part: int
    place: Place


def is_pdf(path: str) -> bool:
    """Whether a file begins like a PDF, whatever its name."""
    with suppress(OSError), Path(path).open("rb") as file:
        return b"%PDF-" in file.read(16)
    return False


def embedded(path: str) -> list[Embedded]:
    """Its pictures, checked against the limits. No pixel is decoded."""
    line = [sys.executable, "-P", str(Path(__file__).with_name("pdf_survey.py")), path]
    try:
        found = json.loads(subprocess.run(line, capture_output=True, timeout=MAX_SECONDS, check=True).stdout)
    except subprocess.SubprocessError:
        found = "it is damaged, or too large to unpack"
    with decoding.blaming(path):
        if isinstance(found, str):
            raise ValueError(found)
        found = [each for each in found if min(each[2]) >= MIN_SIDE]
        for _, _, size, _ in found:
            check_size(*size)
        if sum(math.prod(size) for _, _, size, _ in found) > MAX_PIXELS:
            raise ValueError(f"its pictures have over {MAX_PIXELS // 10**6} megapixels in all")
    return [Embedded(page, part, tuple(place)) for page, part, _, place in found]


def decode(path: str, page: int, part: int) -> NDArray[Any]:
    """One picture's pixels."""
    import pypdfium2

    with decoding.blaming(path), _LOCK, closing(pypdfium2.PdfDocument(path)) as document:
        images = document[page].get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])
        return np.array(next(islice(images, part, None)).get_bitmap().to_pil().convert("RGB"))
