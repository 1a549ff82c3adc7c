from typing import Annotated

import typer

import askagain
from askagain.cli import options
from askagain.cli.options import option
from askagain.cli.output import run


def threshold(
    file: Annotated[
        str | None, typer.Argument(help="Answers or counts. Without a file, give --runs or --change.")
    ] = None,
    runs: Annotated[str | None, option("Runs in each batch, or 100,60. With a file, in each cell.", "N")] = None,
    visibility: Annotated[str | None, option("The rate, without a file: 0.4 or 40%. Default: 0.5.", "P")] = None,
    change: Annotated[str | None, option("A real change, for its power and the runs needed: 0.05.", "D")] = None,
    power: Annotated[str | None, option("How surely a change should be seen. Default: 0.8.", "P")] = None,
    by: options.By = None,
    sizes: Annotated[str | None, option("The runs a cell along the curves. Default: 1 to 600.", "N,N")] = None,
    draws: Annotated[int | None, option("Bootstrap draws. Default: 10000.", "N")] = None,
    brands: options.Brands = None,
    outcome: options.Outcome = None,
    object: options.Object = None,
    facets: options.Facets = None,
    where: options.Where = None,
    column: options.Column = None,
    seed: options.Seed = 0,
    plot: options.Plot = None,
    cluster: options.Cluster = None,
    json: options.Json = False,
) -> None:
    """How big a change could I see, and how many runs do I need?"""
    run(askagain.threshold, locals())
