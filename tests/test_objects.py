"""Plain, whole and many objects, and what is no object; each on a scene drawn for it."""

import json

import cv2
import numpy as np
import pytest
from PIL import Image

import objnet_rs as objnet
from helpers import assert_exact, command, counts, on_table, stage, true_copy, with_word
from objnet_rs import scenes
from objnet_rs.scenes import design, plain


@pytest.mark.parametrize("touching", [False, True])
@pytest.mark.parametrize("shape", ["tablet", "oval", "capsule", "brick", "key"])
def test_plain_objects_are_counted_at_any_turn(shape, touching):
    scene = on_table([(plain(shape), 60, 12)], seed=len(shape), touching=touching)
    assert_exact(found := objnet.discover(scene.pictures), scene, iou=0.8)
    assert found.networks[0].score > 0.9


@pytest.mark.parametrize(
    ("artwork", "height", "count"),
    [
        pytest.param(plain("oval", (170, 30, 40), gloss=0.95), 50, 9, id="shiny"),
        pytest.param(plain("tablet", (126, 138, 156)), 40, 9, id="faint"),
        pytest.param(plain("tablet"), 16, 30, id="small"),
        pytest.param(plain("capsule", (40, 170, 90)), 120, 2, id="a pair"),
    ],
)
def test_hard_plain_objects_are_counted(artwork, height, count):
    scene = on_table([(artwork, height, count)], seed=count)
    assert_exact(objnet.discover(scene.pictures), scene, iou=0.75)


def test_thousands_are_counted():
    scene, random = scenes.Scene([scenes.table(0, (1500, 1200))]), np.random.default_rng(0)
    for centre in np.mgrid[30:1480:29, 30:1180:29].reshape(2, -1).T:
        scene.paste(ARTWORK, 0, centre + random.uniform(-3, 3, 2), 22, turn=random.uniform(0, 180))
    assert counts(objnet.discover(scene.photographed().pictures)) == [2000]


ARTWORK = cv2.resize(plain("oval"), None, fx=0.2, fy=0.2, interpolation=cv2.INTER_AREA)


def test_kinds_are_told_by_size_colour_and_shape():
    white, red = plain("tablet"), plain("tablet", (220, 70, 60))
    scene = on_table([(white, 40, 7), (white, 54, 5), (red, 40, 6), (plain("capsule"), 76, 4)])
    assert_exact(objnet.discover(scene.pictures), scene, iou=0.85)


def test_printed_and_plain_objects_are_found_together_each_on_its_basis():
    scene = scenes.mixed(1)
    assert_exact(found := objnet.discover(scene.pictures), scene)
    bases = {len(network.instances): {each.basis for each in network.instances} for network in found.networks}
    assert (bases[3], bases[2], bases[14]) == ({"print"}, {"print"}, {"outline"})


@pytest.mark.parametrize("seed", range(3))
def test_a_symmetric_object_is_never_mirrored(seed):
    found = objnet.discover(scenes.mixed(seed).pictures)
    assert [each.mirrored for network in found.networks for each in network.instances] == [False] * 28


def test_transfer_follows_the_outline_of_a_plain_object():
    scene = on_table([(plain("key"), 110, 5)])
    network, points = objnet.discover(scene.pictures).networks[0], [(56, 56), (56, 150), (90, 218)]
    truth = [true_copy(scene, each).project(points) for each in network.instances]
    for target in range(1, 5):
        assert network.transfer(truth[0], 0, target) == pytest.approx(truth[target], abs=2)


def test_a_mask_covers_the_bottle_and_not_its_label():
    bottle = plain("capsule", (60, 150, 70))
    bottle[90:150, 14:80, :3] = design(3, (66, 60))[..., :3]
    scene = on_table([(bottle, 230, 4)], size=(900, 700))
    assert_exact(found := objnet.discover(scene.pictures), scene)
    assert {each.basis for each in found.networks[0].instances} == {"print"}


def test_the_holes_of_buttons_are_their_parts():
    button = plain("tablet", (230, 190, 70))
    for centre in [(85, 85), (155, 85), (85, 155), (155, 155)]:
        cv2.circle(button, centre, 20, (30, 30, 40, 255), cv2.FILLED)
    scene = on_table([(button, 110, 6)])
    assert_exact(found := objnet.discover(scene.pictures), scene)
    assert [len(part.instances) for part in found.networks[0].parts] == [24]


def test_twelve_capsules_are_not_three_columns():
    scene = scenes.Scene([scenes.table(2, (640, 480))])
    for centre in np.mgrid[180:480:140, 100:400:90].reshape(2, -1).T:
        scene.paste(plain("capsule", gloss=0.6), 0, centre, 110, turn=90)
    assert_exact(found := objnet.discover(scene.photographed().pictures), scene)
    assert found.networks[0].lattice == pytest.approx(np.array([[0, 90], [140, 0]]), abs=1.5)


@pytest.mark.parametrize("name", range(3))
def test_a_sheet_of_labels_is_its_labels(name):
    label = cv2.resize(design(name)[..., :3], (48, 48), interpolation=cv2.INTER_AREA)
    cell = np.pad(label, [(3, 3), (3, 3), (0, 0)], constant_values=235)
    sheet = np.pad(np.tile(cell, (12, 16, 1)), [(20, 20), (20, 20), (0, 0)], constant_values=235)
    assert counts(objnet.discover(scenes.Scene([sheet]).photographed().pictures)) == [192]


@pytest.mark.parametrize("hardship", ["glare", "blur", "cut by the frame"])
def test_a_known_plain_set_finds_its_hard_copy(hardship):
    scene, artwork = scenes.Scene([scenes.table(1, (800, 600))]), plain("oval", (200, 90, 50))
    for k in range(6):
        scene.paste(artwork, 0, (200 + 200 * (k % 3), 120 + 180 * (k // 3)), 100, turn=35 * k)
    scene.paste(
        plain("oval", (200, 90, 50), gloss=1) if hardship == "glare" else artwork,
        0,
        (8 if hardship == "cut by the frame" else 400, 480),
        100,
        turn=70,
        blur=5 * (hardship == "blur"),
    )
    assert counts(objnet.discover(scene.photographed().pictures)) == [7]


def test_one_word_makes_two_flavours_and_one_odd_copy_does_not():
    def shelf(words):
        scene = stage(size=(230 * len(words), 400))
        for k, word in enumerate(words):
            scene.paste(with_word(5, word), len(word), (115 + 230 * k, 200), 240, turn=5 * k)
        return scene.photographed()

    assert_exact(objnet.discover((scene := shelf(["MILD", "HOT", "MILD", "HOT", "HOT"])).pictures), scene)
    assert counts(objnet.discover(shelf(["MILD", "HOT", "MILD", "MILD"]).pictures)) == [4]


def test_a_halftone_of_a_banded_picture_holds_no_set():
    y, x = np.mgrid[:700, :1000]
    tone = cv2.resize(np.random.default_rng(0).uniform(0.1, 0.9, (14, 2)), (1000, 700))
    dots = np.uint8(255 * (0.5 + 0.5 * np.sin(0.4 * (x + y)) * np.sin(0.4 * (x - y)) < tone))
    assert objnet.discover(cv2.GaussianBlur(dots, (0, 0), 0.8)).networks == ()


@pytest.mark.parametrize("kind", ["text", "checkerboard", "halftone", "spreadsheet", "rails", "noise"])
def test_what_is_drawn_on_a_surface_is_no_set(kind):
    assert objnet.discover(scenes.texture(kind)).networks == ()


@pytest.mark.parametrize(
    "change",
    [
        lambda photo: cv2.imdecode(cv2.imencode(".jpg", photo, [cv2.IMWRITE_JPEG_QUALITY, 80])[1], 1),
        lambda photo: photo[3:, 5:],
        np.rot90,
        lambda photo: cv2.resize(photo, None, fx=3, fy=3, interpolation=cv2.INTER_CUBIC),
    ],
    ids=["saved again", "cropped", "turned", "enlarged"],
)
def test_counts_are_steady(change):
    assert counts(objnet.discover(change(scenes.mixed(2).pictures[0]))) == [14, 9, 3, 2]


@pytest.mark.parametrize("pictures", [2, 8, 9])
def test_plain_sets_join_across_any_number_of_pictures(pictures):
    kinds = [(plain("capsule", (215, 60, 50)), 70, 3), (plain("tablet"), 44, 4)]
    photos = [on_table(kinds, seed, size=(400, 300)).pictures[0] for seed in range(pictures)]
    found = objnet.discover(photos)
    assert counts(found) == [4 * pictures, 3 * pictures]
    for network in found.networks:
        first, last = (np.mean(network.instances[k].pixels(), axis=0) for k in (0, -1))
        assert network.transfer([first], 0, len(network.instances) - 1)[0] == pytest.approx(last, abs=2)


def test_the_losers_are_kept_with_their_reasons(tmp_path):
    Image.fromarray(scenes.texture("checkerboard", (400, 300))).save(tmp_path / "board.png")
    found = objnet.discover(tmp_path / "board.png")
    assert "surface" in {each.reason for each in found.rejected}
    assert [each.score for each in found.rejected] == sorted(
        (each.score for each in found.rejected), reverse=True
    )
    found.save(tmp_path / "saved")
    assert objnet.load(tmp_path / "saved").rejected == found.rejected
    assert "lettering or" in command("discover", "board.png", "--explain", cwd=tmp_path).stdout
    listed = json.loads(command("discover", "board.png", "--explain", "--json", cwd=tmp_path).stdout)[
        "rejected"
    ]
    assert [each["reason"] for each in listed] == [each.reason for each in found.rejected]
