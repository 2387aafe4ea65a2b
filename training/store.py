"""Drawn scenes on disk, in numbered files, so that drawing can stop and go on."""

import pickle
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

from rich.progress import track

from objnet_rs.base.opencv import cv2
from objnet_rs.base.runner import usable_cores

from .drawing.scene import Scene, draw

SCENES_PER_FILE = 100


def _write(seed: int, count: int, path: Path) -> None:
    cv2.setNumThreads(1)
    first = int(path.stem) * SCENES_PER_FILE
    scenes = [draw(seed, number) for number in range(first, min(first + SCENES_PER_FILE, count))]
    path.with_suffix(".part").write_bytes(pickle.dumps(scenes))
    path.with_suffix(".part").replace(path)


def draw_all(folder: Path, count: int, seed: int) -> None:
    """Draws those of `count` scenes that `folder` lacks, on every core."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{number:05}.pickle" for number in range(-(-count // SCENES_PER_FILE))]
    missing = [path for path in paths if not path.exists()]
    with ProcessPoolExecutor(usable_cores(), get_context("spawn")) as pool:
        for _ in track(pool.map(partial(_write, seed, count), missing), "Drawing", len(missing)):
            pass


def load(folder: Path) -> list[Scene]:
    scenes = [scene for path in sorted(folder.glob("*.pickle")) for scene in pickle.loads(path.read_bytes())]
    if not scenes:
        raise FileNotFoundError(f"{folder} holds no scenes: run `make scenes` first")
    return scenes
