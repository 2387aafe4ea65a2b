"""Fitting every scorer in turn, and then the choice's three numbers."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from objnet_rs import _core
from objnet_rs.base.runner import usable_cores

from . import model, tables
from .gathering import Sample
from .model import Fitted, Table

#: The weight of all drawn scenes together, against that of all photos.
DRAWN_WEIGHT = 2.5
#: The powers of count and area that are tried.
POWERS = list(product((0.0, 0.15), (0.05, 0.2)))
#: The share of the photos with no repeat in which a set may be reported, and the bounds on the bar.
FALSE_ALARMS = 0.05
BARS = (0.3, 0.85)


def _scorers(fitted: Fitted, **changes: Any) -> _core.Scorers:
    return _core.Scorers(**fitted | changes)


def _weights(samples: Sequence[Sample]) -> list[float]:
    """A suite of photos counts for the root of its size."""
    sizes = Counter(sample.suite for sample in samples if not sample.is_drawn)
    each_drawn = (
        DRAWN_WEIGHT
        * max(sum(size**0.5 for size in sizes.values()), 1)
        / max(len(samples) - sizes.total(), 1)
    )
    return [each_drawn if sample.is_drawn else sizes[sample.suite] ** -0.5 for sample in samples]


def _table(samples: Sequence[Sample], make: Callable[[Sample], Table]) -> Table:
    own = zip(map(make, samples), _weights(samples), strict=True)
    return Table.joined(table._replace(weights=weight * table.weights) for table, weight in own)


def tally(sample: Sample, sets: Sequence[Sequence[int]]) -> float:
    """The mean, over the true copies, of the credited F1 of the set that serves their kind best."""
    best = dict.fromkeys(sample.truth.repeated, 0.0)
    for places in sets:
        kind, _, credited = sample.truth.grade(sample.hits, np.array(places))
        best[kind] = max(best.get(kind, 0), credited)
    return float(
        np.mean([best[kind] for kind in sample.truth.kinds.tolist() if kind in sample.truth.repeated] or 0)
    )


def _powers(fitted: Fitted, samples: Sequence[Sample], workers: _core.Workers) -> Fitted:
    def total(powers: Fitted) -> float:
        scorers = _scorers(fitted, **powers)
        tallies = [
            tally(sample, [places for places, *_ in scorers.chosen(workers, sample.pool)])
            for sample in samples
        ]
        return float(np.dot(tallies, _weights(samples)))

    return max(({"count_power": count, "area_power": area} for count, area in POWERS), key=total)


def _bar(fitted: Fitted, samples: Sequence[Sample], workers: _core.Workers) -> float:
    scorers = _scorers(fitted, bar=0)
    empty = [sample for sample in samples if not sample.truth.repeated and sample.truth.is_complete]
    realities = [
        max((reality for _, reality, _ in scorers.chosen(workers, each.pool)), default=0) for each in empty
    ]
    return round(float(np.clip(np.quantile(realities or [0], 1 - FALSE_ALARMS), *BARS)), 3)


def fitted(samples: Sequence[Sample], steps: int, seed: int) -> Fitted:
    """All that a weights file holds."""
    workers = _core.Workers(usable_cores())
    names = dict(zip(("copy", "set", "example"), _core.Scorers.features(), strict=True))
    result: Fitted = {key: model.blank(own, 3 if key == "set" else 2) for key, own in names.items()} | {
        "bar": BARS[0],
        "count_power": 0,
        "area_power": 0,
    }
    discovered = [sample for sample in samples if sample.examples is None]
    sought = [sample for sample in samples if sample.examples is not None]

    def fit(key: str, own: Sequence[Sample], make: Callable[..., Table]) -> None:
        result[key] = model.fit(names[key], _table(own, partial(make, workers=workers)), steps, seed)

    fit("copy", discovered, tables.of_copies)
    fit("set", discovered, partial(tables.of_sets, scorers=_scorers(result)))
    fit("example", sought, partial(tables.of_examples, scorers=_scorers(result)))
    photos = [sample for sample in discovered if not sample.is_drawn] or discovered
    result["bar"] = _bar(result, photos, workers)
    return result | _powers(result, photos, workers)


def save(result: Fitted, path: Path) -> None:
    path.write_text(json.dumps(result, separators=(",", ":")) + "\n")
