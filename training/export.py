"""From checkpoints to the ONNX files that ship."""

import io
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn

from objnet_rs.models.describing import SIDE

from .describer import Describer
from .detector import Detector

#: Weights of more numbers than this are stored in half precision, which halves the files.
LARGE = 256


def export(checkpoints: Path, folder: Path) -> None:
    """Writes both networks into `folder`."""
    pixels = {"pixels": torch.zeros((1, 64, 64, 3), dtype=torch.uint8)}
    _export(Detector(), checkpoints / "detector.pt", pixels, {1: "height", 2: "width"}, folder)
    things = {"cut_outs": torch.zeros((2, SIDE, SIDE, 4), dtype=torch.uint8), "elongations": torch.zeros(2)}
    _export(Describer(), checkpoints / "describer.pt", things, {0: "count"}, folder)


def _export(
    network: nn.Module, checkpoint: Path, inputs: dict[str, Tensor], free_axes: dict[int, str], folder: Path
) -> None:
    network.load_state_dict(torch.load(checkpoint, "cpu")["network"])
    stream = io.BytesIO()
    torch.onnx.export(
        network.eval(),
        tuple(inputs.values()),
        stream,  # type: ignore[arg-type]
        input_names=list(inputs),
        dynamic_axes=dict.fromkeys(inputs, free_axes),
        opset_version=17,
        dynamo=False,
    )
    model = onnx.load_from_string(stream.getvalue())
    _halve(model.graph)
    model.graph.output[0].type.tensor_type.ClearField("shape")
    onnx.save(model, folder / f"{checkpoint.stem}.onnx")


def _halve(graph: onnx.GraphProto) -> None:
    """The runtime casts the weights back when it loads them."""
    for weights in graph.initializer:
        values, name = numpy_helper.to_array(weights), weights.name
        if values.dtype == np.float32 and values.size > LARGE:
            weights.CopyFrom(numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            graph.node.insert(0, helper.make_node("Cast", [weights.name], [name], to=onnx.TensorProto.FLOAT))
