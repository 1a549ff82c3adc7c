from typing import Annotated

import typer

import askagain
from askagain.cli import options
from askagain.cli.options import option
from askagain.cli.output import run


def plan(
    file: Annotated[str, typer.Argument(help="A scored table, decompose's JSON, or typed components.")],
    design: Annotated[
        list[str] | None, option("Evaluate language=8,model=3,prompt=15,repeat=1. May be repeated.", "SIZES")
    ] = None,
    target: Annotated[float | None, option("Reach this reliability at least cost, such as 0.8.", "X")] = None,
    coefficient: Annotated[str | None, option("g for ranking (default), or phi for scores.", "NAME")] = None,
    margin: Annotated[float | None, option("Reach this margin of error: 0.05 is 5 points.", "X")] = None,
    budget: Annotated[float | None, option("Spend this many queries, or this money if priced.", "X")] = None,
    chance: Annotated[float | None, option("Meet the target or margin with this probability.", "X")] = None,
    max: Annotated[
        list[str] | None, option("Caps: language=8,model=3. Default for those two: as observed.", "SIZES")
    ] = None,
    fixed: Annotated[list[str] | None, option("Facets where only these levels matter.", "FACET,FACET")] = None,
    universe: Annotated[list[str] | None, option("Facets drawn from a finite list: language=24.", "SIZES")] = None,
    price: Annotated[
        list[str] | None, option("Of a query: 0.01, or by model: small=0.002,large=0.03.", "PRICE")
    ] = None,
    setup: Annotated[list[str] | None, option("One-off cost of a level: language=200,prompt=5.", "COSTS")] = None,
    study: Annotated[str | None, option("Take prices, caps and the budget from this study.", "STUDY.toml")] = None,
    write_study: Annotated[str | None, option("Write the first design as a copy of --study.", "NEW.toml")] = None,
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
    intervals: options.Intervals = None,
    resamples: options.Resamples = None,
    seed: options.Seed = 0,
    plot: options.Plot = None,
    cluster: options.Cluster = None,
    json: options.Json = False,
) -> None:
    """What should I buy with my next budget?"""
    run(askagain.plan, locals())
