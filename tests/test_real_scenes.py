"""What makes real photos hard, each on a scene drawn for it."""

import cv2
import numpy as np
import pytest

import objnet_rs as objnet
from helpers import LANDMARKS, assert_exact, counts, stage, true_copy
from objnet_rs import scenes
from objnet_rs.scenes import Scene, design


def discover(scene, **options):
    return objnet.discover(scene.photographed().pictures, **options)


def row(scene, names, y, height=160, left=100, **options):
    for k, name in enumerate(names):
        scene.paste(
            design(name), name, (left + 0.75 * height * k, y), height, light=1 - 0.03 * (k % 3), **options
        )


@pytest.mark.parametrize("name", [1, 2, 3])
def test_six_boxes_in_a_row_are_six_with_one_step(name):
    row(scene := stage(name), [name] * 6, 300)
    assert_exact(found := discover(scene), scene)
    assert found.networks[0].lattice == pytest.approx(np.array([[120, 0]]), abs=1)


def test_neighbours_of_equal_width_come_apart():
    row(scene := stage(2, size=(1000, 400)), [1, 1, 1, 2, 2, 3, 3], 200)
    assert_exact(discover(scene), scene)


@pytest.mark.parametrize(("columns", "rows", "height"), [(6, 4, 120), (3, 3, 160), (9, 6, 80)])
def test_a_sheet_of_stamps_has_two_steps(columns, rows, height):
    scene = stage()
    for k in range(rows):
        row(scene, [columns] * columns, 100 + height * k, height)
    assert_exact(found := discover(scene), scene, iou=0.85)
    assert found.networks[0].lattice == pytest.approx(np.array([[0.75 * height, 0], [0, height]]), abs=1)


def with_logo(name, corners):
    artwork = design(name)
    for x, y in corners:
        artwork[y : y + 64, x : x + 64] = cv2.resize(design(99), (64, 64), interpolation=cv2.INTER_AREA)
    return artwork


def test_what_repeats_inside_an_object_is_a_part():
    scene = stage()
    for x, turn in [(200, 10), (580, -40)]:
        scene.paste(with_logo(1, [(10, 10), (105, 165)]), 0, (x, 300), 300, turn=turn)
    assert_exact(found := discover(scene), scene)
    assert [len(part.instances) for part in found.networks[0].parts] == [4]


def test_a_shared_logo_does_not_join_products():
    scene = stage()
    for k in range(6):
        scene.paste(
            with_logo(k % 2, [(20, 20)]), k % 2, (140 + 260 * (k % 3), 150 + 300 * (k // 3)), 220, turn=15 * k
        )
    assert_exact(discover(scene), scene)


def test_an_occluder_is_left_out_and_both_halves_are_one():
    scene = stage()
    for x, turn in [(150, 0), (400, 20), (660, -10)]:
        scene.paste(design(1), 0, (x, 300), 260, turn=turn)
    scene.paste(design(2, (60, 330)), 1, (400, 300), 280, turn=100)
    assert_exact(found := discover(scene), scene)
    assert found.networks[0].instances[1].mask[scene.labels[0] == 3].mean() < 0.15


def test_a_copy_cut_by_the_frame_joins_without_shrinking_the_others():
    scene = stage()
    for x, turn in [(0, 5), (300, 30), (620, -20)]:
        scene.paste(design(3), 0, (x, 300), 240, turn=turn)
    assert_exact(discover(scene), scene, iou=0.93)


@pytest.mark.parametrize(("count", "seed"), [(6, 1), (60, 2), (500, 3), (500, 4), (500, 7)])
def test_small_copies_are_all_counted(count, seed):
    scene, random = stage(seed, (1400, 1130) if count > 100 else (800, 600)), np.random.default_rng(seed)
    columns, artwork = scene.pictures[0].shape[1] // 56, design(seed, (200, 200))
    for k in random.permutation(columns * (len(scene.pictures[0]) // 56))[:count]:
        scene.paste(
            artwork, 0, 56 * np.array([k % columns, k // columns]) + 28, 34, turn=random.uniform(0, 360)
        )
    found = discover(scene)
    assert len(found.networks) == 1
    assert objnet.evaluate(found, scene.to_coco()).recall >= 0.97


@pytest.mark.parametrize(
    "hardship", [{"blur": 3.5}, {"tilt": 70}, {"light": 0.25}, {"blur": 1.5, "height": 80}]
)
def test_a_known_set_finds_a_copy_that_had_no_seed(hardship):
    scene = stage()
    for x, turn in [(140, 0), (380, 50)]:
        scene.paste(design(6), 0, (x, 300), 170, turn=turn)
    scene.paste(design(6), 0, (640, 300), turn=-30, **{"height": 150, **hardship})
    assert_exact(discover(scene), scene, iou=0.85)


def test_mirrored_copies_are_flagged_or_switched_off():
    scene = stage()
    for k, x in enumerate([140, 400, 660]):
        scene.paste(design(2), 0, (x, 300), 200, turn=25 * k, mirrored=k == 1)
    assert [each.mirrored for each in discover(scene).networks[0].instances] == [False, True, False]
    assert counts(objnet.discover(scene.pictures, mirrored=False)) == [2]


@pytest.mark.parametrize("copies", [1, 2])
def test_a_butterfly_is_not_two_of_its_halves(copies):
    scene, wing = stage(), design(5, (130, 220))
    for k in range(copies):
        scene.paste(np.hstack([wing, wing[:, ::-1]]), 0, (200 + 380 * k, 300), 220, turn=20 + 30 * k)
    large = [each for network in discover(scene).networks for each in network.instances if each.area > 10_000]
    assert len(large) == 2 * (copies - 1)


def test_another_colour_is_another_set_unless_colour_is_ignored():
    scene, artwork = stage(), design(8)
    shades = cv2.cvtColor(artwork, cv2.COLOR_RGBA2GRAY)[..., None].astype(int)
    recoloured = np.dstack([(2 * shades - artwork[..., :3]).clip(0, 255), artwork[..., 3]]).astype(np.uint8)
    for k in range(4):
        scene.paste(
            [artwork, recoloured][k % 2], k % 2, (220 + 360 * (k // 2), 150 + 300 * (k % 2)), 200, turn=30 * k
        )
    assert_exact(discover(scene), scene)
    assert counts(objnet.discover(scene.pictures, colour=False)) == [4]


def test_light_white_balance_and_glare_are_not_another_set():
    scene, glared = stage(), design(9)
    spot = np.exp(-((np.indices(glared.shape[:2]).T - (90, 80)) ** 2).sum(axis=2).T / 2500)[..., None]
    glared[..., :3] += (0.8 * spot * (255 - glared[..., :3])).astype(np.uint8)
    for k, light in enumerate([1, 0.55, (1.05, 0.9, 0.72), 1]):
        scene.paste(
            glared if k == 3 else design(9),
            0,
            (220 + 360 * (k // 2), 150 + 300 * (k % 2)),
            200,
            turn=30 * k,
            light=light,
        )
    assert_exact(discover(scene), scene)


def test_grey_pictures_mix_with_colour_ones():
    scene = stage(pictures=2, size=(600, 400))
    for k in range(4):
        scene.paste(design(1), 0, (150 + 300 * (k // 2), 200), 200, image=k % 2, turn=35 * k)
    pictures = [scene.photographed().pictures[0], cv2.cvtColor(scene.pictures[1], cv2.COLOR_RGB2GRAY)]
    assert_exact(objnet.discover(pictures), scene)


def test_masks_cover_flat_interiors_and_leave_out_flat_backgrounds():
    scene, artwork = Scene([np.full((600, 800, 3), 235, np.uint8)]), design(4)
    artwork[60:180, 40:140, :3] = (200, 60, 60)
    artwork[..., 3] = cv2.ellipse(np.zeros((240, 180), np.uint8), ((90, 120), (178, 238), 0), 255, -1)
    for k, x in enumerate([140, 400, 660]):
        scene.paste(artwork, 0, (x, 300), 240, turn=20 * k)
    assert_exact(discover(scene), scene, iou=0.95)


def test_piled_instances_never_overlap():
    scene = stage()
    for k in range(6):
        scene.paste(design(k % 2), k % 2, (130 + 105 * k, 250 + 100 * (k % 2)), 230, turn=50 * k)
    assert_exact(found := discover(scene), scene, iou=0.85)
    assert sum(each.mask.astype(int) for network in found.networks for each in network.instances).max() == 1


def test_a_bottle_is_one_object_though_only_its_neck_and_label_match():
    scene, random = stage(size=(400, 500)), np.random.default_rng(0)
    for k in range(2):
        bottle = np.vstack([design(1, (180, 110)), design(20 + k, (180, 70)), design(2, (180, 200))])
        bottle[110:180] = cv2.GaussianBlur(bottle[110:180], (0, 0), 9)
        glints = 90 * cv2.GaussianBlur(random.normal(size=bottle.shape[:2]), (0, 0), 3)[..., None]
        bottle[..., :3] = (bottle[..., :3] + glints).clip(0, 255)
        scene.paste(bottle, 0, (130 + 130 * k, 250), 250)
    assert_exact(discover(scene), scene, iou=0.75)


def test_a_bent_copy_is_mapped_closely():
    scene = stage()
    y, x = np.indices((240, 180), np.float32)
    scene.paste(design(2), 0, (200, 300), 240)
    scene.paste(
        cv2.remap(design(2), x + 5 * np.sin(y / 30), y, cv2.INTER_LINEAR), 0, (560, 300), 240, turn=40
    )
    network = discover(scene).networks[0]
    on_bent = LANDMARKS - np.outer(5 * np.sin(LANDMARKS[:, 1] / 30), [1, 0])
    carried = network.transfer(true_copy(scene, network.instances[0]).project(LANDMARKS))
    assert carried == pytest.approx(scene.copies[1].project(on_bent), abs=2)


def test_two_photos_of_one_shelf_give_products_and_a_scene():
    scene = stage(size=(900, 500))
    row(scene, [1, 1, 1, 7, 2, 2], 140, left=150)
    row(scene, [3, 3, 8, 4, 4, 4], 350, left=150)
    view = np.array([[1.05, 0.03, -25], [-0.02, 1.05, -5], [2e-5, 0, 1]])
    second = Scene([cv2.warpPerspective(scene.pictures[0], view, (900, 500), borderMode=cv2.BORDER_REFLECT)])
    found = objnet.discover([scene.photographed(1).pictures[0], second.photographed(2).pictures[0]])
    assert found.scenes == ((0, 1),)
    assert counts(found)[:4] == [6, 6, 4, 4]


def test_a_scene_that_parallax_has_cut_into_strips_swallows_nothing():
    views = []
    for steps in ([0, 0, 0], [-10, -24, -38]):
        scene = stage(size=(800, 500))
        for k, (names, step) in enumerate(zip(["1178922", "3345566", "abbcdde"], steps, strict=True)):
            row(scene, [int(name, 16) for name in names], 85 + 165 * k, left=60 + step)
        views.append(scene.photographed(len(views)).pictures[0])
    found = objnet.discover(views)
    assert found.scenes == ((0, 1),)
    assert counts(found)[:7] == [4] * 7
    assert max(each.area for network in found.networks for each in network.instances) < 1.2 * 120 * 160


def test_strictness_drops_the_weakest_sets_first():
    scene = stage(size=(1000, 700))
    for k in range(2):
        scene.paste(design(1), 0, (200 + 300 * k, 250), 240, turn=30 * k)
        scene.paste(design(2), 1, (300 + 400 * k, 560), 40, turn=30 * k)
    found = discover(scene)
    assert [network.instances[0].area > 10_000 for network in found.networks] == [True, False]
    assert found.networks[0].score > found.networks[1].score
    assert len(objnet.discover(scene.pictures, strictness=1).networks) == 1


def test_specks_in_the_dark_do_not_grow_into_it():
    picture = np.full((320, 480, 3), 8, np.uint8)
    for centre in [(60, 200), (250, 90), (400, 240)]:
        cv2.ellipse(picture, (centre, (5, 9), 30), (250, 240, 200), cv2.FILLED, cv2.LINE_AA)
    (specks,) = objnet.discover(picture, strictness=0).networks
    assert [each.area < 120 for each in specks.instances] == [True] * 3


def test_bricks_are_one_set_or_none():
    assert counts(objnet.discover(scenes.texture("bricks")))[1:] == []
