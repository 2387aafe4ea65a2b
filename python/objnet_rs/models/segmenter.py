"""Masks from SAM 2, for a point on an object.

The decoder's cost is that of the cells that it attends to. A small object needs only those round it, so it
is decoded in a window, at a thirtieth of the cost.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..base import pretrained
from ..base.arrays import Doubles, Floats, Pixels
from ..pictures import canvas

#: Pixels of the encoder's input across a cell of its output, and nodes of a mask across that cell.
CELL = 16
NODES_PER_CELL = 4
#: The encoder takes sides that are multiples of this many pixels.
SIDE_STEP = 32
#: Cells that a CPU decodes at once; more would outgrow its cache.
CPU_CELLS = 4096
#: Logits of this size are sure; a mask's stability is its sure area over its possible one.
SURE_LOGIT = 1.0


class Answers(NamedTuple):
    """Three masks for each of N points: a part, an object and a group, in no set order."""

    #: (N, 3, rows, columns), positive inside.
    logits: Floats
    #: (N, 2): the first node of each window, as x, y among all the picture's nodes.
    corners: NDArray[np.intp]
    #: (N, 3) from 0 to 1: the model's own estimate of its IoU, times its stability.
    qualities: Floats


class Encoded:
    """A picture, encoded once at one size."""

    def __init__(self, pixels: Pixels, side: int, model: str) -> None:
        """The picture keeps its shape, and is given the area of a square of `side` pixels."""
        self._torch, _ = pretrained.libraries()
        self._sam = pretrained.load(model, "Sam2Model", ("sam2", "sam2_video"), quick=True)
        shape = np.array(pixels.shape[1::-1])
        size = (
            np.rint(shape * side / np.sqrt(shape.prod()) / SIDE_STEP).clip(1, 2 * side // SIDE_STEP)
            * SIDE_STEP
        )
        #: Columns and rows of cells, and the picture's pixels between nodes along each.
        self.cells: NDArray[np.intp] = (size // CELL).astype(np.intp)
        self.step: Doubles = shape / self.cells / NODES_PER_CELL
        shown = pretrained.standardised(canvas.resized(pixels, (self.cells * CELL).tolist()))
        fine, middle, coarse = self._sam.vision_encoder(self._tensor(shown[None])).fpn_hidden_states
        decoder = self._sam.mask_decoder
        unprompted = self._sam.prompt_encoder.no_mask_embed.weight
        coarse = coarse + (self._sam.no_memory_embedding.flatten() + unprompted.flatten())[:, None, None]
        self._levels = [decoder.conv_s0(fine)[0], decoder.conv_s1(middle)[0], coarse[0]]

    def features(self) -> Floats:
        """(rows, columns, C)."""
        return np.asarray(self._levels[-1].permute(1, 2, 0).float().cpu().numpy())

    def decode(self, points: Doubles, window: int) -> Answers:
        """The masks at (N, 2) points, in cells from the picture's corner; each in a `window` of cells."""
        sides = np.minimum(self.cells, window)
        size = len(points) if self._sam.device.type != "cpu" else max(CPU_CELLS // int(sides.prod()), 1)
        batches = [self._decode(points[start : start + size], sides) for start in range(0, len(points), size)]
        return Answers(*map(np.concatenate, zip(*batches, strict=True)))

    def _decode(self, points: Doubles, sides: NDArray[np.intp]) -> Answers:
        corners = np.rint(points - sides / 2).clip(0, self.cells - sides).astype(np.intp)
        fine, middle, coarse = (self._windows(level, corners, sides) for level in self._levels)
        # Places are encoded as shares of the whole picture, as in training.
        cells = np.dstack(np.meshgrid(*map(np.arange, sides))) + corners[:, None, None] + 0.5
        places = self._sam.shared_image_embedding(self._tensor(cells / self.cells))
        shares = self._tensor(points / self.cells * self._sam.prompt_encoder.input_image_size)[:, None, None]
        prompts, _ = self._sam.prompt_encoder(
            shares, self._torch.ones_like(shares[..., 0]).long(), None, None
        )
        logits, estimates, *_ = self._sam.mask_decoder(
            image_embeddings=coarse,
            image_positional_embeddings=places.permute(0, 3, 1, 2).to(coarse.dtype),
            sparse_prompt_embeddings=prompts,
            dense_prompt_embeddings=0,
            multimask_output=True,
            high_resolution_features=[fine, middle],
        )
        logits = logits[:, 0].float()
        stabilities = (logits > SURE_LOGIT).sum((2, 3)) / (logits > -SURE_LOGIT).sum((2, 3)).clamp(min=1)
        qualities = estimates[:, 0].float() * stabilities
        return Answers(logits.cpu().numpy(), corners * NODES_PER_CELL, qualities.cpu().numpy())

    def _windows(self, level: Any, corners: NDArray[np.intp], sides: NDArray[np.intp]) -> Any:
        zoom = level.shape[2] // self.cells[0]
        width, height = (sides * zoom).tolist()
        return self._torch.stack(
            [level[:, y : y + height, x : x + width] for x, y in (corners * zoom).tolist()]
        )

    def _tensor(self, values: NDArray[Any]) -> Any:
        return self._torch.from_numpy(values.astype(np.float32)).to(self._sam.device, self._sam.dtype)
