"""Nothing is lost, stale or leaked, and the host program is left alone."""

import base64
import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import cv2
import pytest
from PIL import Image
from threadpoolctl import threadpool_info

import objnet_rs as objnet
from helpers import command, contents, counts
from objnet_rs import scenes


def picture(copies):
    return scenes.clutter(copies, (copies,), size=(300, 220), height=80, tilt=10).pictures[0]


def shoot(path, copies):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(picture(copies)).save(path)
    return path


def listing(folder):
    return sorted(str(path.relative_to(folder)) for path in Path(folder).rglob("*") if path.is_file())


@pytest.fixture(autouse=True)
def inside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_overlapping_calls_agree_and_leave_the_settings_alone():
    pixels = picture(3)

    def settings():
        return (
            cv2.getNumThreads(),
            [each["num_threads"] for each in threadpool_info()],
            Image.MAX_IMAGE_PIXELS,
        )

    def call(k):
        found = objnet.discover(pixels, threads=[1, None, 3][k % 3])
        return contents(found), found.networks[0].compare().scores.tolist()

    before, expected = settings(), call(1)
    with ThreadPoolExecutor(3) as pool:
        assert all(each == expected for each in pool.map(call, range(24)))
    assert settings() == before


def test_the_main_job_needs_no_extra_module_of_opencv(monkeypatch):
    monkeypatch.delattr(cv2, "ximgproc")
    monkeypatch.delattr(cv2, "xfeatures2d")
    assert counts(objnet.discover(picture(3))) == [3]
    for call in (lambda: objnet.propose(picture(2)), lambda: objnet.discover(picture(2), preset="paper")):
        with pytest.raises(objnet.ObjnetError, match="pip install"):
            call()


def test_a_table_is_printed_in_any_encoding():
    shoot("a.png", 3)
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    run = command("find", "a.png", "--object", "棚=a.png", env=environment)
    assert (run.returncode, "\\u68da" in run.stdout) == (0, True)


def each(*photos):
    return {outcome.path: outcome for outcome in objnet.discover_each(photos, output="out")}


def test_a_photos_folder_depends_on_it_alone():
    first = each(shoot("mon/a.png", 2))["mon/a.png"].folder
    second = each(shoot("tue/a.png", 3))["tue/a.png"].folder
    assert [counts(objnet.load(folder)) for folder in (first, second)] == [[2], [3]]
    together = each(shoot("mon/a.jpg", 2), "tue", "mon/a.png")
    assert (together["mon/a.png"].folder, together["tue/a.png"].folder) == (first, second)


def test_a_batch_keeps_an_edited_result_and_drops_a_stale_one():
    before = each(shoot("a.png", 2), shoot("b.png", 2))
    (before["a.png"].folder / "result.json").write_text("mine")
    Path("b.png").write_bytes(b"")
    after = each("a.png", "b.png", shoot("c.png", 3))
    assert isinstance(after["a.png"].error, objnet.OutputError)
    assert (before["a.png"].folder / "result.json").read_text() == "mine"
    assert [path.name for path in before["b.png"].folder.iterdir()] == [".objnet"]
    assert counts(after["c.png"].found) == [3]


def test_the_demo_and_a_second_save_destroy_nothing():
    command("discover", shoot("a.png", 3), check=True)
    objnet.load("out").export("csv", "out/csv")
    files = listing("out")
    objnet.load("out").save("out")
    assert command("demo").returncode == 2
    assert (listing("out"), counts(objnet.load("out"))) == (files, [3])


def test_a_new_result_takes_the_old_ones_exports_away_and_redraws_the_report():
    command("discover", shoot("a.png", 3), check=True)
    found = objnet.load("out")
    [table], [edited], [elsewhere] = (found.export("csv", name) for name in ("out/a", "out/b", "c"))
    edited.write_text("mine")
    replace(found, networks=(replace(found.networks[0], name="cola"),)).save("out")
    assert [path.exists() for path in (table, edited, elsewhere)] == [False, True, True]
    assert "cola" in Path("out/report.html").read_text()


def test_writers_take_turns_and_sweep_up_after_a_kill():
    results = [objnet.discover(picture(copies)) for copies in (2, 3)]
    results[0].save("out")
    files = listing("out")
    Path("out/.objnet/staging").mkdir()
    Path("out/.objnet/staging/7").write_text("left by a kill")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda k: results[k % 2].save("out"), range(40)))
    results[0].save("out")
    assert listing("out") == files


@pytest.mark.parametrize("embedded", [False, True])
def test_labels_go_only_to_the_photo_that_they_were_drawn_on(embedded):
    objnet.discover(shoot("tue/a.png", 3)).save("out")
    for copies, status in [(2, 2), (3, 0)]:
        other = Path(shoot("mon/a.jpg", copies)).rename("mon/a.png")
        data = base64.b64encode(other.read_bytes()).decode() if embedded else None
        document = {"imagePath": "tue/a.png" if embedded else "mon/a.png", "imageData": data, "shapes": []}
        Path("a.json").write_text(json.dumps(document))
        assert command("label", "out", "a.json").returncode == status


@pytest.mark.parametrize("output", ["home/me/job/out", "elsewhere"])
def test_no_output_names_the_users_folders(tmp_path, monkeypatch, output):
    monkeypatch.setenv("HOME", str(tmp_path / "home" / "me"))
    photo = shoot(tmp_path / "home/me/job/a.png", 3)
    command("discover", photo, "-o", output, check=True)
    found = objnet.load(output)
    for kind in ("coco", "csv", "labelme", "yolo"):
        found.export(kind, Path(output, kind))
    assert found.pictures[0].path == str(photo)
    assert [name for name in listing(output) if b"home/me" in Path(output, name).read_bytes()] == []


def test_a_result_moves_with_its_photos(tmp_path):
    objnet.discover(shoot(tmp_path / "job/photos/a.png", 3)).save("job/out")
    shutil.move("job", "moved")
    assert objnet.load("moved/out").draw().shape == (220, 300, 3)
