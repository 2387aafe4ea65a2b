import os
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest
from distributed import Client, LocalCluster
from PIL import Image

import objnet_rs as objnet
from helpers import command, contents, counts
from objnet_rs import scenes
from objnet_rs.base import clusters
from objnet_rs.discovery.stages import Engine

SCENES = list(scenes.collection(14, size=(520, 400)))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("collection")
    for number, scene in enumerate(SCENES):
        Image.fromarray(scene.pictures[0]).save(folder / f"{number:02}.bmp")
    return folder


@pytest.fixture(scope="module")
def local(folder):
    return objnet.discover(folder)


@pytest.fixture
def work(monkeypatch):
    """Counts the pictures prepared, the pairs grown and the parts assembled."""
    done = []

    def spy(name, real):
        return lambda self, job, *rest, **options: (
            done.extend([name] * (len(job[1]) if name == "grow" else 1)) or real(self, job, *rest, **options)
        )

    for name in ["prepare", "grow", "assemble"]:
        monkeypatch.setattr(Engine, name, spy(name, getattr(Engine, name)))
    return lambda: Counter(done.pop() for _ in list(done))


def test_the_index_finds_what_trying_every_pair_finds(folder, local):
    truth = Counter(copy.name for scene in SCENES for copy in scene.copies)
    assert counts(local) == sorted((count for count in truth.values() if count > 1), reverse=True)
    assert counts(objnet.discover(folder, preset=objnet.Parameters(all_pairs_up_to=99))) == counts(local)
    assert contents(objnet.discover(folder, threads=1)) == contents(local)


def test_only_the_pictures_of_one_pack_are_loaded_together(folder, local, monkeypatch):
    loaded, assemble = [], Engine.assemble
    monkeypatch.setattr(
        Engine, "assemble", lambda self, job: loaded.append(len(job[0])) or assemble(self, job)
    )
    objnet.discover(folder)
    assert max(loaded) == counts(local)[0] < len(SCENES)


def test_finished_work_is_reused_and_stale_work_is_not(folder, local, work, tmp_path):
    photos, cache = sorted(shutil.copytree(folder, tmp_path / "photos").iterdir()), tmp_path / "cache"
    objnet.discover(photos[:-1], cache=cache)
    first = work()
    assert contents(objnet.discover(photos, cache=cache)) == contents(local)
    added = work()
    assert added["prepare"] == 1
    assert added["grow"] < first["grow"] / 3
    assert contents(objnet.discover(photos, cache=cache)) == contents(local)
    assert work() == {}
    Image.new("RGB", (520, 400)).save(photos[0])
    assert sum(counts(objnet.discover(photos, cache=cache))) <= sum(counts(local)) - 3
    assert work()["prepare"] == 1
    objnet.discover(photos, cache=cache, colour=False)
    assert work()["prepare"] == len(photos)


def test_a_killed_run_resumes_to_the_same_result(folder, local, tmp_path):
    process = subprocess.Popen([sys.executable, "-m", "objnet_rs", "discover", folder, "-o", tmp_path])
    while len(list(tmp_path.glob(".cache/*.npz"))) < 25 and process.poll() is None:
        time.sleep(0.005)
    process.kill()
    assert process.wait() == -signal.SIGKILL
    finished = {path: path.stat().st_mtime_ns for path in tmp_path.glob(".cache/*.npz")}
    assert command("discover", folder, "-o", tmp_path).returncode == 0
    assert (
        sum(path.stat().st_mtime_ns != when for path, when in finished.items()) <= 1
    )  # The half-written one.
    assert contents(objnet.load(tmp_path)) == contents(local)


def test_a_process_pool_gives_the_local_result(photo, found):
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        assert contents(objnet.discover(photo, executor=pool)) == contents(found)


def test_a_dask_cluster_gives_the_local_result_though_a_worker_is_killed(
    folder, local, photo, found, tmp_path
):
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(processes=True, **options) as cluster, Client(cluster) as client:
        victims = [cluster.workers[0].pid]

        def kill_one(stage, done, _):
            if stage == "grow" and done == 3:
                os.kill(victims.pop(), signal.SIGKILL)

        assert contents(
            objnet.discover(folder, executor=client.get_executor(), progress=kill_one)
        ) == contents(local)
        assert victims == []
        run = command(
            "discover", photo.name, "-o", tmp_path, "--scheduler", cluster.scheduler_address, cwd=photo.parent
        )
        assert run.returncode == 0, run.stderr
    assert contents(objnet.load(tmp_path)) == contents(found)


@pytest.fixture
def client():
    options = {"n_workers": 1, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        LocalCluster(scheduler_kwargs={"allowed_failures": 0}, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


def test_a_file_that_kills_its_worker_is_named_and_stops_no_batch(client, photo):
    class Deadly(os.PathLike):
        def __fspath__(self):
            return "deadly.png"

        def __reduce__(self):
            return os._exit, (1,)

    first, second = objnet.discover_each([Deadly(), photo], executor=client.get_executor())
    assert "deadly.png: it killed" in str(first.error or second.error)
    assert counts(first.found or second.found) == [3, 2]


def test_a_cluster_that_cannot_work_says_why(client, photo, monkeypatch):
    monkeypatch.setattr(clusters, "WORKER_TIMEOUT", 1)

    def refused(cause, **options):
        with pytest.raises(objnet.TaskError, match=cause):
            objnet.discover(photo, executor=client.get_executor(pure=False), **options)

    client.run(exec, "import sys; sys.modules['objnet_rs.discovery.stages'] = None")
    refused("install this objnet_rs")
    client.cluster.scale(0)
    refused("no worker")
    refused("scheduler was lost", progress=lambda *_: client.cluster.close())
