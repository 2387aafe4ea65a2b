"""Scheduling the stages of `discover`: which tasks there are, where they run, and which are done."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations, groupby
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..base.cache import Cache
from ..base.runner import Runner
from ..models.segments import Segments
from ..pictures.pages import Page
from ..results import editing
from ..results.discovery import Discovery
from .conversion import to_network, to_rejection
from .indexing import choose_pairs
from .parameters import HANDFUL
from .stages import Engine, Pair, Prepared

Result = TypeVar("Result")
Solutions = dict[Pair, _core.Solution]
#: Clusters that are assembled together: for each sub-problem, their numbers in it.
Part = dict[Pair, list[int]]
#: By a number that depends on the set alone, so that it keeps its pictures' verdicts in the cache.
GrownSets = dict[int, _core.GrownSet]

#: With fewer features than this, a picture is blamed for lack of texture, not of repeats.
MIN_FEATURES = 10
WEAK = "only weak matches: none is beyond chance; a lower strictness may admit some"
#: Sub-problems in one task; they share a picture, which is then read once.
PAIRS_PER_TASK = 6
#: A handful of pictures stays in memory between stages, up to this many pixels in all.
MAX_KEPT_PIXELS = 100_000_000


@dataclass(frozen=True)
class Pipeline:
    """One run."""

    engine: Engine
    runner: Runner
    cache: Cache
    #: Whether clusters with little evidence are kept even in a collection.
    keeps_weak: bool = False

    def run(self, pages: Sequence[Page]) -> Discovery:
        """Every stage in turn."""
        given = self.prepare(pages)
        # The engine sees each distinct picture once, in an order set by content alone.
        first_with = {each.key: index for index, each in reversed(list(enumerate(given)))}
        order = [first_with[key] for key in sorted(first_with)]
        distinct, pictures = [given[index] for index in order], tuple(each.picture for each in given)
        solutions = self.grow(distinct, self.pairs(distinct))
        grown, scenes = self._assemble(distinct, solutions)
        joined, lost = _core.join(
            self.engine.workers, self._judge(distinct, grown), list(grown.items()), scenes
        )
        networks = [to_network(each, [each.picture for each in distinct]) for each in joined]
        alike = [(order[a], order[b]) for a, b in scenes] + [
            (first_with[each.key], k) for k, each in enumerate(given)
        ]
        return Discovery(
            pictures=pictures,
            networks=tuple(
                filter(None, (editing.moved(each, dict(enumerate(order)), pictures) for each in networks))
            ),
            scenes=tuple(sorted({(min(pair), max(pair)) for pair in alike if pair[0] != pair[1]})),
            reason=None
            if networks
            else _why_nothing(distinct, solutions, bool(scenes), bool(lost)) + self.engine.advice,
            rejected=tuple(to_rejection(each, order) for each in lost),
        )

    def prepare(self, pages: Sequence[Page]) -> list[Prepared]:
        """Each page's features."""
        marks = [page.fingerprint() if self.cache else "" for page in pages]
        done = {
            k: _restored(pages[k], *entry)
            for k, mark in enumerate(marks)
            if (entry := self.cache.get("prepare", mark))
        }
        todo, kept = [k for k in range(len(pages)) if k not in done], 0
        task = partial(
            self.engine.prepare,
            keep=is_handful(pages),
            outline=is_handful(pages) and not self.runner.executor,
        )
        for number, each in self.runner.completed("prepare", task, [pages[k] for k in todo], len(todo)):
            kept += each.picture.size[0] * each.picture.size[1]
            done[todo[number]] = (
                each if kept <= MAX_KEPT_PIXELS else replace(each, pyramid=None, outlined=None)
            )
            arrays: dict[str, NDArray[Any]] = {"regions": each.regions, "descriptors": each.descriptors}
            arrays |= each.segments._asdict() if each.segments else {}
            self.cache.put(
                ([each.key, each.picture.digest, each.picture.size], arrays), "prepare", marks[todo[number]]
            )
        return [done[k] for k in range(len(pages))]

    def pairs(self, pictures: list[Prepared]) -> list[Pair]:
        """Those that are worth growing, each picture with itself among them."""
        within = [(k, k) for k in range(len(pictures))]
        if len(pictures) <= self.engine.parameters.all_pairs_up_to:
            return sorted([*within, *combinations(range(len(pictures)), 2)])
        key = ("pairs", [each.key for each in pictures])
        if (entry := self.cache.get(*key)) is None:
            with self.runner.stage("index"):
                self.cache.put(entry := (choose_pairs(pictures, self.engine), {}), *key)
        return sorted([*within, *((a, b) for a, b in entry[0])])

    def grow(self, pictures: list[Prepared], pairs: list[Pair]) -> Solutions:
        """The solution of each pair."""

        def keep(pair: Pair, solution: _core.Solution) -> None:
            clusters = (
                range(len(solution)) if len(pictures) == 1 or self.keeps_weak else solution.notable_clusters()
            )
            solutions[pair] = solution.restricted(pair, clusters)

        solutions: Solutions = {}
        keys = {pair: ("grow", pictures[pair[0]].key, pictures[pair[1]].key) for pair in pairs}
        for pair in pairs:
            if entry := self.cache.get(*keys[pair]):
                keep(pair, _core.Solution(entry[1]["0"].tobytes()))
        todo = [pair for pair in pairs if pair not in solutions]
        in_memory = all(each.pyramid is not None for each in pictures) and not self.runner.executor
        batches = [todo] if in_memory else list(_batches(todo))
        jobs = (([pictures[k] for k in _members(batch)], _local(batch)) for batch in batches)
        for number, results in self.tasks("grow", self.engine.grow, jobs, len(batches)):
            for pair, solution in zip(batches[number], results, strict=True):
                keep(pair, solution)
                if self.cache:
                    self.cache.put((None, _stored([solution])), *keys[pair])
        return {pair: solutions[pair] for pair in pairs}

    def _assemble(self, pictures: list[Prepared], solutions: Solutions) -> tuple[GrownSets, list[Pair]]:
        def job(part: Part) -> tuple[list[Prepared], list[_core.Solution]]:
            own = [
                solutions[pair].restricted(local, part[pair])
                for pair, local in zip(part, _local(part), strict=True)
            ]
            return [pictures[k].without_features() for k in _members(part)], own

        parts = self._parts(pictures, solutions)
        keys = [
            ("assemble", [(pictures[a].key, pictures[b].key, part[a, b]) for a, b in part]) for part in parts
        ]
        done = {}
        for k, key in enumerate(keys):
            if entry := self.cache.get(*key):
                done[k] = [_core.GrownSet(each.tobytes()) for each in entry[1].values()], entry[0]
        todo = [k for k in range(len(parts)) if k not in done]
        jobs = (job(parts[k]) for k in todo)
        for number, result in self.tasks("assemble", self.engine.assemble, jobs, len(todo)):
            done[todo[number]] = result
            if self.cache:
                self.cache.put((result[1], _stored(result[0])), *keys[todo[number]])
        grown: GrownSets = {}
        scenes: list[Pair] = []
        for k, members in enumerate(map(_members, parts)):
            sets, own_scenes = done.pop(k)
            first = int(hashlib.sha256(repr(keys[k]).encode()).hexdigest()[:15], 16)
            grown |= {number: each.renumbered(members) for number, each in enumerate(sets, first)}
            scenes += [(members[a], members[b]) for a, b in own_scenes]
        return grown, scenes

    def _judge(self, pictures: list[Prepared], grown: GrownSets) -> list[_core.Verdict]:
        def job(k: int) -> tuple[Prepared, list[_core.Candidate]]:
            return pictures[k].without_features(), [grown[number].in_picture(k, number) for number in own[k]]

        own: list[list[int]] = [[] for _ in pictures]
        for number in sorted(grown):
            for picture in grown[number].pictures():
                own[picture].append(number)
        keys = [("judge", picture.key, numbers) for picture, numbers in zip(pictures, own, strict=True)]
        done = {}
        for k, key in enumerate(keys):
            if entry := self.cache.get(*key):
                done[k] = _core.Verdict(entry[1]["0"].tobytes())
        todo = [k for k in range(len(pictures)) if k not in done]
        for number, verdict in self.tasks("judge", self.engine.judge, map(job, todo), len(todo)):
            done[todo[number]] = verdict
            if self.cache:
                self.cache.put((None, _stored([verdict])), *keys[todo[number]])
        return [done[k] for k in range(len(pictures))]

    def _parts(self, pictures: list[Prepared], solutions: Solutions) -> list[Part]:
        if len(pictures) == 1:
            return [{pair: list(range(len(solution))) for pair, solution in solutions.items()}]
        pairs, parts = list(solutions), dict[tuple[int, ...], Part]()
        for clusters in _core.independent_parts(self.engine.workers, list(solutions.values())):
            # Families that lie in the same pictures go together, so that those are read once.
            part = parts.setdefault(tuple(_members(pairs[number] for number, _ in clusters)), {})
            for number, cluster in clusters:
                part.setdefault(pairs[number], []).append(cluster)
        return [parts[members] for members in sorted(parts)]

    def tasks(
        self, name: str, task: Callable[..., Result], jobs: Iterable[object], count: int
    ) -> Iterator[tuple[int, Result]]:
        """A lone task runs right here, where it can report its own progress."""
        if count == 1 and self.runner.executor is None:
            with self.runner.stage(name) as report:
                yield 0, task(next(iter(jobs)), report)
        else:
            yield from self.runner.completed(name, task, jobs, count)


def is_handful(pictures: Sequence[object]) -> bool:
    """Whether so few pictures are held in memory between stages."""
    return len(pictures) <= HANDFUL


def _stored(
    values: Sequence[_core.Solution | _core.GrownSet | _core.Verdict],
) -> dict[str, NDArray[np.uint8]]:
    return {str(k): np.frombuffer(value.to_bytes(), np.uint8) for k, value in enumerate(values)}


def _restored(page: Page, facts: list[Any], arrays: Mapping[str, NDArray[Any]]) -> Prepared:
    key, digest, (width, height) = facts
    picture = page.read().picture if page.path is None else page.as_picture((width, height), digest)
    seen = Segments(*(arrays[name] for name in Segments._fields)) if "logits" in arrays else None
    return Prepared(page, picture, key, arrays["regions"], arrays["descriptors"], seen)


def _batches(pairs: list[Pair]) -> Iterator[list[Pair]]:
    for _, group in groupby(pairs, lambda pair: pair[0]):
        shared = list(group)
        yield from (shared[start : start + PAIRS_PER_TASK] for start in range(0, len(shared), PAIRS_PER_TASK))


def _members(pairs: Iterable[Pair]) -> list[int]:
    return sorted({picture for pair in pairs for picture in pair})


def _local(pairs: "list[Pair] | Part") -> list[Pair]:
    """The pairs, numbered among their own members."""
    place = {picture: number for number, picture in enumerate(_members(pairs))}
    return [(place[a], place[b]) for a, b in pairs]


def _why_nothing(pictures: Sequence[Prepared], solutions: Solutions, scenes: bool, lost: bool) -> str:
    if scenes:
        return "the pictures show the same scene, and nothing repeats within it"
    if lost:
        return WEAK
    if max(len(each.regions) for each in pictures) < MIN_FEATURES:
        return "too little texture: there are almost no features to match"
    if not any(len(solution) for solution in solutions.values()):
        return "no matches: no two regions look alike"
    return WEAK
