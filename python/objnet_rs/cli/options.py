"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Photos = Annotated[list[str], Argument(metavar="PHOTO...", help="Picture files, or folders of them.")]
Output = Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder to write to.")]
Result = Annotated[Path, Argument(help="A folder that discover or find wrote.")]
MovedPhotos = Annotated[
    list[str] | None, Option("--photos", metavar="PATH", help="Where the photos are now, if moved.")
]
Region = Annotated[
    list[str] | None,
    Option(
        metavar="AREA",
        help="Where to look: a mask file, X,Y,W,H, or boxes joined by +. "
        "Given once for each picture, each gets its own; else all get all.",
    ),
]
Ignore = Annotated[list[str] | None, Option(metavar="AREA", help="Where not to look, given as --region is.")]
Strictness = Annotated[float, Option(help="From 0 to 1: higher finds fewer and surer sets.")]
Mirrored = Annotated[bool | None, Option(help="Whether mirror images are copies.", show_default=False)]
Colour = Annotated[
    bool | None, Option(help="Whether one design in two colours is two objects.", show_default=False)
]
Deep = Annotated[
    bool, Option("--deep", help="Use pretrained models too: slower, but for any object from any side.")
]
Models = Annotated[
    tuple[str, str] | None,
    Option(metavar="SAM DINO", help="With --deep: other models, each by name or folder."),
]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")]
Seed = Annotated[int, Option(help="Keys the random choices.")]
Threads = Annotated[int | None, Option(help="How many cores to use; all by default.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON in place of the table.")]
Timings = Annotated[bool, Option("--timings", help="Show where the time went.")]

Folder = Annotated[
    Path | None, Option("--output", "-o", metavar="DIR", help="By default, a folder inside RESULT.")
]

DEFAULT_OUTPUT = Path("out")


def inside(result: Path, name: str = "") -> Path:
    """A place in a result's folder, though the result was named by its file."""
    return (result if result.is_dir() else result.parent) / name
