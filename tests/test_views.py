"""Objects that are seen from different sides."""

import cv2
import numpy as np
import pytest

import objnet_rs as objnet
from helpers import counts, stage
from objnet_rs import scenes

LABEL = np.hstack([scenes.design(seed, (200, 240)) for seed in (1, 2, 3)])
RADIUS = LABEL.shape[1] / (2 * np.pi)


def can(turn):
    """The label on a cylinder, with the column at `turn` degrees facing the camera."""
    across = np.linspace(-0.97, 0.97, round(1.94 * RADIUS))
    x, y = np.meshgrid((np.arcsin(across) + np.radians(turn)) * RADIUS, np.arange(240))
    return cv2.remap(LABEL, np.float32(x), np.float32(y), cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)


def shelf(artworks):
    scene = stage(size=(330 * len(artworks), 420))
    for k, artwork in enumerate(artworks):
        scene.paste(artwork, 0, (165 + 330 * k, 210), 240, turn=25 * k)
    return scene.photographed()


def test_a_copy_joins_through_others_though_it_shares_nothing_with_the_first():
    scene = shelf([can(turn) for turn in (30, 75, 120, 165, 210)])
    [network] = objnet.discover(scene.pictures).networks
    assert len(network.instances) == 5
    assert len({each.view for each in network.instances}) > 1

    def place(copy, degrees):
        return scene.copies[copy].project([(RADIUS * (0.97 + np.sin(np.radians(degrees))), 120)])

    for copy in range(4):
        assert network.transfer(place(copy, 22), copy, copy + 1) == pytest.approx(place(copy + 1, -23), abs=5)
    assert np.isnan(network.transfer(place(0, 22), 0, 4)).all()


def test_pieces_either_side_of_a_bar_are_one_link():
    scene = shelf([LABEL[:, :260]] * 3)
    scene.pictures[0][:, 812:838] = 255
    found = objnet.match(LABEL[:, :260], scene.pictures[0][:, 660:])
    assert set(found.labels) == {0}
    assert np.ptp(found.points_a[:, 0]) > 200


@pytest.mark.parametrize("turns", [(90, 135), (60, 105, 150, 195)])
def test_cans_that_are_each_turned_by_45_degrees_are_one_set(turns):
    assert counts(objnet.discover(shelf([can(turn) for turn in turns]).pictures)) == [len(turns)]
