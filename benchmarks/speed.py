"""The time of every feature, through Python and the command, at the usual size and at ten times it."""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import get_args

import numpy as np

import flow_reference
import objnet_rs as objnet
from common import print_table, saved, timed
from objnet_rs import _core, scenes
from objnet_rs.flow import mapping
from objnet_rs.formats import exports
from objnet_rs.review.session import Session

Row = list[object]


def run(*arguments: object) -> None:
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)


def edits(folder: Path, box: object) -> dict[str, Callable[[], object]]:
    """Each edit of the review page, and then its undo. Both are saved."""
    session = Session(folder)

    def edit(kind: str, **details: object) -> None:
        for request in ({"edit": kind, **details}, {"edit": "undo"}):
            session.edit({**request, "revision": session.state()["revision"]})

    return {
        "review: rename": partial(edit, "rename", set=0, name="cola"),
        "review: merge": partial(edit, "merge", sets=[0, 1]),
        "review: split": partial(edit, "split", set=0, copies=[0]),
        "review: remove": partial(edit, "remove", sets=[[0, [0]]]),
        "review: add": partial(edit, "add", image=0, area=box, set=None),
    }


def features(scene: scenes.Scene, folder: Path) -> dict[str, float]:
    folder.mkdir()
    photo, view = (
        saved(scene.pictures[0], folder / "a.jpg"),
        saved(scenes.design(1000)[..., :3], folder / "b.jpg"),
    )
    found, command = objnet.discover(photo), partial(run, "-m", "objnet_rs")
    network = found.networks[0]
    x, y = network.instances[0].pixels().mean(axis=0)
    found.save(folder / "catalogue")
    catalogue = objnet.load(folder / "catalogue")
    calls: dict[str, Callable[[], object]] = {
        "discover": partial(objnet.discover, photo),
        "discover, one thread": partial(objnet.discover, photo, threads=1),
        "find": partial(objnet.find, {"pack": view}, photo),
        "find by point": partial(objnet.find, {"pack": objnet.View(photo, (x, y))}, photo),
        "find by catalogue": partial(objnet.find, catalogue, photo),
        "screen": partial(objnet.screen, photo),
        **edits(folder / "catalogue", network.instances[0].box),
        "match": partial(objnet.match, view, photo),
        "semantic_flow and its field": lambda: objnet.semantic_flow(photo, view).field,
        "transfer, a whole copy": partial(network.transfer, network.instances[0].pixels()),
        "compare": network.compare,
        "save": partial(found.save, folder),
        "load": partial(objnet.load, folder),
        "report": found.to_html,
        **{f"export {kind}": partial(found.export, kind, folder / kind) for kind in get_args(exports.Format)},
        "objnet discover": partial(command, "discover", photo, "-o", folder),
        "objnet export": partial(command, "export", folder, "-f", "yolo-seg"),
        "objnet find": partial(command, "find", photo, "--object", f"pack={view}", "-o", folder),
        "objnet compare": partial(command, "compare", folder),
        "objnet screen": partial(command, "screen", photo, "-o", folder),
        "objnet match": partial(command, "match", view, photo, "-o", folder),
        "objnet flow": partial(command, "flow", photo, view, "-o", folder),
    }
    return {name: timed(call, 1 if name.startswith("objnet") else 3)[1] for name, call in calls.items()}


def by_size(folder: Path) -> Iterator[Row]:
    sizes = [{}, {"size": (3240, 2430), "height": 540}, {"size": (3240, 2430), "copies": (40, 30, 20, 10)}]
    columns = [features(scenes.clutter(1, **options), folder / str(k)) for k, options in enumerate(sizes)]  # type: ignore[arg-type]
    return ([name, *(column[name] for column in columns)] for name in columns[0])


def yardsticks() -> Iterator[Row]:
    yield ["objnet --help", timed(partial(run, "-m", "objnet_rs", "--help"), 5)[1]]
    yield ["python -c 'import numpy, cv2'", timed(partial(run, "-c", "import numpy, cv2"), 5)[1]]
    photo = scenes.clutter(1).pictures[0]
    for count in (50, 500):
        views = {f"pack {k}": scenes.design(1000 + k) for k in range(count)}
        yield [f"find, {count} products", timed(partial(objnet.find, views, photo))[1]]
    yield [
        "discover, text at 12 MP",
        timed(partial(objnet.discover, scenes.texture("text", (4000, 3000))))[1],
    ]
    for kind in ("text", "bricks", "checkerboard", "noise"):
        yield [f"discover, {kind}", timed(partial(objnet.discover, scenes.texture(kind)))[1]]
    a, b = (objnet.propose(scenes.clutter(seed).pictures[0], "uniform") for seed in (1, 2))
    likeness, workers = np.random.default_rng(0).random((1000, 1000), np.float32), _core.Workers(2)

    def in_numpy() -> object:
        scores = flow_reference.scores(
            a.working_corners, a.working_size, b.working_corners, b.working_size, likeness, "alom"
        )
        return flow_reference.dense(
            a.working_corners, a.working_size, b.working_corners[scores.argmax(1)], scores.max(1)
        )

    yield [
        "ALOM and dense flow, 1,000 by 1,000",
        timed(partial(mapping.match_proposals, a, b, likeness, "alom", workers), 5)[1],
    ]
    yield ["the same in NumPy", timed(in_numpy, 3)[1]]


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        headings = ["Seconds", "0.8 MP, 10 packs", "7.9 MP, 10 packs", "7.9 MP, 100 packs"]
        print_table(headings, by_size(Path(scratch)))
    print_table(["Task", "Seconds"], yardsticks())


if __name__ == "__main__":
    main()
