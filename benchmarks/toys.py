"""The experiments on ETHZ Toys: recognition, matching all pairs of scenes, and five scenes tiled.

The folder has a `truth.json` with `models` (name to files) and `cases` (`images`, and `objects`
with a `name` and a `box`).
"""

import argparse
import json
from itertools import combinations
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray
from PIL import Image

import objnet_rs as objnet

Boxes = dict[str, list[float]]


def inside(points: NDArray[Any], box: list[float]) -> NDArray[np.bool_]:
    return np.asarray(np.all((points >= box[:2]) & (points <= np.add(box[:2], box[2:])), axis=1))


def recognition(models: dict[str, list[Path]], scenes: list[Path], truth: list[Boxes], output: Path) -> None:
    found = objnet.find(models, scenes, strictness=0.1)
    reports = [
        (each, name)
        for name, network in zip(found.names, found.networks, strict=True)
        for each in network.instances
    ]
    seen, right = set(), []
    for each, name in sorted(reports, key=lambda report: -report[0].score):
        box = truth[each.image].get(name)
        right.append(
            box is not None and (each.image, name) not in seen and inside(each.pixels(), box).mean() > 0.5
        )
        seen |= {(each.image, name)} if right[-1] else set()
    figure, axes = plt.subplots(figsize=(5, 3.5), layout="constrained")
    axes.plot(np.cumsum(~np.array(right)), np.cumsum(np.array(right)))
    axes.set(xlabel="false hits", ylabel=f"detections of {sum(map(len, truth))}")
    figure.savefig(output / "toys.png", dpi=80)
    print(f"At strictness 0.1: {sum(right)} detections, {len(right) - sum(right)} false hits")


def all_pairs(scenes: list[Path], truth: list[Boxes]) -> None:
    sharing = linked = others = 0
    for a, b in combinations(range(len(scenes)), 2):
        found, shared = objnet.match(scenes[a], scenes[b]), truth[a].keys() & truth[b].keys()
        on_both = (
            inside(found.points_a, truth[a][name]) & inside(found.points_b, truth[b][name]) for name in shared
        )
        sharing += bool(shared)
        linked += any(each.sum() >= 8 for each in on_both)
        others += not shared and len(found.labels) > 0
    print(f"Linked on a shared object: {linked} of {sharing} pairs. Other pairs with a cluster: {others}")


def tiled(scenes: list[Path], truth: list[Boxes], output: Path) -> None:
    """The five scenes with the most objects, in one picture."""
    chosen = sorted(range(len(scenes)), key=lambda k: -len(truth[k]))[:5]
    tiles = [np.asarray(Image.open(scenes[k]).convert("RGB")) for k in chosen]
    found = objnet.discover(np.vstack([np.hstack(tiles[:3]), np.hstack([*tiles[3:], 0 * tiles[0]])]))
    Image.fromarray(found.draw()).save(output / "tiled.png")
    print("Tiled:", {scenes[k].stem: sorted(truth[k]) for k in chosen}, found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("-o", "--output", type=Path, default=Path("out"))
    arguments = parser.parse_args()
    arguments.output.mkdir(parents=True, exist_ok=True)
    suite = json.loads((arguments.folder / "truth.json").read_text())
    models = {name: [arguments.folder / view for view in views] for name, views in suite["models"].items()}
    scenes = [arguments.folder / case["images"][0] for case in suite["cases"]]
    truth = [{each["name"]: each["box"] for each in case["objects"]} for case in suite["cases"]]
    tiled(scenes, truth, arguments.output)
    recognition(models, scenes, truth, arguments.output)
    all_pairs(scenes, truth)


if __name__ == "__main__":
    main()
