"""The engine's records as public results."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from . import _core
from .pictures import Picture
from .results import Instance, Link, Network


def to_network(found: _core.Network, pictures: Sequence[Picture]) -> Network:
    """In the engine's own order and numbering."""
    return Network(
        instances=tuple(to_instance(copy, copy.picture, pictures[copy.picture]) for copy in found.instances),
        links=tuple(
            Link(ends[0], ends[1], score, each.heads, each.tails) for ends, score, each in found.links
        ),
        parts=tuple(to_network(part, pictures) for part in found.parts),
        lattice=found.lattice if len(found.lattice) else None,
        score=found.score,
    )


def to_instance(copy: _core.Instance, image: int, picture: Picture) -> Instance:
    """A copy that lies in `picture`, whose index is `image`."""
    height, width = copy.crop.shape
    box = (copy.corner[0], copy.corner[1], width, height)
    return Instance(image, box, copy.score, copy.mirrored, copy.crop, picture, copy.warp)


def renumbered(network: Network, numbers: Sequence[int], pictures: Sequence[Picture]) -> Network:
    """With picture `k` as `numbers[k]` of `pictures`. Instances come by picture, left to right."""
    moved = [
        replace(each, image=numbers[each.image], picture=pictures[numbers[each.image]])
        for each in network.instances
    ]
    order = sorted(range(len(moved)), key=lambda k: (moved[k].image, moved[k].box))
    place = np.argsort(order).tolist()
    return replace(
        network,
        instances=tuple(
            replace(moved[k], mirrored=moved[k].mirrored != moved[order[0]].mirrored) for k in order
        ),
        links=tuple(
            replace(link, source=place[link.source], target=place[link.target]) for link in network.links
        ),
        parts=tuple(renumbered(part, numbers, pictures) for part in network.parts),
    )


def disjoint(networks: Sequence[Network]) -> list[Network]:
    """Networks that were assembled apart, each without the pixels of those before it."""
    seen: dict[int, list[Instance]] = {}
    kept = []
    for network in networks:
        rest = {
            k: cut
            for k, each in enumerate(network.instances)
            if (cut := _without(each, seen.get(each.image, [])))
        }
        if len(rest) >= 2:
            place = {old: new for new, old in enumerate(rest)}
            links = [link for link in network.links if link.source in place and link.target in place]
            links = [replace(link, source=place[link.source], target=place[link.target]) for link in links]
            kept.append(replace(network, instances=tuple(rest.values()), links=tuple(links)))
            for each in rest.values():
                seen.setdefault(each.image, []).append(each)
    return kept


def _without(instance: Instance, others: list[Instance]) -> Instance | None:
    """None if the others hold most of it: it is then a piece of them."""
    crop, corner = instance.crop.copy(), np.array(instance.box[:2])
    for other in others:
        low, high = (
            np.maximum(corner, other.box[:2]),
            np.minimum(corner + instance.box[2:], np.add(other.box[:2], other.box[2:])),
        )
        if (low < high).all():
            ours, theirs = (
                tuple(map(slice, (low - c)[::-1], (high - c)[::-1])) for c in (corner, other.box[:2])
            )
            crop[ours] &= ~other.crop[theirs]
    if 2 * np.count_nonzero(crop) <= instance.area:
        return None
    (top, bottom), (left, right) = (np.flatnonzero(crop.any(axis=axis))[[0, -1]].tolist() for axis in (1, 0))
    box = (instance.box[0] + left, instance.box[1] + top, right + 1 - left, bottom + 1 - top)
    return replace(instance, box=box, crop=crop[top : bottom + 1, left : right + 1].copy())
