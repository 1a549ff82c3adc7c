from typing import Annotated

import typer

import askagain
from askagain.cli import options
from askagain.cli.options import option
from askagain.cli.output import run


def monitor(
    file: Annotated[str, typer.Argument(help="Dated answers or counts.")],
    period: Annotated[str | None, option("day, week (default) or month.", "UNIT")] = None,
    horizon: Annotated[int | None, option("Periods over which false alarms are held to 5%. Default: 52.", "N")] = None,
    exit_code: Annotated[
        int,
        typer.Option(
            min=0, max=125, metavar="N", show_default=False, help="Exit with N if the latest period has an alarm."
        ),
    ] = 0,
    by: options.By = None,
    metrics: options.Metrics = None,
    brands: options.Brands = None,
    sentiment: options.Sentiment = None,
    outcome: options.Outcome = None,
    object: options.Object = None,
    facets: options.Facets = None,
    where: options.Where = None,
    column: options.Column = None,
    plot: options.Plot = None,
    cluster: options.Cluster = None,
    json: options.Json = False,
) -> None:
    """Has anything moved, week after week, without crying wolf?"""
    if run(askagain.monitor, locals() | {"exit_code": None}).new_alarms:
        raise typer.Exit(exit_code)
