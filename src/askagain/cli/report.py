import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

import askagain
from askagain.cli import options
from askagain.cli.options import option
from askagain.cli.output import run
from askagain.reporting.blocks import printable

_DEFAULT = Path("report.html")


def report(
    file: Annotated[str, typer.Argument(help="Scored rows, raw answers, an export, or a study.")],
    out: Annotated[str | None, option(f"Write the page here. Default: {_DEFAULT}.", "FILE")] = None,
    title: Annotated[str | None, option("The page's heading.", "TEXT")] = None,
    brands: options.Brands = None,
    sentiment: options.Sentiment = None,
    outcome: options.Outcome = None,
    object: options.Object = None,
    facets: options.Facets = None,
    where: options.Where = None,
    column: options.Column = None,
    shared_answers: options.SharedAnswers = False,
    seed: options.Seed = 0,
    cluster: options.Cluster = None,
    json: options.Json = False,
) -> None:
    """Give me one page that I can send to a client."""
    out = _default_out() if out is None else out
    run(askagain.report, locals())
    print(f"Wrote {printable(out)}. Open it in a browser.", file=sys.stderr)


def _default_out() -> str:
    """Nobody asked for another program's file of that name to be replaced."""
    with suppress(OSError), _DEFAULT.open("rb") as page:
        if b'name="generator" content="askagain' not in page.read(1000):
            raise askagain.AskAgainError(f"{_DEFAULT} exists, and askagain did not write it. Choose a name with --out.")
    return str(_DEFAULT)
