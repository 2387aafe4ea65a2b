"""A picture as a graph of small regions, and the two proposal methods that group them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..base.arrays import Floats, Pixels
from ..base.opencv import cv2
from ..linkage import agglomerate

#: Felzenszwalb's segmentation: its blur in pixels, its scale, and the fewest pixels in a region.
SEGMENTATION = (0.8, 100, 100)
#: The colour distance, in Lab levels, that cuts the chance of joining a neighbour by a factor of e.
COLOUR_UNIT = 12.0
#: Prim's trees stop at a share of the picture drawn evenly, in logarithm, from this range.
TREE_AREAS = (0.005, 0.9)
#: The blurs, in pixels, at which edges are measured and then averaged.
EDGE_SCALES = (0.8, 1.6, 3.2)
#: Draws for each box wanted, as many repeat.
SPARE = 3


@dataclass(frozen=True)
class _Graph:
    #: (S, 4) as left, top, right, bottom.
    corners: Floats
    areas: NDArray[np.float64]
    #: (S, 3) mean Lab.
    colours: NDArray[np.float64]
    #: (S, S) the length of each common border, and the sum of the edge strength along it.
    lengths: NDArray[np.float64]
    strengths: NDArray[np.float64]


def gradient(pixels: Pixels, blur: float) -> Floats:
    """(H, W, 2): the slope of whichever band is steepest, in levels a pixel."""
    smooth = cv2.GaussianBlur(pixels.astype(np.float32), (0, 0), blur)
    along_x, along_y = (
        cv2.Sobel(smooth, cv2.CV_32F, *order, ksize=1, scale=0.5) for order in [(1, 0), (0, 1)]
    )
    steepest = (along_x**2 + along_y**2).argmax(axis=2)[..., None]
    return np.dstack([np.take_along_axis(each, steepest, 2) for each in (along_x, along_y)]).astype(
        np.float32
    )


def randomized_prim(pixels: Pixels, count: int, random: np.random.Generator) -> Floats:
    """Boxes of random partial spanning trees, which prefer like colours and long common borders."""
    graph = _graph(pixels)
    trees = SPARE * count
    unlike = np.linalg.norm(graph.colours[:, None] - graph.colours, axis=2)
    weights = (np.sqrt(graph.lengths) * np.exp(-unlike / COLOUR_UNIT)).astype(np.float32)
    left = np.exp(random.uniform(np.log(TREE_AREAS[0]), np.log(TREE_AREAS[1]), trees)) * graph.areas.sum()
    members = np.zeros((trees, len(weights)), bool)
    pull = np.zeros((trees, len(weights)), np.float32)
    growing = np.arange(trees)
    added = random.integers(len(weights), size=trees)
    while len(growing):
        members[growing, added] = True
        left[growing] -= graph.areas[added]
        pull[growing] += weights[added]
        growing = growing[(left[growing] > 0) & ~members[growing].all(axis=1)]
        ladder = np.where(members[growing], 0, pull[growing]).cumsum(axis=1)
        added = (ladder >= ladder[:, -1:] * (1 - random.random((len(growing), 1)))).argmax(axis=1)
    return _boxes_of(members, graph)


def combinatorial_grouping(pixels: Pixels, count: int, random: np.random.Generator) -> Floats:
    """Boxes of one, two and three adjacent regions of a hierarchy; the best-edged first."""
    graph = _graph(pixels)
    borders = np.where(graph.lengths > 0, graph.strengths / np.maximum(graph.lengths, 1), np.inf)
    regions = list(np.eye(len(borders), dtype=bool))
    for first, second, *_ in agglomerate(borders, "single").merges.astype(int):
        regions.append(regions[first] | regions[second])
    singles = np.array(regions)
    groups = [singles, singles[random.integers(len(singles), size=SPARE * count)]]
    groups[1] = _with_a_neighbour(groups[1], singles, graph, random)
    members = np.concatenate([*groups, _with_a_neighbour(groups[1], singles, graph, random)])
    strength, length = (
        (members @ table * ~members).sum(axis=1) for table in (graph.strengths, graph.lengths)
    )
    # Long outlines average their edges away, so size is credited.
    merit = strength / np.maximum(length, 1) * (members @ graph.areas) ** 0.25
    return _boxes_of(members[np.argsort(-merit, kind="stable")], graph)


def _with_a_neighbour(
    groups: NDArray[np.bool_], singles: NDArray[np.bool_], graph: _Graph, random: np.random.Generator
) -> NDArray[np.bool_]:
    ours, theirs = groups.astype(np.float32), singles.T.astype(np.float32)
    is_beside = (ours @ graph.lengths.astype(np.float32) @ theirs > 0) & (ours @ theirs == 0)
    return np.asarray(
        groups | singles[(is_beside * random.random(is_beside.shape, np.float32)).argmax(axis=1)]
    )


def _boxes_of(members: NDArray[np.bool_], graph: _Graph) -> Floats:
    outward = graph.corners * np.array([-1, -1, 1, 1], np.float32)
    sides = [np.where(members, column, -np.inf).max(axis=1) for column in outward.T]
    return np.asarray(np.column_stack(sides) * [-1, -1, 1, 1], np.float32)


def _graph(pixels: Pixels) -> _Graph:
    lab = cv2.cvtColor(pixels, cv2.COLOR_RGB2Lab)
    labels = (
        cv2.ximgproc.segmentation.createGraphSegmentation(*SEGMENTATION).processImage(lab).astype(np.intp)
    )
    count = int(labels.max()) + 1
    flat = labels.ravel()
    edges = np.mean([blur * np.linalg.norm(gradient(pixels, blur), axis=2) for blur in EDGE_SCALES], axis=0)
    pairs = np.concatenate(
        [labels[:, :-1] * count + labels[:, 1:], labels[:-1] * count + labels[1:]], axis=None
    )
    along = np.concatenate([edges[:, 1:], edges[1:]], axis=None)
    tables = [np.bincount(pairs, weights, count**2).reshape(count, count) for weights in (None, along)]
    lengths, strengths = ((table + table.T) * (1 - np.eye(count)) for table in tables)
    areas = np.bincount(flat).astype(np.float64)
    colours = np.column_stack([np.bincount(flat, band) / areas for band in lab.reshape(-1, 3).T])
    places = np.indices(labels.shape)[::-1].reshape(2, -1).T[np.argsort(flat, kind="stable")]
    starts = (np.cumsum(areas) - areas).astype(np.intp)
    corners = np.hstack([np.minimum.reduceat(places, starts), np.maximum.reduceat(places, starts) + 1])
    return _Graph(corners.astype(np.float32), areas, colours, lengths, strengths)
