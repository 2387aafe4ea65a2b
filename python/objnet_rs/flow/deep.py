"""Feature maps from pretrained networks."""

import numpy as np

from ..base import pretrained
from ..base.arrays import Floats, Pixels, unit_vectors
from ..base.errors import InputError
from ..base.opencv import cv2

#: For each descriptor: its model, the types that may replace it, and the longer side of what it is shown.
MODELS = {
    "convnet": ("microsoft/resnet-50", ("resnet",), 512),
    "dinov2": ("facebook/dinov2-small", ("dinov2", "dinov2_with_registers"), 518),
}
#: ResNet's third stage stands in for AlexNet's fourth convolution. Its cells are this many pixels apart.
RESNET_STAGE = 3
RESNET_STRIDE = 16


def feature_map(pixels: Pixels, descriptor: str, model: str | None) -> Floats:
    """(rows, columns, C) unit features that cover the picture, from one pass of the network."""
    default, kinds, side = MODELS[descriptor]
    torch, _ = pretrained.libraries()
    network = pretrained.load(model or default, "AutoModel", kinds)
    if descriptor == "convnet" and len(network.config.depths) < RESNET_STAGE:
        raise InputError(f"the model {model} has under {RESNET_STAGE} stages")
    stride = np.flip(
        np.broadcast_to(RESNET_STRIDE if descriptor == "convnet" else network.config.patch_size, 2)
    )
    cells = (
        np.rint(np.multiply(pixels.shape[1::-1], side / max(pixels.shape[:2]) / stride)).clip(1).astype(int)
    )
    resized = np.asarray(
        cv2.resize(pixels, (cells * stride).tolist(), interpolation=cv2.INTER_CUBIC), np.uint8
    )
    with pretrained.ONE_PASS, torch.inference_mode():
        shown = torch.from_numpy(pretrained.standardised(resized)[None]).to(network.device)
        output = network(shown, output_hidden_states=True)
    if descriptor == "convnet":
        features = output.hidden_states[RESNET_STAGE][0].permute(1, 2, 0).cpu().numpy()
    else:
        features = output.last_hidden_state[0, -cells.prod() :].cpu().numpy().reshape(*cells[::-1], -1)
    return unit_vectors(features)
