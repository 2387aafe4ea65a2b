"""`discover`: the main job."""

from collections.abc import Sequence
from itertools import combinations_with_replacement

from . import _core, stages
from .conversion import to_network
from .parameters import Parameters, Preset, resolve
from .pictures import Areas, Sources, list_pages
from .results import Discovery
from .runner import Progress, running

#: With fewer features than this, a picture is blamed for lack of texture, not of repeats.
MIN_FEATURES = 10


def discover(
    images: Sources,
    *,
    region: Areas = None,
    ignore: Areas = None,
    strictness: float = 0.5,
    mirrored: bool | None = None,
    colour: bool | None = None,
    preset: Preset | Parameters = "default",
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Discovery:
    """Finds every set of identical objects, within each picture and across them.

    Args:
        images: One picture or several: files, folders, (H, W, 3) RGB arrays or PIL images.
        region: Where to look: a mask, or a box as the tuple (x, y, width, height). A list gives
            one for each picture, or None.
        ignore: Where not to look, given in the same way.
        strictness: From 0 to 1. Higher asks for more evidence, so finds fewer and surer sets.
        mirrored: Whether mirror images count as copies. They do, unless the preset says not.
        colour: Whether one design in two colours is two objects. It is, unless the preset says not.
        preset: "default", "paper" for the published parameters, or your own `Parameters`.
        seed: Keys the random choices. The result does not depend on `threads`.
        threads: How many cores to use; all by default.
        progress: Called as `progress(stage, done, total)`.

    Raises:
        InputError: An option is wrong, or a picture cannot be read (`PictureError`).
    """
    parameters, pages = resolve(preset, strictness, mirrored, colour), list_pages(images, region, ignore)
    with running(seed, threads, progress) as runner:
        given = stages.prepare(pages, parameters, runner)
        # The engine sees each distinct picture once, in an order set by content alone.
        first_with = {each.key: index for index, each in reversed(list(enumerate(given)))}
        order = [first_with[key] for key in sorted(first_with)]
        prepared = [given[index] for index in order]
        with runner.stage("grow") as report:
            pairs = list(combinations_with_replacement(range(len(prepared)), 2))
            solutions = stages.grow(prepared, pairs, parameters, runner, report)
        networks, scenes = stages.assemble(prepared, solutions, parameters, runner)
    pictures = tuple(each.picture for each in given)
    pairs = [(order[a], order[b]) for a, b in scenes]
    pairs += [(first_with[each.key], index) for index, each in enumerate(given)]
    return Discovery(
        pictures=pictures,
        networks=tuple(to_network(network, order, pictures) for network in networks),
        scenes=tuple(sorted((min(pair), max(pair)) for pair in pairs if pair[0] != pair[1])),
        reason=None if networks else _why_nothing(prepared, solutions, bool(scenes)),
    )


def _why_nothing(prepared: Sequence[stages.Prepared], solutions: Sequence[_core.Solution], scenes: bool) -> str:
    if scenes:
        return "the pictures show the same scene, and nothing repeats within it"
    if max(len(each.features) for each in prepared) < MIN_FEATURES:
        return "too little texture: there are almost no features to match"
    if not any(solution.moves for solution in solutions):
        return "no matches: no two regions look alike"
    return "only weak matches: none is beyond chance; a lower strictness may admit some"
