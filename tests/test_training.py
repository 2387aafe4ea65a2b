"""A few steps of each part of `training/`."""

import json

import numpy as np
import pytest

torch = pytest.importorskip("torch", reason="the training extra is not installed")
pytest.importorskip("numba", reason="the training extra is not installed")

import onnxruntime  # noqa: E402

from objnet_rs import _core  # noqa: E402
from training import __main__ as steps  # noqa: E402
from training import describer, detector, loop, store  # noqa: E402
from training.drawing import scene  # noqa: E402
from training.drawing.dice import Dice  # noqa: E402
from training.fitting import model  # noqa: E402
from training.fitting.truth import DOUBTFUL, Truth  # noqa: E402


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    folder = tmp_path_factory.mktemp("training")
    steps.scenes(count=24, work=folder)
    return folder


def weights_in(checkpoint):
    return torch.cat([each.flatten() for each in torch.load(checkpoint)["network"].values()])


def test_a_seed_draws_one_scene(work):
    drawn = store.load(work / "scenes")
    assert drawn[5].jpeg == scene.draw(1, 5).jpeg != drawn[6].jpeg
    assert all(each.labels().max() < len(each.kinds) for each in drawn)


def test_training_that_was_stopped_ends_as_if_it_had_not_been(work, tmp_path, monkeypatch):
    drawn, run, save = store.load(work / "scenes"), loop.Run(4, 32, 1), loop._save
    loop.train(describer.LESSON, drawn, run, tmp_path / "whole.pt")

    def save_and_stop(*arguments):
        save(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(loop, "STEPS_PER_SAVE", 2)
        patch.setattr(loop, "_save", save_and_stop)
        with pytest.raises(KeyboardInterrupt):
            loop.train(describer.LESSON, drawn, run, tmp_path / "stopped.pt")
    assert not torch.equal(weights_in(tmp_path / "whole.pt"), weights_in(tmp_path / "stopped.pt"))
    loop.train(describer.LESSON, drawn, run, tmp_path / "stopped.pt")
    assert torch.equal(weights_in(tmp_path / "whole.pt"), weights_in(tmp_path / "stopped.pt"))


def test_the_exported_detector_gives_what_was_trained(work):
    steps.train(steps.Network.DETECTOR, 3, 2, work=work)
    steps.train(steps.Network.DESCRIBER, 3, 32, work=work)
    steps.network(work, into=work)
    network, pixels = detector.Detector().eval(), store.load(work / "scenes")[0].picture()[None, :96, :160]
    network.load_state_dict(torch.load(work / "detector.pt")["network"])
    [maps] = onnxruntime.InferenceSession(work / "detector.onnx").run(None, {"pixels": pixels})
    np.testing.assert_allclose(maps, network(torch.from_numpy(pixels)).detach(), atol=0.01)


def test_the_detectors_targets_decode_to_the_drawn_objects(work):
    found = true = 0
    for number, drawn in enumerate(store.load(work / "scenes")):
        pixels, targets = detector._sample(Dice(number), drawn)
        maps = np.concatenate([20 * targets[:2] - 10, targets[2:4] / np.exp(targets[4]), targets[4:7]])
        workers, side = _core.Workers(1), len(pixels)
        picture = _core.Pyramid(workers, pixels, None, True)
        found += len(_core.Things.detected(workers, picture, maps, [0, 0, side, side]))
        votes = targets[4:7].reshape(3, -1).T[(targets[:2] > 0.5).all(axis=0).ravel()]
        true += len(np.unique(votes, axis=0))
    assert found == pytest.approx(true, rel=0.15)


def test_fitted_scorers_load(work):
    steps.scorers(drawn=8, steps=20, work=work, into=work)
    fitted = json.loads((work / "scorers.json").read_text())
    assert isinstance(_core.Scorers(**fitted), _core.Scorers)
    fitted["set"]["features"].reverse()
    with pytest.raises(ValueError, match="other features"):
        _core.Scorers(**fitted)


def test_a_scorer_learns_a_rule_that_is_not_linear():
    features = np.random.default_rng(0).normal(5, 2, (4000, 2)).astype(np.float32)
    is_right = abs(features[:, 0] - 5) < 1.5
    table = model.Table(features, np.column_stack([is_right] * 2), np.ones((4000, 2)))
    fitted = model.fit(["a", "b"], table, 400, 0)
    units = (np.c_[features, np.ones(4000)] @ fitted["hidden"]).clip(0)
    assert np.mean((np.c_[units, np.ones(4000)] @ fitted["outputs"][0] > 0) == is_right) > 0.95


def test_a_set_is_graded_copy_by_copy():
    boxes = np.array(
        [[0, 0, 10, 10], [20, 0, 30, 10], [40, 0, 50, 10], [60, 0, 70, 10], [80, 0, 90, 10]], float
    )
    truth = Truth(boxes, np.array([0, 0, 0, 1, DOUBTFUL]), frozenset({0}), True)
    hits = truth.hits(boxes[[0, 0, 1, 3, 4]])
    # One object is counted twice, one is missed, one is of another kind, and the doubtful one is passed over.
    assert truth.grade(hits, np.arange(5))[:2] == (0, pytest.approx(2 * 2 / (4 + 3)))
