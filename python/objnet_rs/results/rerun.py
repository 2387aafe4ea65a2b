"""Saving a new run over an earlier one, with the user's corrections carried across."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from ..base import outputs
from ..base.errors import ResultError
from ..base.lists import first_indices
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
            digests = {each.digest for each in found.pictures}
            is_covered = all(each.digest in digests for each in earlier.pictures)
            found = corrected_as(found, earlier)
        saving.save(found, folder, report="draw", inputs=inputs, archive=not is_covered)
    return found


def corrected_as(found: Discovery, earlier: Discovery) -> Discovery:
    """`found`, where `earlier`'s corrected sets stand as they were, and gain their copies in new pictures."""
    places = first_indices(picture.digest for picture in found.pictures)
    numbers = {k: places[each.digest] for k, each in enumerate(earlier.pictures) if each.digest in places}
    kept = editing.all_moved((each for each in earlier.networks if each.corrected), numbers, found.pictures)
    removed = [(numbers[image], box) for image, box in earlier.removed if image in numbers]
    settled = [*removed, *(place for each in kept for place in overlaps.places_of(each.instances))]
    others = []
    for network in found.networks:
        same = overlaps.counterparts(overlaps.places_of(network.instances), settled)
        is_settled = [k is not None for k in same]
        is_kept = [k is not None and k >= len(removed) for k in same]
        is_old = [each.image in numbers.values() for each in network.instances]
        # The user has ruled on a set only if on most of its copies in the pictures that they saw.
        if 2 * sum(is_settled) <= sum(is_old):
            free = [copy for copy in range(len(same)) if not is_settled[copy]]
            if len(free) >= min(2, len(same)):
                others.append(editing.only(network, free))
        elif any(is_kept):
            wanted = [copy for copy in range(len(same)) if is_kept[copy] or not is_old[copy]]
            kept = editing.absorbed(kept, editing.only(network, wanted), None)
    networks = (*kept, *others)
    reason = None if networks else found.reason or "every set was removed"
    return replace(found, networks=networks, removed=tuple(removed), reason=reason)
