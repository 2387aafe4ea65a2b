import cv2
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from helpers import regions
from objnet_rs import Parameters, _core, energy, scenes
from objnet_rs.discovery.stages import Engine
from objnet_rs.geometry import Triangulation
from objnet_rs.pictures.pages import Page

randoms = st.integers(0, 2**32).map(np.random.default_rng)
TEXTURE = scenes.design(1)[..., :3]


def affine(random):
    turn = random.uniform(0, 6)
    rotation = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
    return rotation * random.uniform(0.5, 2), rotation @ (np.eye(2) + random.uniform(-0.3, 0.3, (2, 2)))


def mapped(given, linear, shift):
    return regions(given[:, :, 2] @ linear.T + shift, linear @ given[:, :, :2])


def matches(random, noise, count=25):
    heads = regions(random.uniform(0, 60, (count, 2)), 8 * np.eye(2))
    return heads, mapped(heads, affine(random)[1], 40) + random.normal(0, noise, heads.shape)


@given(randoms)
def test_an_affine_map_has_no_geometric_energy(random):
    assert energy.geometric(*matches(random, 0)).max() < 1e-4


@given(randoms)
def test_geometric_energy_ignores_a_similarity_of_the_head_and_any_affine_map_of_the_tail(random):
    heads, tails = matches(random, 0.5)
    similarity, general = affine(random)
    # Four points within rounding of one circle are not in general position.
    meshes = (Triangulation(each[:, :, 2]).triangles() for each in (heads, mapped(heads, similarity, 17)))
    assume(len({frozenset(map(frozenset, mesh.tolist())) for mesh in meshes}) == 1)
    before = energy.geometric(heads, tails)
    assert before.sum() > 0.1
    assert energy.geometric(mapped(heads, similarity, 17), mapped(tails, general, -9)) == pytest.approx(
        before, abs=1e-3
    )


@given(
    randoms, st.lists(st.sampled_from(["expand", "remove", "merge"]), min_size=1, max_size=40), st.booleans()
)
def test_the_running_energy_is_the_true_one_and_accepted_moves_lower_it(random, moves, on_grid):
    def some(count):
        centres = random.integers(0, 7, (count, 2)) * 8.0 if on_grid else random.uniform(0, 56, (count, 2))
        heads = regions(centres, 8 * np.eye(2))
        return heads, heads + random.normal(0, 0.6, heads.shape), random.uniform(0, 1.3, count)

    cluster = energy.Cluster(*some(2))
    for move in moves:
        before = cluster.energy
        if move == "expand":
            assert (
                cluster.energy < before
                if cluster.expand(*some(1))[0]
                else cluster.energy == pytest.approx(before, abs=1e-4)
            )
        elif move == "remove" and len(cluster):
            cluster.remove(int(random.integers(len(cluster))))
        elif move == "merge":
            rest = cluster.merge(guest := energy.Cluster(*some(5)))
            assert (
                cluster.energy + rest.energy < before + guest.energy
                if rest is not None
                else cluster.energy == pytest.approx(before, abs=1e-4)
            )
        assert cluster.energy == pytest.approx(energy.Cluster(*cluster.matches).energy, abs=1e-3)


def test_a_real_run_keeps_its_energy(scene):
    engine = Engine(Parameters(), 0, _core.Workers(2))
    [solution] = engine.grow(([engine.prepare(Page(scene.pictures[0]))], [(0, 0)]))
    assert len(solution.clusters) >= 3
    for members, running in solution.clusters:
        assert running == pytest.approx(
            energy.Cluster(members.heads, members.tails, members.dissimilarities).energy, abs=1e-2
        )


def patches(random, count=8):
    return regions(random.uniform(30, 150, (count, 2)), affine(random)[1] * 7)


@given(randoms)
def test_the_photometric_term_is_symmetric(random):
    a, b, other = patches(random), patches(random), scenes.backdrop(1, (200, 200))
    assert energy.photometric(TEXTURE, a, other, b) == pytest.approx(
        energy.photometric(other, b, TEXTURE, a), abs=1e-5
    )


@given(randoms)
def test_equal_patches_cost_nothing_if_textured_and_one_if_flat(random):
    noise, flat, where = (
        random.integers(0, 256, (200, 200, 3), np.uint8),
        np.full((200, 200, 3), 90, np.uint8),
        patches(random),
    )
    assert energy.photometric(noise, where, noise, where) == pytest.approx(0, abs=1e-4)
    assert energy.photometric(flat, where, flat, where) == pytest.approx(1, abs=1e-4)


@given(randoms)
def test_simd_agrees_with_a_scalar_statement_of_the_term(random):
    luma = (TEXTURE.astype(int) @ [77, 150, 29] + 128) >> 8
    kernel = np.array([1, 2, 1]) / 4
    level = np.floor(
        cv2.sepFilter2D(
            np.dstack([TEXTURE, luma]).astype(float), -1, kernel, kernel, borderType=cv2.BORDER_REPLICATE
        )
        + 0.5
    )
    spiral = np.exp(1j * np.pi * (3 - 5**0.5) * np.arange(64)) * np.sqrt((np.arange(64) + 0.5) / 64)

    def sample(region):
        x, y = region @ [spiral.real, spiral.imag, np.ones(64)]
        left, top, across, down = x.astype(int), y.astype(int), x[:, None] % 1, y[:, None] % 1
        rows = [level[row, left] * (1 - across) + level[row, left + 1] * across for row in (top, top + 1)]
        values = rows[0] * (1 - down) + rows[1] * down
        return (values[:, :3] + 24) * 128 / (values[:, :3] + 24).mean(), values[:, 3]

    def oracle(head, tail):
        (colours_a, a), (colours_b, b) = sample(head), sample(tail)
        ncc = np.corrcoef(a, b)[0, 1] if min(a.std(), b.std()) >= 0.6 else 0
        return 1 - ncc + np.linalg.norm(colours_a - colours_b, axis=1).mean() / 100

    heads, tails = patches(random), patches(random)
    assert energy.photometric(TEXTURE, heads, TEXTURE, tails) == pytest.approx(
        list(map(oracle, heads, tails, strict=True)), abs=2e-3
    )
