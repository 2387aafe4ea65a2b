import base64
import io
import json

import cv2
import numpy as np
import pytest
from PIL import Image

import objnet_rs as objnet
from helpers import command, on_table, stage
from objnet_rs import scenes
from objnet_rs.pictures import canvas

SQUARE = np.array([(40, 60), (120, 60), (120, 160), (40, 160)], float)


@pytest.fixture(scope="module")
def shelf(tmp_path_factory):
    folder, scene = tmp_path_factory.mktemp("shelf"), stage(size=(600, 400), pictures=2)
    for k in range(4):
        scene.paste(scenes.design(1), 0, (150 + 300 * (k % 2), 200), 200, image=k // 2, turn=40 * k)
    for name, picture in zip("ab", scene.photographed().pictures, strict=True):
        Image.fromarray(picture).save(folder / f"{name}.png")
    objnet.discover(folder).save(folder / "out")
    return scene, folder


def filled(corners):
    return cv2.fillPoly(np.zeros((400, 600), np.uint8), [corners.round().astype(np.int32)], 1) > 0


def test_boxes_polygons_and_masks_are_carried(shelf):
    scene, folder = shelf
    network, (here, there) = (
        objnet.load(folder / "out").networks[0],
        (scene.copies[k].project(SQUARE) for k in (0, 3)),
    )
    assert network.transfer_polygon(here, 0, 3) == pytest.approx(there, abs=0.5)
    box = network.transfer_box([*here[0] + 0.5, *np.ptp(here, axis=0)], 0, 3)
    assert box == pytest.approx([*there.min(axis=0) + 0.5, *np.ptp(there, axis=0)], abs=1)
    assert np.mean(network.transfer_mask(filled(here), 0, 3) != filled(there)) < 0.001
    assert np.isfinite(network.transfer_box(np.add(network.instances[0].box, [-9, -9, 18, 18]))).all()
    assert np.isnan(network.transfer_box([0, 0, 9, 9])).all()


def test_a_labelme_file_is_spread_to_every_copy(shelf):
    scene, folder = shelf
    corners = (scene.copies[0].project(SQUARE) + 0.5).tolist()
    mask = base64.b64encode(canvas.encode(np.ones((20, 20), np.uint8), ".png")).decode()
    shapes = [
        {"label": "../x", "points": corners, "shape_type": "polygon"},
        {"label": "dot", "points": corners[:1], "shape_type": "point"},
        {"label": "box", "points": corners[::2], "shape_type": "rectangle"},
        {"label": "ring", "points": [[150, 200], [160, 200]], "shape_type": "circle"},
        {"label": "blot", "points": [[140, 190], [159, 209]], "shape_type": "mask", "mask": mask},
        {"label": "[red]stray", "points": [[5, 5]], "shape_type": "point"},
    ]
    document = json.dumps({"imagePath": "..\\elsewhere\\a.png", "imageData": None, "shapes": shapes})
    (folder / "a.json").write_text(document, encoding="utf-8-sig")
    run = command("label", folder / "out", folder / "a.json")
    assert (run.returncode, "'[red]stray' lies on no copy" in run.stderr) == (0, True)
    first, second = (
        json.loads((folder / "out" / "labelled" / f"{name}.json").read_text())["shapes"] for name in "ab"
    )
    assert (len(first), len(second), len({each["group_id"] for each in second})) == (11, 10, 2)
    polygons = [each["points"] for each in second if each["label"] == "../x"]
    assert np.array(polygons) == pytest.approx(
        np.array([copy.project(SQUARE) + 0.5 for copy in scene.copies[2:]]), abs=0.5
    )
    assert np.asarray(Image.open(io.BytesIO(base64.b64decode(second[-1]["mask"])))).sum() == pytest.approx(
        400, rel=0.1
    )
    refused = command("label", folder / "out", folder / "a.json", "-o", folder)
    assert (refused.returncode, (folder / "a.json").read_text("utf-8-sig")) == (2, document)


def test_several_files_are_spread_together_and_keep_their_flags(shelf, tmp_path):
    _, folder = shelf
    for name in "ab":
        shapes = [{"label": name, "points": [[150, 200]], "shape_type": "point"}]
        document = {"imagePath": f"{name}.png", "flags": {name: True}, "shapes": shapes}
        (tmp_path / f"{name}.json").write_text(json.dumps(document))
    command(
        "label", folder / "out", tmp_path / "a.json", tmp_path / "b.json", "-o", tmp_path / "all", check=True
    )
    for name in "ab":
        written = json.loads((tmp_path / "all" / f"{name}.json").read_text())
        assert (sorted(each["label"] for each in written["shapes"]), written["flags"]) == (
            list("aabb"),
            {name: True},
        )


def test_a_loose_box_names_its_set_and_a_second_command_adds_to_the_first(tmp_path):
    scene, other = (
        on_table([(scenes.plain("tablet"), 40, 6), (scenes.design(1), 150, 1)], k) for k in (0, 1)
    )
    Image.fromarray(scene.pictures[0]).save(tmp_path / "a.png")
    Image.fromarray(other.pictures[0]).save(tmp_path / "b.png")
    objnet.discover(tmp_path).save(tmp_path / "out")
    for name, margin in [(0, 25), (1, 2), (0, 20)]:
        x, y, width, height = cv2.boundingRect(
            np.uint8(scene.labels[0] == [c.name for c in scene.copies].index(name))
        )
        corners = [[x - margin, y - margin], [x + width + margin, y + height + margin]]
        shapes = [{"label": ["pill", "pack"][name], "points": corners, "shape_type": "rectangle"}]
        (tmp_path / "a.json").write_text(json.dumps({"imagePath": "a.png", "shapes": shapes}))
        command("label", "out", "a.json", cwd=tmp_path, check=True)
    shapes = json.loads((tmp_path / "out/labelled/b.json").read_text())["shapes"]
    assert sorted(each["label"] for each in shapes) == ["pack"] + ["pill"] * 6
    assert set(objnet.load(tmp_path / "out").names) == {"pill", "pack"}
