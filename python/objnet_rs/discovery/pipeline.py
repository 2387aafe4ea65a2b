"""Scheduling the stages of `discover`: which tasks there are, where they run, and which are done."""

import hashlib
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations, groupby
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..base.cache import Cache
from ..base.lists import first_indices
from ..base.runner import Runner
from ..base.spool import Spool
from ..models.segments import Segments
from ..pictures.pages import Page
from ..results import editing
from ..results.discovery import Discovery
from .conversion import to_network, to_rejection
from .indexing import choose_pairs
from .parameters import HANDFUL
from .stages import Engine, Pair, Prepared

Solutions = MutableMapping[Pair, _core.Solution]
#: Clusters that are assembled together: for each sub-problem, their numbers in it.
Part = dict[Pair, list[int]]

#: With fewer features than this, a picture is blamed for lack of texture, not of repeats.
MIN_FEATURES = 10
WEAK = "only weak matches: none is beyond chance; a lower strictness may admit some"
#: Sub-problems in one task; they share a picture, which is then read once.
PAIRS_PER_TASK = 6
#: A handful of pictures stays in memory between stages, up to this many pixels in all.
MAX_KEPT_PIXELS = 100_000_000


class Assembled(NamedTuple):
    """The grown sets. Each one's number depends on it alone, so its pictures keep their cached verdicts."""

    sets: MutableMapping[int, _core.GrownSet]
    #: For each picture, the sets in it as the judge needs them.
    offers: list[MutableMapping[int, _core.Candidate]]
    #: The pairs of pictures that show one scene.
    scenes: list[Pair]


@dataclass(frozen=True)
class Pipeline:
    """One run."""

    engine: Engine
    runner: Runner
    cache: Cache
    #: Whether clusters with little evidence are kept even in a collection.
    keeps_weak: bool = False
    #: Where the stages' results wait, if not in memory.
    spool: BinaryIO | None = None

    def run(self, pages: Sequence[Page]) -> Discovery:
        """Every stage in turn."""
        if is_handful(pages):
            return self._run(pages)
        with tempfile.TemporaryFile() as spool:
            return replace(self, spool=spool)._run(pages)

    def _run(self, pages: Sequence[Page]) -> Discovery:
        given = self.prepare(pages)
        pictures = tuple(each.picture for each in given)
        order, alike = distinct_order(given)
        distinct = [given[index] for index in order]
        most_features = max(len(each.regions) for each in distinct)
        solutions = self.grow(distinct, self.pairs(distinct))
        distinct = [each.without_features() for each in distinct]
        del given
        grown = self._assemble(distinct, solutions)
        verdicts = self._judge(distinct, grown.offers)
        joined, lost = _core.join(self.engine.workers, verdicts, grown.sets.items(), grown.scenes)
        shown = [each.picture for each in distinct]
        networks = editing.all_moved(
            (to_network(each, shown) for each in joined), dict(enumerate(order)), pictures
        )
        alike += [(order[a], order[b]) for a, b in grown.scenes]
        reason = None
        if not networks:
            reason = (
                _why_nothing(most_features, solutions, bool(grown.scenes), bool(lost)) + self.engine.advice
            )
        return Discovery(
            pictures=pictures,
            networks=tuple(networks),
            scenes=tuple(sorted({(min(pair), max(pair)) for pair in alike})),
            reason=reason,
            rejected=tuple(to_rejection(each, order) for each in lost),
        )

    def _store(self) -> MutableMapping[Any, Any]:
        return {} if self.spool is None else Spool(self.spool)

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
        """The solution of each pair, in no set order."""

        def keep(pair: Pair, solution: _core.Solution) -> None:
            clusters = (
                range(len(solution)) if len(pictures) == 1 or self.keeps_weak else solution.notable_clusters()
            )
            solutions[pair] = solution.restricted(pair, clusters)

        solutions: Solutions = self._store()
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
        return solutions

    def _assemble(self, pictures: list[Prepared], solutions: Solutions) -> Assembled:
        def job(part: Part) -> tuple[list[Prepared], list[_core.Solution]]:
            own = [
                solutions[pair].restricted(local, part[pair])
                for pair, local in zip(part, _local(part), strict=True)
            ]
            return [pictures[k] for k in _members(part)], own

        parts = self._parts(pictures, solutions)
        keys = [
            ("assemble", [(pictures[a].key, pictures[b].key, part[a, b]) for a, b in part]) for part in parts
        ]
        done: MutableMapping[int, tuple[list[_core.GrownSet], list[Pair]]] = self._store()
        for k, key in enumerate(keys):
            if entry := self.cache.get(*key):
                done[k] = [_core.GrownSet(each.tobytes()) for each in entry[1].values()], entry[0]
        todo = [k for k in range(len(parts)) if k not in done]
        jobs = (job(parts[k]) for k in todo)
        for number, result in self.tasks("assemble", self.engine.assemble, jobs, len(todo)):
            done[todo[number]] = result
            if self.cache:
                self.cache.put((result[1], _stored(result[0])), *keys[todo[number]])
        grown = Assembled(self._store(), [self._store() for _ in pictures], [])
        for k, members in enumerate(map(_members, parts)):
            sets, scenes = done.pop(k)
            first = int(hashlib.sha256(repr(keys[k]).encode()).hexdigest()[:15], 16)
            for number, local in enumerate(sets, first):
                grown.sets[number] = each = local.renumbered(members)
                for picture in each.pictures():
                    grown.offers[picture][number] = each.in_picture(picture, number)
            grown.scenes.extend((members[a], members[b]) for a, b in scenes)
        return grown

    def _judge(
        self, pictures: list[Prepared], offers: Sequence[Mapping[int, _core.Candidate]]
    ) -> Iterator[_core.Verdict]:
        def job(k: int) -> tuple[Prepared, list[_core.Candidate]]:
            return pictures[k], [offers[k][number] for number in sorted(offers[k])]

        keys = [("judge", picture.key, sorted(own)) for picture, own in zip(pictures, offers, strict=True)]
        done: MutableMapping[int, _core.Verdict] = self._store()
        for k, key in enumerate(keys):
            if entry := self.cache.get(*key):
                done[k] = _core.Verdict(entry[1]["0"].tobytes())
        todo = [k for k in range(len(pictures)) if k not in done]
        for number, verdict in self.tasks("judge", self.engine.judge, map(job, todo), len(todo)):
            done[todo[number]] = verdict
            if self.cache:
                self.cache.put((None, _stored([verdict])), *keys[todo[number]])
        return (done.pop(k) for k in range(len(pictures)))

    def _parts(self, pictures: list[Prepared], solutions: Solutions) -> list[Part]:
        if len(pictures) == 1:
            return [{pair: list(range(len(solution))) for pair, solution in solutions.items()}]
        pairs = sorted(solutions)
        parts: dict[tuple[int, ...], Part] = {}
        for clusters in _core.independent_parts(self.engine.workers, (solutions[pair] for pair in pairs)):
            # Families that lie in the same pictures go together, so that those are read once.
            part = parts.setdefault(tuple(_members(pairs[number] for number, _ in clusters)), {})
            for number, cluster in clusters:
                part.setdefault(pairs[number], []).append(cluster)
        return [parts[members] for members in sorted(parts)]

    def tasks[Result](
        self, name: str, task: Callable[..., Result], jobs: Iterable[object], count: int
    ) -> Iterator[tuple[int, Result]]:
        """A lone task runs right here, where it can report its own progress."""
        if count == 1 and self.runner.executor is None:
            with self.runner.stage(name) as report:
                yield 0, task(next(iter(jobs)), report)
        else:
            yield from self.runner.completed(name, task, jobs, count)


def distinct_order(given: Sequence[Prepared]) -> tuple[list[int], list[Pair]]:
    """The engine sees each distinct picture once, in an order set by content alone.

    Returns:
        Their indices in that order; and the index of each repeat, after that of its first.
    """
    first_with = first_indices(each.key for each in given)
    firsts = [first_with[each.key] for each in given]
    repeats = [(first, index) for index, first in enumerate(firsts) if first != index]
    return [first_with[key] for key in sorted(first_with)], repeats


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


def _local(pairs: list[Pair] | Part) -> list[Pair]:
    """The pairs, numbered among their own members."""
    place = {picture: number for number, picture in enumerate(_members(pairs))}
    return [(place[a], place[b]) for a, b in pairs]


def _why_nothing(most_features: int, solutions: Solutions, scenes: bool, lost: bool) -> str:
    if scenes:
        return "the pictures show the same scene, and nothing repeats within it"
    if lost:
        return WEAK
    if most_features < MIN_FEATURES:
        return "too little texture: there are almost no features to match"
    if not any(len(solution) for solution in solutions.values()):
        return "no matches: no two regions look alike"
    return WEAK
