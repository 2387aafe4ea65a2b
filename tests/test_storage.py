import json
import os
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO

import objnet_rs as objnet
from helpers import contents, counts
from objnet_rs.base import outputs, places


@pytest.fixture
def saved(found, tmp_path):
    found.save(tmp_path / "out")
    return tmp_path / "out"


def test_a_result_loads_whole_and_is_valid_coco(found, saved):
    assert contents(objnet.load(saved)) == contents(objnet.load(saved / "result.json")) == contents(found)
    data = COCO(saved / "result.json")
    instances = [each for network in found.networks for each in network.instances]
    assert sorted(data.anns) == list(range(1, len(instances) + 1))
    assert all(np.array_equal(data.annToMask(data.anns[k]), each.mask) for k, each in enumerate(instances, 1))


def test_format_version_1_still_opens():
    found = objnet.load(Path(__file__).parent / "data" / "format-1")
    network = found.networks[0]
    assert counts(found) == [3]
    assert network.lattice == pytest.approx(np.array([[60, 0]]), abs=0.5)
    assert network.transfer([(60, 60)], 0, 2) == pytest.approx(np.array([[180, 60]]), abs=0.5)
    assert network.instances[0].area == pytest.approx(60 * 80, rel=0.1)
    assert len(network.links[0].matches) > 20


def test_pixels_are_read_again_and_a_moved_or_changed_photo_is_named(photo, tmp_path):
    shutil.copy(photo, here := tmp_path / "here.png")
    objnet.discover(here).save(tmp_path / "out")
    here.rename(there := tmp_path / "there.png")
    with pytest.raises(objnet.PictureError, match=r"here\.png: the photo has moved"):
        objnet.load(tmp_path / "out").draw()
    assert objnet.load(tmp_path / "out", images=there).draw().shape == (540, 720, 3)
    Image.open(there).rotate(180).save(here)
    with pytest.raises(objnet.PictureError, match=r"here\.png: the photo has changed"):
        objnet.load(tmp_path / "out").networks[0].compare()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda result: result.unlink(), "No such file"),
        (lambda result: result.write_bytes(result.read_bytes()[:500]), "damaged"),
        (lambda result: result.write_text("[]"), "not a result"),
        (lambda result: result.write_text(json.dumps({"format_version": 3})), "newer"),
        (
            lambda result: result.write_text(result.read_text().replace('"warp_rows": ', '"warp_rows": 1')),
            "damaged",
        ),
        (lambda result: next(result.parent.glob("*.npz")).write_bytes(b"PK"), "damaged"),
        (lambda result: next(result.parent.glob("*.npz")).unlink(), "No such file"),
    ],
)
def test_a_damaged_result_gets_a_clear_error(saved, damage, message):
    damage(saved / "result.json")
    with pytest.raises(objnet.ResultError, match=message):
        objnet.load(saved)


@pytest.mark.parametrize("step", ["fsync", "replace"])
@pytest.mark.parametrize("failing", range(4))
def test_a_failure_at_any_step_leaves_a_whole_result(found, saved, monkeypatch, step, failing):
    empty, real, calls = objnet.discover(np.zeros((9, 9))), getattr(os, step), iter(range(99))

    def flaky(*arguments):
        if next(calls) == failing:
            raise OSError(28, "No space left on device")
        return real(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(os, step, flaky)
        with pytest.raises(objnet.OutputError, match="No space"):
            empty.save(saved)
    assert contents(objnet.load(saved)) == contents(empty if failing == 3 else found)
    empty.save(saved)
    assert len(list(saved.glob("*.npz"))) == 1


def test_only_our_own_unedited_files_are_replaced(found, saved, tmp_path):
    (saved / "result.json").write_text("mine")
    (tmp_path / "result.json").write_text("mine")
    for folder in (saved, tmp_path):
        with pytest.raises(objnet.OutputError, match="not written by objnet"):
            found.save(folder)
        assert (folder / "result.json").read_text() == "mine"
    [ours] = outputs.write(tmp_path, "job", [("a.jpg", b"old")])
    with pytest.raises(objnet.OutputError, match="is an input"):
        outputs.write(tmp_path, "job", [("a.jpg", b"new")], inputs=[ours])
    outputs.write(tmp_path, "job", [("b.jpg", b"new")], inputs=[ours])
    assert ours.read_bytes() == b"old"


def test_stems_are_distinct_and_stay_in_their_folder():
    paths = [
        "a/x.jpg",
        "b/X.png",
        "x-2.png",
        "..\\..\\y.png",
        "...png",
        None,
        "é" * 200 + ".png",
        "\udcff\n.png",
    ]
    stems = places.stems([(path, 0) for path in paths])
    assert len({stem.casefold() for stem in stems}) == len(paths)
    assert all(stem[0] != "." and not set(stem) & set("/\\\n") and len(stem.encode()) < 200 for stem in stems)


def test_an_export_never_replaces_the_result_or_names_a_lost_photo(photo, tmp_path):
    found = objnet.discover(shutil.copy(photo, tmp_path / "result.png"))
    found.save(tmp_path / "out")
    with pytest.raises(objnet.OutputError, match="another command"):
        found.export("labelme", tmp_path / "out")
    assert contents(objnet.load(tmp_path / "out")) == contents(found)
    (tmp_path / "result.png").unlink()
    with pytest.raises(objnet.PictureError, match="moved"):
        found.export("labelme", tmp_path / "labels")


def test_what_is_not_a_path_or_a_result_is_named(found, tmp_path):
    for call in (objnet.load, found.save, partial(found.export, "csv"), partial(objnet.evaluate, found)):
        with pytest.raises(objnet.InputError, match="must be a path"):
            call(None)
    found.save(tmp_path / "inner")
    with pytest.raises(objnet.ResultError, match="inner"):
        objnet.load(tmp_path)
