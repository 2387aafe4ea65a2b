"""Loading pretrained networks. Only this and its callers need the `deep` extra."""

import importlib
import threading
from collections.abc import Iterator
from contextlib import contextmanager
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


def load(model: str, architecture: str, kinds: tuple[str, ...], quick: bool = False) -> Any:
    """A network by name or from a folder, on a GPU if there is one.

    `architecture` is its class in transformers, and `kinds` are the model types that will do. It is in
    float32 or, to be `quick`, in bfloat16 where the hardware has that: it is twice as fast.
    """
    with ONE_PASS:
        return _load(model, architecture, kinds, quick)


@contextmanager
def inferring() -> Iterator[None]:
    """One pass at a time, with no gradients."""
    with ONE_PASS, libraries()[0].no_grad():
        yield


def _quick_type(torch: Any) -> Any:
    device = _device(torch)
    if device == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float32
    return torch.bfloat16 if device == "cpu" and torch.cpu._is_avx512_bf16_supported() else torch.float32


def _device(torch: Any) -> str:
    return str(torch.accelerator.current_accelerator(check_available=True) or "cpu")


def standardised(pixels: Pixels) -> Floats:
    """(..., H, W, 3) RGB as a network takes it: (..., 3, H, W)."""
    return np.moveaxis(np.asarray((pixels / np.float32(255) - MEAN) / DEVIATION, np.float32), -1, -3)


@cache
def _load(model: str, architecture: str, kinds: tuple[str, ...], quick: bool) -> Any:
    torch, transformers = libraries()
    try:
        kind = transformers.AutoConfig.from_pretrained(model).model_type
        if kind not in kinds:
            raise InputError(f"it is a {kind}, and must be a {' or '.join(kinds)}")
        network, loading = getattr(transformers, architecture).from_pretrained(
            model,
            use_safetensors=True,
            dtype=_quick_type(torch) if quick else torch.float32,
            output_loading_info=True,
        )
    except Exception as error:  # The hub, safetensors and Torch each have their own.
        cause = " ".join(str(error).split())[:200]
        advice = "" if isinstance(error, InputError) else "; offline, give a folder that holds it"
        raise InputError(f"cannot load the model {model}: {cause}{advice}") from None
    if loading["missing_keys"]:
        raise InputError(f"the model {model} lacks weights, such as {min(loading['missing_keys'])}")
    return network.to(_device(torch)).eval()
