"""Table I and Figure 2 of the proposal matching paper, on PF-WILLOW.

The folder has a `truth.json` whose `cases` each list the `images` and `keypoints` of one class.
"""

import argparse
import json
from collections import defaultdict
from itertools import permutations
from pathlib import Path
from typing import Any, get_args

import matplotlib.pyplot as plt
import numpy as np

import objnet_rs as objnet
from common import print_table
from objnet_rs.base.runner import running
from objnet_rs.flow import mapping

STRATEGIES = get_args(mapping.Strategy)
Scores = dict[tuple[str, str], list[Any]]


def measure(folder: Path, method: Any, descriptor: Any, pictures: int) -> Scores:
    """Each pair's PCK and curves, by (strategy, measure)."""
    scores: Scores = defaultdict(list)
    with running(0, None, None) as runner:
        for case in json.loads((folder / "truth.json").read_text())["cases"]:
            paths, points = [folder / name for name in case["images"][:pictures]], np.array(case["keypoints"])
            proposals = runner.map("propose", lambda path: objnet.propose(path, method, descriptor), paths)
            for a, b in permutations(range(len(paths)), 2):
                likeness = mapping.appearance(proposals[a], proposals[b], runner)
                ious = {
                    "upper bound": objnet.upper_bound_ious(
                        proposals[a].boxes, proposals[b].boxes, points[a], points[b]
                    )
                }
                for strategy in STRATEGIES:
                    found = mapping.match_proposals(
                        proposals[a], proposals[b], likeness, strategy, runner.workers
                    )
                    scores[strategy, "PCK"].append(objnet.pck(found.transfer(points[a]), points[b], 0.2))
                    ious[strategy] = objnet.region_ious(found.boxes_a, found.boxes_b, points[a], points[b])
                for name, values in ious.items():
                    scores[name, "PCR"] += [objnet.pcr(values)] * (len(values) > 0)
                    scores[name, "mIoU@k"] += [objnet.miou_at_k(values)] * (len(values) > 0)
    return scores


def plot(scores: Scores, path: Path) -> None:
    figure, axes = plt.subplots(1, 2, figsize=(9, 3.5), layout="constrained")
    for panel, (name, axis) in zip(axes, [("PCR", "threshold on 1 - IoU"), ("mIoU@k", "k")], strict=True):
        for strategy in (*STRATEGIES, "upper bound"):
            curves = scores[strategy, name]
            label = f"{strategy} [{np.mean([curve.auc for curve in curves]):.2f}]"
            panel.plot(curves[0].x, np.mean([curve.y for curve in curves], axis=0), label=label)
        panel.set(xlabel=axis, ylabel=name, ylim=(0, 1))
        panel.legend(title="AuC")
    figure.savefig(path, dpi=80)
    plt.close(figure)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--methods", nargs="+", default=["edge_boxes", "mcg", "randomized_prim", "selective_search"]
    )
    parser.add_argument("--descriptors", nargs="+", default=["lbp", "spm", "hog", "convnet"])
    parser.add_argument("--pictures", type=int, default=10, help="how many of each class to use")
    parser.add_argument("-o", "--output", type=Path, default=Path("out"))
    arguments = parser.parse_args()
    arguments.output.mkdir(parents=True, exist_ok=True)

    def row(method: str, descriptor: str) -> list[object]:
        scores = measure(arguments.folder, method, descriptor, arguments.pictures)
        plot(scores, arguments.output / f"{method}-{descriptor}.png")
        return [method, descriptor, *(f"{np.mean(scores[strategy, 'PCK']):.2f}" for strategy in STRATEGIES)]

    rows = (row(method, descriptor) for method in arguments.methods for descriptor in arguments.descriptors)
    print_table(["Proposals", "Descriptor", *map(str.upper, STRATEGIES)], rows)


if __name__ == "__main__":
    main()
