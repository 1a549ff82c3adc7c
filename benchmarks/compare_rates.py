"""False alarms, power and coverage of `compare` on simulated panels, beside three baselines.

python benchmarks/compare_rates.py [STUDIES]
"""

import sys
from pathlib import Path

import change_panels as panels
import numpy as np
import polars as pl

from askagain.change.comparison import compare_batches
from askagain.executor import run_all

PROJECT_TOOLS = Path(__file__).resolve().parents[2] / "shared" / "data" / "project-tools" / "scored.csv"
STUDIES = int(sys.argv[1]) if len(sys.argv) > 1 else 20_000
generator = np.random.default_rng(0)


def tests_of(successes, trials):
    return compare_batches(panels.as_observations(successes, trials), None, "holm").tests[0]


def ours(successes, trials):
    return tests_of(successes, trials).p_value < 0.05


def baselines(successes, trials):
    return [
        panels.papers_threshold(successes, trials),
        panels.wilson_intervals_apart(successes, trials),
        panels.sign_flip(successes, trials, generator),
    ]


def header(*names):
    print(f"\n| {' | '.join(names)} |\n{'|---' * len(names)}|")


def row(name, *found):
    print(f"| {name} | {' | '.join(f'{np.mean(each):.1%}' for each in found)} |", flush=True)


def false_alarms():
    header("No real change", "`compare`", "Paper's threshold", "Wilson intervals", "Sign-flip")

    def case(name, rates, trials):
        rounds = (generator.binomial(trials, np.array([rates, rates])) for _ in range(5))
        drawn, others = zip(*((successes, baselines(successes, trials)) for successes in rounds), strict=True)
        row(name, np.hstack(run_all(lambda successes: ours(successes, trials), drawn)), *np.hstack(others))

    usual = np.sort(panels.prompt_rates(generator, STUDIES, 50, 0.4, 0.65), axis=1)
    case("50 prompts x 5 runs", usual, 5)
    case("50 prompts x 1 run", usual, 1)
    case("1 prompt x 100 runs", np.full((STUDIES, 1), 0.5), 100)
    case("1 prompt, 200 runs against 20, at 5%", np.full((STUDIES, 1), 0.05), np.array([200, 20])[:, None, None])
    case("5 prompts x 3 runs", panels.prompt_rates(generator, STUDIES, 5, 0.4, 0.3), 3)
    case("A 2% brand", panels.prompt_rates(generator, STUDIES, 50, 0.02, 0.2), 5)
    runs = np.full((2, 1, 50), 5)
    runs[1, 0, :25], runs[1, 0, 25:] = 3, 7
    case("Changed mix: more runs of the favourable prompts", usual, runs)
    runs = np.full((2, 1, 50), 5)
    runs[1, 0, -10:] = 0
    case("Outage of the 10 most favourable prompts", usual, runs)


def power(name, cases, runs):
    """`cases` gives a label and the (2, studies, prompts) rates for each row."""
    header(name, "`compare`, half the runs", "Paper's threshold", "`compare`", "Wilson intervals", "Sign-flip")
    for label, rates in cases:
        half, whole = generator.binomial(runs // 2, rates), generator.binomial(runs, rates)
        paper, *others = baselines(whole, runs)
        row(label, ours(half, runs // 2), paper, ours(whole, runs), *others)


def simulated_rises():
    for shift in (0.05, 0.075, 0.1):
        rates = panels.prompt_rates(generator, STUDIES, 50, 0.4, 0.65)
        yield f"{100 * shift:+g} points", panels.shifted(rates, np.array([[0], [shift]]))
    yield "-10 points, mentions lost at random", np.array([rates, rates * (1 - 0.1 / 0.4)])


def real_falls():
    """Each study is one brand's cells, and drawing from a cell's rate is resampling its answers."""
    cells = pl.read_csv(PROJECT_TOOLS).group_by("brand", "model", "prompt_id").agg(pl.col("mentioned").mean())
    rates = cells.sort("brand", "model", "prompt_id")["mentioned"].to_numpy().reshape(cells["brand"].n_unique(), -1)
    before = rates[np.arange(STUDIES) % len(rates)]
    yield "None", np.array([before, before])
    for fall in (0.05, 0.1):
        yield f"{100 * fall:g} points, on the logit scale", panels.shifted(before, np.array([[0], [-fall]]))
    for fall in (0.05, 0.1):  # this reaches the cells that always name the brand too
        after = before * (1 - fall / before.mean(axis=1, keepdims=True))
        yield f"{100 * fall:g} points, mentions lost at random", np.array([before, after])


def coverage():
    header("95% intervals, after a 10-point rise", "These prompts", "Prompts like these")
    for prompts, runs, mean in ((50, 5, 0.4), (50, 1, 0.4), (10, 3, 0.4), (10, 20, 0.4), (50, 5, 0.02)):
        before = panels.prompt_rates(generator, STUDIES, prompts, mean, 0.5)
        # Each prompt closes its own random part of the way to 100%.
        rates = np.array([before, before + (1 - before) * generator.beta(0.1, 0.9 - mean, before.shape)])
        tests = tests_of(generator.binomial(runs, rates), runs)
        truths = (rates[1] - rates[0]).mean(axis=1), 0.1
        limits = tests.limits, tests.similar_limits
        held = [(low <= truth) & (truth <= high) for truth, (low, high) in zip(truths, limits, strict=True)]
        row(f"{prompts} prompts x {runs} at {mean:.0%}", *held)


if __name__ == "__main__":
    false_alarms()
    for runs in (4, 8):
        power(f"50 prompts x {runs} runs", simulated_rises(), runs)
    if PROJECT_TOOLS.exists():
        power("A fall in project-tools", real_falls(), 4)
    coverage()
