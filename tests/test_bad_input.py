"""Whatever is passed or read, the outcome is a result or an `ObjnetError`."""

import inspect
import json
import shutil
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from PIL import Image
from typer.testing import CliRunner

import objnet_rs as objnet
from helpers import command, contents
from objnet_rs import energy, geometry, linkage, scenes
from objnet_rs.cli import app

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

TINY = scenes.design(1, (30, 40))[..., :3]
POINTS = np.array([(0, 0), (30, 0), (0, 30), (30, 30.0)])
BOXES = np.array([(0, 0, 20, 20.0)])
REGIONS = np.array([[[4, 0, x], [0, 4, y]] for x, y in POINTS])
ODD = [
    *[None, True, -1, 0, 3, 2**70, 10**400, 0.5, 1e300, np.nan, np.inf, 1j, Fraction(1, 2)],
    *[np.float32(0.5), np.int64(1), np.True_, "", "x", "\0", "\ud800", "x" * 5000, b"x", Path("none")],
    *[[], (), {}, set(), [None], [[]], [[1], [1, 2]], (1, 2), (1, 2, 3, 4), ("a", "b"), [10**400] * 4],
    *[{"a": None}, {1: 2}, {"a": [[]]}, range(3), object(), len, Image.new("CMYK", (0, 0))],
    *[objnet.View(None), objnet.View(TINY, "x"), {"a": objnet.View(TINY, (np.nan, 1))}],
    *[{"a": objnet.View(TINY, 3)}, {"a": objnet.View([TINY])}, np.array(1), np.array([None]), TINY, POINTS],
]
shapes = arrays.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=5) | st.sampled_from(
    [(4,), (4, 2), (4, 2, 3), (4, 4), (40, 30), (40, 33, 3)]
)
any_array = st.builds(
    lambda layout, array: layout(array),
    st.sampled_from([np.asarray, np.asfortranarray, np.flip]),
    arrays.arrays(arrays.scalar_dtypes() | arrays.floating_dtypes(), shapes),
)


@pytest.fixture(scope="module")
def calls(found, scene):
    """Each public call, with sound values for the arguments that it needs."""
    network, quick = found.networks[0], {"method": "uniform", "count": 9}
    instance, flow = network.instances[0], objnet.semantic_flow(TINY, TINY, **quick)
    return [
        (objnet.discover, [TINY], {}),
        (objnet.screen, [TINY], {}),
        (objnet.discover_each, [TINY], {}),
        (objnet.find, [{"a": TINY}, TINY], {}),
        (objnet.match, [TINY, TINY], {}),
        (objnet.cluster_matches, [POINTS, POINTS], {"min_size": 1}),
        (objnet.propose, [TINY], quick),
        (objnet.semantic_flow, [TINY, TINY], quick),
        (objnet.load, [Path(__file__).parent / "data" / "format-1"], {}),
        (objnet.evaluate, [found, scene.to_coco()], {}),
        (objnet.Parameters, [], {}),
        (objnet.pck, [POINTS, POINTS], {}),
        *[(each, [[0.5]], {}) for each in (objnet.pcr, objnet.miou_at_k)],
        *[
            (each, [BOXES, BOXES, POINTS, POINTS], {})
            for each in (objnet.region_ious, objnet.upper_bound_ious)
        ],
        *[
            (each, [REGIONS, REGIONS], {})
            for each in (energy.Cluster, energy.geometric, energy.Cluster().expand)
        ],
        (energy.Cluster(REGIONS, REGIONS).merge, [energy.Cluster()], {}),
        (energy.Cluster(REGIONS, REGIONS).remove, [0], {}),
        (energy.photometric, [TINY, REGIONS, TINY, REGIONS], {}),
        (geometry.Triangulation, [POINTS], {}),
        (geometry.Triangulation(POINTS).insert, [(1, 1)], {}),
        (linkage.agglomerate, [np.ones((3, 3))], {}),
        (linkage.agglomerate(np.ones((3, 3))).labels, [1], {}),
        (linkage.projection_distances, [REGIONS, REGIONS], {}),
        *[(each, [POINTS], {}) for each in (network.transfer, network.transfer_polygon, flow.transfer)],
        *[(each, [POINTS], {}) for each in (instance.contains, instance.to_frame, instance.from_frame)],
        (instance.carry, [POINTS, instance], {}),
        (network.transfer_box, [BOXES[0]], {}),
        (network.transfer_mask, [instance.mask], {}),
        (flow.warp, [TINY], {}),
        *[(each, [], {}) for each in (network.flow, found.draw, found.to_supervision)],
        (found.instances_in, [0], {}),
        (found.rename, [0, "a"], {}),
        *[(each, [0, [0]], {}) for each in (found.split, found.remove)],
        (found.add, [found], {}),
        (network.carry, [POINTS], {}),
        (found.save, ["saved"], {}),
        (found.export, ["csv", "saved"], {}),
    ]


def attempt(call, arguments, options, name, value):
    bound = inspect.signature(call).bind(*arguments, **options).arguments
    try:
        result = call(**{**bound, name: value})
        if inspect.isgenerator(result):
            list(result)
    except objnet.ObjnetError as error:
        return None if "\n" not in str(error) else "a message of several lines"
    except BaseException as error:
        return repr(error)[:90]
    return None


def test_no_argument_of_the_wrong_kind_gives_another_error(calls, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    faults = {
        (call[0].__name__, name, fault[:40]): repr(value)[:40]
        for call in calls
        for name in inspect.signature(call[0]).parameters
        for value in ODD
        if not (name == "deep" and isinstance(value, bool | np.bool_))
        and (fault := attempt(*call, name, value))
    }
    assert faults == {}


@given(any_array)
def test_no_array_gives_another_error(calls, array):
    for call, arguments, options in calls:
        for name, given_value in zip(inspect.signature(call).parameters, arguments, strict=False):
            if isinstance(given_value, np.ndarray) and call is not objnet.semantic_flow:
                assert attempt(call, arguments, options, name, array) is None, (call, name)


def test_discover_each_checks_its_options_when_called():
    with pytest.raises(objnet.InputError, match="threads"):
        objnet.discover_each(TINY, threads=0)


VALUES = [None, True, -1, 0, 1.5, 10**30, 1e300, np.nan, "", "x", "\0", "0P", [], [[]], [None], {}, [[1, 2]]]


def mutated(document, random):
    """The document with one value replaced or removed."""
    root = node = [json.loads(json.dumps(document))]
    key = 0
    while isinstance(node[key], dict | list) and node[key] and (node is root or random.random() < 0.9):
        node = node[key]
        key = random.choice(list(node)) if isinstance(node, dict) else random.randrange(len(node))
    if random.random() < 0.15:
        del node[key]
    else:
        node[key] = random.choice(VALUES)
    return root[0]


randoms = st.randoms(use_true_random=True)


@pytest.fixture(scope="module")
def saved(found, tmp_path_factory):
    found.save(folder := tmp_path_factory.mktemp("saved"))
    return folder


@settings(max_examples=300)
@given(randoms)
def test_a_damaged_result_is_refused_or_usable(saved, random):
    document = json.loads((saved / "result.json").read_text())
    del document["annotations"], document["categories"], document["info"], document["licenses"]
    (saved / "other.json").write_text(json.dumps(mutated(document, random)))
    with suppress(objnet.ObjnetError):
        loaded = objnet.load(saved / "other.json")
        assert json.dumps([loaded.to_coco(), loaded.reason, loaded.scenes], allow_nan=False)
        assert loaded.draw().ndim == 3


@settings(max_examples=400)
@given(randoms)
def test_damaged_truth_is_refused_or_scored(found, scene, random):
    truth = scene.to_coco()
    truth["annotations"][0]["segmentation"] = [[10, 10, 90, 10, 90, 90]]
    truth["annotations"][1]["segmentation"] = []
    with suppress(objnet.InputError):
        assert not objnet.evaluate(found, mutated(truth, random)).f1 > 1


@settings(max_examples=150)
@given(randoms)
def test_damaged_labels_are_refused_or_spread(found, saved, photo, random):
    x, y = found.networks[0].instances[0].pixels().mean(axis=0).tolist()
    shapes = [
        {"label": kind, "points": [[x + dx, y], [x + dx + 9, y + 9]], "shape_type": kind, "group_id": "a"}
        for kind, dx in [("rectangle", 0), ("circle", 0), ("line", 900)]
    ]
    document = {"imagePath": str(photo), "imageData": None, "imageWidth": 720, "flags": {}, "shapes": shapes}
    (saved / "labels.json").write_text(json.dumps(mutated(document, random)))
    run = CliRunner().invoke(app, ["label", str(saved), str(saved / "labels.json")])
    assert run.exception is None or isinstance(run.exception, objnet.ObjnetError), run.exception


def test_a_damaged_cache_is_only_slower(tmp_path):
    pictures = [scene.pictures[0] for scene in scenes.collection(9, size=(400, 300))]
    expected, random = contents(objnet.discover(pictures, cache=tmp_path)), np.random.default_rng(0)
    entries = sorted(tmp_path.iterdir())
    for number, entry in enumerate(entries):
        content = bytearray(entry.read_bytes())
        content[random.integers(len(content))] ^= 1
        entry.write_bytes([content, content[:99], entries[-1].read_bytes()][number % 3])
    assert contents(objnet.discover(pictures, cache=tmp_path)) == expected


@pytest.mark.parametrize(
    "line",
    [
        "demo --seed -1",
        "discover loop",
        "discover a.png -o loop",
        "discover a.png --ignore loop",
        f"find a.png --object a={'x' * 300}@1,1",
        f"export {'x' * 300} -f csv",
        "export deep.json -f csv",
        "eval out deep.json",
        "label out deep.json",
    ],
    ids=lambda line: line[:24],
)
def test_the_command_gives_one_line(found, photo, tmp_path, line):
    (tmp_path / "loop").symlink_to("loop")
    (tmp_path / "deep.json").write_text("[" * 100_000)
    shutil.copy(photo, tmp_path / "a.png")
    found.save(tmp_path / "out")
    run = command(*line.split(), cwd=tmp_path)
    assert (run.returncode, len(run.stderr.splitlines())) == (2, 1), run.stderr
