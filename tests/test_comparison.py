import numpy as np

import objnet_rs as objnet
from helpers import true_copy
from objnet_rs import scenes


def test_the_damaged_copy_ranks_first_with_its_peak_on_the_defect():
    right = []
    for seed in range(21):
        scene, defect = scenes.with_defect(seed, scenes.DEFECTS[seed % 3])
        network = objnet.discover(scene.pictures).networks[0]
        comparison = network.compare()
        worst = comparison.ranking[0]
        is_first = true_copy(scene, network.instances[worst]) is scene.copies[0]
        is_on_it = np.linalg.norm(defect - comparison.peaks[worst], axis=1).min() <= 2
        right.append(is_first and is_on_it and network.instances[worst].contains(defect).mean() > 0.9)
    assert np.mean(right) >= 0.95, right


def test_light_alone_makes_no_difference(found):
    comparison = max(found.networks, key=lambda network: len(network.instances)).compare()
    assert comparison.copies.shape == (3, *comparison.consensus.shape)
    assert comparison.differences.shape == comparison.masks.shape == comparison.copies.shape[:3]
    assert comparison.masks.mean() > 0.9
    assert comparison.scores.max() < 1
