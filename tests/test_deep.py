"""`deep=True`, on the real models."""

import subprocess
import sys

import numpy as np
import pytest
from distributed import Client, LocalCluster

import objnet_rs as objnet
from helpers import assert_exact, command, contents, counts, on_table
from objnet_rs import scenes
from objnet_rs.models import segments

pytest.importorskip("transformers", reason="the deep extra is not installed")


def crumpled(seed, colour):
    """A bag that has no print, outline or shading in common with the next."""
    random = np.random.default_rng(seed)
    y, x = np.mgrid[-60:60, -60:60]
    angle = np.arctan2(y, x)
    radius = 46 + sum(3.5 * np.sin(k * angle + random.uniform(0, 7)) for k in (2, 3, 5))
    shade = 0.75 + 0.25 * scenes.backdrop(seed, (120, 120)).mean(axis=2, keepdims=True) / 255
    return np.dstack([shade * colour, 255 * (np.hypot(x, y) < radius)]).astype(np.uint8)


def bags(seed, red, blue):
    colours = [(230, 40, 40)] * red + [(40, 90, 240)] * blue
    artworks = [(crumpled(seed + k, colour), 70, 1) for k, colour in enumerate(colours)]
    scene = on_table(artworks, seed, (340, 260))
    for copy in scene.copies:
        copy.name = int(copy.name >= red)
    return scene


def test_things_of_no_fixed_shape_are_counted_by_kind_and_the_work_is_kept(tmp_path, monkeypatch):
    scene = bags(0, 3, 2)
    found = objnet.discover(scene.pictures, deep=True, cache=tmp_path)
    assert_exact(found, scene, iou=0.85)
    assert "model" in {each.basis for network in found.networks for each in network.instances}
    monkeypatch.setattr(segments, "segment", None)
    assert contents(objnet.discover(scene.pictures, deep=True, cache=tmp_path, threads=1)) == contents(found)


def test_a_kind_is_one_set_across_photos():
    assert counts(objnet.discover(bags(0, 3, 0).pictures + bags(9, 2, 2).pictures, deep=True)) == [5, 2]


def test_a_thing_that_stands_alone_in_each_photo_is_a_set():
    photos = [bags(0, 1, 1).pictures[0], bags(5, 1, 0).pictures[0], bags(9, 1, 1).pictures[0]]
    assert sorted(counts(objnet.discover(photos, deep=True))) == [2, 3]


def test_a_batch_and_a_cluster_give_the_local_result():
    photos = bags(0, 3, 0).pictures + bags(9, 2, 2).pictures
    options = {"n_workers": 1, "threads_per_worker": 2, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(processes=True, **options) as cluster, Client(cluster) as client:
        assert counts(objnet.discover(photos, deep=True, executor=client.get_executor())) == [5, 2]
    each = {outcome.index: counts(outcome.found) for outcome in objnet.discover_each(photos, deep=True)}
    assert each == {0: [3], 1: [2, 2]}


def test_find_takes_an_example_from_another_photo():
    found = objnet.find({"red": crumpled(50, (230, 40, 40))}, bags(0, 3, 2).pictures, deep=True)
    assert counts(found) == [3]


def test_print_keeps_its_exact_maps(scene):
    found = objnet.discover(scene.pictures, deep=True)
    assert_exact(found, scene)
    assert {each.basis for network in found.networks for each in network.instances} == {"print"}


def test_a_missing_model_or_extra_says_what_to_do(photo, tmp_path):
    run = command("discover", photo, "--models", tmp_path, tmp_path, cwd=tmp_path)
    assert (run.returncode, "give a folder" in run.stderr) == (2, True)
    code = f"import sys, objnet_rs as o; o.discover('{photo}'); assert 'torch' not in sys.modules; "
    code += f"sys.modules['torch'] = None; o.discover('{photo}', deep=True)"
    assert "[deep]" in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr


def test_an_empty_result_suggests_it():
    assert "--deep" in objnet.discover(np.zeros((40, 40))).reason
