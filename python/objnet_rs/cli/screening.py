"""The command that screens figures: screen."""

from typing import Annotated, Any

from typer import Argument

from .options import DEFAULT_OUTPUT, AsJson, Output, Scheduler, Seed, Strictness, Threads, Timings


def screen(
    files: Annotated[list[str], Argument(metavar="FILE...", help="Pictures, PDFs, or folders of them.")],
    output: Output = DEFAULT_OUTPUT,
    strictness: Strictness = 0.5,
    scheduler: Scheduler = None,
    seed: Seed = 0,
    threads: Threads = None,
    as_json: AsJson = False,
    timings: Timings = False,
) -> None:
    """Find regions that are reused, within figures and between them."""
    from . import terminal

    with terminal.stages(timings, threads) as progress:
        from ..base import clusters, outputs
        from ..formats import findings, saving
        from ..results import rerun
        from ..screening import screen

        outputs.check(output, [saving.RESULT, saving.REPORT], files)
        with clusters.joined(scheduler) as executor:
            options: dict[str, Any] = {"strictness": strictness, "seed": seed, "threads": threads}
            found = screen.screen(
                files, cache=output / ".cache", executor=executor, progress=progress, **options
            )
        progress("write")
        found = rerun.save_over(found, output)
    if as_json:
        terminal.print_json(terminal.summary(found))
    elif found.networks:
        rows = [
            (
                number,
                *(
                    findings.place_of(each, each.picture.path or "")
                    for each in (network.instances[0], network.instances[-1])
                ),
                network.note,
                network.score,
            )
            for number, network in enumerate(found.networks, 1)
        ]
        terminal.print_table(["", "First", "Second", "Change", "Score"], rows)
    else:
        print(f"Nothing found: {found.reason}.")
    terminal.say(f"Open {output / saving.REPORT} to see the result.")
