import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
from dataclasses import FrozenInstanceError

import cv2
import numpy as np
import pytest

import objnet_rs as objnet
from helpers import LANDMARKS, assert_exact, contents, true_copy
from objnet_rs import scenes


@pytest.mark.parametrize("seed", range(6))
def test_cluttered_scenes_are_solved(seed):
    scene = scenes.clutter(seed)
    assert_exact(objnet.discover(scene.pictures), scene, iou=0.94)


def test_sets_span_pictures_in_any_order():
    scene = scenes.clutter(7, (4, 3, 2), pictures=3, size=(640, 480))
    found = objnet.discover(scene.pictures)
    assert_exact(found, scene)
    backwards = objnet.discover(scene.pictures[::-1])
    assert [sorted((2 - i.image, i.box) for i in n.instances) for n in backwards.networks] == [
        sorted((i.image, i.box) for i in n.instances) for n in found.networks
    ]


def test_the_paper_preset_finds_large_copies():
    scene = scenes.clutter(2, (2,), size=(640, 480), height=220)
    assert_exact(objnet.discover(scene.pictures, preset="paper"), scene, iou=0.7)


def test_transfer_is_sub_pixel_and_agrees_round_a_cycle(scene, found):
    network = max(found.networks, key=lambda each: len(each.instances))
    truth = [true_copy(scene, each).project(LANDMARKS) for each in network.instances]
    points = truth[0]
    for source, target in [(0, 1), (1, 2), (2, 0)]:
        points = network.transfer(points, source, target)
        assert points == pytest.approx(truth[target], abs=0.5)
    assert points == pytest.approx(truth[0], abs=0.01)
    assert np.isnan(network.transfer([truth[1][0], (np.nan, 0), (1e30, -np.inf)])).all()
    assert all(len(link.matches) > 20 for link in network.links)


@pytest.mark.parametrize("pictures", [1, 2])
def test_the_result_is_the_same_at_any_thread_count(pictures):
    scene = scenes.clutter(4, (5, 3), pictures=pictures, size=(800, 600), height=130)
    one, two, eight = (contents(objnet.discover(scene.pictures, threads=count)) for count in (1, 2, 8))
    assert one == two == eight


def test_results_are_immutable_and_picklable(found):
    again = pickle.loads(pickle.dumps(found))
    assert contents(again) == contents(found)
    assert repr(again).startswith("Discovery(1 picture, networks of [")
    with pytest.raises(FrozenInstanceError):
        again.reason = "edited"
    with pytest.raises(ValueError, match="read-only"):
        again.networks[0].instances[0].crop[0] = False


@pytest.mark.parametrize(
    ("picture", "reason"),
    [
        (np.zeros((1, 1, 3), np.uint8), "too little texture"),
        (np.full((200, 300), 0.5), "too little texture"),
        (np.random.default_rng(0).integers(0, 256, (200, 200, 3), np.uint8), "no matches"),
    ],
)
def test_an_empty_result_says_why(picture, reason):
    found = objnet.discover(picture)
    assert found.networks == ()
    assert found.reason.startswith(reason)


def test_weak_matches_are_named_as_the_reason(photo):
    preset = objnet.Parameters(min_strength=1e9, min_evidence=1e9)
    assert objnet.discover(photo, preset=preset).reason.startswith("only weak")


@pytest.mark.parametrize(
    "options",
    [
        {"strictness": 2},
        {"seed": -1},
        {"threads": 0},
        {"preset": "fast"},
        {"mirrored": "no"},
        {"progress": 3},
        {"executor": 1},
        {"region": [None, None]},
    ],
)
def test_bad_options_are_named(photo, options):
    with pytest.raises(objnet.InputError, match=next(iter(options))):
        objnet.discover(photo, **options)


@pytest.mark.parametrize("threads", [None, 1, 2])
def test_a_call_works_after_fork(photo, found, threads):
    objnet.discover(photo, threads=4)  # OpenCV's pool now has threads that a fork loses.
    before = cv2.getNumThreads()
    cv2.setNumThreads(4)
    try:
        with multiprocessing.get_context("fork").Pool(1) as pool:
            call = pool.apply_async(objnet.discover, [photo], {"threads": threads})
            assert contents(call.get(60)) == contents(found)
    finally:
        cv2.setNumThreads(before)


@pytest.mark.parametrize("stage", ["prepare", "grow", "assemble", "judge"])
def test_ctrl_c_stops_any_stage(photo, found, stage):
    def interrupt(name, *_):
        if name == stage:
            os.kill(os.getpid(), signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        objnet.discover(photo, progress=interrupt)
    assert contents(objnet.discover(photo)) == contents(found)


def test_the_stub_matches_the_extension():
    checked = subprocess.run(
        [sys.executable, "-m", "mypy.stubtest", "objnet_rs._core"], capture_output=True, text=True
    )
    assert checked.returncode == 0, checked.stdout


def test_every_public_name_loads():
    assert all(getattr(objnet, name) is not None for name in objnet.__all__)
