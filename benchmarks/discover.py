"""Accuracy beside time for objnet_rs and an OpenCV baseline, on generated scenes or your own photos."""

import argparse
import json
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import objnet_rs as objnet
import opencv_baseline
from common import print_table, saved, timed
from objnet_rs import scenes
from objnet_rs.pictures.sources import list_sources

Cases = list[tuple[str, Any]]
TOOLS: dict[str, Callable[[str], objnet.Discovery]] = {
    "objnet_rs": objnet.discover,
    "OpenCV": opencv_baseline.discover,
}
SUITES: dict[str, Callable[[int], scenes.Scene]] = {
    "clutter": scenes.clutter,
    "tilted": partial(scenes.clutter, tilt=62),
    "piled": partial(scenes.clutter, copies=(5, 4, 3, 1), height=250),
    "many": partial(scenes.clutter, copies=(20, 20, 20), height=70),
}


def generated(folder: Path, seeds: range) -> Iterator[tuple[str, Cases]]:
    for name, draw in SUITES.items():
        cases = []
        for seed in seeds:
            (path := folder / name / str(seed) / "scene-1.png").parent.mkdir(parents=True)
            saved((scene := draw(seed)).pictures[0], path)
            cases.append((str(path), scene.to_coco()))
        yield name, cases


def measure(tool: Callable[[str], objnet.Discovery], cases: Cases) -> list[float]:
    tool(cases[0][0])  # Late imports are not the work.
    rows = []
    for path, truth in cases:
        found, seconds = timed(partial(tool, path))
        scores = objnet.evaluate(found, truth) if truth else None
        rows.append(
            [
                len(found.networks),
                *((scores.f1, scores.counts, scores.iou) if scores else [np.nan] * 3),
                seconds,
            ]
        )
    return list(np.ma.masked_invalid(rows).mean(axis=0).filled(np.nan))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", help="photos to use in place of generated scenes")
    parser.add_argument("--truth", type=Path, help="a COCO file for those photos")
    parser.add_argument("--seeds", type=int, nargs=2, default=(100, 110), metavar=("FIRST", "END"))
    arguments = parser.parse_args()
    truth = arguments.truth and json.loads(arguments.truth.read_bytes())
    with tempfile.TemporaryDirectory() as scratch:
        own = arguments.folder and [
            (arguments.folder, [(str(path), truth) for path in list_sources(arguments.folder)])
        ]
        suites = own or generated(Path(scratch), range(*arguments.seeds))
        rows = (
            [suite, name, *measure(tool, cases)] for suite, cases in suites for name, tool in TOOLS.items()
        )
        print_table(["Scenes", "Tool", "Sets", "Pair F1", "Exact counts", "IoU", "Seconds"], rows)


if __name__ == "__main__":
    main()
