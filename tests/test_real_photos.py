"""A sample of the yardstick's photos, which are not part of the project."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import objnet_rs as objnet

SCORE = Path(__file__).parents[2] / "shared" / "yardstick" / "score.py"
pytestmark = pytest.mark.skipif(not SCORE.exists(), reason="the real photos in ../shared are not here")


@pytest.mark.parametrize(
    ("suite", "measure", "low", "high"),
    [
        ("wild", "tally", 0.7, 1),
        ("pills", "tally", 0.85, 1),
        ("tray", "tally", 0.9, 1),
        ("gaps", "tally", 0.9, 1),
        ("plain", "f1", 0.97, 1),
        ("facings", "f1", 0.9, 1),
        ("shelves", "f1", 0.75, 1),
        ("copies", "pixel_f1", 0.85, 1),
        ("negatives", "false_alarms", 0, 0.2),
        ("motions", "error", 0, 0.05),
        ("planes", "solved", 0.8, 1),
    ],
)
def test_accuracy_holds(tmp_path, suite, measure, low, high):
    options = ["--tools", "objnet_rs", "--limit", "6", "--json", tmp_path / "scores.json"]
    subprocess.run([sys.executable, SCORE, suite, *options], check=True)
    assert low <= json.loads((tmp_path / "scores.json").read_text())[suite]["objnet_rs"][measure] <= high


def test_two_photos_of_one_shelf_give_packs():
    found = objnet.discover([SCORE.parents[1] / "data" / "shelves" / f"{name}.jpg" for name in ("h1", "h3")])
    assert found.scenes == ((0, 1),)
    assert len(found.networks) >= 18
    assert max(each.box[2] for network in found.networks for each in network.instances) < 120
