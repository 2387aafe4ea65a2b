"""Carrying points between copies that share no frame, along the links that lead from one to the other."""

from collections import deque
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..base import checks
from ..base.arrays import Doubles
from ..base.opencv import cv2
from .instance import Instance, Link

#: A point goes by the mean of so many nearest matches. It is out of sight beyond this many of their radii.
NEAREST = 4
MAX_REACH = 2.0


def carry(
    instances: Sequence[Instance], links: Sequence[Link], points: ArrayLike, source: int, target: int
) -> Doubles:
    """The places on `target` of (N, 2) points of `source`; NaN where a link on the way does not show them."""
    carried = checks.array("points", points, (None, 2), np.float64)
    if len({each.view for each in instances}) == 1 or source == target:
        return instances[source].carry(carried, instances[target])
    route = _route(instances, links, source, target)
    if route is None:
        return np.full_like(carried, np.nan)
    for here, there, link in route:
        carried = (
            instances[here].carry(carried, instances[there]) if link is None else _along(link, here, carried)
        )
    return carried


def _route(
    instances: Sequence[Instance], links: Sequence[Link], source: int, target: int
) -> list[tuple[int, int, Link | None]] | None:
    """The fewest steps, each along a link or, with none, within one frame."""
    stops = {target, *(end for link in links for end in (link.source, link.target))}
    routes: dict[int, list[tuple[int, int, Link | None]]] = {source: []}
    waiting = deque([source])
    while waiting:
        here = waiting.popleft()
        steps: dict[int, Link | None] = {
            k: None for k in sorted(stops) if instances[k].view == instances[here].view
        }
        for link in links:
            if link.source == here:
                steps[link.target] = link
            elif link.target == here:
                steps[link.source] = link
        for there in [k for k in steps if k not in routes]:
            routes[there] = [*routes[here], (here, there, steps[there])]
            waiting.append(there)
    return routes.get(target)


def _along(link: Link, start: int, points: Doubles) -> Doubles:
    """Each point goes by the affine maps of its nearest matches, the nearer weighing more."""
    heads, tails = link.source_regions, link.target_regions
    if start != link.source:
        heads, tails = tails, heads
    carried = np.full_like(points, np.nan)
    known = np.flatnonzero((abs(points) < 1e9).all(axis=1))
    if not len(known) or not len(heads):
        return carried
    given = points[known].astype(np.float32)
    distances, numbers = cv2.batchDistance(
        given, heads[:, :, 2].copy(), cv2.CV_32F, K=min(NEAREST, len(heads))
    )
    nearest = numbers.astype(np.intp)
    linear = (tails[:, :, :2] @ np.linalg.pinv(heads[:, :, :2]))[nearest]
    guesses = np.einsum("nkij,nkj->nki", linear, given[:, None] - heads[nearest, :, 2]) + tails[nearest, :, 2]
    weights = 1 / (1 + distances[..., None].astype(np.float64)) ** 2
    is_seen = distances[:, 0] <= MAX_REACH * np.sqrt(abs(np.linalg.det(heads[:, :, :2])))[nearest[:, 0]]
    carried[known[is_seen]] = ((guesses * weights).sum(axis=1) / weights.sum(axis=1))[is_seen]
    return carried
