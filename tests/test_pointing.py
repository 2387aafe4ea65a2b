"""`find`, given one box, one click or one cut-out."""

import json

import cv2
import numpy as np
import pytest
from PIL import Image

import objnet_rs as objnet
from helpers import command, counts, on_table, stage, true_copy, with_word
from objnet_rs import scenes
from objnet_rs.scenes import design, plain


@pytest.fixture(scope="module")
def mixed():
    return scenes.mixed(3)


def box_of(scene, number, margin=0):
    x, y, width, height = cv2.boundingRect((scene.labels[0] == number).view(np.uint8))
    return x - margin, y - margin, width + 2 * margin, height + 2 * margin


def names_found(found, scene):
    return [true_copy(scene, each).name for network in found.networks for each in network.instances]


@pytest.mark.parametrize("how", ["box", "loose box", "point", "mask"])
@pytest.mark.parametrize(("name", "count"), [(0, 3), (2, 14), (3, 9)])
def test_one_example_finds_its_copies(mixed, name, count, how):
    number = [copy.name for copy in mixed.copies].index(name)
    x, y, width, height = box = box_of(mixed, number)
    areas = {
        "box": box,
        "loose box": box_of(mixed, number, margin=width // 8),
        "point": (x + width / 2, y + height / 2),
        "mask": mixed.labels[0] == number,
    }
    found = objnet.find({"it": objnet.View(mixed.pictures[0], areas[how])}, mixed.pictures)
    assert names_found(found, mixed) == [name] * count
    given = [each for each in found.networks[0].instances if each.basis == "user"]
    assert [true_copy(mixed, each) for each in given] == [mixed.copies[number]]
    assert found.reason is None


@pytest.mark.parametrize("ground", [(20, 20, 25), (250, 250, 245), (60, 120, 200)])
def test_a_transparent_example_works_on_any_ground(ground):
    key = plain("key", (200, 160, 60))
    scene = scenes.Scene([scenes.table(0, (800, 600), ground)])
    scenes.scatter(scene, [(key, 110, 5), (plain("capsule", (200, 160, 60)), 110, 3)])
    assert names_found(objnet.find({"key": key}, scene.photographed().pictures), scene) == [0] * 5


def test_a_printed_example_finds_its_copy_at_half_the_size():
    scene = stage()
    for k, height in enumerate([130, 100, 60, 50]):
        scene.paste(design(7), 0, (120 + 180 * k, 300), height, turn=50 * k)
    example = cv2.resize(design(7)[..., :3], (90, 120), interpolation=cv2.INTER_AREA)
    assert counts(objnet.find({"pack": example}, scene.photographed().pictures)) == [4]


@pytest.mark.parametrize("seed", range(3))
def test_of_32_like_outlines_only_the_true_one_is_a_hit(seed):
    def zigzag(number):
        sways = np.random.default_rng([seed, number]).uniform(25, 95, 6)
        corners = np.column_stack([sways, np.linspace(20, 220, 6)]).astype(np.int32)
        return cv2.polylines(np.zeros((240, 120, 4), np.uint8), [corners], False, (20, 20, 20, 255), 26)

    scene = scenes.Scene([np.full((560, 800, 3), 250, np.uint8)])
    for number in range(32):
        scene.paste(zigzag(number), number, (50 + 100 * (number % 8), 70 + 140 * (number // 8)), 110)
    example = scenes.Scene([np.full((220, 220, 3), 250, np.uint8)])
    example.paste(zigzag(13), 0, (110, 110), 170, turn=80)
    assert names_found(objnet.find({"it": example.pictures}, scene.photographed().pictures), scene) == [13]


def test_another_colour_or_size_is_refused():
    white, pink = plain("tablet"), plain("tablet", (240, 170, 180))
    scene = on_table([(white, 44, 6), (pink, 44, 5), (white, 60, 4)])
    example = objnet.View(scene.pictures[0], box_of(scene, [copy.name for copy in scene.copies].index(0)))
    assert names_found(objnet.find({"white": example}, scene.pictures), scene) == [0] * 6


def test_another_flavour_is_refused():
    scene = stage(size=(1150, 400))
    for k, word in enumerate(["MILD", "HOT", "MILD", "HOT", "MILD"]):
        scene.paste(with_word(5, word), len(word), (115 + 230 * k, 200), 240)
    found = objnet.find({"mild": with_word(5, "MILD")}, scene.photographed().pictures)
    assert names_found(found, scene) == [4] * 3


def test_a_lone_example_is_said_to_be_alone(tmp_path):
    scene = on_table([(plain("key"), 120, 1), (plain("tablet", (220, 70, 60)), 44, 5)])
    Image.fromarray(scene.pictures[0]).save(tmp_path / "a.png")
    x, y = next(copy for copy in scene.copies if copy.name == 0).project([(56, 56)])[0].round()
    run = command("find", "a.png", "--object", f"key=a.png@{x},{y}", "--json", cwd=tmp_path)
    result = json.loads(run.stdout)
    assert [each["basis"] for each in result["sets"][0]["instances"]] == ["user"]
    assert result["reason"] == "only the example itself was found; try --deep, or deep=True"
    assert (
        "only the example" in command("find", "a.png", "--object", f"key=a.png@{x},{y}", cwd=tmp_path).stdout
    )


@pytest.mark.parametrize(("point", "message"), [((900, 5), "outside"), ((20, 20), "no object")])
def test_a_point_on_nothing_is_refused(point, message):
    blank = np.full((100, 100, 3), 90, np.uint8)
    with pytest.raises(objnet.InputError, match=message):
        objnet.find({"it": objnet.View(blank, point)}, blank)
