import json
import shutil
import signal
import subprocess
import sys
import time

import cv2
import pytest
from PIL import Image

from helpers import command
from objnet_rs import scenes


def test_the_demo_finds_its_sets_and_can_run_again(tmp_path):
    assert command("demo", cwd=tmp_path).returncode == 0
    run = command("demo", cwd=tmp_path)
    assert (run.returncode, run.stdout.count("■ set")) == (0, 4)
    assert {"demo.png", "demo.sets.jpg", "report.html", "result.json"} <= {
        path.name for path in (tmp_path / "out").iterdir()
    }


def test_a_result_is_exported_compared_and_scored(scene, photo, tmp_path):
    run = command("discover", photo, "--json", "--timings", cwd=tmp_path)
    assert sorted(each["count"] for each in json.loads(run.stdout)["sets"]) == [2, 3]
    assert all(stage in run.stderr for stage in ["prepare", "grow", "assemble", "judge", "write"])
    (tmp_path / "truth.json").write_text(json.dumps(scene.to_coco()))
    assert json.loads(command("eval", "out", "truth.json", "--json", cwd=tmp_path).stdout)["f1"] == 1
    assert len(json.loads(command("compare", "out", "--json", cwd=tmp_path).stdout)) == 5
    for kind, name in [("yolo", "labels/train/scene-1.txt"), ("flo", "set1-copy1-to-copy2.flo")]:
        assert command("export", "out", "-f", kind, cwd=tmp_path).returncode == 0
        assert (tmp_path / "out" / kind / name).stat().st_size > 0


def test_find_match_and_flow_write_their_results(scene, photo, tmp_path):
    Image.fromarray(scenes.design(3000)).save(tmp_path / "pack.png")
    run = command("find", photo, "--object", "[red]x=pack.png@0,0,180,240", cwd=tmp_path)
    assert run.stdout.split("[red]x")[1].split()[0] == "3"
    assert set(json.loads(command("match", "pack.png", photo, "--json", cwd=tmp_path).stdout)["labels"]) == {
        0,
        1,
        2,
    }
    assert command("flow", "pack.png", photo, "--method", "uniform", cwd=tmp_path).returncode == 0
    assert cv2.readOpticalFlow(str(tmp_path / "out" / "flow.flo")).shape == (240, 180, 2)


def test_two_files_of_one_name_get_a_picture_each(photo, tmp_path):
    Image.new("RGB", (40, 30)).save(tmp_path / photo.name)
    assert command("discover", photo, photo.name, cwd=tmp_path).returncode == 0
    assert len(list((tmp_path / "out").glob("*.sets.jpg"))) == 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "No such file"), (b"", "empty"), (b"hello", "not a picture"), (3000, "truncated")],
)
def test_a_bad_file_gets_one_line_and_exit_2(photo, tmp_path, content, cause):
    name = "[red]x\x1b[2J.png"
    if content is not None:
        (tmp_path / name).write_bytes(photo.read_bytes()[:content] if isinstance(content, int) else content)
    run = command("discover", name, cwd=tmp_path)
    [line] = run.stderr.splitlines()
    assert (run.returncode, run.stdout) == (2, "")
    assert line.startswith("objnet: [red]x\\x1b[2J.png: ")
    assert cause in line


def test_an_unwritable_folder_is_refused_before_the_photos_are_read(photo):
    run = command("discover", "missing.png", "-o", photo / "out")
    assert (run.returncode, "cannot write" in run.stderr) == (2, True)


def test_each_streams_a_line_a_file_and_goes_on_past_bad_ones(photo, tmp_path):
    (photos := tmp_path / "photos").mkdir()
    (photos / "a.jpg").write_bytes(b"")
    shutil.copy(photo, photos / "b.png")
    Image.new("RGB", (40, 30)).save(photos / "c.png")
    written = []
    for _ in range(2):
        run = command("discover", "photos", "--each", cwd=tmp_path)
        lines = {line["path"][-5]: line for line in map(json.loads, run.stdout.splitlines())}
        assert (run.returncode, len(lines["b"]["sets"]), lines["c"]["sets"]) == (2, 2, [])
        assert run.stderr == f"objnet: {lines['a']['error']}\n"
        written.append((tmp_path / lines["b"]["result"] / "result.json").stat().st_mtime_ns)
    assert written[0] == written[1]


def test_ctrl_c_exits_130_with_no_traceback(tmp_path):
    Image.fromarray(scenes.texture("text", (3000, 2000))).save(tmp_path / "slow.bmp")
    process = subprocess.Popen(
        [sys.executable, "-m", "objnet_rs", "discover", "slow.bmp"], cwd=tmp_path, stderr=subprocess.PIPE
    )
    while not (tmp_path / "out").exists() and process.poll() is None:
        time.sleep(0.01)
    process.send_signal(signal.SIGINT)
    assert b"Traceback" not in process.communicate()[1]
    assert process.returncode == 130


def test_help_imports_nothing_heavy():
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "objnet_rs", "--help"], capture_output=True, text=True
    )
    assert "discover" in run.stdout
    assert not {line.split()[-1] for line in run.stderr.splitlines()} & {
        "numpy",
        "cv2",
        "PIL",
        "rich.console",
    }
