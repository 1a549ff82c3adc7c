"""The numbers of `compare`, against other programs, enumeration, and simulation."""

import numpy as np
import polars as pl
import pytest
from scipy import stats

import askagain
from askagain.change.comparison import adjust_p_values


def counts(successes, trials):
    successes, trials = np.broadcast_arrays(np.atleast_1d(successes), trials)
    return pl.DataFrame({"prompt": np.arange(len(trials)), "successes": successes, "trials": trials})


def only(before, after, **options):
    (change,) = askagain.compare(before, after, **options).changes
    return change


@pytest.mark.parametrize("seed", range(30))
def test_one_cell_is_fishers_test(seed):
    generator = np.random.default_rng(seed)
    n = generator.integers(1, 300, 2)
    x = generator.binomial(n, generator.uniform(0, 1) ** 2 * np.array([1, 0.8]))
    tails = [stats.fisher_exact([x, n - x], alternative=side).pvalue for side in ("less", "greater")]
    change = only(counts(x[0], n[0]), counts(x[1], n[1]))
    assert change.p_value == pytest.approx(min(2 * min(tails), 1), rel=1e-5, abs=1e-9)
    assert (change.before, change.after) == pytest.approx(x / n)


@pytest.mark.parametrize(("lost", "won"), [(6, 0), (5, 0), (3, 12), (20, 21), (40, 15)])
def test_one_run_a_cell_is_mcnemars_test(lost, won):
    before, after = [1] * lost + [0] * won + [1] * 9 + [0] * 7, [0] * lost + [1] * won + [1] * 9 + [0] * 7
    change = only(counts(before, 1), counts(after, 1))
    assert change.p_value == pytest.approx(stats.binomtest(won, lost + won).pvalue)


@pytest.mark.parametrize("seed", range(6))
def test_every_split_of_small_strata(seed):
    """Given the totals, no level is exceeded."""
    generator = np.random.default_rng(seed)
    n = generator.integers(2, 8, (2, 4))
    named = generator.integers(1, n.sum(axis=0))
    after = np.indices(n[1] + 1).reshape(4, -1).T
    chance = stats.hypergeom.pmf(after, n.sum(axis=0), named, n[1]).prod(axis=1)
    after, chance = after[chance > 0], chance[chance > 0]
    brand = pl.Series("brand", np.repeat(np.arange(len(after)), 4)).cast(pl.String).str.zfill(4)
    prompt = pl.Series("prompt", np.tile(np.arange(4), len(after)))
    tables = [counts(x.ravel(), np.tile(runs, len(after))) for x, runs in zip((named - after, after), n, strict=True)]
    changes = askagain.compare(*(table.with_columns(brand, prompt) for table in tables), metrics="visibility").changes
    p_values = np.array([change.p_value for change in changes])
    assert p_values.min() < 0.1
    for level in p_values:
        assert chance[p_values <= level + 1e-12].sum() <= level + 1e-9


def test_large_counts_are_the_mantel_haenszel_test():
    generator = np.random.default_rng(1)
    n = generator.integers(2_000, 9_000, (2, 6))
    x = generator.binomial(n, generator.uniform(0.2, 0.8, 6) + np.array([[0], [0.01]]))
    both, named, weight = n.sum(axis=0), x.sum(axis=0), n.prod(axis=0) / n.sum(axis=0)
    variance = (n.prod(axis=0) * named * (both - named) / (both**2 * (both - 1))).sum()
    z = (abs((x[1] - n[1] * named / both).sum()) - 0.5) / np.sqrt(variance)
    change = only(counts(x[0], n[0]), counts(x[1], n[1]))
    assert change.p_value == pytest.approx(2 * stats.norm.sf(z), rel=0.01)
    assert change.difference == pytest.approx(np.average(x[1] / n[1] - x[0] / n[0], weights=weight))


@pytest.mark.parametrize("metric", ["sentiment", "share_of_voice", "citation_share"])
def test_other_metrics_follow_the_permutations(metric):
    generator = np.random.default_rng(3)
    prompts, runs, draws = 12, 8, 20_000
    shape, later = (prompts, 2 * runs), np.arange(2 * runs) >= runs
    rate = generator.uniform(0.2, 0.6, (prompts, 1)) + 0.16 * later
    x, others = generator.binomial(1, rate), generator.integers(0, 2, shape)
    table = pl.DataFrame(
        {"prompt": np.repeat(np.arange(prompts), 2 * runs), "repeat": np.tile(np.arange(2 * runs), prompts)}
    ).with_columns(batch=pl.col("repeat") // runs)
    whole = x + others
    if metric == "sentiment":
        x, whole = generator.normal(2 * rate, 0.5), np.ones(shape)
        table = table.with_columns(brand=pl.lit("a.com"), sentiment=x.ravel())
    elif metric == "share_of_voice":
        rows = {"a.com": x, "b.com": others}
        table = pl.concat(table.with_columns(brand=pl.lit(name), mentioned=v.ravel()) for name, v in rows.items())
    else:
        others = others + generator.poisson(2, shape)
        whole = x + others
        lists = [["a.com"] * mine + ["b.com"] * theirs for mine, theirs in zip(x.flat, others.flat, strict=True)]
        table = table.with_columns(citations=pl.Series(lists))

    def difference(after):
        sums = [[(values * side).sum(axis=(-2, -1)) for values in (x, whole)] for side in (after, ~after)]
        return sums[0][0] / sums[0][1] - sums[1][0] / sums[1][1]

    seen = difference(np.broadcast_to(later, shape))
    chance = difference(generator.permuted(np.broadcast_to(later, (draws, *shape)), axis=2))
    expected = (np.abs(chance) >= abs(seen) - 1e-12).mean()
    change = askagain.compare(table, metrics=metric).changes[0]
    assert (change.subject, change.difference) == ("a.com", pytest.approx(seen))
    assert 0.001 < expected < 0.5
    assert 0.85 * expected < change.p_value < 1.6 * expected  # the approximation errs towards caution


def test_adjustments():
    p_values = np.random.default_rng(0).uniform(size=40) ** 4
    assert adjust_p_values(p_values, "fdr") == pytest.approx(stats.false_discovery_control(p_values))
    holm = [min(max((p_values >= q).sum() * q for q in p_values[p_values <= p]), 1) for p in p_values]
    assert adjust_p_values(p_values, "holm") == pytest.approx(holm)


def studies(rates, runs, generator):
    """Rates of (2, studies, prompts) as two tables in which each study is a brand."""
    tables = []
    for own, trials in zip(rates, np.broadcast_to(runs, rates.shape), strict=True):
        brand, prompt = np.indices(own.shape).reshape(2, -1)
        table = counts(generator.binomial(trials, own).ravel(), trials.ravel())
        tables.append(table.with_columns(prompt=prompt, brand=brand + 10**6).filter(pl.col("trials") > 0))
    return askagain.compare(*tables, metrics="visibility").changes


def panel(generator, count=2_000):
    evenness = 1 / 0.65 - 1
    return np.sort(generator.beta(0.4 * evenness, 0.6 * evenness, (count, 50)), axis=1)


@pytest.mark.parametrize("after", [[1] * 50, [5] * 50, [1] * 25 + [9] * 25, [5] * 40 + [0] * 10])
def test_false_alarms_with_a_changed_mix_or_an_outage(after):
    generator = np.random.default_rng(0)
    rates = panel(generator)
    changes = studies(np.array([rates, rates]), np.array([[[max(min(after), 1)] * 50], [after]]), generator)
    assert 0.01 < np.mean([change.p_value < 0.05 for change in changes]) <= 0.05 + 0.01  # two standard errors


@pytest.mark.parametrize("runs", [1, 5])
def test_intervals_cover(runs):
    generator = np.random.default_rng(1)
    before = panel(generator)
    after = before + (1 - before) * generator.beta(0.2, 1.0, before.shape)
    changes = studies(np.array([before, after]), runs, generator)
    truths = (after - before).mean(axis=1)
    assert np.mean([c.lower <= truth <= c.upper for c, truth in zip(changes, truths, strict=True)]) > 0.94
    assert np.mean([c.similar_lower <= 0.1 <= c.similar_upper for c in changes]) > 0.94


def test_half_the_answers_have_the_power_of_the_papers_threshold():
    generator = np.random.default_rng(2)
    before = panel(generator)
    odds = before / np.maximum(1 - before, 1e-12) * np.exp(1.1)
    rates = np.array([before, odds / (1 + odds)])
    ours = np.mean([change.p_value < 0.05 for change in studies(rates, 3, generator)])
    pooled = generator.binomial(6, rates).mean(axis=2) / 6
    limit = 1.96 * np.sqrt(2 * pooled.mean(axis=0) * (1 - pooled.mean(axis=0)) / 300)
    papers = np.mean(np.abs(pooled[1] - pooled[0]) > limit)
    assert 0.4 < papers < ours + 0.03


def test_any_false_alarm_over_every_metric_with_a_brand_added():
    alarms = 0
    for seed in range(150):
        table = askagain.simulate_panel(prompts=10, repeats=3, pages=30, seed=seed)
        first = pl.col("date") == table["date"][0]
        tone = np.random.default_rng(seed).choice([-1, 0, 1], len(table), p=[0.02, 0.9, 0.08])
        table = table.with_columns(sentiment=tone).filter(~first | (pl.col("brand") != "Sim Brand 01"))
        # Before, the ranks count only the brands that were tracked then.
        table = table.with_columns(pl.col("rank").rank().over("date", "prompt_id", "model", "repeat"))
        alarms += any(change.changed for change in askagain.compare(table).changes)
    assert alarms <= 0.05 * 150


@pytest.mark.parametrize("runs", [1, 3, 50])
@pytest.mark.parametrize("rate", [0, 1])
def test_at_the_edges(rate, runs):
    table = counts([rate * runs] * 4, runs)
    change = only(table, table)
    assert (change.p_value, change.changed, change.testable) == (1, False, False)
    assert change.lower < 0 < change.upper
    assert change.detectable is None if runs == 1 else change.detectable > 1 / (4 * runs)


@pytest.mark.parametrize(("runs", "before"), [(100, 50), (100, 0), (400, 40), (30, 30)])
def test_the_smallest_change_shown_is_where_the_verdict_turns(runs, before):
    detectable = only(counts(before, runs), counts(before, runs)).detectable
    turns = [after for after in range(runs + 1) if only(counts(before, runs), counts(after, runs)).changed]
    nearest = min(abs(after - before) for after in turns) / runs
    assert detectable == pytest.approx(nearest, rel=0.12, abs=1 / runs)
