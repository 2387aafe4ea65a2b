import importlib.util
import subprocess
import sys
from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import flow_reference
import objnet_rs as objnet
from helpers import LANDMARKS, stage
from objnet_rs import _core, scenes
from objnet_rs.flow import hog
from objnet_rs.flow.boxes import Method
from objnet_rs.flow.mapping import Strategy

WORKERS = _core.Workers(2)
SIZES = (300, 200), (240, 300)
randoms = st.integers(0, 2**32).map(np.random.default_rng)


def problem(random):
    starts = [random.uniform(0, 0.6, (count, 2)) * size for count, size in zip((40, 50), SIZES, strict=True)]
    a, b = (
        np.hstack([each, each + random.uniform(25, 90, each.shape)]).astype(np.float32) for each in starts
    )
    return a, b, random.random((40, 50), np.float32)


def solve(a, b, appearance, strategy):
    return _core.semantic_flow(
        WORKERS, (a, SIZES[0]), (b, SIZES[1]), np.ascontiguousarray(appearance), strategy, None
    )


@pytest.mark.parametrize("strategy", get_args(Strategy))
@given(randoms)
def test_each_strategy_follows_its_equations(strategy, random):
    a, b, appearance = problem(random)
    targets, scores, nodes, _ = solve(a, b, appearance, strategy)
    expected = flow_reference.scores(a, SIZES[0], b, SIZES[1], appearance, strategy)
    # An offset within rounding of a bin's edge may fall on either side.
    assert np.mean(np.isclose(scores, expected.max(axis=1), rtol=0.01)) >= 0.9
    assert np.mean(targets == expected.argmax(axis=1)) >= 0.9
    assert nodes[..., :2] == pytest.approx(
        flow_reference.dense(a, SIZES[0], b[targets], np.array(scores)), abs=0.05
    )


@pytest.mark.parametrize("strategy", get_args(Strategy))
@given(randoms)
def test_the_order_of_the_boxes_does_not_matter(strategy, random):
    a, b, appearance = problem(random)
    appearance, rows, columns = appearance.round(1), random.permutation(len(a)), random.permutation(len(b))
    before, after = (
        solve(a, b, appearance, strategy),
        solve(a[rows], b[columns], appearance[rows][:, columns], strategy),
    )
    assert np.array_equal(np.array(before[0])[rows], columns[after[0]])
    assert np.array_equal(before[2], after[2])


@given(randoms)
def test_the_chi_squared_kernel_follows_its_equation(random):
    a, b = ((random.random((count, 30), np.float32) - 0.5).clip(0) for count in (5, 7))
    assert _core.chi_squared(WORKERS, a, b) == pytest.approx(
        (2 * a[:, None] * b / (a[:, None] + b + 1e-30)).sum(axis=2), abs=1e-5
    )


def test_pooling_takes_the_mean_of_each_cell():
    values = np.random.default_rng(0).random((20, 30, 2), np.float32)
    expected = values[4:16, 6:24].reshape(3, 4, 3, 6, 2).mean(axis=(1, 3))
    assert hog.pool(values, np.array([[6, 4, 24, 16]], np.float32), 3)[0] == pytest.approx(expected, abs=1e-4)


@pytest.fixture(scope="module")
def pair():
    """One layout in other colours and proportions, in pictures of different sizes."""
    first, second, artwork = stage(1, (300, 240)), stage(2, (700, 640)), scenes.design(3)
    points_a = first.paste(artwork, 0, (120, 120), 190).project(LANDMARKS)
    points_b = second.paste(artwork[..., [1, 2, 0, 3]], 0, (430, 300), 460, tilt=20, turn=4).project(
        LANDMARKS
    )
    return first.pictures[0], second.pictures[0], points_a, points_b


@pytest.mark.parametrize("method", get_args(Method))
def test_every_method_gives_the_same_useful_boxes_each_time(pair, method):
    a, b, points_a, points_b = pair
    proposals = objnet.propose(b, method)
    assert np.array_equal(proposals.boxes, objnet.propose(b, method).boxes)
    assert 100 < len(proposals.boxes) <= 1000
    assert (proposals.boxes[:, :2] + proposals.boxes[:, 2:] <= (700.01, 640.01)).all()
    assert (
        objnet.pck(objnet.semantic_flow(a, proposals, method=method).transfer(points_a), points_b, 0.15) > 0.8
    )


@pytest.mark.parametrize("descriptor", ["lbp", "spm", "rich1", "rich2", "rich3", "convnet", "dinov2"])
def test_every_descriptor_maps_the_object(pair, descriptor):
    if descriptor in ("convnet", "dinov2") and not importlib.util.find_spec("transformers"):
        pytest.skip("the deep extra is not installed")
    a, b, points_a, points_b = pair
    assert (
        objnet.pck(objnet.semantic_flow(a, b, descriptor=descriptor).transfer(points_a), points_b, 0.2) > 0.8
    )


def test_the_field_the_transfer_and_the_warp_agree(pair):
    a, b, *_ = pair
    flow = objnet.semantic_flow(a, b)
    assert flow.field.shape == (*flow.confidence.shape, 2) == (240, 300, 2)
    assert 0 <= flow.confidence.min() < flow.confidence[120, 120] <= 1
    assert flow.transfer([(100, 50)])[0] == pytest.approx(flow.field[50, 100] + (100, 50), abs=1e-2)
    assert flow.warp(np.indices(b.shape[:2])[1])[50, 100] == round(flow.transfer([(100, 50)])[0, 0])
    assert flow.warp(b).shape == a.shape
    assert np.isnan(flow.transfer([(-5, 0), (np.nan, 0)])).all()
    assert (np.diff(flow.scores) <= 0).all()
    assert np.array_equal(flow.nodes, objnet.semantic_flow(a, b, threads=1).nodes)


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (40, 40)])
@pytest.mark.parametrize("method", get_args(Method))
def test_flat_and_tiny_pictures_still_give_a_flow(shape, method):
    flow = objnet.semantic_flow(
        np.zeros(shape), np.ones((30, 50)), method=method, descriptor="rich3", count=50
    )
    assert np.isfinite(flow.field).all()
    assert flow.draw().ndim == 3


def test_your_own_boxes_are_used(pair):
    own = objnet.propose(pair[0], boxes=[(10, 20, 100, 80), (50, 50, 120, 150)])
    flow = objnet.semantic_flow(own, own, "nam")
    assert np.array_equal(flow.boxes_a, flow.boxes_b)
    assert flow.field == pytest.approx(0, abs=0.01)


def test_the_base_install_names_the_deep_extra():
    code = "import sys, numpy, objnet_rs; sys.modules['torch'] = None; "
    code += "objnet_rs.propose(numpy.eye(30), 'uniform', 'dinov2')"
    assert "[deep]" in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr


def test_the_measures_on_a_known_map():
    keypoints = np.array([(0, 0), (100, 0), (0, 100), (100, 100), (50, 50), (20, 80)], float)
    boxes, moved = (
        np.array([(40, 40, 20, 20), (10, 70, 20, 20), (70, 20, 10, 10)]),
        2 * (keypoints + 0.5) - 0.5,
    )
    matched = [(80, 80, 40, 40), (20, 140, 20, 40), (0, 0, 5, 5)]
    ious = objnet.region_ious(boxes, matched, keypoints, moved)
    assert ious == pytest.approx([1, 0.5])
    assert objnet.upper_bound_ious(boxes, 2 * boxes, keypoints, moved) == pytest.approx([1, 1])
    assert objnet.pcr(ious).auc == pytest.approx(0.75, abs=0.01)
    assert objnet.miou_at_k(ious).y[[0, 1, 99]] == pytest.approx([1, 0.75, 0.75])
    assert objnet.pck(keypoints + np.outer(range(6), [3, 0]), keypoints, 0.1) == 4 / 6


def test_a_model_is_used_with_its_own_patches_and_precision(tmp_path):
    transformers = pytest.importorskip("transformers")
    config = transformers.Dinov2Config(
        hidden_size=96, num_hidden_layers=1, num_attention_heads=2, patch_size=8
    )
    transformers.Dinov2Model(config).half().save_pretrained(tmp_path)
    features = objnet.propose(scenes.backdrop(0, (300, 150)), "uniform", "dinov2", model=tmp_path).features
    assert features["dinov2"].shape == (32, 65, 96)
    with pytest.raises(objnet.InputError, match="must be a resnet"):
        objnet.propose(np.eye(30), "uniform", "convnet", model=tmp_path)
