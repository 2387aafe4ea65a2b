"""Gradient descent that can stop and go on, for either network."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from numpy.typing import NDArray
from rich.progress import Progress
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

from objnet_rs.base.opencv import cv2

from .drawing.dice import Dice
from .drawing.scene import Scene

LEARNING_RATE, WEIGHT_DECAY = 3e-3, 0.04
#: The rate rises over so many steps, holds, and falls to nothing over this last share of the run. So a
#: run can be made longer until it starts to fall.
WARM_UP, COOL_DOWN = 100, 0.4
STEPS_PER_SAVE = 250
#: Muon's, as published (Jordan and others, 2024).
MOMENTUM, NEWTON_SCHULZ = 0.95, (3.4445, -4.775, 2.0315)


@dataclass(frozen=True)
class Lesson:
    """A network, and how it learns."""

    network: Callable[[], nn.Module]
    #: From the scenes, the dice and a size, to the arrays of one batch.
    batch: Callable[[Sequence[Scene], Dice, int], Sequence[NDArray[Any]]]
    #: From the network and those arrays, to the terms of the loss.
    losses: Callable[..., dict[str, Tensor]]


@dataclass(frozen=True)
class Run:
    steps: int
    batch_size: int
    seed: int
    #: Processes that make batches. The batches do not depend on their number.
    loaders: int = 0


@dataclass(frozen=True)
class _Batches(Dataset[list[Tensor]]):
    """By step."""

    lesson: Lesson
    scenes: Sequence[Scene]
    run: Run

    def __getitem__(self, step: int) -> list[Tensor]:
        arrays = self.lesson.batch(self.scenes, Dice(self.run.seed, step), self.run.batch_size)
        return [torch.from_numpy(array) for array in arrays]

    def after(self, done: int) -> Iterable[list[Tensor]]:
        if self.run.loaders:
            cv2.setNumThreads(1)
        steps = range(done + 1, self.run.steps + 1)
        return DataLoader(
            self, None, sampler=steps, num_workers=self.run.loaders, pin_memory=torch.cuda.is_available()
        )


def _orthogonalised(matrix: Tensor) -> Tensor:
    """With its singular values near 1, by Newton and Schulz's iteration."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    matrix = matrix / matrix.norm().clamp(min=1e-7)
    first, third, fifth = NEWTON_SCHULZ
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = first * matrix + (third * gram + fifth * gram @ gram) @ matrix
    return matrix


class Optimiser:
    """Muon for the hidden convolutions, which it trains in about half the steps, and AdamW for the rest.

    Torch's own Muon always works in bfloat16, which is a hundred times slower on a CPU that lacks it.
    """

    def __init__(self, network: nn.Module) -> None:
        weights = list(network.parameters())
        kernels = [each for each in weights if each.ndim == 4 and min(each.shape[:2]) >= 16]
        self.momenta = {kernel: torch.zeros_like(kernel) for kernel in kernels}
        others = [each for each in weights if each not in self.momenta]
        self.adam = torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0, fused=True)

    def step(self, rate: float) -> None:
        self.adam.param_groups[0]["lr"] = rate
        self.adam.step()
        for kernel, momentum in self.momenta.items():
            assert kernel.grad is not None
            momentum.lerp_(kernel.grad, 1 - MOMENTUM)
            update = _orthogonalised(kernel.grad.lerp(momentum, MOMENTUM).flatten(1))
            # This gives the update about the size of Adam's.
            size = 0.2 * max(update.shape) ** 0.5
            kernel.data.mul_(1 - rate * WEIGHT_DECAY).sub_(update.reshape(kernel.shape), alpha=rate * size)


def _restore(checkpoint: Path, network: nn.Module, optimiser: Optimiser) -> int:
    """Returns the steps that are done."""
    if not checkpoint.exists():
        return 0
    saved = torch.load(checkpoint, "cpu")
    network.load_state_dict(saved["network"])
    optimiser.adam.load_state_dict(saved["adam"])
    for momentum, state in zip(optimiser.momenta.values(), saved["momenta"], strict=True):
        momentum.copy_(state)
    return int(saved["step"])


def _save(checkpoint: Path, network: nn.Module, optimiser: Optimiser, step: int) -> None:
    states = {"adam": optimiser.adam.state_dict(), "momenta": list(optimiser.momenta.values())}
    torch.save({"network": network.state_dict(), "step": step, **states}, checkpoint.with_suffix(".part"))
    checkpoint.with_suffix(".part").replace(checkpoint)


def train(lesson: Lesson, scenes: Sequence[Scene], run: Run, checkpoint: Path) -> None:
    """Trains up to the run's last step, from wherever `checkpoint` stands; on a GPU if there is one."""
    device = "cuda" if torch.cuda.is_available() else "cpu"
    has_bfloat = device == "cuda" or torch.cpu._is_avx512_bf16_supported()
    torch.manual_seed(run.seed)
    torch.set_flush_denormal(True)
    network = lesson.network().to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = Optimiser(network)
    done = _restore(checkpoint, network, optimiser)
    batches, recent = _Batches(lesson, scenes, run).after(done), []
    with Progress() as progress:
        for step, batch in enumerate(
            progress.track(batches, run.steps, done, description=checkpoint.stem), done + 1
        ):
            with torch.autocast(device, torch.bfloat16, has_bfloat):
                terms = lesson.losses(network, *(each.to(device, non_blocking=True) for each in batch))
            losses = torch.stack(list(terms.values()))
            network.zero_grad()
            losses.sum().backward()  # type: ignore[no-untyped-call]
            nn.utils.clip_grad_norm_(network.parameters(), 3)
            pace = min(step / WARM_UP, 1, (run.steps + 1 - step) / (COOL_DOWN * run.steps))
            with torch.autocast(device, torch.bfloat16, has_bfloat):
                optimiser.step(LEARNING_RATE * pace)
            recent.append(losses.detach())
            if step % STEPS_PER_SAVE == 0 or step == run.steps:
                means, recent = torch.stack(recent).mean(0).tolist(), []
                progress.console.log(
                    step, *(f"{name} {mean:.3f}" for name, mean in zip(terms, means, strict=True))
                )
                _save(checkpoint, network, optimiser, step)
