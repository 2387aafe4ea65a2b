"""Correcting, counting by catalogue, and inspecting."""

import csv
import json
import shutil

import numpy as np
import pytest
from PIL import Image

import objnet_rs as objnet
from helpers import command, contents, counts, on_table
from objnet_rs import scenes
from objnet_rs.scenes import design, plain

PILL = plain("tablet", (240, 220, 90))


def tray(empty=(), foreign=(), rows=4, stagger=0.0, artwork=PILL):
    """Six columns under perspective."""
    scene = scenes.Scene([scenes.table(0, (640, 440))])
    for k in range(6 * rows):
        depth = 1 + 0.03 * (k // 6)
        centre = 320 + 88 * (k % 6 - 2.7 + stagger * (k // 6 % 2)) / depth, 380 - 105 * (k // 6) / depth
        if k not in empty:
            scene.paste(plain("tablet", (200, 40, 60)) if k in foreign else artwork, 0, centre, 52 / depth)
    return scene.photographed().pictures[0]


def shoot(path, pixels):
    Image.fromarray(pixels).save(path)
    return path


@pytest.mark.parametrize(
    "layout",
    [{"empty": ()}, {"empty": (0, 9, 17)}, {"empty": (8, 23), "stagger": 0.5}, {"empty": (2,), "rows": 1}],
)
def test_the_empty_places_are_the_gaps(layout):
    whole = objnet.discover(tray(**layout | {"empty": ()})).networks[0]
    [network] = objnet.discover(tray(**layout)).networks
    assert [gap.foreign for gap in network.gaps] == [False] * len(layout["empty"])
    places = sorted(each.box for each in (*network.instances, *network.gaps))
    assert np.sort(places, axis=0) == pytest.approx(
        np.sort([each.box for each in whole.instances], axis=0), abs=5
    )


def test_something_else_in_a_place_is_foreign_and_loose_things_have_no_gaps():
    assert [gap.foreign for gap in objnet.discover(tray(foreign=(8,))).networks[0].gaps] == [True]
    for seed in range(4):
        assert objnet.discover(on_table([(PILL, 50, 7 + 4 * seed)], seed).pictures).networks[0].gaps == ()


def test_compare_gives_a_verdict_and_fails_only_when_held_to_something(tmp_path):
    good = shoot(tmp_path / "good.png", tray())
    command("discover", shoot(tmp_path / "a.png", tray(empty=(9,))), cwd=tmp_path, check=True)
    for options, status in [([], 0), (["--expect", 24], 1), (["--good", good], 1)]:
        assert command("compare", "out", *options, cwd=tmp_path).returncode == status
        [verdict] = json.loads((tmp_path / "out/compared/verdict.json").read_text())
        assert [each["kind"] for each in verdict["faults"]] == ["missing", "count"][: 1 + status]
    command("discover", good, cwd=tmp_path, check=True)
    assert command("compare", "out", "--expect", 24, "--good", good, cwd=tmp_path).returncode == 0


def test_a_copy_that_lacks_a_third_of_its_print_fails():
    scene, bare = scenes.Scene([scenes.backdrop(1, (1000, 300))]), design(3)
    bare[:72, :, :3] = 120
    for k in range(5):
        scene.paste(bare if k == 2 else design(3), 0, (100 + 200 * k, 150), 150)
    assert (objnet.discover(scene.pictures).networks[0].compare().scores > 1).tolist() == [0, 0, 1, 0, 0]


@pytest.fixture
def three(found):
    return int(found.counts()[0].argmax())


def test_each_edit_gives_a_new_result_that_saves_whole(found, three, tmp_path):
    edited = found.rename(three, "cola").split(three, [0]).remove(1 - three, [1])
    assert (edited.names[three], counts(edited), counts(found)) == ("cola", [2, 1, 1], [3, 2])
    merged = edited.merge(three, 2)
    assert (counts(merged), merged.counts().sum(), counts(merged.remove(three))) == ([3, 1], 4, [1])
    merged.save(tmp_path)
    loaded = objnet.load(tmp_path)
    assert (contents(loaded), loaded.removed, loaded.corrected) == (contents(merged), merged.removed, True)


def test_an_added_copy_joins_its_set_and_its_frame(found, three, photo):
    whole = found.networks[three]
    again = found.remove(three, [2]).add(
        objnet.find({"it": objnet.View(photo, whole.instances[2].box)}, photo)
    )
    middle = [whole.instances[0].pixels().mean(axis=0)]
    assert counts(again) == [3, 2]
    assert again.networks[three].transfer(middle, 0, 2) == pytest.approx(whole.transfer(middle, 0, 2), abs=2)


def test_corrections_survive_a_rerun_and_reach_new_photos(scene, photo, tmp_path):
    command("discover", photo, cwd=tmp_path, check=True)
    found = objnet.load(tmp_path / "out")
    three = int(found.counts()[0].argmax())
    found.rename(three, "cola").remove(three, [0]).remove(1 - three).save(tmp_path / "out")
    more = scenes.Scene([scenes.backdrop(7, (400, 300))])
    more.paste(design(3000), 0, (200, 150), 150)
    command("discover", photo, shoot(tmp_path / "more.png", more.pictures[0]), cwd=tmp_path, check=True)
    rerun = objnet.load(tmp_path / "out")
    assert (rerun.names, rerun.counts().tolist()) == (["cola"], [[2], [1]])
    command("discover", shoot(tmp_path / "other.png", tray()), cwd=tmp_path, check=True)
    [kept] = (tmp_path / "out").glob("corrected-*")
    assert objnet.load(kept).draw().shape == scene.pictures[0].shape


def test_a_catalogue_outlives_its_photos_and_lists_what_it_does_not_know(tmp_path):
    today = on_table([(design(1), 150, 2), (design(2), 150, 1), (PILL, 40, 6)])
    found = objnet.discover(first := shoot(tmp_path / "today.png", today.pictures[0]))
    pills = int(found.counts()[0].argmax())
    alone = objnet.find(
        {"tea": objnet.View(first, today.labels[0] == [c.name for c in today.copies].index(1))}, first
    )
    found.rename(pills, "pill").rename(1 - pills, "cola").add(alone).save(tmp_path / "out")
    first.unlink()
    tomorrow = on_table([(design(1), 130, 1), (design(2), 160, 2), (design(5), 120, 3), (PILL, 40, 4)], 1)
    command(
        "find",
        shoot(tmp_path / "b.png", tomorrow.pictures[0]),
        "--catalogue",
        "out",
        cwd=tmp_path,
        check=True,
    )
    command("export", "counted", "-f", "counts", cwd=tmp_path, check=True)
    [row] = csv.DictReader((tmp_path / "counted/counts/counts.csv").read_text("utf-8-sig").splitlines())
    assert row == {"file": "b.png", "page": "1", "cola": "1", "tea": "2", "pill": "4", "unknown 1": "3"}


def test_a_large_catalogue_finds_the_same():
    scene = on_table([(design(4), 150, 2), (design(27), 150, 1)])
    found = objnet.find({str(k): design(k) for k in range(30)}, scene.pictures)
    assert dict(zip(found.names, found.counts()[0], strict=True)) == {"4": 2, "27": 1}


def test_a_whole_batch_is_exported(photo, tmp_path):
    shutil.copy(photo, tmp_path / "a.png")
    command("discover", "a.png", shoot(tmp_path / "b.png", tray()).name, "--each", cwd=tmp_path, check=True)
    for kind in ("counts", "yolo"):
        command("export", "out", "-f", kind, cwd=tmp_path, check=True)
    rows = list(csv.reader((tmp_path / "out/counts/counts.csv").read_text("utf-8-sig").splitlines()))
    assert [(row[0], sum(map(int, row[2:]))) for row in rows[1:]] == [("a.png", 5), ("b.png", 24)]
    assert len(list((tmp_path / "out/yolo/labels").rglob("*.txt"))) == 2


def test_the_index_of_a_large_catalogue_finds_what_growing_every_view_does(monkeypatch):
    scene = scenes.Scene([scenes.table(0, (640, 440))])
    for k, name in enumerate([2, 5, 2]):
        scene.paste(design(name), name, (120 + 200 * k, 220), 200, turn=20 * k)
    models, photo = {f"pack {k}": [design(k)] for k in range(8)}, scene.photographed().pictures[0]

    def tally():
        return {each.name: len(each.instances) for each in objnet.find(models, photo).networks}

    assert tally() == {"pack 2": 2, "pack 5": 1}
    monkeypatch.setattr("objnet_rs.discovery.shortlist.MAX_UNLISTED", 2)
    assert tally() == {"pack 2": 2, "pack 5": 1}
