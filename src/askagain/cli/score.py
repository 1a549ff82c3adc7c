from typing import Annotated

import typer

import askagain
from askagain.cli import options
from askagain.cli.options import option
from askagain.cli.output import run


def score(
    file: Annotated[str, typer.Argument(help="A table with a row for each answer, or another tool's export.")],
    brands: options.Brands = None,
    sentiment: options.Sentiment = None,
    sentiment_scope: Annotated[
        str | None, option("passages that name the brand (default), or the whole answer.", "SCOPE")
    ] = None,
    sentiment_scale: Annotated[
        str | None, option("probability (default), or label, where neutral is exactly 0.", "SCALE")
    ] = None,
    audit: Annotated[bool, typer.Option("--audit", help="Print every form that counted, and every near miss.")] = False,
    out: Annotated[str | None, option("Write the scored table: .csv, .tsv, .parquet or .xlsx.", "FILE")] = None,
    where: options.Where = None,
    column: options.Column = None,
    plot: options.Plot = None,
    cluster: options.Cluster = None,
    json: options.Json = False,
) -> None:
    """Who was named, in what order, in what tone, citing whom?"""
    run(askagain.score, locals())
