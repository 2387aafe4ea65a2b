"""The review page, used in Chromium as a person would."""

import http.client
import shutil
import signal
import subprocess
import sys
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

import objnet_rs as objnet
from helpers import command, counts

HOSTILE = "<img src=x onerror=window.hacked=1>"


@pytest.fixture
def served(photo, tmp_path):
    command("discover", photo, "-o", tmp_path, check=True)
    line = [sys.executable, "-m", "objnet_rs", "review", tmp_path, "--no-browser"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as process:
        yield process, process.stdout.readline().strip()
        process.kill()


@pytest.fixture
def page(served):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(served[1])
        expect(page.locator("li")).to_have_count(2)
        yield page
        assert errors == []


def on_screen(page, x, y):
    box = page.locator("canvas").bounding_box()
    scale = min(box["width"] / 720, box["height"] / 540)
    return box["x"] + box["width"] / 2 + (x - 360) * scale, box["y"] + box["height"] / 2 + (y - 270) * scale


def test_every_edit_is_saved_as_it_is_made(served, page, tmp_path):
    found = objnet.load(tmp_path)
    number = int(found.counts()[0].argmax())
    copy = found.networks[number].instances[1]
    x, y, width, height = copy.box

    def press(*keys, shows):
        for key in keys:
            page.keyboard.press(key)
        expect(page.locator("li :last-child")).to_have_text(shows, timeout=20_000)
        expect(page.locator("footer")).to_have_text("Saved.")

    def click():
        page.mouse.click(*on_screen(page, *copy.pixels().mean(axis=0)))

    usual = [str(count) for count in found.counts()[0]]
    click()
    page.keyboard.press("n")
    page.keyboard.type(HOSTILE)
    press("Enter", shows=usual)
    click()
    press("s", shows=["2", "2", "1"])
    page.locator("li").nth(number).click()
    page.locator("li").nth(2).click(modifiers=["Shift"])
    press("m", shows=usual)
    click()
    press("Delete", shows=["2", "2"])
    page.keyboard.press("a")
    page.mouse.move(*on_screen(page, x, y))
    page.mouse.down()
    page.mouse.move(*on_screen(page, x + width, y + height), steps=3)
    page.mouse.up()
    press(shows=usual)
    press("ArrowDown", "x", shows=usual[1:])
    press("u", shows=usual)
    assert page.evaluate("window.hacked") is None
    served[0].kill()
    assert (counts(objnet.load(tmp_path)), objnet.load(tmp_path).names[number]) == ([3, 2], HOSTILE)


def test_the_report_is_drawn_again_on_leaving(served, page, tmp_path):
    for key in ["ArrowDown", "n", "z", "q", "z", "Enter"]:
        page.keyboard.press(key)
    expect(page.locator("footer")).to_have_text("Saved.")
    served[0].send_signal(signal.SIGINT)
    served[0].wait(60)
    assert "zqz: " in (tmp_path / "report.html").read_text()


def test_it_answers_only_its_own_page_and_only_about_its_result(served):
    address = urlsplit(served[1])

    def status(path, body=None, **headers):
        connection = http.client.HTTPConnection(address.netloc)
        connection.request("POST" if body else "GET", path, body, headers)
        return connection.getresponse().status

    assert address.hostname == "127.0.0.1"
    assert status(f"{address.path}state") == 200
    assert [status("/state"), status("/wrong/state")] == [403, 403]
    assert [status(f"{address.path}state", **{name: "other"}) for name in ("Host", "Origin")] == [403, 403]
    assert [status(address.path + name) for name in ("result.json", "../session.py", "photo/9")] == [
        404,
        404,
        400,
    ]
    assert [status(f"{address.path}edit", body) for body in ("[", "{}", '{"revision": 0}')] == [400, 400, 409]
