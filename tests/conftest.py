import pytest
from hypothesis import HealthCheck, settings
from PIL import Image

import objnet_rs as objnet
from objnet_rs import scenes

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def scene():
    return scenes.clutter(3, (3, 2), size=(720, 540), height=150)


@pytest.fixture(scope="session")
def photo(scene, tmp_path_factory):
    path = tmp_path_factory.mktemp("photos") / "scene-1.png"
    Image.fromarray(scene.pictures[0]).save(path)
    return path


@pytest.fixture(scope="session")
def found(photo):
    return objnet.discover(photo)
