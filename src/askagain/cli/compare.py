from typing import Annotated

import typer

import askagain
from askagain.cli import options
from askagain.cli.options import option
from askagain.cli.output import run


def compare(
    file: Annotated[str, typer.Argument(help="Answers or counts: the earlier batch, or both.", metavar="BEFORE")],
    after: Annotated[str | None, typer.Argument(help="The later batch.")] = None,
    between: Annotated[
        str | None, option("In one file: model=a,b, or dates: 2026-01-01..2026-01-14,2026-02.", "[COL=]A,B")
    ] = None,
    split: Annotated[str | None, option("In one file: the first day that counts as after.", "DATE")] = None,
    by: options.By = None,
    metrics: options.Metrics = None,
    adjust: Annotated[str | None, option("holm (default), or fdr for the false discovery rate.", "METHOD")] = None,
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
    """Did it really move?"""
    run(askagain.compare, locals())
