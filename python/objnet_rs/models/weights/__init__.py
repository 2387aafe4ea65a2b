"""The built-in networks and scorers. `training/` makes the files beside this one."""

import json
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from ... import _core
from ...base.arrays import Floats

FOLDER = Path(__file__).parent


def run(network: str, **inputs: NDArray[Any]) -> Floats:
    """The output of "detector" or "describer", worked out on the calling thread."""
    return np.asarray(_session(network).run(None, inputs)[0])


@cache
def _session(network: str) -> Any:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # With no threads of its own, a session survives `fork()`, and adds up in one order.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    # An arena would keep the memory of the largest picture for good.
    options.enable_cpu_mem_arena = options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(FOLDER / f"{network}.onnx", options, ["CPUExecutionProvider"])


def scorers_path(deep: bool) -> Path:
    """`deep` has scorers of its own, as its things and vectors are other ones."""
    return FOLDER / ("deep_scorers.json" if deep else "scorers.json")


@cache
def scorers(deep: bool) -> _core.Scorers:
    return _core.Scorers(**json.loads(scorers_path(deep).read_bytes()))
