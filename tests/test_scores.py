"""Brand scores, ranks and effects, and studies of one brand."""

import numpy as np
import polars as pl
import pytest
from scipy import stats
from scipy.special import expit

from askagain import decompose, simulate
from askagain.variance.scores import _upper_quantile

BRANDS, PROMPTS, REPEATS = 8, 10, 3


def as_table(y, facet="prompt", outcome="y"):
    brand, level, _ = np.indices(y.shape).reshape(3, -1)
    return pl.DataFrame({"brand": brand, facet: level, outcome: y.ravel()})


def study(seed, brands=BRANDS):
    """An outcome, each brand's true score, and the true interactions."""
    rng = np.random.default_rng(seed)
    true, both = rng.normal(size=brands), rng.normal(0, 0.8, (brands, PROMPTS))
    cells = true[:, None] + rng.normal(0, 0.7, PROMPTS) + both
    return cells[:, :, None] + rng.normal(size=(brands, PROMPTS, REPEATS)), true, both


def by_name(scores):
    return sorted(scores, key=lambda score: score.name)


@pytest.mark.parametrize("options", [{"missing": 0}, {"missing": 0.4}, {"missing": 0.3, "shared_answers": True}])
def test_shrunken_values_are_the_textbook_predictions(options):
    truth = {"brand": 1.0, "language": 0.5, "brand:language": 0.5, "model": 0.3, "residual": 1.0}
    table = simulate(brands=6, languages=4, models=2, prompts=2, repeats=2, variances=truth, **options)
    result, y = decompose(table, intervals="none"), table["sentiment_score"].to_numpy()

    def same(term):
        return np.prod([np.equal.outer(*[table[name].to_numpy()] * 2) for name in term.split(":")], axis=0)

    parts = {c.term: c.variance * (same(c.term) if c.term != "residual" else np.eye(len(y))) for c in result.components}
    inverse = np.linalg.inv(sum(parts.values()))
    mean = inverse.sum(0) @ y / inverse.sum()
    table = table.with_columns(
        score=mean + parts["brand"] @ inverse @ (y - mean), effect=parts["brand:language"] @ inverse @ (y - mean)
    )
    assert {s.name: s.shrunken for s in result.scores} == pytest.approx(dict(table["brand", "score"].iter_rows()))
    effects = {(brand, language): effect for brand, language, effect in table["brand", "language", "effect"].rows()}
    assert {(e.name, e.level): e.shrunken for e in result.language_effects} == pytest.approx(effects)


def test_a_score_weighs_every_question_equally():
    table = simulate(brands=4, languages=2, missing=0.3)
    cells = table.group_by("brand", "language", "model", "prompt_id").agg(pl.mean("sentiment_score"))
    expected = dict(cells.group_by("brand").agg(pl.mean("sentiment_score")).iter_rows())
    scores = decompose(table).scores
    assert {score.name: score.score for score in scores} == pytest.approx(expected)
    assert [score.name for score in scores] == sorted(expected, key=expected.get, reverse=True)


def test_for_ranks_lower_is_better():
    y, _, _ = study(0)
    assert decompose(as_table(y, outcome="rank")).scores[0].name == str(y.mean((1, 2)).argmin())


def test_scores_ranks_and_effects_cover_the_truth():
    scores, ranks, widths, effects = [], [], [], []
    for seed in range(100):
        y, true, both = study(seed)
        result = decompose(as_table(y, "language"), intervals="none")
        for score, value, rank in zip(by_name(result.scores), true, stats.rankdata(-true), strict=True):
            scores.append(score.lower <= value <= score.upper)
            ranks.append(score.best_rank <= rank <= score.worst_rank)
            widths.append(score.worst_rank - score.best_rank)
        centred = both - both.mean(0) - both.mean(1, keepdims=True) + both.mean()
        effects += [e.lower <= centred[int(e.name), int(e.level)] <= e.upper for e in result.language_effects]
    assert 0.92 <= np.mean(scores) <= 0.98
    assert 0.93 <= np.mean(effects) <= 0.97
    assert np.mean(ranks) >= 0.94
    assert np.mean(widths) < 4


def test_mention_rates_are_covered():
    nodes, weights = np.polynomial.hermite_e.hermegauss(40)
    held = []
    for seed in range(80):
        rng = np.random.default_rng(seed)
        brand = rng.normal(-1.5, 1.3, BRANDS)
        logits = brand[:, None] + rng.normal(0, 0.6, 20) + rng.normal(0, 0.8, (BRANDS, 20))
        y = rng.random((BRANDS, 20, 5)) < expit(logits)[:, :, None]
        true = expit(brand[:, None] + nodes) @ weights / weights.sum()
        scores = by_name(decompose(as_table(y), intervals="none").scores)
        held += [score.lower <= rate <= score.upper for score, rate in zip(scores, true, strict=True)]
    assert 0.92 <= np.mean(held) <= 0.995


def test_the_bilingual_penalty_is_the_double_centred_mean():
    y, _, _ = study(1)
    cells = y.mean(2)
    expected = cells - cells.mean(0) - cells.mean(1, keepdims=True) + cells.mean()
    for effect in decompose(as_table(y, "language")).language_effects:
        at = int(effect.name), int(effect.level)
        assert (effect.score, effect.effect) == pytest.approx((cells[at], expected[at]))


def assert_is_the_t_interval(mean, values):
    interval = stats.t.interval(0.95, len(values) - 1, values.mean(), stats.sem(values))
    assert (mean.mean, mean.standard_error) == pytest.approx((values.mean(), stats.sem(values)), rel=1e-5)
    assert mean.upper - mean.lower == pytest.approx(interval[1] - interval[0], rel=0.04)  # 4,000 draws


@pytest.mark.parametrize("has_brand_column", [True, False])
def test_one_brand_gets_the_precision_of_its_mean(has_brand_column):
    y, _, _ = study(2, brands=1)
    result = decompose(as_table(y) if has_brand_column else as_table(y).drop("brand"))
    assert_is_the_t_interval(result.mean, y[0].mean(1))
    assert [c.term for c in result.components] == ["prompt", "residual"]
    assert (result.scores, result.contrast) == ((), None)
    # With one facet, the best use of 30 queries is 30 prompts.
    frontier = result.to_dict()["single"]["frontier"]
    assert frontier["today"]["sizes"] == {"prompt": PROMPTS, "repeat": REPEATS}
    assert frontier["best"]["sizes"] == {"prompt": PROMPTS * REPEATS, "repeat": 1}


@pytest.mark.parametrize("choice", [{"focus": "3"}, {"where": "Brand=3"}, {"where": {"brand": 3}}])
def test_one_brand_among_competitors(choice):
    y, _, _ = study(3)
    result = decompose(as_table(y), **choice)
    assert_is_the_t_interval(result.mean, y[3].mean(1))
    assert_is_the_t_interval(result.contrast, y[3].mean(1) - np.delete(y, 3, axis=0).mean((0, 2)))
    assert result.competitors == tuple("0124567")
    assert "the average of" in " ".join(str(result).split())


def test_for_these_models_only_the_prompts_are_a_sample():
    truth = {"model": 9.0, "prompt_id": 2.0, "model:prompt_id": 1.0, "residual": 1.0}
    table = simulate(brands=1, languages=1, models=2, prompts=12, variances=truth, missing=0)
    by_prompt = table.group_by("prompt_id").agg(pl.mean("sentiment_score"))["sentiment_score"].to_numpy()
    mean = decompose(table).mean
    width = 2 * stats.t.ppf(0.975, 11) * stats.sem(by_prompt)
    assert mean.fixed_upper - mean.fixed_lower == pytest.approx(width, rel=0.04)
    assert mean.upper - mean.lower > 2 * width


def test_a_gap_between_rates_stays_possible(shared_data):
    gap = decompose(shared_data("project-tools/scored.csv"), outcome="mentioned", focus="Basecamp").contrast
    assert -1 <= gap.lower < gap.fixed_lower < gap.mean < gap.fixed_upper < 0 < gap.upper <= 1


def test_brands_of_another_topic_are_not_competitors():
    y, _, _ = study(4)
    table = as_table(y).with_columns(topic=pl.col("brand") // 4)
    result = decompose(table, focus="1")
    assert result.competitors == ("0", "2", "3")
    assert result.contrast.mean == pytest.approx(y[1].mean() - y[[0, 2, 3]].mean())


def test_skipping_draws_leaves_the_quantile_as_it_is():
    rng = np.random.default_rng(0)
    errors = rng.exponential(size=(4, 1000)) * rng.chisquare(1, 1000)
    for shares in (rng.random((50, 4)), 1 + rng.random((50, 4)) / 10, np.ones((1, 4)), np.zeros((2, 4))):
        assert _upper_quantile(shares, errors, 0.95) == pytest.approx(np.quantile(shares @ errors, 0.95, axis=1))
