"""A vector for each thing, from its cut-out: the built-in describer's and, with `deep`, DINOv2's after it."""

import math

import numpy as np

from .. import _core
from ..base import pretrained
from ..base.arrays import Floats, unit_vectors
from . import weights

#: The side of the describer's cut-outs, in pixels.
SIDE = 32
#: Cut-outs in one pass.
BATCH = 32
#: Patches across one of DINOv2's cut-outs.
PATCHES = 7
#: DINOv2's share of the distance between two vectors. It knows any side of an object, but not colour.
MODEL_SHARE = 0.4


def described(
    things: _core.Things, pyramid: _core.Pyramid, workers: _core.Workers, model: str | None
) -> _core.Things:
    """The same things with their vectors."""
    elongations, batches = things.elongations(), []
    for start in range(0, len(things), BATCH):
        workers.check()
        span = start, start + BATCH
        cut_outs = things.cut_outs(workers, pyramid, span, SIDE, upright=False)
        vectors = weights.run("describer", cut_outs=cut_outs, elongations=elongations[slice(*span)])
        if model is not None:
            features = _features(things, span, pyramid, workers, model)
            vectors = np.hstack([math.sqrt(1 - MODEL_SHARE) * vectors, math.sqrt(MODEL_SHARE) * features])
        batches.append(vectors)
    return things.described(np.concatenate(batches)) if batches else things


def _features(
    things: _core.Things, span: tuple[int, int], pyramid: _core.Pyramid, workers: _core.Workers, model: str
) -> Floats:
    torch, _ = pretrained.libraries()
    network = pretrained.load(model, "AutoModel", ("dinov2", "dinov2_with_registers"), quick=True)
    cut_outs = things.cut_outs(
        workers, pyramid, span, PATCHES * int(np.max(network.config.patch_size)), upright=True
    )
    with pretrained.inferring():
        output = network(
            torch.from_numpy(pretrained.standardised(cut_outs[..., :3])).to(network.device, network.dtype)
        )
    return unit_vectors(output.pooler_output.float().cpu().numpy())
