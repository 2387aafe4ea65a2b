"""The engine's records as public results."""

from collections.abc import Sequence

from .. import _core
from ..copies.gap import Gap
from ..copies.instance import Instance, Link
from ..copies.rejection import Rejection
from ..pictures.pages import Picture
from ..results.network import Network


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
        gaps=tuple(
            Gap(image, (x, y, width, height), foreign) for image, (x, y, width, height), foreign in found.gaps
        ),
    )


def to_instance(copy: _core.Instance, image: int, picture: Picture) -> Instance:
    """A copy that lies in `picture`, whose index is `image`."""
    height, width = copy.crop.shape
    box = (copy.corner[0], copy.corner[1], width, height)
    return Instance(
        image, box, copy.score, copy.mirrored, copy.crop, picture, copy.warp, copy.view, copy.basis
    )


def to_rejection(lost: _core.Rejection, numbers: Sequence[int]) -> Rejection:
    """With picture `k` as `numbers[k]`."""
    boxes = tuple((x, y, width, height) for x, y, width, height in lost.boxes)
    return Rejection(numbers[lost.picture], boxes, lost.score, lost.reason)
