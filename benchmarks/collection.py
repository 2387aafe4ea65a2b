"""Time, memory and accuracy on generated collections, with packs planted across their pictures."""

import argparse
import resource
import tempfile
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np

import objnet_rs as objnet
from common import print_table, saved, timed
from objnet_rs import scenes


def true_copy(instance: objnet.Instance, copies: list[scenes.Copy]) -> tuple[int, int | None]:
    """The picture of `instance`, and the name of the pack whose middle it covers."""
    middles = ((copy.project([np.divide(scenes.DESIGN_SIZE, 2)])[0].astype(int), copy) for copy in copies)
    return instance.image, next((copy.name for (x, y), copy in middles if instance.mask[y, x]), None)


def measure(count: int, every_pair: bool, folder: Path) -> list[object]:
    copies = []
    for number, scene in enumerate(scenes.collection(count)):
        saved(scene.pictures[0], folder / f"{number:04}.jpg")
        copies.append(scene.copies)
    parameters = objnet.Parameters(all_pairs_up_to=count) if every_pair else objnet.Parameters()
    found, seconds = timed(partial(objnet.discover, folder, preset=parameters))
    sets = [[true_copy(each, copies[each.image]) for each in network.instances] for network in found.networks]
    pairs = [pair for members in sets for pair in combinations(members, 2)]
    right = len({frozenset((a, b)) for a, b in pairs if a != b and a[1] == b[1] is not None})
    sizes = np.bincount([copy.name for each in copies for copy in each])
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    return [count, seconds, megabytes, right / len(pairs), right / (sizes @ (sizes - 1) / 2)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pictures", type=int)
    parser.add_argument("--every-pair", action="store_true", help="grow every pair, with no index")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        row = measure(options.pictures, options.every_pair, Path(scratch))
    print_table(["Pictures", "Seconds", "Peak MB", "Pair precision", "Pair recall"], [row])


if __name__ == "__main__":
    main()
