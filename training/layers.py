"""The blocks that both networks are built from."""

import torch
from torch import Tensor, nn


def convolution(inputs: int, outputs: int, stride: int = 1, side: int = 3) -> nn.Sequential:
    layer = nn.Conv2d(inputs, outputs, side, stride, (side - 1) // 2, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        last = nn.BatchNorm2d(width)
        nn.init.constant_(last.weight, 0.3)
        second = nn.Conv2d(width, width, 3, padding=1, bias=False)
        self.branch = nn.Sequential(convolution(width, width), second, last)

    def forward(self, features: Tensor) -> Tensor:
        return torch.relu(features + self.branch(features))


def centred(pixels: Tensor) -> Tensor:
    """(N, H, W, C) bytes as (N, C, H, W) floats of about unit deviation."""
    return (pixels.permute(0, 3, 1, 2).float() - 128) / 64
