"""One scorer: a hidden layer, fitted by weighted cross-entropy. `rust/decision/src/scorer.rs` runs it."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from rich.progress import track
from torch import nn
from torch.nn import functional

#: So many small models are fitted apart and their log odds averaged, which steadies them.
MEMBERS, UNITS = 4, 40
BATCH, LEARNING_RATE = 1024, 0.01
#: The penalty on the squared weights of standardised features, and the deviation of the noise on those.
DECAY, NOISE = 2e-5, 0.03

Fitted = dict[str, Any]


class Table(NamedTuple):
    """(N, F) features, and (N, outputs) targets and weights."""

    features: NDArray[np.floating]
    targets: NDArray[np.floating]
    weights: NDArray[np.floating]

    @classmethod
    def joined(cls, tables: Iterable[Table]) -> Table:
        return cls(*(np.concatenate(each, dtype=np.float32) for each in zip(*tables, strict=True)))


def blank(names: list[str], outputs: int) -> Fitted:
    """A scorer that says one half to everything."""
    return {
        "features": names,
        "hidden": [[]] * (len(names) + 1),
        "outputs": [[0.0]] * outputs,
        "typical": [0.0] * len(names),
    }


def fit(names: list[str], table: Table, steps: int, seed: int) -> Fitted:
    """As a weights file holds it."""
    torch.manual_seed(seed)
    chances = table.weights.sum(axis=1, dtype=float) / table.weights.sum(dtype=float)
    mean = chances @ table.features
    deviation = np.sqrt(chances @ (table.features - mean) ** 2)
    # A feature that never varies gets no weight.
    gain = (deviation > 1e-4) / deviation.clip(0.05)
    shares = table.weights / table.weights.sum(axis=1, keepdims=True).clip(1e-12)
    standard = Table((table.features - mean) * gain, table.targets, shares)
    first, second = _descend(
        standard, np.random.default_rng(seed).choice(len(chances), (steps, BATCH), p=chances)
    )
    hidden = first[:, :-1] * gain
    right = table.weights[:, 0] * table.targets.prod(axis=1)
    return {
        "features": names,
        "hidden": _rounded(np.column_stack([hidden, first[:, -1] - hidden @ mean]).T),
        "outputs": _rounded(second),
        "typical": _rounded(right @ table.features / right.sum()),
    }


def _descend(table: Table, batches: NDArray[np.int64]) -> tuple[NDArray[np.floating], NDArray[np.floating]]:
    """Both layers' weights, each row with its bias last."""
    features, targets, shares = (torch.as_tensor(each, dtype=torch.float32) for each in table)
    hidden = nn.Linear(features.shape[1], MEMBERS * UNITS)
    outputs, biases = (
        nn.Parameter(0.1 * torch.randn(MEMBERS, UNITS, targets.shape[1])),
        nn.Parameter(torch.zeros(targets.shape[1])),
    )
    optimiser = torch.optim.Adam([*hidden.parameters(), outputs, biases], LEARNING_RATE, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, len(batches))
    for rows in track(torch.from_numpy(batches), "Fitting", transient=True):
        units = hidden(features[rows] + NOISE * torch.randn(len(rows), features.shape[1])).relu()
        odds = units.view(-1, MEMBERS, UNITS).transpose(0, 1) @ outputs + biases
        loss = functional.binary_cross_entropy_with_logits(odds, targets[rows].expand_as(odds), shares[rows])
        penalty = (hidden.weight.square().sum() + outputs.square().sum()) / MEMBERS
        optimiser.zero_grad()
        (targets.shape[1] * loss + DECAY * penalty).backward()  # type: ignore[no-untyped-call]
        optimiser.step()
        schedule.step()
    second = torch.column_stack([outputs.flatten(0, 1).T / MEMBERS, biases])
    return torch.column_stack([hidden.weight, hidden.bias]).detach().numpy(), second.detach().numpy()


def _rounded(values: NDArray[np.floating]) -> Any:
    return values.astype(float).round(4).tolist()
