"""What each mask holds, as DINOv2 sees it cut out."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..base import pretrained
from ..base.arrays import Floats, Mask, Pixels, unit_vectors
from ..base.opencv import cv2
from ..pictures import canvas
from .prompting import Thing

#: Patches across a cut-out.
PATCHES = 7
#: Cut-outs in one pass.
BATCH = 16
#: Bins of lightness and of each chroma; the share of each that its neighbours get; the levels that they span.
COLOUR_BINS = [4, 10, 10]
COLOUR_SPREADS = [0.3, 0.12, 0.12]
COLOUR_RANGES = [0, 256, 58, 198, 58, 198]


def describe(pixels: Pixels, things: Sequence[Thing], model: str) -> tuple[Floats, Floats]:
    """For N things, unit rows of features, and unit rows of the roots of their colour histograms."""
    torch, _ = pretrained.libraries()
    network = pretrained.load(model, "AutoModel", ("dinov2", "dinov2_with_registers"), quick=True)
    side = PATCHES * int(np.max(network.config.patch_size))
    features = [np.zeros((0, network.config.hidden_size), np.float32)]
    colours = [np.zeros((0, math.prod(COLOUR_BINS)), np.float32)]
    for start in range(0, len(things), BATCH):
        cut_outs = [_cut_out(pixels, each, side) for each in things[start : start + BATCH]]
        shown = np.array([pretrained.standardised(crop) * mask for crop, mask in cut_outs])
        output = network(torch.from_numpy(shown).to(network.device, network.dtype))
        features.append(output.pooler_output.float().cpu().numpy())
        colours.append(np.sqrt(smoothed(np.array([_histogram(*each) for each in cut_outs]))))
    return unit_vectors(np.concatenate(features)), unit_vectors(np.concatenate(colours))


def _cut_out(pixels: Pixels, thing: Thing, side: int) -> tuple[Pixels, Mask]:
    """The thing in the middle of a square of that side."""
    corner = thing.extent[:2]
    size = thing.extent[2:] - thing.extent[:2]
    inner = np.rint(size * side / size.max()).clip(1).astype(int)
    crop = cv2.getRectSubPix(pixels, np.ceil(size).astype(int).tolist(), (corner + size / 2 - 0.5).tolist())
    margins = [(rest // 2, rest - rest // 2) for rest in (side - inner)[::-1]]
    mask = cv2.resize(thing.logits.astype(np.float32), inner.tolist()) > 0
    colours = canvas.resized(np.asarray(crop, np.uint8), inner.tolist())
    return np.pad(colours, [*margins, (0, 0)]), np.pad(mask, margins)


def _histogram(crop: Pixels, mask: Mask) -> Floats:
    lab = cv2.cvtColor(crop, cv2.COLOR_RGB2LAB).clip((0, 58, 58), (255, 197, 197)).astype(np.uint8)
    return np.asarray(
        cv2.calcHist([lab], [0, 1, 2], mask.view(np.uint8), COLOUR_BINS, COLOUR_RANGES), np.float32
    ).ravel()


def smoothed(histograms: Floats) -> Floats:
    """Each bin shares its count with the next, or two like colours either side of an edge would be unlike."""
    bins: NDArray[Any] = histograms.reshape(-1, *COLOUR_BINS)
    for axis, (count, share) in enumerate(zip(COLOUR_BINS, COLOUR_SPREADS, strict=True), 1):
        kernel = np.eye(count) + share * (np.eye(count, k=1) + np.eye(count, k=-1))
        bins = np.moveaxis(np.tensordot(kernel, bins, (1, axis)), 0, axis)
    return np.asarray(bins.reshape(len(histograms), -1), np.float32)
