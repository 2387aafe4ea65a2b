import csv
import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
import supervision
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image
from pycocotools import mask as rle

import objnet_rs as objnet
from objnet_rs.copies import outlines
from objnet_rs.formats import coco, exports, labelme


def instances(found):
    return [each for *_, each in found.instances_in(0)]


def iou(a, b):
    return (a & b).sum() / (a | b).sum()


def rasterised(rings, size):
    return (
        rle.decode(rle.merge(rle.frPyObjects([np.ravel(ring).tolist() for ring in rings], *size[::-1]))) > 0
    )


@given(arrays(bool, (4, 3)), st.integers(0, 2), st.integers(0, 2), st.integers(0, 1), st.integers(0, 1))
def test_run_lengths_from_a_crop_are_those_of_the_whole_mask(crop, left, top, right, bottom):
    mask = np.pad(crop, [(top, bottom), (left, right)])
    assert (
        coco.encode(crop, (left, top), mask.shape[::-1])["counts"]
        == rle.encode(np.asfortranarray(mask))["counts"].decode()
    )


def test_a_polygon_follows_pixel_edges_and_one_ring_holds_every_piece(found):
    crop = np.ones((10, 30), bool)
    crop[:, 10:20] = False
    split = replace(instances(found)[0], box=(5, 7, 30, 10), crop=crop)
    assert np.array_equal(rasterised([outlines.one_ring(split) + 0.5], split.picture.size), split.mask)


@pytest.mark.parametrize("kind", ["yolo", "yolo-seg", "yolo-obb", "coco"])
def test_supervision_reads_our_data_sets(found, tmp_path, kind):
    found = found.rename(0, "é: 🥤 #1").rename(1, "no")
    found.export(kind, tmp_path)
    if kind == "coco":
        data = supervision.DetectionDataset.from_coco(str(tmp_path), str(tmp_path / "train.json"))
    else:
        places = (str(tmp_path / name) for name in ("images/train", "labels/train", "data.yaml"))
        data = supervision.DetectionDataset.from_yolo(*places, is_obb=kind == "yolo-obb")
    [(_, pixels, read)], ours = list(data), found.to_supervision()
    assert (data.classes, pixels.shape) == (found.names, (540, 720, 3))
    assert np.array_equal(read.class_id, ours.class_id)
    assert read.xyxy == pytest.approx(ours.xyxy, abs=20 if kind == "yolo-obb" else 1.5)
    assert kind != "yolo-seg" or min(map(iou, read.mask, ours.mask, strict=True)) > 0.96


def test_namesakes_pair_up_and_a_scene_stays_on_one_side(tmp_path):
    paths = []
    for k in range(5):
        (tmp_path / str(k)).mkdir()
        Image.new("CMYK" if k else "RGB", (30 + k, 20)).save(path := tmp_path / str(k) / "a.b.jpg")
        paths.append(path)
    replace(objnet.discover(paths), scenes=((0, 1), (2, 3), (3, 4))).export("yolo", tmp_path / "set")
    sides = {side: sorted((tmp_path / "set/images" / side).iterdir()) for side in ("train", "val")}
    assert sorted(sorted(Image.open(path).width for path in own) for own in sides.values()) == [
        [30, 31],
        [32, 33, 34],
    ]
    assert all(
        (tmp_path / "set/labels" / side / f"{path.stem}.txt").exists()
        for side in sides
        for path in sides[side]
    )
    assert list((tmp_path / "set").rglob("*.json")) == []


def test_an_empty_result_exports_everywhere(tmp_path):
    empty = objnet.discover(np.zeros((9, 9)))
    assert empty.to_supervision().xyxy.shape == (0, 4)
    kinds = ["coco", "yolo", "labelme", "csv", "counts", "labels", "cutouts"]
    assert [len(empty.export(kind, tmp_path / kind)) for kind in kinds] == [4, 3, 1, 1, 1, 1, 0]


def test_labelme_embeds_a_photo_that_it_would_show_otherwise(scene, tmp_path):
    Image.fromarray(scene.pictures[0]).convert("CMYK").save(tmp_path / "a.jpg")
    [path] = objnet.discover(tmp_path / "a.jpg").export("labelme", tmp_path / "out")
    document = json.loads(path.read_text())
    assert (labelme.decoded(document["imageData"]).mode, len(document["shapes"])) == ("RGB", 5)


def test_labelme_names_its_photo_and_groups_its_shapes(found, photo, tmp_path):
    [path] = found.export("labelme", tmp_path)
    document = json.loads(path.read_text())
    assert (tmp_path / document["imagePath"]).resolve() == photo
    for group, each in enumerate(instances(found), 1):
        rings = [shape["points"] for shape in document["shapes"] if shape["group_id"] == group]
        assert iou(rasterised(rings, each.picture.size), each.mask) > 0.98


def test_label_images_and_cutouts_hold_the_exact_pixels(scene, found, tmp_path):
    labels = np.asarray(Image.open(found.export("labels", tmp_path)[0]))
    for label, (each, path) in enumerate(
        zip(instances(found), found.export("cutouts", tmp_path), strict=True), 1
    ):
        cutout = np.asarray(Image.open(path))
        assert np.array_equal(labels == label, each.mask)
        assert np.array_equal(cutout[cutout[..., 3] > 0, :3], scene.pictures[0][each.mask])


def test_csv_keeps_formulas_as_text(found, tmp_path):
    picture, network = (
        replace(found.pictures[0], path="=cmd().png"),
        replace(found.networks[0], name="@é,\n1"),
    )
    [path] = replace(found, pictures=(picture,), networks=(network,)).export("csv", tmp_path)
    with path.open(encoding="utf-8-sig", newline="") as file:
        row = next(csv.DictReader(file))
    assert (row["file"], row["name"], int(row["area"])) == (
        "'=cmd().png",
        "'@é,\n1",
        network.instances[0].area,
    )


def test_opencv_reads_our_flow(found, tmp_path):
    network = found.networks[0]
    (tmp_path / "a.flo").write_bytes(exports.to_flo(network.flow(0, 1)))
    field, (x, y) = cv2.readOpticalFlow(str(tmp_path / "a.flo")), network.instances[0].pixels()[2000]
    assert field[y, x] == pytest.approx(network.transfer([(x, y)])[0] - (x, y), abs=1e-3)
    assert (field[~network.instances[0].mask] == 1e10).all()


def test_evaluation_counts_pairs(scene, found):
    three, two = sorted(found.networks, key=lambda network: -len(network.instances))
    muddled = replace(found, networks=(replace(three, instances=three.instances + two.instances[:1]),))
    scores = objnet.evaluate(muddled, scene.to_coco())
    assert (scores.precision, scores.recall, scores.counts) == (3 / 6, 3 / 4, 0)
    assert 0.7 < scores.iou < 0.8
    boxes = scene.to_coco()
    boxes["annotations"] = [{**each, "segmentation": []} for each in boxes["annotations"]]
    assert objnet.evaluate(found, boxes).f1 == 1
    with pytest.raises(objnet.InputError, match="0 images for"):
        objnet.evaluate(found, {**boxes, "images": [{"id": 1, "file_name": "other.png"}]})


def test_truth_is_read_as_labelling_tools_write_it(scene, found):
    truth = scene.to_coco()
    crowd = coco.encode(np.ones((540, 720), bool), (0, 0), (720, 540))
    for annotations in [
        [{**each, "iscrowd": 1} for each in truth["annotations"]],
        [{**each, "iscrowd": each["id"] % 2, "image_id": "1"} for each in truth["annotations"]],
        [{**each, "segmentation": [[]]} for each in truth["annotations"]],
        [*truth["annotations"], {**truth["annotations"][0], "segmentation": crowd, "iscrowd": 1}],
    ]:
        assert objnet.evaluate(found, {**truth, "annotations": annotations}).f1 == 1
