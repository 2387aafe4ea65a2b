"""Loading pretrained networks. Only this and its callers need the `deep` extra."""

import importlib
import threading
from functools import cache
from typing import Any

import numpy as np

from .arrays import Floats, Pixels
from .errors import InputError, ObjnetError

#: The ImageNet statistics with which all our networks were trained.
MEAN = np.array([0.485, 0.456, 0.406], np.float32)
DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)
#: One pass already uses every core, or the whole GPU. Torch's thread count is the host's to set.
ONE_PASS = threading.RLock()


def libraries() -> tuple[Any, Any]:
    """Torch and transformers."""
    try:
        return importlib.import_module("torch"), importlib.import_module("transformers")
    except ImportError:
        raise ObjnetError(
            "models need the [deep] extra: pip install torch transformers "
            "(without a GPU, first take the far smaller torch from https://download.pytorch.org/whl/cpu)"
        ) from None


def load(model: str, architecture: str, kinds: tuple[str, ...]) -> Any:
    """A network by name or from a folder, in float32, on a GPU if there is one.

    `architecture` is its class in transformers, and `kinds` are the model types that will do.
    """
    with ONE_PASS:
        return _load(model, architecture, kinds)


def standardised(pixels: Pixels) -> Floats:
    """(..., H, W, 3) RGB as a network takes it: (..., 3, H, W)."""
    return np.moveaxis(np.asarray((pixels / np.float32(255) - MEAN) / DEVIATION, np.float32), -1, -3)


@cache
def _load(model: str, architecture: str, kinds: tuple[str, ...]) -> Any:
    torch, transformers = libraries()
    try:
        kind = transformers.AutoConfig.from_pretrained(model).model_type
        if kind not in kinds:
            raise InputError(f"it is a {kind}, and must be a {' or '.join(kinds)}")
        network, loading = getattr(transformers, architecture).from_pretrained(
            model, use_safetensors=True, dtype=torch.float32, output_loading_info=True
        )
    except Exception as error:  # The hub, safetensors and Torch each have their own.
        cause = " ".join(str(error).split())[:200]
        advice = "" if isinstance(error, InputError) else "; offline, give a folder that holds it"
        raise InputError(f"cannot load the model {model}: {cause}{advice}") from None
    if loading["missing_keys"]:
        raise InputError(f"the model {model} lacks weights, such as {min(loading['missing_keys'])}")
    return network.to(torch.accelerator.current_accelerator(check_available=True) or "cpu").eval()
