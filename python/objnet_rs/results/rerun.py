"""Saving a new run over an earlier one, with the user's corrections carried across."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from ..base import outputs
from ..base.errors import ResultError
from ..copies import overlaps
from ..formats import saving
from . import editing, loading
from .discovery import Discovery


def save_over(found: Discovery, folder: Path, inputs: Iterable[object] = ()) -> Discovery:
    """Saves and draws `found` as corrected in `folder`, and returns it so.

    If some corrections are of pictures that this run lacks, the earlier result is archived too.
    """
    with outputs.holding(folder):
        try:
            earlier = loading.load(folder)
        except ResultError:
            earlier = None
        is_covered = True
        if earlier is not None and earlier.corrected:
            is_covered = {each.digest for each in earlier.pictures} <= {
                each.digest for each in found.pictures
            }
            found = corrected_as(found, earlier)
        saving.save(found, folder, report="draw", inputs=inputs, archive=not is_covered)
    return found


def corrected_as(found: Discovery, earlier: Discovery) -> Discovery:
    """`found`, where `earlier`'s corrected sets stand as they were, and gain their copies in new pictures."""
    places = {picture.digest: k for k, picture in reversed(list(enumerate(found.pictures)))}
    numbers = {k: places[each.digest] for k, each in enumerate(earlier.pictures) if each.digest in places}
    kept = list(
        filter(
            None,
            (editing.moved(each, numbers, found.pictures) for each in earlier.networks if each.corrected),
        )
    )
    removed = [(numbers[image], box) for image, box in earlier.removed if image in numbers]
    settled = [*removed, *(place for each in kept for place in overlaps.places_of(each.instances))]
    others = []
    for network in found.networks:
        same = overlaps.counterparts(overlaps.places_of(network.instances), settled)
        is_old = [each.image in numbers.values() for each in network.instances]
        if 2 * sum(k is not None for k in same) <= sum(is_old):
            free = [copy for copy, k in enumerate(same) if k is None]
            others += [editing.only(network, free)] if len(free) >= min(2, len(same)) else []
        elif any(k is not None and k >= len(removed) for k in same):
            wanted = [
                copy
                for copy, k in enumerate(same)
                if not is_old[copy] or (k is not None and k >= len(removed))
            ]
            kept = editing.absorbed(kept, editing.only(network, wanted), None)
    networks = (*kept, *others)
    reason = None if networks else found.reason or "every set was removed"
    return replace(found, networks=networks, removed=tuple(removed), reason=reason)
