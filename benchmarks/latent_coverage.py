"""How often the 95% intervals of the binomial, ordinal and hurdle fits hold the truth, and whether the hurdle finds
where language acts. All studies are simulated, in the paper's shape, and fitted with M3."""

import argparse
from collections import Counter
from dataclasses import replace
from math import pi

import numpy as np
import polars as pl
from interval_coverage import SHOWN
from populations import CELL, LANGUAGE_LED, POPULATIONS, Population

import askagain
from askagain.executor import run_all

LARGE_CELL = LANGUAGE_LED | {"brand": 2.0, CELL: 9.0}
QUIET = {term: variance for term, variance in LANGUAGE_LED.items() if "language" not in term or term == CELL}
CASES = {
    "Binomial, 35%": ("binomial", POPULATIONS["35%, language-led"]),
    "Binomial, 7%": ("binomial", POPULATIONS["7%, language-led"]),
    "Binomial, cell variance 9, 2 repeats": ("binomial", Population(chance=LARGE_CELL, rate=0.2, shape={"repeats": 2})),
    "Hurdle, 92% zeros": ("hurdle", replace(POPULATIONS["92% zeros, by tone too"], chance=LANGUAGE_LED)),
}
CHANNELS = {
    "chance": POPULATIONS["92% zeros, by chance"],
    "size": Population(chance=QUIET, rate=0.08, tone={"language": 0.08, "residual": 0.12}),
}


def ordinal_study(seed):
    table = askagain.simulate(variances=LANGUAGE_LED, mean=0, seed=seed)
    latent = table["sentiment_score"].to_numpy() + np.random.default_rng(seed).logistic(size=len(table))
    return table.with_columns(y=pl.Series(np.digitize(latent, [-2.5, -0.5, 1, 3])))


def report(name, family, study, truths, studies):
    def fit(seed):
        return askagain.decompose(study(seed), outcome="y", family=family, terms="m3", seed=seed).components

    fits = run_all(fit, range(studies))
    for scale, truth in truths.items():
        held = Counter()
        for components in fits:
            for c in components if scale == "latent" else [c.observed for c in components]:
                held[c.term] += c.lower <= truth.get(c.term, 0) <= c.upper
        cells = [
            "" if (scale, term) == ("latent", "residual") else f"{100 * held[term] / studies:.1f}" for term in SHOWN
        ]
        print(f"| {name} | {scale} | {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=400)
    studies = parser.parse_args().studies
    print(f"| Study | Scale | {' | '.join(SHOWN).replace(CELL, 'cell')} |\n{'|---' * (len(SHOWN) + 2)}|")
    for name, (family, population) in CASES.items():
        observed = population.components()
        # In M3, the cell holds every interaction that has no term of its own.
        observed[CELL] = sum(v for t, v in observed.items() if t.count(":") > 1 or (":" in t and "brand" not in t))
        report(name, family, population.study, {"latent": population.chance, "observed": observed}, studies)
    report(
        "Ordinal, 5 categories", "ordinal", ordinal_study, {"latent": LANGUAGE_LED | {"residual": pi**2 / 3}}, studies
    )
    for truth, population in CHANNELS.items():

        def moves(seed, population=population):
            result = askagain.decompose(population.study(seed), outcome="y", terms="m3", sensitivity=True, seed=seed)
            return next(channel.moves for channel in result.sensitivity.channels if channel.term == "language")

        print(f"Language moves only the {truth}: found {dict(Counter(run_all(moves, range(studies // 4))))}")


if __name__ == "__main__":
    main()
