"""`threshold` for one rate, against the paper and against the full table of two binomials."""

import json

import numpy as np
import pytest
from scipy.stats import binom, fisher_exact

import askagain


def distances(first, second, rate, second_rate):
    x, y = np.arange(first + 1)[:, None], np.arange(second + 1)
    chances = binom.pmf(x, first, rate) * binom.pmf(y, second, second_rate)
    return (np.abs(x * second - y * first) / (first * second)).ravel(), chances.ravel()


def brute_threshold(first, second, rate):
    distance, chance = distances(first, second, rate, rate)
    order = np.argsort(distance)
    return distance[order][np.searchsorted(chance[order].cumsum(), 0.95 - 1e-12)]


def brute_power(first, second, rate, change):
    distance, chance = distances(first, second, rate, rate + change)
    return chance[distance > brute_threshold(first, second, rate) + 1e-12].sum()


def test_the_papers_figures(command):
    found = json.loads(command("threshold", "--runs", 100, "--visibility", 0.5, "--change", 0.05, "--json").out)
    assert found["threshold"] == pytest.approx(0.14)
    assert found["closed_form"] == pytest.approx(0.1386, abs=5e-5)
    assert found["power"] == pytest.approx(0.092, abs=5e-4)
    assert found["closed_form_power"] == pytest.approx(0.11, abs=5e-3)
    assert askagain.threshold(runs=100, visibility=0.98).threshold == pytest.approx(0.04)
    assert "14.00 points (closed form 13.86)" in command("threshold", "--runs", 100, "--visibility", "50%").out


@pytest.mark.parametrize("seed", range(40))
def test_any_batches_and_rate(seed):
    generator = np.random.default_rng(seed)
    first, second = np.exp(generator.uniform(1, 6, 2)).astype(int).tolist()
    rate = generator.uniform(0.03, 0.97)
    change = generator.uniform(-rate, 1 - rate) / 2
    found = askagain.threshold(runs=(first, second), visibility=rate, change=change)
    expected = brute_threshold(first, second, rate)
    assert found.threshold == pytest.approx(expected or 1 / min(first, second))
    if expected:
        assert found.power == pytest.approx(brute_power(first, second, rate, change), abs=1e-9)


def test_the_detectable_change_has_the_power():
    found = askagain.threshold(runs=(80, 120), visibility=0.3)
    assert brute_power(80, 120, 0.3, found.detectable_rise) == pytest.approx(0.8, abs=1e-3)
    assert brute_power(80, 120, 0.3, -found.detectable_fall) == pytest.approx(0.8, abs=1e-3)


@pytest.mark.parametrize(("rate", "change"), [(0.5, 0.2), (0.1, 0.15), (0.9, -0.3)])
def test_the_runs_needed_are_the_fewest(rate, change):
    found = askagain.threshold(visibility=rate, change=change)
    powers = [brute_power(runs, runs, rate, change) for runs in range(5, found.runs_needed + 1)]
    assert max(powers[:-1]) < 0.8 <= powers[-1]


def test_the_runs_needed_to_compare_give_fishers_test_the_power():
    runs = askagain.threshold(visibility=0.3, change=0.3).runs_needed_to_compare
    counts = np.random.default_rng(0).binomial(runs, [0.3, 0.6], (1500, 2))
    found = [fisher_exact([pair, runs - pair]).pvalue < 0.05 for pair in counts]
    assert np.mean(found) == pytest.approx(0.8, abs=0.04)


@pytest.mark.parametrize("rate", [0, 1, 0.001])
@pytest.mark.parametrize("runs", [1, 5, 100, 10**6])
def test_never_zero(runs, rate):
    found = askagain.threshold(runs=runs, visibility=rate)
    assert min(found.threshold, found.closed_form) > 0


def test_a_change_with_no_room_goes_the_other_way():
    found = askagain.threshold(runs=100, visibility=0.98, change=0.05)
    assert found.power == pytest.approx(brute_power(100, 100, 0.98, -0.05))
    assert "fall" in found.notes[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "Give a file"),
        ("--runs 100 --visibility 40", "write 0.4 or 40%"),
        ("--runs 0", "whole number"),
        ("--runs 1,500", "without a comma"),
        ("--runs 100 --change 0", "at least"),
        ("--runs 100 --change 0.7", "cannot move"),
        ("--runs 100 --visibility nan", "proportion"),
        ("--runs 100 --by model", "needs a file"),
    ],
)
def test_mistakes(command, arguments, message):
    run = command("threshold", *arguments.split())
    assert run.code == 2
    assert message in run.err
