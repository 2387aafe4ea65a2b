"""What users string together today: SIFT matches, one RANSAC homography after another, and hulls."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components

import objnet_rs as objnet
from objnet_rs.pictures.pages import Page

Points = NDArray[np.float32]

PARTNERS, MAX_DISTANCE, MIN_SHIFT = 6, 0.4, 15
#: A homography is sought among the matches whose two ends lie this near, in pixels, to one match's.
REACH = 110
MIN_INLIERS, MAX_TRIES = 10, 150


def discover(path: str) -> objnet.Discovery:
    """The sets in one picture. It gives masks, but no maps."""
    loaded = Page(path).read()
    hulls = [
        cv2.convexHull(end.astype(np.int32))
        for ends in _homographies(*_matches(loaded.pixels))
        for end in ends
    ]
    inside = np.array(
        [[cv2.pointPolygonTest(a, b.mean(axis=(0, 1)).tolist(), False) > 0 for b in hulls] for a in hulls],
        bool,
    )
    same = (inside & inside.T).reshape(len(hulls), len(hulls))
    linked = np.kron(np.eye(len(hulls) // 2), np.ones((2, 2))) > 0
    places, sets = (connected_components(graph)[1] for graph in (same, same | linked))
    networks = []
    for number in np.unique(sets):
        outlines = [
            np.concatenate([hulls[k] for k in np.flatnonzero(places == p)])
            for p in np.unique(places[sets == number])
        ]
        networks.append(
            objnet.Network(tuple(_instance(each, loaded.picture) for each in outlines), (), (), None, 1)
        )
    return objnet.Discovery((loaded.picture,), tuple(networks), (), None)


def _matches(pixels: NDArray[np.uint8]) -> tuple[Points, Points]:
    keypoints, histograms = cv2.SIFT.create().detectAndCompute(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), None)
    if len(keypoints) <= PARTNERS:
        return np.zeros((0, 2), np.float32), np.zeros((0, 2), np.float32)
    roots, points = (
        np.sqrt(histograms / histograms.sum(axis=1, keepdims=True)),
        np.array([each.pt for each in keypoints], np.float32),
    )
    near = cv2.FlannBasedMatcher.create().knnMatch(roots, roots, PARTNERS)
    pairs = np.array([(m.queryIdx, m.trainIdx) for row in near for m in row if m.distance < MAX_DISTANCE])
    a, b = points[pairs.T]
    apart = np.linalg.norm(a - b, axis=1) > MIN_SHIFT
    return a[apart], b[apart]


def _homographies(a: Points, b: Points) -> Iterator[tuple[Points, Points]]:
    free = np.ones(len(a), bool)
    for seed in np.random.default_rng(0).permutation(len(a))[: 10 * MAX_TRIES]:
        near = np.flatnonzero(
            free & (abs(a - a[seed]).max(axis=1) < REACH) & (abs(b - b[seed]).max(axis=1) < REACH)
        )
        if not free[seed] or len(near) < MIN_INLIERS:
            continue
        matrix, inliers = cv2.findHomography(a[near], b[near], cv2.RANSAC, 3, maxIters=MAX_TRIES)
        if inliers is not None and len(np.unique(b[near[inliers.ravel() > 0]], axis=0)) >= MIN_INLIERS:
            fits = free & (np.linalg.norm(cv2.perspectiveTransform(a[None], matrix)[0] - b, axis=1) < 3)
            free &= ~fits
            if fits.sum() >= MIN_INLIERS:
                yield a[fits], b[fits]


def _instance(points: cv2.typing.MatLike, picture: objnet.Picture) -> objnet.Instance:
    x, y, width, height = cv2.boundingRect(points)
    crop = cv2.fillConvexPoly(np.zeros((height, width), np.uint8), cv2.convexHull(points) - (x, y), [1]) > 0
    return objnet.Instance(0, (x, y, width, height), 1, False, crop, picture, np.zeros((0, 2), np.float32))
