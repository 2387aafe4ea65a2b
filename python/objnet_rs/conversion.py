"""The engine's records as public results."""

from collections.abc import Sequence
from dataclasses import replace

from . import _core
from .pictures import Picture
from .results import Instance, Link, Network


def to_network(found: _core.Network, numbers: Sequence[int], pictures: Sequence[Picture]) -> Network:
    """Instances come picture by picture, left to right. `numbers` maps the engine's pictures to ours."""
    copies = found.instances
    order = sorted(range(len(copies)), key=lambda k: (numbers[copies[k].picture], copies[k].corner))
    place = {old: new for new, old in enumerate(order)}

    def instance(copy: _core.Instance) -> Instance:
        image = numbers[copy.picture]
        return replace(to_instance(copy, image, pictures[image]), mirrored=copy.mirrored != copies[order[0]].mirrored)

    def link(ends: list[int], score: float, matches: _core.Matches) -> Link:
        return Link(place[ends[0]], place[ends[1]], score, matches.heads, matches.tails)

    return Network(
        instances=tuple(instance(copies[k]) for k in order),
        links=tuple(link(*each) for each in found.links),
        parts=tuple(to_network(part, numbers, pictures) for part in found.parts),
        lattice=found.lattice if len(found.lattice) else None,
        score=found.score,
    )


def to_instance(copy: _core.Instance, image: int, picture: Picture) -> Instance:
    """A copy that lies in `picture`, whose index is `image`."""
    height, width = copy.crop.shape
    box = (copy.corner[0], copy.corner[1], width, height)
    return Instance(image, box, copy.score, copy.mirrored, copy.crop, picture, copy.warp)
