"""Whether a lead is real."""

import re

import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from scipy.stats import binom, ttest_rel

import askagain
from askagain.api.report_lead import leads_of
from askagain.change.lead import paired_p_values


def p_values(scores):
    """From (brands, prompts, repeats), for the brand with the best mean."""
    brand, prompt, _ = (codes.ravel() for codes in np.indices(scores.shape))
    leads = np.arange(len(scores)) == scores.mean(axis=(1, 2)).argmax()
    return paired_p_values(scores.ravel().astype(float), brand, prompt, prompt, leads)[~leads]


def table_of(scores, **more):
    brand, prompt, repeat = (codes.ravel() for codes in np.indices(scores.shape))
    names = np.array(list("ABCDEFGH"))[brand]
    return pl.DataFrame({"brand": names, "prompt": prompt, "repeat": repeat, "score": scores.ravel()}).with_columns(
        **more
    )


def leads(table, independent=True, **options):
    return leads_of(askagain.decompose(table, **options), independent)


def test_p_values_are_those_of_the_paired_t_test():
    scores = np.random.default_rng(0).normal(size=(4, 30, 3)) + np.array([0.5, 0, 0.1, 0.2])[:, None, None]
    means = scores.mean(axis=2)
    assert p_values(scores) == pytest.approx([ttest_rel(means[0], rival).pvalue for rival in means[1:]])


@pytest.mark.parametrize(("brands", "prompts", "rate"), [(2, 20, 0), (2, 6, 0), (2, 60, -4), (20, 20, 0)])
def test_equal_brands_rarely_give_a_real_lead(brands, prompts, rate):
    generator, studies = np.random.default_rng(1), 800
    chances = expit(rate + 1.5 * generator.normal(size=(studies, brands, prompts, 1)))
    named = generator.random((studies, brands, prompts, 3)) < chances
    assert sum(p_values(study).max() <= 0.05 for study in named) <= binom.ppf(0.99, studies, 0.05)


def test_a_few_prompts_that_agree_are_no_proof():
    scores = np.zeros((2, 100, 1))
    scores[0, :4] = 1
    assert ttest_rel(*scores[..., 0]).pvalue < 0.05
    assert p_values(scores) == pytest.approx([2 * 0.5**4])


def test_a_steady_lead_is_real_although_the_intervals_overlap():
    generator = np.random.default_rng(2)
    scores = 3 * generator.normal(size=(1, 20, 1)) + 0.2 * generator.normal(size=(2, 20, 2))
    scores[1] += 0.5
    result = askagain.report(table_of(scores))
    first, second = result.decomposition.scores
    assert first.fixed_lower < second.score
    assert str(result).startswith("Who leads? B leads, and the lead is real.")


def test_the_leader_must_beat_every_rival_and_not_only_the_second():
    scores = 0.01 * np.random.default_rng(3).normal(size=(3, 20, 2)) + np.array([1, 0.9, 0.5])[:, None, None]
    scores[2] += np.resize([4, -4], 20)[:, None]
    (lead,) = leads(table_of(scores))
    assert (lead.leader, lead.runner_up, lead.real, lead.contenders) == ("A", "B", False, ("C",))


def test_the_lowest_rank_leads():
    scores = np.random.default_rng(4).integers(1, 4, size=(2, 20, 2)) + np.array([3, 0])[:, None, None]
    (lead,) = leads(table_of(scores).rename({"score": "rank"}))
    assert (lead.leader, lead.real) == ("B", True)


def test_paraphrases_of_one_topic_count_once():
    scores = 0.01 * np.random.default_rng(5).normal(size=(2, 48, 1))
    scores[0] += np.repeat([3, -2, 3, -2, 2, 1], 8)[:, None]
    assert leads(table_of(scores))[0].real
    (lead,) = leads(table_of(scores, topic=pl.col("prompt") // 8))
    assert (lead.real, lead.sampled, lead.units) == (False, "topic", 6)


def test_with_few_prompts_the_verdict_is_for_those_alone_and_copies_are_no_evidence():
    scores = np.random.default_rng(6).normal(size=(2, 3, 30)) + np.array([1, 0])[:, None, None]
    assert "the lead is real for these questions" in str(askagain.report(table_of(scores)))
    (lead,) = leads(table_of(scores), independent=False)
    assert (lead.real, lead.units, lead.enough) == (False, 3, False)


def test_brands_of_one_topic_each_are_ranked_within_it_and_the_topics_are_paid_for():
    scores = np.random.default_rng(7).normal(size=(4, 20, 2)) + np.array([2, 0, 5.1, 5])[:, None, None]
    topic = pl.col("brand").replace({"A": "cars", "B": "cars", "C": "banks", "D": "banks"})
    result = askagain.report(table_of(scores, topic=topic, prompt=pl.format("{} {}", topic, "prompt")))
    banks, cars = result.leads
    assert (cars.group, cars.leader, cars.real, banks.real) == ("cars", "A", True, False)
    assert banks.p_value == pytest.approx(min(2 * ttest_rel(*scores[2:].mean(axis=2)).pvalue, 1))
    assert "The lead is real in 1 of 2 topics." in str(result)


def test_a_brand_in_two_markets_is_tested_in_each_against_its_own_rivals():
    scores = np.random.default_rng(8).normal(size=(4, 20, 2)) + np.array([1, 0, -3, -2])[:, None, None]
    topic = pl.col("brand").replace({"A": "cars", "B": "cars", "C": "banks", "D": "banks"})
    table = table_of(scores, topic=topic, prompt=pl.format("{} {}", topic, "prompt"), language=pl.col("repeat"))
    fit = askagain.decompose(table.with_columns(pl.col("brand").replace("C", "A")), nested="brand=topic")
    banks, cars = leads_of(fit, True)
    assert (cars.leader, banks.leader, banks.runner_up, cars.units, banks.units) == ("A", "D", "A", 20, 20)
    for lead, pair in ((cars, scores[:2]), (banks, scores[2:])):
        assert lead.p_value == pytest.approx(max(2 * ttest_rel(*pair.mean(axis=2)).pvalue, 2 * 2.0**-19))
    assert re.search(r"A \(banks\).*A \(cars\)|A \(cars\).*A \(banks\)", fit.plot(chart="languages").inline())
