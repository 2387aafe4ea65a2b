import subprocess
import sys

import cv2
import numpy as np

import objnet_rs as objnet
from objnet_rs import scenes

#: A grid of points on the artwork.
LANDMARKS = np.mgrid[20:170:35, 20:230:50].reshape(2, -1).T.astype(float)


def stage(seed=0, size=(800, 600), pictures=1):
    return scenes.Scene([scenes.backdrop(seed + 100 * k, size) for k in range(pictures)])


def on_table(artworks, seed=0, size=(800, 600), touching=False):
    scene = scenes.Scene([scenes.table(seed, size)])
    return scenes.scatter(scene, artworks, seed, touching).photographed(seed)


def with_word(name, word):
    artwork = cv2.rectangle(scenes.design(name), (45, 150), (135, 185), (255,) * 4, cv2.FILLED)
    colours = cv2.putText(
        artwork[..., :3].copy(), word, (50, 178), cv2.FONT_HERSHEY_SIMPLEX, 0.9, (0, 0, 0), 2
    )
    return np.dstack([colours, artwork[..., 3]])


def counts(found):
    return sorted((len(network.instances) for network in found.networks), reverse=True)


def assert_exact(found, scene, iou=0.9):
    scores = objnet.evaluate(found, scene.to_coco())
    assert (scores.f1, scores.counts) == (1, 1), (counts(found), scores)
    assert scores.iou >= iou


def true_copy(scene, instance):
    labels = scene.labels[instance.image][instance.mask]
    return scene.copies[np.bincount(labels[labels >= 0]).argmax()]


def contents(found):
    """All that a result holds, in a form that compares exactly."""

    def network(each):
        instances = [
            (i.image, i.box, i.score, i.mirrored, i.view, i.basis, i.crop.tobytes(), i.warp.tobytes())
            for i in each.instances
        ]
        links = [
            (k.source, k.target, k.score, k.source_regions.tobytes(), k.target_regions.tobytes())
            for k in each.links
        ]
        lattice = None if each.lattice is None else each.lattice.tolist()
        return each.name, each.score, lattice, instances, links, [network(part) for part in each.parts]

    return found.scenes, found.reason, found.rejected, [network(each) for each in found.networks]


def command(*arguments, **options):
    line = [sys.executable, "-m", "objnet_rs", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, timeout=300, **options)


def regions(centres, shapes):
    return np.dstack([np.broadcast_to(shapes, (len(centres), 2, 2)), centres])


def is_exact(found, scene, iou=0.9):
    scores = objnet.evaluate(found, scene.to_coco())
    return (scores.f1, scores.counts) == (1, 1) and scores.iou >= iou


def assert_rate(holds, seeds, rate):
    """`holds(seed)` is true for at least the share `rate` of so many seeds."""
    failed = [seed for seed in range(seeds) if not holds(seed)]
    assert len(failed) <= round((1 - rate) * seeds, 6), f"it fails for the seeds {failed} of {seeds}"
