"""Reuse is planted in drawn micrographs, laid out in several ways."""

import json

import cv2
import numpy as np
import pytest
from PIL import Image

import objnet_rs as objnet
from helpers import assert_rate, command, contents
from objnet_rs import scenes
from objnet_rs.scenes import micrograph

PANEL = micrograph(0)
CHANGES = {
    "shifted": lambda seed: micrograph(seed),
    "mirrored": lambda seed: micrograph(seed)[:, ::-1],
    "turned 180°": lambda seed: micrograph(seed)[::-1, ::-1],
    "turned 90° anticlockwise": lambda seed: np.rot90(micrograph(seed)),
    "1.3 times as large": lambda seed: cv2.resize(
        micrograph(seed), None, fx=1.3, fy=1.3, interpolation=cv2.INTER_CUBIC
    ),
    "mirrored, 1.25 times as tall": lambda seed: cv2.resize(
        micrograph(seed)[:, ::-1], None, fx=1, fy=1.25, interpolation=cv2.INTER_CUBIC
    ),
    "shifted, inverted": lambda seed: ~micrograph(seed),
    "shifted, 0.6 times the contrast": lambda seed: np.uint8(micrograph(seed) * 0.6),
    "shifted, in another colour": lambda seed: micrograph(seed, colour=(1, 0.1, 0)),
}


def figure(*panels, gutter=10):
    """The panels in a row, each lettered, with a scale bar; as a JPEG would leave them."""
    sheet = np.full(
        (max(map(len, panels)) + 50, sum(each.shape[1] + gutter for each in panels) + gutter, 3),
        255,
        np.uint8,
    )
    x = gutter
    for panel in panels:
        sheet[40 : 40 + len(panel), x : x + panel.shape[1]] = panel
        cv2.putText(sheet, "Control, 24 h", (x, 28), 0, 0.7, (0, 0, 0), 2, cv2.LINE_AA)
        cv2.putText(sheet, "50 um", (x + 8, 20 + len(panel)), 0, 0.5, (255, 255, 255), 1, cv2.LINE_AA)
        cv2.rectangle(sheet, (x + 8, 26 + len(panel), 50, 4), (255, 255, 255), cv2.FILLED)
        x += panel.shape[1] + gutter
    return cv2.imdecode(cv2.imencode(".jpg", sheet, [cv2.IMWRITE_JPEG_QUALITY, 92])[1], cv2.IMREAD_COLOR)


@pytest.mark.parametrize("note", CHANGES)
def test_a_neighbouring_panel_is_found_and_its_change_is_named(note):
    found = [
        objnet.screen(figure(micrograph(seed), CHANGES[note](seed), micrograph(seed + 50))).networks
        for seed in range(10)
    ]
    whole = pytest.approx(PANEL[..., 0].size, rel=0.25)
    assert_rate(lambda seed: [network.note for network in found[seed]] == [note], 10, 0.9)
    assert_rate(lambda seed: [network.instances[0].area for network in found[seed]] == [whole], 10, 0.8)


@pytest.mark.parametrize(("side", "rate"), [(64, 0.9), (50, 0.6)])
def test_overlaps_and_clones_are_found(side, rate):
    def holds(seed):
        field, cloned = micrograph(seed, (420, 320), (0.1, 0.2, 1)), micrograph(seed + 50)
        cloned[110 : 110 + side, 180 : 180 + side] = cloned[20 : 20 + side, 30 : 30 + side]
        found = objnet.screen(
            [figure(field[:200, :260], cloned, gutter=4 + 9 * (seed % 3)), figure(field[120:, 160:])]
        )
        return sorted([each.image for each in network.instances] for network in found.networks) == [
            [0, 0],
            [0, 1],
        ]

    assert_rate(holds, 20, rate)


def test_like_cells_lettering_and_plots_are_not_reuse():
    panels = [micrograph(seed) for seed in range(6)]
    assert (
        objnet.screen(
            [figure(*panels[:3]), figure(*panels[3:]), scenes.texture("spreadsheet", (600, 400))]
        ).networks
        == ()
    )


def test_white_lettering_on_pale_panels_is_not_reuse():
    panels = [np.uint8(200 + 0.04 * micrograph(seed)) for seed in range(3)]
    assert objnet.screen(figure(*panels)).networks == ()


def test_a_merged_panel_is_ranked_below_a_reused_one():
    red, green = micrograph(1, colour=(1, 0, 0)), micrograph(2, colour=(0, 1, 0))
    notes = [each.note for each in objnet.screen([red, green, red + green, PANEL, PANEL[::-1]]).networks]
    assert notes[0] == "mirrored top to bottom"
    assert {each.partition(":")[0] for each in notes[1:]} == {"expected"}


def write_pdf(path, *pictures):
    first, *rest = map(Image.fromarray, pictures)
    first.save(path, save_all=True, append_images=rest, resolution=144, quality=95)
    return path


def test_papers_are_screened_against_each_other_and_resumed(tmp_path):
    (papers := tmp_path / "papers").mkdir()
    write_pdf(papers / "a.pdf", *(micrograph(k) for k in range(6)))
    write_pdf(papers / "b.pdf", *(micrograph(k) for k in range(6, 10)), micrograph(2)[:, ::-1].copy())
    for name in "cd":
        Image.fromarray(micrograph(20)).save(papers / f"{name}.png")
    run = command("screen", "papers", "--json", cwd=tmp_path, check=True)
    assert [each["note"] for each in json.loads(run.stdout)["sets"]] == ["the same picture", "mirrored"]
    found = objnet.load(tmp_path / "out")
    places = [
        (each.picture.page, each.picture.size, each.picture.place) for each in found.networks[1].instances
    ]
    assert places == [(page, (260, 200), (0, 0, 130, 100)) for page in (2, 4)]
    assert "b.pdf, page 5" in (tmp_path / "out/report.html").read_text()
    assert len(found.export("cutouts", tmp_path / "cut")) == 4
    assert contents(objnet.screen(papers, cache=tmp_path / "out/.cache", threads=1)) == contents(found)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda pdf: pdf[:60], "damaged"),
        (lambda pdf: pdf.replace(b"/Width 260", b"/Width 99999"), "outside the limits"),
        (
            lambda pdf: pdf.replace(b"/Root", b"/Encrypt <</Filter/Standard/V 1/R 2/P -1/O(x)/U(x)>> /Root"),
            "encrypted",
        ),
    ],
)
def test_a_bad_pdf_gets_one_line(tmp_path, damage, cause):
    path = write_pdf(tmp_path / "a.pdf", PANEL)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(objnet.PictureError, match=f"a.pdf: .*{cause}"):
        objnet.screen(path)
