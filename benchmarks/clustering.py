"""The clustering poster's synthetic experiment, and the speed of `cluster_matches`."""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import get_args

import cv2
import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

import objnet_rs as objnet
from common import print_table, timed
from objnet_rs.flow.metrics import thin_plate
from objnet_rs.linkage import Linkage, projection_distances

Regions = NDArray[np.float64]
Kept = NDArray[np.bool_]

SIDE, INLIERS, TRIALS = 600, 100, 8
#: The control points' deviation in pixels, and the share of outliers; one varies, the other is held.
DEFORMATIONS, OUTLIER_RATES = (0, 4, 8, 12, 16, 20), (0.0, 0.5, 0.7, 0.8, 0.9, 0.95)
HELD_DEFORMATION, HELD_RATE = 10, 0.8


def problem(seed: int, deformation: float, rate: float, inliers: int = INLIERS) -> tuple[Regions, Regions]:
    """Matches under a thin-plate warp of 9 by 9 control points, then random ones."""
    random, count = np.random.default_rng(seed), round(inliers / (1 - rate))
    controls = np.stack(np.meshgrid(*[np.linspace(0, SIDE, 9)] * 2), axis=2).reshape(-1, 2)
    warp = partial(thin_plate, controls, controls + random.normal(0, deformation, controls.shape))
    a, b = (np.dstack([np.tile(np.eye(2), (count, 1, 1)), random.uniform(0, SIDE, (count, 2))]) for _ in "ab")
    points = a[:inliers, :, 2]
    b[:inliers] = np.dstack([*(warp(points + step) - warp(points) for step in np.eye(2)), warp(points)])
    turns = np.exp(random.normal(0, 0.3, count - inliers) + 2j * np.pi * random.random(count - inliers))
    b[inliers:, :, :2] = np.array([[turns.real, -turns.imag], [turns.imag, turns.real]]).transpose(2, 0, 1)
    return a, b + random.normal(0, [0.05, 0.05, 1], b.shape)


def agglomerative(linkage: Linkage, a: Regions, b: Regions) -> Kept:
    labels = objnet.cluster_matches(
        a[..., 2],
        b[..., 2],
        frames_a=a[..., :2],
        frames_b=b[..., :2],
        linkage=linkage,
        threshold=0.04,
        one_to_one=True,
    )
    return labels >= 0


def spectral(a: Regions, b: Regions) -> Kept:
    """Leordeanu and Hebert: the principal eigenvector of the affinities, cut at a share of its peak."""
    affinity = (4.5 - (projection_distances(a, b) / 20) ** 2 / 2).clip(0) * (
        1 - np.eye(len(a), dtype=np.float32)
    )
    vector = np.ones(len(a), np.float32)
    for _ in range(40):
        vector = affinity @ vector / vector.max()
    return np.asarray(vector > 0.15 * vector.max())


def sequential_ransac(a: Regions, b: Regions) -> Kept:
    kept = np.zeros(len(a), bool)
    while len(free := np.flatnonzero(~kept)) >= 8:
        inliers = cv2.findHomography(a[free, :, 2], b[free, :, 2], cv2.RANSAC, 10, maxIters=5000)[1]
        if inliers is None or inliers.sum() < 12:
            break
        kept[free[inliers.ravel() > 0]] = True
    return kept


METHODS: dict[str, Callable[[Regions, Regions], Kept]] = {
    **{linkage: partial(agglomerative, linkage) for linkage in get_args(Linkage)},
    "spectral": spectral,
    "sequential RANSAC": sequential_ransac,
}


def precision_and_recall(
    method: Callable[[Regions, Regions], Kept], deformation: float, rate: float
) -> list[float]:
    kept = np.array([method(*problem(seed, deformation, rate)) for seed in range(TRIALS)])
    return [kept[:, :INLIERS].sum() / kept.sum() if kept.any() else np.nan, kept[:, :INLIERS].mean()]


def accuracy(output: Path) -> Iterator[list[object]]:
    figure, axes = plt.subplots(2, 2, figsize=(10, 7), sharex="col", layout="constrained")
    for name, method in METHODS.items():
        bent = np.array([precision_and_recall(method, each, HELD_RATE) for each in DEFORMATIONS])
        crowded = np.array([precision_and_recall(method, HELD_DEFORMATION, each) for each in OUTLIER_RATES])
        for row, measure in enumerate(["precision", "recall"]):
            axes[row, 0].plot(DEFORMATIONS, bent[:, row], "o-", label=name)
            axes[row, 1].plot(OUTLIER_RATES, crowded[:, row], "o-")
            axes[row, 0].set_ylabel(measure)
        yield [name, "{:.2f} / {:.2f}".format(*bent[-1]), "{:.2f} / {:.2f}".format(*crowded[-1])]
    axes[1, 0].set_xlabel("deformation (px)")
    axes[1, 1].set_xlabel("share of outliers")
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=len(METHODS))
    figure.savefig(output / "linkages.png", dpi=80)


def with_scipy(a: Regions, b: Regions) -> object:
    return hierarchy.linkage(squareform(projection_distances(a, b), checks=False), "average")


def speed() -> Iterator[list[object]]:
    for count in (2000, 5000, 10_000, 50_000):
        a, b = problem(0, HELD_DEFORMATION, HELD_RATE, count // 5)
        ours = timed(partial(objnet.cluster_matches, a[..., 2], b[..., 2]), 3)[1]
        yield [count, ours, timed(partial(with_scipy, a, b))[1] if count <= 10_000 else "-"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, default=Path("out"))
    (output := parser.parse_args().output).mkdir(parents=True, exist_ok=True)
    print_table(["Precision / recall", "20 px, 80% outliers", "10 px, 95% outliers"], accuracy(output))
    print_table(["Matches", "cluster_matches (s)", "Distances and SciPy (s)"], speed())


if __name__ == "__main__":
    main()
