"""The engine's parameters, with their defaults and the presets."""

from dataclasses import dataclass, replace
from typing import Literal, get_args

from ..base import checks
from ..base.errors import InputError

Detector = Literal["dog", "mser", "harris"]
Preset = Literal["default", "paper", "pair", "views"]

#: More pictures than this are a collection: every pair would cost more than all the features do.
HANDFUL = 8
#: The factor on `min_strength` and `min_evidence` at a strictness of 1; at 0 it is the inverse.
STRICTEST_FACTOR = 4.0


@dataclass(frozen=True, kw_only=True)
class Parameters:
    """Everything that a preset sets. Pass one as `preset=` to experiment."""

    detectors: tuple[Detector, ...] = ("dog",)
    """Sources of seeds: difference of Gaussians, MSER, and Harris-affine regions."""
    coarse_features: bool = True
    """Whether features come from a reduced picture. Growing needs only one good seed a pair."""
    partners: int = 8
    """The most partners that one feature chooses. More add cost, but few new links."""
    seed_distance: float = 0.4
    """The greatest distance between the unit descriptors of a seed; the paper's value."""
    reserve_distance: float = 0.5
    """Looser pairs, up to this, are grown where seeds are few, and lead known sets to missed copies."""
    cluster_seeds: bool = False
    """Whether seeds are chosen and ordered by correspondence clustering."""
    all_pairs_up_to: int = HANDFUL
    """Up to this many pictures, every pair is grown; beyond, an index chooses the pairs."""
    mirrored: bool = True
    """Whether mirror images count as copies."""
    colour: bool = True
    """Whether one design in two colours is two objects."""
    expansion_share: float = 0.9
    """Q_e, the least share of proposals that are expansions; the paper's value."""
    photometric_weight: float = 2.0
    """The weight of the photometric energy; the paper's value."""
    expansion_spread: float | None = None
    """How far targets lie from supporters, over the diagonal. None takes the nearest first."""
    merge_spread: float = 0.2
    """The tolerance on the log ratio of area ratios in a merge; the paper's, less its misprint."""
    min_correlation: float = 0.7
    """The least NCC of a match. About 3% of unrelated patches reach it before refinement."""
    judged: bool = True
    """Whether sets come from every proposer and are judged. If not, they are the paper's: the reliable
    clusters, joined by single linkage."""
    deep: bool = False
    """Whether pretrained models propose too, and each one's name or folder."""
    mask_model: str = "facebook/sam2.1-hiera-tiny"
    feature_model: str = "facebook/dinov2-small"
    min_strength: float = 1.0
    """The least strength of a set against chance. At 1, a set is about as likely right as wrong."""
    min_evidence: float = 44.0
    """The least evidence against chance that founds a set: in `discover`, about ten exact matches."""
    min_area: float = 0.0
    """The least share of its picture that a copy covers. Evidence does this job by default."""
    min_variance: float = 0.0
    """The least mean variance of a link's patches, with intensity from 0 to 1."""
    min_overlap: float = 0.8
    """Links are one family where they share this much of the smaller region; the paper's value."""

    def __post_init__(self) -> None:
        if not isinstance(self.detectors, tuple) or not self.detectors:
            raise InputError(
                f"detectors must be a tuple of one name or more, not {checks.shown(self.detectors)}"
            )
        for detector in self.detectors:
            checks.choice("a detector", detector, get_args(Detector))
        for name in ("coarse_features", "cluster_seeds", "mirrored", "colour", "judged", "deep"):
            checks.flag(name, getattr(self, name))
        for name in ("min_correlation", "min_area", "min_variance", "min_overlap"):
            checks.number(name, getattr(self, name), 0, 1)
        for name in ("mask_model", "feature_model"):
            object.__setattr__(self, name, checks.path(name, getattr(self, name)).as_posix())
        if self.deep and not self.judged:
            raise InputError("deep needs the judge, which the paper's preset leaves out")
        checks.integer("all_pairs_up_to", self.all_pairs_up_to, 1, 10**6)
        checks.integer("partners", self.partners, 1, 1000)
        for name in ("seed_distance", "reserve_distance"):
            checks.number(name, getattr(self, name), 0, 2)
        checks.number("expansion_share", self.expansion_share, 0.01, 1)
        checks.number("photometric_weight", self.photometric_weight, 0, 1000)
        checks.number("merge_spread", self.merge_spread, 0.001, 1000)
        checks.number("min_strength", self.min_strength, 0.001, 1e30)
        checks.number("min_evidence", self.min_evidence, 0)
        if self.expansion_spread is not None:
            checks.number("expansion_spread", self.expansion_spread, 0.001, 1)


PRESETS = {
    "default": Parameters(),
    # Two photos share few, hard views, so each seed is dearer and growing needs fewer of them.
    "pair": Parameters(
        detectors=("dog", "mser"),
        partners=2,
        cluster_seeds=True,
        seed_distance=0.65,
        reserve_distance=0.65,
        mirrored=False,
        min_evidence=8,
    ),
    # As "pair", for known objects: there are fewer ways to match one by chance.
    "views": Parameters(
        detectors=("dog", "mser"),
        partners=2,
        cluster_seeds=True,
        seed_distance=0.55,
        mirrored=False,
        min_evidence=9,
    ),
    "paper": Parameters(
        detectors=("mser", "harris"),
        coarse_features=False,
        reserve_distance=0.4,
        mirrored=False,
        expansion_spread=0.01,
        judged=False,
        min_area=0.002,
        min_variance=0.005,
    ),
}


def resolve(
    preset: Preset | Parameters,
    strictness: float,
    mirrored: bool | None,
    colour: bool | None,
    deep: bool | None = None,
) -> Parameters:
    """The preset under the user's options; None leaves a switch as the preset has it."""
    base = preset if isinstance(preset, Parameters) else PRESETS[checks.choice("preset", preset, PRESETS)]
    factor = STRICTEST_FACTOR ** (2 * checks.number("strictness", strictness, 0, 1) - 1)
    return replace(
        base,
        min_evidence=base.min_evidence * factor,
        min_strength=base.min_strength * factor,
        mirrored=base.mirrored if mirrored is None else mirrored,
        colour=base.colour if colour is None else colour,
        deep=base.deep if deep is None else deep,
    )
