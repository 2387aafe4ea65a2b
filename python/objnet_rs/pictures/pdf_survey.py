"""Prints, as JSON, where the pictures of a PDF lie.

It is run as a program of its own under a cap on memory, since a small file can unpack to any size.
"""

import json
import sys
from contextlib import suppress

import pypdfium2

#: Bytes.
MAX_MEMORY = 2**31
MAX_PAGES = 2000


def survey(path: str) -> list[object] | str:
    """Each picture's page, number on it, size and place; or why there are none."""
    try:
        document = pypdfium2.PdfDocument(path)
        if len(document) > MAX_PAGES:
            return f"it has over {MAX_PAGES} pages"
        found: list[object] = []
        for number, page in enumerate(document):
            for part, image in enumerate(page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])):
                found.append([number, part, image.get_px_size(), _place(image, page.get_height())])
            page.close()
    except pypdfium2.PdfiumError as error:
        is_locked = error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)
        return "it is encrypted; save a copy with no password" if is_locked else "it is damaged"
    return found


def _place(image: pypdfium2.PdfObject, page_height: float) -> list[float]:
    bounds = image.get_bounds()
    form = image.container
    while form is not None:
        bounds, form = form.get_matrix().on_rect(*bounds), form.container
    left, bottom, right, top = bounds
    return [round(each, 1) for each in (left, page_height - top, right - left, top - bottom)]


if __name__ == "__main__":
    with suppress(ImportError, ValueError):  # Windows and macOS have no such cap.
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY, MAX_MEMORY))
    print(json.dumps(survey(sys.argv[1])))
