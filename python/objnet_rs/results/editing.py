"""Networks cut, joined and moved. `Discovery`'s edits are made of these."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from ..copies import overlaps
from ..copies.instance import Instance, Link
from ..pictures.pages import Picture
from .network import Network


def only(network: Network, copies: Iterable[int]) -> Network:
    """The network of those copies, by picture and left to right, with the links between them."""
    order = sorted(copies, key=lambda k: (network.instances[k].image, network.instances[k].box))
    place = {old: new for new, old in enumerate(order)}
    instances = [network.instances[k] for k in order]
    if instances[0].mirrored:
        instances = [replace(each, mirrored=not each.mirrored) for each in instances]
    links = tuple(
        replace(link, source=place[link.source], target=place[link.target])
        for link in network.links
        if link.source in place and link.target in place
    )
    samples = network.samples if len(order) == len(network.instances) else ()
    return replace(network, instances=tuple(instances), links=links, samples=samples)


def joined(networks: Sequence[Network]) -> Network:
    """One network with the first name that any has. Each one's frames stay its own."""
    instances: list[Instance] = []
    links: list[Link] = []
    views = 0
    for network in networks:
        first = len(instances)
        links += [
            replace(link, source=link.source + first, target=link.target + first) for link in network.links
        ]
        instances += [replace(each, view=each.view + views) if views else each for each in network.instances]
        views += 1 + max(each.view for each in network.instances)
    gaps = [gap for network in networks for gap in network.gaps]
    fillers = overlaps.counterparts(overlaps.places_of(gaps), overlaps.places_of(instances))
    samples: tuple[bytes, ...] = ()
    if all(network.samples for network in networks):  # Otherwise saving cuts them all afresh.
        samples = tuple(sample for network in networks for sample in network.samples)
    whole = replace(
        networks[0],
        instances=tuple(instances),
        links=tuple(links),
        parts=tuple(part for network in networks for part in network.parts),
        name=next((each.name for each in networks if each.name), None),
        gaps=tuple(gap for gap, filler in zip(gaps, fillers, strict=True) if filler is None),
        samples=samples,
    )
    return only(whole, range(len(instances)))


def moved(network: Network, numbers: Mapping[int, int], pictures: Sequence[Picture]) -> Network | None:
    """With picture `k` as `numbers[k]` of `pictures`. What lies in any other is dropped."""
    kept = [k for k, each in enumerate(network.instances) if each.image in numbers]
    if not kept:
        return None
    instances = tuple(
        replace(each, image=numbers[each.image], picture=pictures[numbers[each.image]])
        if each.image in numbers
        else each
        for each in network.instances
    )
    gaps = tuple(replace(gap, image=numbers[gap.image]) for gap in network.gaps if gap.image in numbers)
    parts = tuple(all_moved(network.parts, numbers, pictures))
    return only(replace(network, instances=instances, gaps=gaps, parts=parts), kept)


def all_moved(
    networks: Iterable[Network], numbers: Mapping[int, int], pictures: Sequence[Picture]
) -> list[Network]:
    """Each network `moved`, without those that have no copy left."""
    results = (moved(network, numbers, pictures) for network in networks)
    return [network for network in results if network is not None]


def concatenated(
    results: Iterable[tuple[Sequence[Picture], Sequence[Network]]],
) -> tuple[tuple[Picture, ...], tuple[Network, ...]]:
    """The pictures and networks of several results in a row. Networks of one name become one."""
    pictures: list[Picture] = []
    groups: dict[object, list[Network]] = {}
    for own, networks in results:
        numbers = {k: len(pictures) + k for k in range(len(own))}
        pictures += own
        for network in all_moved(networks, numbers, pictures):
            key = network.name or object()  # One with no name joins no other.
            groups.setdefault(key, []).append(network)
    return tuple(pictures), tuple(map(joined, groups.values()))


def absorbed(networks: Sequence[Network], guest: Network, to: int | None) -> list[Network]:
    """`networks` with the new copies of `guest`: in network `to`, or the one that has most of its others."""
    known = [(number, each) for number, network in enumerate(networks) for each in network.instances]
    same = overlaps.counterparts(
        overlaps.places_of(guest.instances), overlaps.places_of(each for _, each in known)
    )
    # Each copy of the guest that is known already, with the number of its network and its instance there.
    twins = [(twin, *known[k]) for twin, k in zip(guest.instances, same, strict=True) if k is not None]
    if to is None and twins:
        to = Counter(number for _, number, _ in twins).most_common(1)[0][0]
    if to is None and guest.name is not None:
        to = next((k for k, each in enumerate(networks) if each.name == guest.name), None)
    unseen = [each for each, k in zip(guest.instances, same, strict=True) if k is None]
    fresh = list(filter(None, overlaps.giving_way(unseen, [each for _, each in known])))
    if to is None:
        if not fresh:
            return list(networks)
        return [*networks, replace(guest, instances=tuple(fresh), links=(), corrected=True)]
    # A copy that both have leads from the guest's frame to the host's. Without one, the frames stay apart.
    bridges = {twin.view: (twin, anchor) for twin, number, anchor in twins if number == to}
    reframed = [
        overlaps.reframed(each, *bridges[each.view]) if each.view in bridges else None for each in fresh
    ]
    host = replace(networks[to], instances=(*networks[to].instances, *filter(None, reframed)), corrected=True)
    apart = tuple(each for each, inside in zip(fresh, reframed, strict=True) if inside is None)
    whole = joined([host, replace(guest, instances=apart, links=(), parts=())] if apart else [host])
    return [*networks[:to], replace(whole, name=host.name or guest.name), *networks[to + 1 :]]
