"""False alarms and delays of `monitor` on simulated weekly panels, beside three baselines.

python benchmarks/monitor_rates.py [HISTORIES]
"""

import sys

import change_panels as panels
import numpy as np

from askagain.change.drift import spending
from askagain.change.metrics import measures_of
from askagain.change.monitoring import ALARM, watch_measure
from askagain.executor import run_all

HISTORIES = int(sys.argv[1]) if len(sys.argv) > 1 else 4_000
AT_ONCE = 500  # series
generator = np.random.default_rng(0)


def simulated(series, periods=52, prompts=50, runs=5, mean=0.4, between=0.65, drift=0.015, rho=0.0, shift=0.0):
    """Successes and trials of (periods, series, prompts). A shift starts in the 13th period."""
    wander = generator.standard_normal((periods, series))
    for at in range(1, periods):
        wander[at] = rho * wander[at - 1] + np.sqrt(1 - rho**2) * wander[at]
    moves = drift * wander + shift * (np.arange(periods) >= 12)[:, None]
    rates = panels.shifted(panels.prompt_rates(generator, series, prompts, mean, between), moves)
    return generator.binomial(runs, rates), runs


def alarms(successes, trials, together=1, horizon=52):
    """(periods, series), each series with the part of the 5% that it would have among `together`."""
    periods, series, _ = successes.shape
    (measure,) = measures_of(panels.as_observations(successes, trials))
    chance, start = np.full(periods, 0.05 / together), np.zeros(series, np.intp)
    return watch_measure(measure, start, np.arange(periods), chance, spending(periods, horizon)).status == ALARM


def week_on_week(successes, trials):
    """What each baseline says when it is run on every week and the one before."""
    trials = np.broadcast_to(trials, successes.shape)
    tests = (
        panels.papers_threshold,
        panels.wilson_intervals_apart,
        lambda *pair: panels.sign_flip(*pair, generator, 199),
    )
    weeks = [
        [test(successes[at - 1 : at + 1], trials[at - 1 : at + 1]) for test in tests] for at in range(1, len(trials))
    ]
    return np.pad(np.array(weeks), ((1, 0), (0, 0), (0, 0))).transpose(1, 0, 2)


def false_alarms(name, together=1, horizon=52, turnover=False, **panel):
    rounds, others = [], None
    for _ in range(-(-HISTORIES * min(together, 10) // AT_ONCE)):
        successes, trials = simulated(AT_ONCE, horizon, **panel)
        if turnover:  # each prompt is asked for half of the year
            first = generator.integers(-25, horizon, successes.shape[1:])
            age = np.arange(horizon)[:, None, None] - first[:1]
            trials = trials * ((age >= 0) & (age < 26))
            successes = successes * (trials > 0)
        rounds.append((successes.astype(np.uint8), np.asarray(trials, np.uint8)))  # at most 100 runs
        others = week_on_week(successes, trials).any(axis=1).mean(axis=1) if others is None else others
    fired = run_all(lambda counts: alarms(*(c.astype(int) for c in counts), together, horizon).any(axis=0), rounds)
    rates = 1 - (1 - np.array([np.mean(fired), *others])) ** together  # the series are independent
    print(f"| {name} | {' | '.join(f'{rate:.1%}' for rate in rates)} |", flush=True)


def delays(name, **panel):
    successes, trials = simulated(HISTORIES, 24, **panel)
    fired = alarms(successes, trials)
    found = fired[12:, ~fired[:12].any(axis=0)].cumsum(axis=0) > 0
    chances = found.mean(axis=1)
    median = np.argmax(chances >= 0.5) + 1 if chances[-1] >= 0.5 else "over 12"
    print(f"| {name} | {median} | {' | '.join(f'{chances[at - 1]:.0%}' for at in (1, 3, 6, 12))} |", flush=True)


if __name__ == "__main__":
    print("| Any false alarm | `monitor` | Paper's threshold | Wilson intervals | Sign-flip |\n|---|---|---|---|---|")
    for drift in (0, 0.015, 0.03, 0.04, 0.06):
        false_alarms(f"Independent drift, SD {100 * drift:g} points", drift=drift)
    false_alarms("SD 1.5, 5,000 answers a week", runs=100)
    false_alarms("SD 1.5, one run a prompt", runs=1)
    false_alarms("SD 1.5, prompts come and go", turnover=True)
    false_alarms("SD 0.5, a 2% brand", mean=0.02, between=0.2, drift=0.005)
    false_alarms("SD 3, 10 series", together=10, drift=0.03)
    false_alarms("SD 3, 100 series", together=100, drift=0.03)
    false_alarms("SD 3, 365 periods with `--horizon 365`", horizon=365, drift=0.03)
    for rho, drift in ((0.3, 0.03), (0.7, 0.015), (0.7, 0.03), (0.9, 0.03)):
        false_alarms(f"Autocorrelation {rho}, SD {100 * drift:g}", drift=drift, rho=rho)
    print("\n| Shift | Median delay | Found in 1 period | in 3 | in 6 | in 12 |\n|---|---|---|---|---|---|")
    delays("10 points", shift=0.1)
    delays("10 points, prompts all alike", shift=0.1, between=0.001)
    delays("5 points", shift=0.05)
    delays("20 points", shift=0.2)
