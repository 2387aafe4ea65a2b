"""Which page shows a result."""

from .findings import Findings
from .readable import Readable
from .report import Report


def page_for(found: Readable) -> Report | Findings:
    """The findings of `screen`, or the sets of any other call."""
    return Findings(found) if any(each.note for each in found.networks) else Report(found)


def to_html(found: Readable) -> str:
    """The whole report."""
    page = page_for(found)
    for image, picture in enumerate(found.pictures):
        page.add(image, picture.read())
    return page.render()
