"""`screen`: regions whose very pixels appear twice."""

import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np

from .. import _core
from ..base.arrays import Doubles, Mask, Pixels
from ..base.cache import Cache
from ..base.opencv import cv2
from ..base.runner import Progress, running
from ..copies import overlaps
from ..copies.instance import Instance, Link
from ..discovery.parameters import Parameters, resolve
from ..discovery.pipeline import Pipeline, Solutions, distinct_order, is_handful
from ..discovery.stages import Engine, Pair, Prepared
from ..pictures.areas import Areas
from ..pictures.pages import Loaded, Picture, list_pages
from ..pictures.sources import SUFFIXES, Sources, list_sources
from ..results import editing
from ..results.discovery import Discovery
from ..results.network import Network
from . import findings, grain, levelling, wording
from .findings import Finding
from .levelling import LevelledPage

#: A small clone needs full-size features. It has nearly exact seeds, so looser ones are grown only if few.
PARAMETERS = Parameters(colour=False, judged=False, coarse_features=False, partners=3, seed_distance=0.3)
#: The factor on the score of an expected finding, which ranks it below every other.
EXPECTED_SCORE = 0.25
#: The most points at which two regions' colours are compared.
COLOUR_POINTS = 4000


def screen(
    images: Sources,
    *,
    region: Areas = None,
    ignore: Areas = None,
    strictness: float = 0.5,
    cache: str | os.PathLike[str] | None = None,
    executor: Executor | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Discovery:
    """Finds regions that are reused, within figures and between them.

    Args:
        images: Pictures, PDFs, or folders of them. The options are `discover`'s.

    Returns:
        A network for each finding, the surest first: its two regions, and as its `note` the change.

    >>> from objnet_rs.scenes import micrograph
    >>> panel = micrograph(0)
    >>> [network.note for network in screen([panel, panel[:, ::-1]]).networks]
    ['mirrored']
    """
    parameters = resolve(PARAMETERS, strictness, None, None)
    pages = [
        LevelledPage(**vars(page))
        for page in list_pages(list_sources(images, SUFFIXES | {".pdf"}), region, ignore)
    ]
    with running(seed, threads, progress, executor) as runner:
        engine = Engine(parameters, runner.seed, runner.workers)
        pipeline = Pipeline(
            engine,
            runner,
            Cache(None if is_handful(pages) else cache, "screen", parameters, runner.seed),
            True,
        )
        given = pipeline.prepare(pages)
        order, repeats = distinct_order(given)
        distinct = [given[index] for index in order]
        distinct += runner.map("invert", partial(levelling.inverted, engine=engine), distinct)
        solutions = pipeline.grow(distinct, _pairs(pipeline, distinct))
        pictures = tuple(each.picture for each in given)
        jobs = _jobs(solutions, distinct, order)
        networks = [
            each
            for own in runner.map("test", partial(_networks, parameters.min_strength), jobs)
            for each in own
        ]
    networks = editing.all_moved(networks, {k: k for k in range(len(pictures))}, pictures)
    networks += _repeated_pictures(given, repeats)
    networks.sort(key=lambda network: -network.score)
    return Discovery(pictures, tuple(networks), (), None if networks else "no region was seen to be reused")


def _pairs(pipeline: Pipeline, pictures: list[Prepared]) -> list[Pair]:
    """The second half of `pictures` are the negatives of the first. Two negatives add nothing."""
    half = len(pictures) // 2
    chosen = {(a % half, b % half, (a < half) != (b < half)) for a, b in pipeline.pairs(pictures)}
    chosen |= {(k, k, True) for k in range(half)}
    return sorted({(min(a, b), max(a, b) + half * is_inverted) for a, b, is_inverted in chosen})


class _Job(NamedTuple):
    """Two pictures, which may be one, and what grew between them as they are and with one inverted."""

    numbers: list[int]
    pages: list[LevelledPage]
    solutions: list[tuple[bool, _core.Solution]]


def _jobs(solutions: Solutions, pictures: list[Prepared], order: list[int]) -> list[_Job]:
    jobs: dict[Pair, _Job] = {}
    for (a, b), solution in sorted(solutions.items(), key=lambda item: item[0]):
        if len(solution):
            pair = (a, b % len(order))
            job = _Job([order[k] for k in pair], [cast(LevelledPage, pictures[k].page) for k in pair], [])
            jobs.setdefault(pair, job).solutions.append((b >= len(order), solution))
    return list(jobs.values())


def _networks(bar: float, job: _Job) -> list[Network]:
    is_one_picture = job.numbers[0] == job.numbers[1]
    loaded = [page.original() for page in job.pages[: 2 - is_one_picture]] * (1 + is_one_picture)
    first = grain.surface(loaded[0])
    second = first if is_one_picture else grain.surface(loaded[1])
    networks = []
    for is_inverted, solution in job.solutions:
        surfaces = [first, second._replace(levels=-second.levels) if is_inverted else second]
        for finding in findings.findings(surfaces, solution, is_one_picture, bar):
            step = -1 if finding.is_reversed else 1
            networks.append(_network(finding, job.numbers[::step], loaded[::step]))
    return list(filter(None, networks))


def _network(finding: Finding, numbers: list[int], loaded: list[Loaded]) -> Network | None:
    (corner, crop, strength), size = finding.reuse, loaded[1].picture.size
    whole = cv2.warpAffine(
        crop.view(np.uint8),
        finding.transform @ [[1, 0, corner[0]], [0, 1, corner[1]], [0, 0, 1]],
        size,
        flags=cv2.INTER_NEAREST,
    )
    if numbers[0] == numbers[1]:
        whole[corner[1] :, corner[0] :][: len(crop), : crop.shape[1]][crop] = 0
    x, y, width, height = cv2.boundingRect(whole)
    if not width:
        return None
    score = strength**2 / (1 + strength**2)
    regions = [
        (numbers[0], tuple(corner), crop),
        (numbers[1], (x, y), whole[y : y + height, x : x + width] > 0),
    ]
    transform, step = finding.transform, 1 if regions[0][:2] <= regions[1][:2] else -1
    maps = [
        np.eye(3)[:2],
        transform if step == 1 else np.asarray(cv2.invertAffineTransform(transform), float),
    ]
    first, second = (
        _instance(image, each.picture, place, mask, own, score)
        for (image, place, mask), each, own in zip(regions[::step], loaded[::step], maps, strict=True)
    )
    note = _note(first, second, *(each.pixels for each in loaded[::step]))
    link = Link(0, 1, score, *finding.matches[::step])
    return Network(
        (first, second),
        (link,),
        (),
        None,
        score * (EXPECTED_SCORE if note == wording.EXPECTED else 1),
        note=note,
    )


def _instance(
    image: int, picture: Picture, corner: Iterable[Any], crop: Mask, transform: Doubles, score: float
) -> Instance:
    x, y = map(int, corner)
    warp = overlaps.packed(np.vstack([transform, [0, 0, 1]]))
    return Instance(
        image,
        (x, y, crop.shape[1], len(crop)),
        score,
        bool(np.linalg.det(transform[:, :2]) < 0),
        crop,
        picture,
        warp,
    )


def _note(first: Instance, second: Instance, ours: Pixels, theirs: Pixels) -> str:
    points = first.pixels()[:: -(-first.area // COLOUR_POINTS)]
    x, y = np.rint(first.carry(points, second)).clip(0, np.subtract(second.picture.size, 1)).astype(int).T
    origin, *axes = first.carry(points[0] + np.array([[0, 0], [100, 0], [0, 100]]), second)
    return wording.note(
        (axes - origin).T / 100, ours[points[:, 1], points[:, 0]].astype(float), theirs[y, x].astype(float)
    )


def _repeated_pictures(given: Sequence[Prepared], repeats: Iterable[Pair]) -> Iterator[Network]:
    """One that recurs in the same place on the pages of a PDF is their furniture."""
    for images in repeats:
        first, second = (given[image].picture for image in images)
        is_furniture = (
            first.place is not None
            and (first.path, first.place) == (second.path, second.place)
            and first.page != second.page
        )
        if not is_furniture and len(given[images[0]].regions):
            crop = np.ones(first.size[::-1], bool)
            ends = [_instance(k, given[k].picture, (0, 0), crop, np.eye(3)[:2], 1.0) for k in images]
            yield Network(tuple(ends), (), (), None, 1.0, note="the same picture")
