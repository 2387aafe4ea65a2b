import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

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
