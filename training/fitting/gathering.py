"""Running the engine on every case, up to where the scorers come in."""

import hashlib
import pickle
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from multiprocessing import get_context
from pathlib import Path

from rich.progress import track

from objnet_rs import _core
from objnet_rs.base.cache import Cache
from objnet_rs.base.opencv import cv2
from objnet_rs.base.runner import Runner
from objnet_rs.discovery import finding
from objnet_rs.discovery.parameters import PRESETS
from objnet_rs.discovery.pipeline import Pipeline
from objnet_rs.discovery.stages import Engine, KnownFeatures
from objnet_rs.models import weights

from . import cases
from .cases import Case
from .truth import Hits, Truth, mask_ious

#: One drawn case in so many is of solids. The rest are flat, as the photos already teach much about solids.
SOLID_EVERY = 6
#: Further views of each photo in which nothing repeats.
REFRAMINGS = 5
#: Nodes across the grid on which a mask is compared with the truth.
MASK_SIDE = 32


@dataclass(frozen=True)
class Plan:
    photos: Path | None
    drawn: int
    #: One photo in so many of the tuning half is taken.
    every: int
    deep: bool
    seed: int

    def makers(self) -> dict[str, tuple[Callable[[], Case], bool]]:
        """By a name of its own: what makes each case, and whether its examples are sought."""
        photos = cases.tuning_half(self.photos)[:: self.every] if self.photos else []
        makers: dict[str, tuple[Callable[[], Case], bool]] = {
            f"{folder.name}-{number}": (partial(cases.photographed, folder, number), not self.deep)
            for folder, number in photos
        }
        for folder, number in [photo for photo in photos if cases.is_empty(*photo) and not self.deep]:
            for copy in range(REFRAMINGS):
                makers[f"{folder.name}-{copy}-{number}"] = (
                    partial(cases.reframed, folder, number, self.seed, copy),
                    False,
                )
        for number in range(self.drawn):
            make = partial(cases.printed if number % SOLID_EVERY else cases.solid, self.seed, number)
            makers[f"drawn-{self.seed}-{number}"] = make, not self.deep
        return makers


@dataclass(frozen=True)
class Sample:
    """One picture's pool."""

    suite: str
    pool: _core.Pool
    truth: Truth
    hits: Hits
    examples: _core.Examples | None = None
    """If it is a scene of `find`. Their objects are numbered as the truth's kinds."""

    @property
    def is_drawn(self) -> bool:
        return self.suite in ("solid", "printed")


def _sample(
    case: Case, picture: int, pool: _core.Pool, pyramid: _core.Pyramid, examples: _core.Examples | None = None
) -> Sample:
    truth, things = case.truths[picture], pool.things()
    hits = truth.hits(things.extents())
    if case.labels and len(things):
        masks = (
            things.cut_outs(_core.Workers(1), pyramid, (0, len(things)), MASK_SIDE, upright=True)[..., 3]
            > 127
        )
        hits = hits._replace(ious=mask_ious(hits, things.extents(), masks, case.labels[picture]))
    return Sample(case.suite, pool, truth, hits, examples)


def discovered(case: Case, engine: Engine) -> Iterator[Sample]:
    """As `discover` pools each picture."""
    pipeline = Pipeline(engine, Runner(engine.seed, 1, engine.workers), Cache(None))
    pictures = pipeline.prepare(case.pages)
    solutions = pipeline.grow(pictures, pipeline.pairs(pictures))
    for k, offers in enumerate(pipeline.assemble(pictures, solutions).offers):
        yield _sample(
            case,
            k,
            *engine.pool((pictures[k], [offers[number] for number in sorted(offers)], solutions[k, k])),
        )


def sought(case: Case, engine: Engine) -> Iterator[Sample]:
    """As `find` pools the first picture."""
    queries, known = [query for query in case.queries if query], KnownFeatures()
    if queries:
        scene = engine.prepare(case.pages[0], known=known, sight="scene")
        for query in queries:
            views = [engine.prepare(page, known=known, sight="view") for _, page in query]
            pyramids, pool, examples = finding.gather(engine, scene, views, [kind for kind, _ in query])
            yield _sample(case, 0, pool, pyramids[-1], examples)


def _write(deep: bool, job: tuple[Path, tuple[Callable[[], Case], bool]]) -> None:
    path, (make, is_sought) = job
    cv2.setNumThreads(1)
    case, workers = make(), _core.Workers(1)
    discovering, finding = (
        Engine(replace(PRESETS[name], deep=deep), 0, workers) for name in ("default", "views")
    )
    samples = [
        *(discovered(case, discovering) if case.is_for_discovery else ()),
        *(sought(case, finding) if is_sought else ()),
    ]
    path.with_suffix(".part").write_bytes(pickle.dumps(samples))
    path.with_suffix(".part").replace(path)


def gather(plan: Plan, folder: Path, processes: int) -> list[Sample]:
    """What `folder` holds for the same networks is used again; empty it when the engine changes."""
    networks = b"".join(path.read_bytes() for path in sorted(weights.FOLDER.glob("*.onnx")))
    folder /= hashlib.sha256(networks).hexdigest()[:8] + "-deep" * plan.deep
    folder.mkdir(parents=True, exist_ok=True)
    jobs = {folder / f"{name}.pickle": maker for name, maker in plan.makers().items()}
    missing = [job for job in jobs.items() if not job[0].exists()]
    # The models of `deep` use every core themselves.
    with ProcessPoolExecutor(1 if plan.deep else processes, get_context("spawn")) as pool:
        for _ in track(pool.map(partial(_write, plan.deep), missing), "Gathering", len(missing)):
            pass
    return [sample for path in jobs for sample in pickle.loads(path.read_bytes())]
