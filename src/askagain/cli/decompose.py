from typing import Annotated

import typer

import askagain
from askagain.cli import options
from askagain.cli.output import run


def decompose(
    file: Annotated[str, typer.Argument(help="A scored table: CSV, TSV, Excel, Parquet, JSON or JSON Lines.")],
    brands: options.Brands = None,
    sentiment: options.Sentiment = None,
    outcome: options.Outcome = None,
    object: options.Object = None,
    facets: options.Facets = None,
    terms: options.Terms = None,
    nested: options.Nested = None,
    where: options.Where = None,
    column: options.Column = None,
    shared_answers: options.SharedAnswers = False,
    focus: options.Focus = None,
    family: options.Family = None,
    approximation: options.Approximation = None,
    sensitivity: Annotated[
        bool, typer.Option("--sensitivity", help="Does the advice depend on the model? Fit every family that suits.")
    ] = False,
    intervals: options.Intervals = None,
    resamples: options.Resamples = None,
    seed: options.Seed = 0,
    plot: options.Plot = None,
    cluster: options.Cluster = None,
    json: options.Json = False,
) -> None:
    """Where does the noise come from?"""
    run(askagain.decompose, locals())
