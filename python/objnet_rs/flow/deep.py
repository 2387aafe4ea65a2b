"""Feature maps from pretrained networks. Only this module needs the `deep` extra."""

import importlib
import threading
from functools import cache
from typing import Any

import numpy as np

from ..base.arrays import Floats, Pixels
from ..base.errors import InputError, ObjnetError
from ..base.opencv import cv2

#: For each descriptor: its model, the longer side at which pictures are shown to it, and its stride.
MODELS = {"convnet": ("microsoft/resnet-50", 512, 16), "dinov2": ("facebook/dinov2-small", 518, 14)}
#: ResNet's third stage stands in for AlexNet's fourth convolution.
RESNET_STAGE = 3
#: The ImageNet statistics with which both were trained.
MEAN, DEVIATION = np.array([0.485, 0.456, 0.406], np.float32), np.array([0.229, 0.224, 0.225], np.float32)
#: Torch's thread count is global, and one pass already uses every core.
_ONE_PASS = threading.Lock()


def feature_map(pixels: Pixels, descriptor: str, model: str | None, threads: int) -> Floats:
    """(rows, columns, C) unit features that cover the picture, from one pass of the network."""
    default, side, stride = MODELS[descriptor]
    cells = np.maximum(
        np.round(np.multiply(pixels.shape[1::-1], side / max(pixels.shape[:2]) / stride)), 1
    ).astype(int)
    shown = (
        cv2.resize(pixels, (cells * stride).tolist(), interpolation=cv2.INTER_CUBIC) / np.float32(255) - MEAN
    ) / DEVIATION
    with _ONE_PASS:
        torch, network = _load(model or default, descriptor)
        before = torch.get_num_threads()
        torch.set_num_threads(threads)
        try:
            with torch.inference_mode():
                output = network(
                    torch.from_numpy(shown.transpose(2, 0, 1)[None]).to(network.device),
                    output_hidden_states=True,
                )
        finally:
            torch.set_num_threads(before)
    if descriptor == "convnet":
        features = output.hidden_states[RESNET_STAGE][0].permute(1, 2, 0).cpu().numpy()
    else:
        features = output.last_hidden_state[0, -cells.prod() :].cpu().numpy().reshape(*cells[::-1], -1)
    return np.asarray(features / np.linalg.norm(features, axis=2, keepdims=True).clip(1e-6), np.float32)


@cache
def _load(model: str, descriptor: str) -> tuple[Any, Any]:
    try:
        torch, transformers = (importlib.import_module(name) for name in ("torch", "transformers"))
    except ImportError:
        raise ObjnetError(
            f"the descriptor {descriptor!r} needs the [deep] extra: pip install torch transformers"
        ) from None
    verbosity = transformers.logging.get_verbosity()
    try:
        transformers.logging.disable_progress_bar()
        transformers.logging.set_verbosity_error()  # It would warn that a classifier's head goes unused.
        network, loading = transformers.AutoModel.from_pretrained(
            model, use_safetensors=True, output_loading_info=True
        )
    except (OSError, ValueError) as error:
        raise InputError(f"cannot load the model {model}: {str(error).splitlines()[0]}") from None
    finally:
        transformers.logging.set_verbosity(verbosity)
    if loading["missing_keys"]:
        raise InputError(f"the model {model} lacks weights, such as {min(loading['missing_keys'])}")
    if ("resnet" if descriptor == "convnet" else "dinov2") not in network.config.model_type:
        raise InputError(
            f"{model} is a {network.config.model_type}, which the descriptor {descriptor!r} cannot use"
        )
    return torch, network.to(torch.accelerator.current_accelerator(check_available=True) or "cpu").eval()
