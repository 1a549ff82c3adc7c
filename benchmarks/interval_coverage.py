"""How often the default 95% intervals hold the true variances and shares. Prints Markdown tables.

All studies are simulated, in the paper's shape: 20 brands x 8 languages x 3 models x 3 prompts x 5 repeats.
"""

import argparse
import sys

import numpy as np
from populations import CELL, POPULATIONS, Population

import askagain
from askagain.cluster import use_cluster
from askagain.executor import run_all

SHOWN = ["brand", "language", "model", "prompt_id", "brand:language", CELL, "residual"]


def coverage(population: Population, studies: int, intervals: str) -> tuple[dict, dict]:
    """For each term, the share of studies whose interval holds its variance, and its share."""
    truth = population.components()
    total = sum(truth.values())
    variances, shares = {}, {}

    def fit(seed: int) -> tuple:
        return askagain.decompose(
            population.study(seed), outcome="y", terms=population.terms, intervals=intervals, resamples=200, seed=seed
        ).components

    for components in run_all(fit, range(studies)):
        for c in components:
            variances.setdefault(c.term, []).append(c.lower <= truth[c.term] <= c.upper)
            shares.setdefault(c.term, []).append(c.share_lower <= truth[c.term] / total <= c.share_upper)
    return tuple({term: np.mean(held) for term, held in found.items()} for found in (variances, shares))


def table(title: str, rates: dict[str, dict]) -> str:
    header = [title, *("cell" if term == CELL else term for term in SHOWN), "the rest"]
    lines = [header, ["---"] * len(header)]
    for name, of_term in rates.items():
        rest = [100 * rate for term, rate in of_term.items() if term not in SHOWN]
        lines.append([name, *(f"{100 * of_term[term]:.1f}" for term in SHOWN), f"{min(rest):.1f} to {max(rest):.1f}"])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="POPULATION", help=f"{list(POPULATIONS)}".replace("%", "%%"))
    parser.add_argument("--studies", type=int, default=1000)
    parser.add_argument("--intervals", choices=["auto", "brand-bootstrap"], default="auto")
    parser.add_argument("--cluster", metavar="ADDRESS", help="of a Dask scheduler whose workers can import populations")
    options = parser.parse_args()
    variances, shares = {}, {}
    for name in options.names or POPULATIONS:
        with use_cluster(options.cluster):
            variances[name], shares[name] = coverage(POPULATIONS[name], options.studies, options.intervals)
        print(f"{name}: done", file=sys.stderr, flush=True)
    print(table("Variances", variances), table("Shares", shares), sep="\n\n")


if __name__ == "__main__":
    main()
