"""`threshold` from data, against plain bootstraps and simulation."""

import json
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from scipy.stats import pearsonr, rankdata

import askagain
from askagain.api.simulate_panel import moved_to

DRAWS = 4_000


def curve_of(scope, subject):
    return next(curve for curve in scope.curves if curve.subject == subject)


def matrix(table):
    """(answers, brands)."""
    return table["mentioned"].to_numpy().reshape(-1, table["brand"].n_unique())


@pytest.fixture(scope="module")
def cell():
    rates = np.linspace(0.7, 0.1, 9)
    return askagain.simulate_panel(visibility=rates, prompts=1, models=1, repeats=150, weeks=1, pages=40)


def test_a_cells_visibility_is_the_exact_threshold(cell):
    result = askagain.threshold(cell)
    assert {5, 100, 600} <= set(result.sizes)
    for curve in result.cells[0].curves[:9]:
        assert curve.level == pytest.approx(cell.filter(brand=curve.subject)["mentioned"].mean())
        exact = [askagain.threshold(runs=n, visibility=curve.level).threshold for n in (150, 5, 600)]
        assert [curve.threshold, curve.curve[result.sizes.index(5)], curve.curve[-1]] == pytest.approx(exact)


def test_citation_thresholds_are_the_bootstrap_of_answers(cell):
    scope = askagain.threshold(cell, sizes=(20, 100, 400)).overall
    lists = [text.split() for text in cell.filter(brand="Sim Brand 01")["citations"]]
    totals, generator = np.array(list(map(len, lists))), np.random.default_rng(1)
    for subject in ("sim-site-1.com", "sim-site-9.com", "https://sim-site-2.com/page-5"):
        own = np.array([sum(subject in url for url in urls) for urls in lists])
        expected = []
        for size in (20, 100, 400):
            picks = generator.integers(0, len(own), (2, DRAWS, size))
            shares = own[picks].sum(axis=2) / totals[picks].sum(axis=2)
            expected.append(np.quantile(np.abs(shares[0] - shares[1]), 0.95))
        curve = curve_of(scope, subject)
        assert curve.level == pytest.approx(own.sum() / totals.sum())
        assert curve.curve == pytest.approx(expected, rel=0.06)  # three standard errors of the draws


def test_tiers_and_what_cannot_be_measured():
    lists = [["big.com", "big.com"]] * 985 + [["big.com", "mid.com"]] * 14 + [["big.com", "rare.com"]]
    scope = askagain.threshold(pl.DataFrame({"prompt": "p", "citations": lists}), runs=100).overall
    found = {curve.subject: (curve.tier, curve.measurable) for curve in scope.curves}
    assert found == {"big.com": ("head", True), "mid.com": ("middle", False), "rare.com": ("long tail", False)}
    assert curve_of(scope, "rare.com").measurable_from is None
    assert min(min(curve.curve) for curve in scope.curves) > 0


def median_spearman(answers_of_cells, size, generator):
    sums = sum(own[generator.integers(0, len(own), (2, 1500, size))].sum(axis=2) for own in answers_of_cells)
    return np.median(pearsonr(*rankdata(sums, axis=2), axis=1).statistic)


@pytest.mark.parametrize("prompts", [1, 6])
def test_rank_stability(prompts):
    rates = np.linspace(0.6, 0.3, 12)
    table = askagain.simulate_panel(
        visibility=rates, prompts=prompts, models=1, repeats=60, weeks=1, between_share=0.03
    )
    sizes, generator = (5, 20, 150, 600), np.random.default_rng(0)
    stability = askagain.threshold(table, sizes=sizes).overall.rank_stability
    expected = [median_spearman(list(map(matrix, table.partition_by("prompt_id"))), size, generator) for size in sizes]
    assert stability.median == pytest.approx(expected, abs=0.04)
    assert stability.runs_needed == next(size for size, median in zip(sizes, expected, strict=True) if median >= 0.9)


def test_the_overall_threshold_is_stratified():
    table = askagain.simulate_panel(prompts=25, repeats=20, weeks=1, between_share=0.65)
    curve = curve_of(askagain.threshold(table, sizes=[20]).overall, "Sim Brand 02")
    rates = (
        table.filter(brand="Sim Brand 02")
        .group_by("prompt_id", "model", maintain_order=True)
        .agg(pl.mean("mentioned"))["mentioned"]
        .to_numpy()
    )
    means = np.random.default_rng(0).binomial(20, rates, (2, DRAWS, 50)).mean(axis=2) / 20
    assert curve.threshold == pytest.approx(np.quantile(np.abs(means[0] - means[1]), 0.95), rel=0.1)
    assert curve.threshold == pytest.approx(curve.curve[0])
    assert curve.threshold < 0.75 * askagain.threshold(runs=1000, visibility=curve.level).threshold


@pytest.mark.parametrize("rate", [0.05, 0.4])
def test_compare_finds_the_change_with_the_runs_needed(rate):
    generator, studies = np.random.default_rng(0), 1_000
    before = generator.beta(2 * rate, 2 * (1 - rate), 30)
    pilot = pl.DataFrame({"prompt": range(30), "successes": (1000 * before).round(), "trials": 1000})
    runs = askagain.threshold(pilot, change=0.05).overall.curves[0].runs_needed
    after = moved_to(before[:, None], np.array([[before.mean() + 0.05]])).ravel()
    brand, prompt = np.indices((studies, 30)).reshape(2, -1)

    def power(runs):
        keys = pl.DataFrame({"brand": brand, "prompt": prompt, "trials": runs})
        tables = [keys.with_columns(successes=generator.binomial(runs, rates[prompt])) for rates in (before, after)]
        return np.mean([change.p_value < 0.05 for change in askagain.compare(*tables, metrics="visibility").changes])

    assert power(runs // 2) < 0.8 - 0.025 < power(runs)  # two standard errors


def test_groups_and_cells_are_each_part_alone(command, tmp_path):
    table = askagain.simulate_panel(prompts=4, weeks=1, pages=9).with_columns(kind=pl.col("prompt_id") < "p03")
    table.write_csv(file := tmp_path / "panel.csv")
    run = command("threshold", file, "--by", "kind", "--json")
    found = json.loads(run.out)
    assert run == command("threshold", file, "--by", "kind", "--json")
    assert (len(found["cells"]), [scope["group"] for scope in found["groups"]]) == (
        8,
        [{"kind": "false"}, {"kind": "true"}],
    )
    assert found["groups"][1]["curves"] == askagain.threshold(table.filter("kind")).to_dict()["overall"]["curves"]
    alone = askagain.threshold(table.filter(prompt_id="p01", model="sim-model-1")).to_dict()["overall"]
    assert found["cells"][0]["curves"] == alone["curves"]
    assert "Each cell by itself" in command("threshold", file).out


def test_a_brand_that_is_never_named_has_a_threshold():
    table = pl.DataFrame({"prompt": ["a", "b"] * 50, "mentioned": 0})
    result = askagain.threshold(table)
    assert min(min(scope.curves[0].curve) for scope in (result.overall, *result.cells)) > 0


def checks(mentioned, **columns):
    times = [datetime(2026, 1, 5) + timedelta(days=at / len(mentioned)) for at in range(len(mentioned))]
    table = pl.DataFrame({"prompt": "p", "time": times, "mentioned": mentioned, **columns})
    return {check.name: check for check in askagain.threshold(table.sample(fraction=1, shuffle=True, seed=0)).checks}


def test_independent_answers_pass():
    failures = [
        not c.passed for seed in range(40) for c in checks(np.random.default_rng(seed).integers(0, 2, 200)).values()
    ]
    assert len(failures) == 120
    assert sum(failures) <= 4


def test_runs_of_like_answers_fail():
    mentioned = np.repeat(np.random.default_rng(0).integers(0, 2, 100), 4)
    found = checks(mentioned)
    deviation = mentioned - mentioned.mean()
    lag = found["lag_1_autocorrelation"]
    assert lag.value == pytest.approx(deviation[1:] @ deviation[:-1] / (deviation @ deviation), abs=1e-6)
    assert (lag.passed, found["standard_error_ratio"].passed) == (False, False)


def test_a_time_of_day_fails():
    mentioned = np.random.default_rng(0).binomial(1, np.repeat([0.2, 0.5, 0.5, 0.6], 100))
    spread = checks(mentioned)["time_of_day_spread"]
    assert (spread.value, spread.passed) == (pytest.approx(np.ptp(mentioned.reshape(4, -1).mean(axis=1))), False)


def test_cached_answers_are_counted():
    texts = [f"{at} " + "word " * 60 for at in [*range(15), 0, 0, 1]] + ["Yes."] * 2
    identical = checks([0, 1] * 10, text=texts)["identical_answers"]
    assert (identical.value, identical.passed) == (3 / 20, False)


def test_a_pilot_that_never_varied_does_not_promise_no_noise():
    """0 of 100 could well be 1%, whose threshold at 1,200 runs is 0.8 points."""
    table = pl.DataFrame({"prompt": ["a", "b"] * 50, "mentioned": 0})
    curve = askagain.threshold(table, sizes=[600]).overall.curves[0].curve[0]
    assert curve == pytest.approx(askagain.threshold(runs=1200, visibility=0.01).threshold, rel=0.2)
