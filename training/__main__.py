"""`python -m training`: each step can be stopped, and goes on from where it was."""

from enum import StrEnum
from pathlib import Path

import typer

from objnet_rs.base.runner import usable_cores
from objnet_rs.models import weights

from . import describer, detector, loop, store
from .export import export
from .fitting import fit, gathering

app = typer.Typer(add_completion=False, no_args_is_help=True)
WORK = Path("out/training")
#: The models of `deep` are slow, so they see one photo and one drawn scene in so many.
DEEP_EVERY, DEEP_DRAWN_EVERY = 6, 100


class Network(StrEnum):
    DETECTOR = "detector"
    DESCRIBER = "describer"


@app.command()
def scenes(count: int, seed: int = 1, work: Path = WORK) -> None:
    """Draws the scenes from which the networks learn."""
    store.draw_all(work / "scenes", count, seed)


@app.command()
def train(
    network: Network, steps: int, batch: int, seed: int = 1, loaders: int = 0, work: Path = WORK
) -> None:
    """Trains one network."""
    lesson = detector.LESSON if network == Network.DETECTOR else describer.LESSON
    loop.train(
        lesson, store.load(work / "scenes"), loop.Run(steps, batch, seed, loaders), work / f"{network}.pt"
    )


@app.command()
def network(work: Path = WORK, into: Path = weights.FOLDER) -> None:
    """Writes both trained networks into the package."""
    export(work, into)


@app.command()
def scorers(
    photos: Path | None = None,
    drawn: int = 3000,
    steps: int = 12000,
    deep: bool = False,
    seed: int = 2,
    work: Path = WORK,
    into: Path = weights.FOLDER,
) -> None:
    """Fits the scorers to `drawn` scenes, and to the tuning half of the yardstick's `photos`."""
    samples = gathering.gather(gathering.Plan(photos, drawn, 1, False, seed), work / "pools", usable_cores())
    if deep:
        plan = gathering.Plan(photos, drawn // DEEP_DRAWN_EVERY, DEEP_EVERY, True, seed)
        samples += DEEP_EVERY * gathering.gather(plan, work / "pools", usable_cores())
    fit.save(fit.fitted(samples, steps, seed), into / weights.scorers_path(deep).name)


if __name__ == "__main__":
    app()
