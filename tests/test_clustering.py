import cv2
import numpy as np
import pytest
from PIL import Image

import objnet_rs as objnet
from helpers import LANDMARKS, assert_exact, counts, regions, stage, true_copy
from objnet_rs import scenes
from objnet_rs.discovery import features

MOTIONS = [((50, 50), 1.2j, 700 + 100j), ((500, 100), 0.8, -300 + 500j), ((300, 600), -1, 1200 + 1400j)]


def planted(inliers, outliers):
    """Matches on three bent objects among random ones, with their true labels."""
    random = np.random.default_rng(0)
    a = [random.uniform(0, 280, (inliers, 2)) + corner for corner, _, _ in MOTIONS]
    moved = [
        own @ [1, 1j] * turn + shift + 6 * np.sin(own[:, 0] / 50)
        for own, (_, turn, shift) in zip(a, MOTIONS, strict=True)
    ]
    b = [np.column_stack([own.real, own.imag]) + random.normal(0, 0.5, (inliers, 2)) for own in moved]
    a, b = (np.concatenate([*side, random.uniform(0, 1000, (outliers, 2))]) for side in (a, b))
    return a, b, np.repeat([0, 1, 2, -1], [inliers] * 3 + [outliers])


def error(labels, truth):
    names = [np.bincount(labels[truth == k] + 1).argmax() - 1 for k in range(3)]
    assert sorted(names) == [0, 1, 2]
    return np.mean(labels != np.array([*names, -1])[truth])


@pytest.mark.parametrize(("inliers", "outliers"), [(50, 150), (150, 1800), (3333, 40_000)])
def test_bare_points_are_clustered(inliers, outliers):
    a, b, truth = planted(inliers, outliers)
    labels = objnet.cluster_matches(a, b)
    assert error(labels, truth) < 0.03
    assert labels.max() == 2


def test_frames_keypoints_and_threads_all_work():
    a, b, truth = planted(50, 150)
    turns = np.array([turn for _, turn, _ in MOTIONS] + [1j])[truth]
    frames = np.array([[turns.real, -turns.imag], [turns.imag, turns.real]]).transpose(2, 0, 1)
    assert (
        error(objnet.cluster_matches(a, b, frames_a=regions(a, np.eye(2))[..., :2], frames_b=frames), truth)
        < 0.03
    )
    keypoints = [cv2.KeyPoint.convert(side.astype(np.float32)) for side in (a, b[::-1])]
    pairs = [[cv2.DMatch(k, len(a) - 1 - k, 1.0)] for k in range(len(a))]
    assert np.array_equal(
        objnet.cluster_matches(*keypoints, pairs, threads=8), objnet.cluster_matches(a, b, threads=1)
    )


def test_the_photometric_term_drops_unlike_matches():
    a, b, truth = planted(50, 0)
    labels = objnet.cluster_matches(a, b, dissimilarities=(truth == 1) * 1.0, photometric_weight=2)
    assert np.array_equal(labels < 0, truth == 1)


def test_one_to_one_lets_a_point_serve_once():
    grid = np.mgrid[0:200:30, 0:200:30].reshape(2, -1).T
    a, b = np.concatenate([grid, grid[:30]]), np.concatenate([grid + 5, grid[:30] + 400])
    assert np.bincount(objnet.cluster_matches(a, b)).tolist() == [49, 30]
    assert objnet.cluster_matches(a, b, one_to_one=True).tolist() == [0] * 49 + [-1] * 30


def test_within_a_picture_a_match_is_its_reverse_and_the_identity_is_dropped():
    grid = np.mgrid[0:200:30, 0:200:30].reshape(2, -1).T
    a, b = (
        np.concatenate([grid[::2], grid[1::2] + 400, grid]),
        np.concatenate([grid[::2] + 400, grid[1::2], grid]),
    )
    assert objnet.cluster_matches(a, b, same_picture=True).tolist() == [0] * 49 + [-1] * 49


def test_empty_duplicate_and_collinear_points_work():
    line = np.arange(30)[:, None] * [10, 5]
    assert objnet.cluster_matches([], []).shape == (0,)
    assert set(objnet.cluster_matches(np.ones((5000, 2)), np.ones((5000, 2)))) == {-1}
    assert set(objnet.cluster_matches(line.repeat(20, axis=0), 2 * line.repeat(20, axis=0))) == {0}


@pytest.mark.parametrize(
    ("b", "cause"), [([[0, np.nan]], "NaN"), ([[0, 0], [1, 1]], "as many"), ([[1e9, 0]], "within")]
)
def test_bad_points_are_refused(b, cause):
    with pytest.raises(objnet.InputError, match=cause):
        objnet.cluster_matches([[0, 0]], b)


def test_match_gives_a_cluster_for_each_shared_object_under_a_wide_change_of_view():
    scene = stage(pictures=2)
    for name in range(2):
        scene.paste(scenes.design(name), name, (200 + 380 * name, 300), 300)
        scene.paste(scenes.design(name), name, (580 - 380 * name, 300), 260, image=1, turn=70, tilt=58)
    found = objnet.match(*scene.photographed().pictures)
    assert set(found.labels) == {0, 1}
    for label in range(2):
        a, b = found.points_a[found.labels == label], found.points_b[found.labels == label]
        first, second = scene.copies[2 * int(a[:, 0].mean() > 400) :][:2]
        truth = second.project(cv2.perspectiveTransform(a[None], np.linalg.inv(first.picture_from_design))[0])
        assert np.mean(np.linalg.norm(truth - b, axis=1) < 2) > 0.9
    assert found.draw().shape == (600, 1600, 3)
    assert len(objnet.match(scene.pictures[0], scenes.backdrop(7, (400, 300))).labels) == 0


def test_find_takes_every_kind_of_view_and_extracts_features_once(monkeypatch):
    scene = scenes.clutter(5, (3, 2, 2), pictures=2)
    cutout = np.pad(scenes.design(5001), [(30, 30), (30, 30), (0, 0)])
    boxed = next(copy for copy in scene.to_coco()["annotations"] if copy["category_id"] == 3)
    mask = scene.labels[boxed["image_id"] - 1] == boxed["id"] - 1
    models = {
        "plain": [scenes.design(77)[..., :3], scenes.design(5000)[..., :3]],
        "alpha": Image.fromarray(cutout),
        "masked": objnet.View(scene.pictures[boxed["image_id"] - 1], mask),
        "absent": objnet.View(scenes.design(78), (0, 0, 150, 200)),
    }
    calls, extract = [], features.extract
    monkeypatch.setattr(features, "extract", lambda *arguments: calls.append(1) or extract(*arguments))
    found = objnet.find(models, scene.pictures)
    assert len(calls) == 6
    assert_exact(found, scene)
    plain = found.networks[found.names.index("plain")]
    source, target = (true_copy(scene, each) for each in plain.instances[:2])
    assert plain.transfer(source.project(LANDMARKS)) == pytest.approx(target.project(LANDMARKS), abs=1)
    assert {each.view for each in plain.instances} == {1}
    assert "plain" in found.to_html()


def test_find_counts_touching_copies_from_a_box():
    scene = stage(size=(900, 400))
    for k in range(6):
        scene.paste(scenes.design(4), 0, (150 + 120 * k, 200), 160)
    picture = scene.photographed().pictures[0]
    found = objnet.find({"pack": objnet.View(picture, (210, 120, 120, 160))}, picture)
    assert counts(found) == [6]
    assert_exact(found, scene)


@pytest.mark.parametrize(("count", "breadth"), [(5000, 0), (100_000, 1000)])
def test_dense_matches_of_one_map_are_one_cluster(count, breadth):
    random = np.random.default_rng(0)
    points = random.uniform(0, 1000, (count, 1)) * [1, 0] + random.uniform(0, breadth, (count, 1)) * [0, 1]
    moved = points / (1 + points[:, :1] / 5000) + 5 + random.normal(0, 0.5, points.shape)
    assert (objnet.cluster_matches(points, moved, size=(1000, 1000)) == 0).mean() > 0.97
