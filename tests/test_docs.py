import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from helpers import command
from objnet_rs import scenes

ROOT = Path(__file__).parent.parent
PAGES = {
    page.name: re.findall(r"```(sh|python)\n(.*?)```", page.read_text(), re.DOTALL)
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
}


@pytest.mark.parametrize("page", sorted(name for name, blocks in PAGES.items() if blocks))
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    names = {}
    for language, code in PAGES[page]:
        if language == "python":
            exec(code, names)
        for line in re.findall(r"^objnet .*", code, re.MULTILINE):
            run = subprocess.run(line, shell=True, capture_output=True, text=True)
            assert run.returncode == 0, run.stderr
            assert "Nothing found" not in run.stdout


def test_the_readmes_commands_and_example_run(tmp_path, monkeypatch):
    """Its files are drawn here; `review` would wait for a person."""
    monkeypatch.chdir(tmp_path)
    scene = scenes.mixed()
    for name in ("shelf.jpg", "aisle.jpg", "tray.jpg", "paper.pdf"):
        Image.fromarray(scene.pictures[0]).save(name)
    Path("shelf.json").write_text('{"imagePath": "shelf.jpg", "shapes": []}')
    y, x = np.argwhere(scene.labels[0] == 0).mean(axis=0).astype(int)
    text = (ROOT / "README.md").read_text().replace("410,220", f"{x},{y}")
    lines = re.findall(r"^objnet (?!review)([^#\n]*)", text, re.MULTILINE)
    assert [command(*line.split()).returncode for line in lines] == [0] * 7
    exec(re.search(r"import objnet_rs.*?(?=```)", text, re.DOTALL)[0], {})


def test_the_api_reference_shows_the_names_that_load_on_first_use(tmp_path):
    line = [sys.executable, "-m", "pdoc", "--docformat", "google", "--no-show-source", "--no-search"]
    run = subprocess.run([*line, "-o", tmp_path, "objnet_rs"], capture_output=True, text=True, check=True)
    assert "does not resolve" not in run.stderr
    page = (tmp_path / "objnet_rs.html").read_text(encoding="utf-8")
    assert 'id="Network.transfer"' in page
    assert "Everything found in a list of pictures." in page
