"""The three families against R, on the paper's shape with M3, and at ten times the brands. One thread, no intervals.

Our time includes reading the data frame. R's is the fit alone, on counts where it can take them.
"""

import tracemalloc
from dataclasses import replace
from statistics import median
from time import perf_counter

import polars as pl
from populations import CELL, POPULATIONS
from r_fits import fit_in_r, levels_of
from threadpoolctl import threadpool_limits

import askagain

M3 = ["brand", "language", "model", "prompt_id", "brand:language", "brand:model", "brand:prompt_id", CELL]


def study(family, brands):
    if family == "binomial":
        return askagain.simulate(outcome="mentioned", brands=brands).rename({"mentioned": "y"})
    if family == "ordinal":
        return (
            askagain.simulate(brands=brands)
            .rename({"sentiment_score": "y"})
            .with_columns((pl.col("y") * 5).round().clip(-2, 2))
        )
    return replace(POPULATIONS["92% zeros, by tone too"], shape={"brands": brands}).study(0)


def ours(family, table):
    """Median seconds, and peak MB."""

    def fit():
        started = perf_counter()
        askagain.decompose(table, outcome="y", family=family, terms="m3", intervals="none")
        return perf_counter() - started

    seconds = median(fit() for _ in range(9))
    tracemalloc.start()
    fit()
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    return seconds, peak


def theirs(family, table):
    levels = levels_of(table, "y", M3)
    if family == "ordinal":
        return "clmm", fit_in_r([("clmm", levels)])[0]["seconds"]
    parts = [("glmmTMB", levels.with_columns((pl.col("y") != 0) * 1))]
    parts += [("lmer", levels.filter(pl.col("y") != 0))] * (family == "hurdle")
    fits = fit_in_r([part for part in parts for _ in range(5)])
    seconds = sum(median(fit["seconds"] for fit in fits[first : first + 5]) for first in range(0, len(fits), 5))
    return " + ".join(program for program, _ in parts), seconds


if __name__ == "__main__":
    print("| Family | askagain | R | Ratio | 200 brands: time | Memory |\n|---|---|---|---|---|---|")
    for family in ("binomial", "ordinal", "hurdle"):
        with threadpool_limits(1):
            (seconds, peak), (longer, higher) = (ours(family, study(family, brands)) for brands in (20, 200))
        program, slower = theirs(family, study(family, 20))
        growth = f"{longer / seconds:.1f}x | {higher / peak:.1f}x"
        print(
            f"| {family} | {1000 * seconds:.0f} ms | {program} {slower:.2f} s | {slower / seconds:,.0f}x | {growth} |"
        )
