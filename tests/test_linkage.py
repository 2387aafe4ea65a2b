import math
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from helpers import regions
from objnet_rs.linkage import agglomerate, projection_distances


@st.composite
def matrices(draw, ties):
    items, random = draw(st.integers(2, 14)), np.random.default_rng(draw(st.integers(0, 2**32)))
    count = math.comb(items, 2)
    return squareform(random.choice([0, 1, 2, 3, np.inf], count) if ties else random.random(count))


def naive(distances, linkage, supporters, share):
    clusters, merges = {k: [k] for k in range(len(distances))}, []

    def height(a, b):
        cross = sorted(distances[np.ix_(clusters[a], clusters[b])].flat)
        counts = {
            "single": 1,
            "average": len(cross),
            "knn": supporters,
            "partial": max(supporters, math.ceil(share * len(cross))),
        }
        chosen = cross[-1:] if linkage == "complete" else cross[: counts[linkage]]
        return np.cumsum(chosen)[-1] / len(chosen)

    while (
        len(clusters) > 1
        and (best := min((height(a, b), a, b) for a, b in combinations(clusters, 2)))[0] < np.inf
    ):
        union = clusters[len(distances) + len(merges)] = clusters.pop(best[1]) + clusters.pop(best[2])
        merges.append([best[1], best[2], best[0], len(union)])
    return merges


@pytest.mark.parametrize("linkage", ["single", "complete", "average", "knn", "partial"])
@given(matrices(ties=True) | matrices(ties=False), st.integers(1, 5), st.floats(0, 1))
def test_every_linkage_agrees_with_the_naive_one(linkage, distances, supporters, share):
    assert agglomerate(distances, linkage, supporters=supporters, share=share).merges.tolist() == naive(
        distances, linkage, supporters, share
    )


@pytest.mark.parametrize("linkage", ["single", "complete", "average"])
@given(matrices(ties=False), st.floats(0, 1))
def test_the_classic_linkages_agree_with_scipy(linkage, distances, threshold):
    ours, theirs = agglomerate(distances, linkage), hierarchy.linkage(squareform(distances), linkage)
    assert hierarchy.cophenet(ours.merges) == pytest.approx(hierarchy.cophenet(theirs))
    labels = ours.labels(threshold)
    assert np.array_equal(labels[:, None] == labels, squareform(hierarchy.cophenet(theirs)) <= threshold)


@given(matrices(ties=False))
def test_partial_linkage_runs_from_single_to_average(distances):
    for classic, limit in [("single", (1, 1e-9)), ("average", (1, 1)), ("average", (10**6, 0))]:
        ours = agglomerate(distances, supporters=limit[0], share=limit[1]).merges
        assert hierarchy.cophenet(ours) == pytest.approx(
            hierarchy.cophenet(hierarchy.linkage(squareform(distances), classic))
        )


def test_the_projection_distance_follows_its_equation():
    random = np.random.default_rng(0)
    a, b = (
        regions(random.uniform(0, 100, (6, 2)), np.eye(2) + random.uniform(-0.4, 0.4, (6, 2, 2)))
        for _ in "ab"
    )
    penalties, maps = random.random(6), b[:, :, :2] @ np.linalg.inv(a[:, :, :2])

    def given_first(i, j):
        here, there = a[j, :, 2] - a[i, :, 2], b[j, :, 2] - b[i, :, 2]
        return (
            np.linalg.norm(there - maps[i] @ here) + np.linalg.norm(here - np.linalg.solve(maps[i], there))
        ) / 2

    expected = [
        (given_first(i, j) + given_first(j, i)) / 2 + max(penalties[[i, j]])
        for i, j in combinations(range(6), 2)
    ]
    assert squareform(projection_distances(a, b, penalties)) == pytest.approx(expected, rel=1e-4)
