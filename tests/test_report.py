import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

HOSTILE = "<script>window.hacked=1</script><img src=x onerror=window.hacked=1>\"'"


@pytest.fixture
def show(tmp_path):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(
            viewport={"width": 1400, "height": 1000}
        )
        problems = []
        page.on("pageerror", lambda error: problems.append(error))
        page.on(
            "request",
            lambda request: request.url.startswith(("file:", "data:")) or problems.append(request.url),
        )

        def opened(found):
            (tmp_path / "report.html").write_text(found.to_html())
            page.goto((tmp_path / "report.html").as_uri())
            return page

        yield opened
        assert problems == []


def marks(page):
    return np.array(re.findall(r"M([^,]+),([^h]+)h0", page.locator(".marks").first.get_attribute("d")), float)


def test_pointing_at_one_copy_marks_the_spot_on_the_others(found, show):
    page, network = show(found), found.networks[0]
    spot = network.instances[0].pixels().mean(axis=0) + np.array([20, -15])
    to_screen = """([x, y]) => {
        const point = new DOMPoint(x, y).matrixTransform(document.querySelector("svg").getScreenCTM());
        return [point.x, point.y];
    }"""
    page.mouse.move(*page.evaluate(to_screen, (spot + 0.5).tolist()))
    expected = np.array([network.transfer([spot], 0, k)[0] for k in range(len(network.instances))])
    assert marks(page) == pytest.approx(expected + 0.5, abs=1)
    assert page.locator("#set0.marked .tile").count() == len(network.instances)
    assert page.locator("#set0 tr").count() == len(network.links) + 1


def test_500_instances_work_and_names_stay_text(found, show):
    network = replace(found.networks[0], instances=(found.networks[0].instances * 250)[:500], name=HOSTILE)
    picture = replace(found.pictures[0], path=HOSTILE.replace("/", ""))
    page = show(replace(found, networks=(network,), pictures=(picture,)))
    page.locator(".tile").nth(499).hover()
    assert len(marks(page)) == 500
    assert page.locator("h2").inner_text().startswith(f"{HOSTILE}: 500 copies")
    assert page.evaluate("window.hacked") is None


def test_a_notebook_shows_a_picture(found):
    assert found._repr_png_().startswith(b"\x89PNG")


def test_the_counts_follow_the_filter_and_a_photo_zooms(found, show):
    network = found.networks[0]
    doubtful = (replace(network.instances[0], score=0.1), *network.instances[1:])
    page = show(replace(found, networks=(replace(network, instances=doubtful),)))
    page.locator("#least").fill("0.5")
    assert page.locator("#cell0-0").inner_text() == str(len(doubtful) - 1)
    assert page.locator("svg text:visible").all_text_contents() == ["1"] * (len(doubtful) - 1)
    page.locator("svg").dblclick()
    assert page.locator("svg").get_attribute("viewBox").split()[2] == "180"
