"""Whether a tray is right: every place filled, every copy like the rest, and as many as expected."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from ..base.arrays import Pixels
from ..base.opencv import cv2
from ..copies import overlaps
from ..copies.comparison import Comparison, compare
from ..copies.instance import Box, Instance
from ..pictures import canvas
from ..pictures.sources import Source
from ..results.discovery import Discovery
from .discovering import discover
from .finding import View, find

Kind = Literal["missing", "foreign", "differs", "count"]

#: It takes this many copies to tell which one differs.
MIN_COPIES = 3
FAULT_COLOUR = (230, 30, 30)
PASS_COLOUR = (20, 150, 60)


class Fault(NamedTuple):
    """One thing that is wrong with a picture."""

    kind: Kind
    #: The name of its set.
    set: str
    #: None for a wrong count.
    box: Box | None
    note: str = ""


class Compared(NamedTuple):
    """The copies of one frame of a set."""

    number: int
    copies: list[int]
    comparison: Comparison


class Inspection(NamedTuple):
    """The faults of each picture, and the comparisons behind them."""

    faults: list[list[Fault]]
    compared: list[Compared]

    def verdict(self, image: int) -> str:
        """Either "pass" or "fail"."""
        return "fail" if self.faults[image] else "pass"


def inspect(found: Discovery, expect: int | None = None, good: Source | None = None) -> Inspection:
    """Holds each picture to its own sets; to `expect` copies in its largest set; and to a `good` photo."""
    faults: list[list[Fault]] = [[] for _ in found.pictures]
    compared = []
    for number, (name, network) in enumerate(zip(found.names, found.networks, strict=True)):
        for gap in network.gaps:
            faults[gap.image].append(Fault("foreign" if gap.foreign else "missing", name, gap.box))
        for view in dict.fromkeys(each.view for each in network.instances):
            copies = [k for k, each in enumerate(network.instances) if each.view == view]
            own = [network.instances[k] for k in copies]
            sample = [] if good is None else _copies_in(good, own)
            comparison = compare(own, sample)
            compared.append(Compared(number, copies, comparison))
            for each, score in zip(own, comparison.scores.tolist(), strict=True):
                if score > 1 and (sample or len(own) >= MIN_COPIES):
                    faults[each.image].append(Fault("differs", name, each.box, f"{score:.1f}"))
    for image, fault in [*_against_count(found, expect), *_against_sample(found, good)]:
        faults[image].append(fault)
    return Inspection(faults, compared)


def _copies_in(good: Source, own: Sequence[Instance]) -> list[Instance]:
    """The copies in a good photo, in the frame of `own`."""
    anchor = max(own, key=lambda each: each.area)
    sought = find({"it": View(anchor.picture, anchor.mask)}, good)
    # `find` maps each copy from the example's picture, so in their frame the anchor's map is the identity.
    twin = replace(anchor, warp=overlaps.packed(np.eye(3)), view=0)
    found = [each for network in sought.networks for each in network.instances]
    return list(filter(None, (overlaps.reframed(each, twin, anchor) for each in found)))


def _against_count(found: Discovery, expect: int | None) -> Iterator[tuple[int, Fault]]:
    if expect is None:
        return
    for image, row in enumerate(found.counts()):
        count = row.max(initial=0)
        if count != expect:
            name = found.names[row.argmax()] if count else ""
            yield image, Fault("count", name, None, f"{count}, not {expect}")


def _against_sample(found: Discovery, good: Source | None) -> Iterator[tuple[int, Fault]]:
    """Each set of the good photo is sought, so one that is missing altogether is a fault too."""
    if good is None:
        return
    sample = discover(good)
    if not sample.networks:
        return
    sought = find(sample, found.pictures)
    counts = dict(zip(sought.names, sought.counts().T.tolist(), strict=True))
    for name, network in zip(sample.names, sample.networks, strict=True):
        expected = len(network.instances)
        for image, count in enumerate(counts.get(name, [0] * len(found.pictures))):
            if count != expected:
                yield image, Fault("count", f"{name} of the good photo", None, f"{count}, not {expected}")


def draw(found: Discovery, inspection: Inspection, image: int) -> Pixels:
    """A picture with its faults boxed, under its verdict."""
    sheet, scale = canvas.fitted(found.pictures[image].read(), canvas.MAX_SIDE)
    faults = inspection.faults[image]
    size = max(max(sheet.shape) / 1200, 0.45)
    font = cv2.FONT_HERSHEY_SIMPLEX
    weight = max(round(2 * size), 1)
    for fault in faults:
        if fault.box is not None:
            x, y, width, height = np.rint(np.multiply(fault.box, scale)).astype(int).tolist()
            cv2.rectangle(sheet, (x, y, width, height), FAULT_COLOUR, 2 * weight)
            cv2.putText(sheet, fault.kind, (x, y - 3 * weight), font, size, FAULT_COLOUR, weight, cv2.LINE_AA)
    kinds = Counter(each.kind for each in faults if each.box)
    words = [f"{count} {kind}" for kind, count in kinds.items()]
    words += [f"count {each.note}" for each in faults if not each.box]
    banner = np.full((round(50 * size), sheet.shape[1], 3), FAULT_COLOUR if faults else PASS_COLOUR, np.uint8)
    text = "  ".join([inspection.verdict(image).upper(), *words])
    cv2.putText(banner, text, (8, round(36 * size)), font, 1.1 * size, (255, 255, 255), weight, cv2.LINE_AA)
    return np.vstack([banner, sheet])
