import os
import signal
import sys
from typing import Annotated

import typer

import askagain
from askagain.cli import options
from askagain.cli.options import option
from askagain.cli.output import rendered, run, show

_OPEN_CELLS, _INTERRUPTED = 1, 130


def collect(
    file: Annotated[str, typer.Argument(help="The study file. `askagain init` writes one.", metavar="STUDY.toml")],
    batch: Annotated[
        str | None, option("Add or finish this batch: a name, today, this-week or this-month.", "NAME")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the calls and the cost, and buy nothing.")] = False,
    cap: Annotated[float | None, option("The most to spend on the batch. Default: the study's.", "DOLLARS")] = None,
    store: Annotated[str | None, option("Default: the study's name with .sqlite.", "FILE")] = None,
    seed: options.Seed = 0,
    json: options.Json = False,
) -> None:
    """Ask the models for me."""
    arguments = dict(locals())
    from askagain.api.collection import Collection, Interrupted

    # A job scheduler stops a job with SIGTERM.
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        result = run(askagain.collect, arguments)
    except Interrupted as interrupted:
        show(interrupted.result, rendered(interrupted.result, json))
        raise typer.Exit(_INTERRUPTED) from None
    except KeyboardInterrupt:
        print("Interrupted. Run the same command again to go on.", file=sys.stderr, flush=True)
        os._exit(_INTERRUPTED)  # a normal exit would wait for a provider's function that is still running
    finally:
        signal.signal(signal.SIGTERM, before)
    if isinstance(result, Collection) and not result.complete:
        raise typer.Exit(_OPEN_CELLS)
